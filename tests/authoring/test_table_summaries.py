import json

import pytest

import grundy

KB = """
data:
  items: {file: items.csv, separator: ";", header: 2, join: [tags.csv]}
  users: users.csv
  ratings: {file: ratings.csv, scale: [1, 10], like: 5}
  events: events.csv
attributes: {age: {type: number}, visit: {type: event}}
facets: {genre: {values: [horror, comedy]}}
stereotypes:
  all: {triggers: [{when: always}], ratings: {genre: {comedy: 0.1}}}
  regular: {triggers: [{when: age > 3 and visit >= 2}], ratings: {genre: {horror: 0.1}}}
"""
FILES = {
    "items.csv": "id;name\nid;genre;year\nsaw;horror;2004\n007;comedy;1962\nelf;comedy;2003\n",
    "tags.csv": "item,genre\nelf,comedy\ngone,horror\n",
    "users.csv": "user,age,shoe\nAnn,30,38\nbob,4,22\n",
    "ratings.csv": "user,item,stars,note\nann,SAW,5,a\nbob,7,2,b\nzed,elf,1,c\n",
    "events.csv": "user,event\nANN,visit\nAnn,visit\nzed,visit\nbob,vist\n",
}


@pytest.fixture
def shop(write):
    for name, text in FILES.items():
        write(name, text)
    return write("kb.yaml", KB)


def test_check_ends_with_how_each_table_was_read(shop, run):
    ending = run("check", shop).stdout.partition("How the tables were read\n")[2]
    assert ending.replace(f"{shop.parent}/", "").splitlines() == [
        'items: items.csv: 3 rows, ids in "id"',
        '  ignored columns: "year"',
        'joined to items: tags.csv: 2 rows, ids in "item"',
        '  1 item id not among the items: "gone"',
        'users: users.csv: 2 rows, ids in "user"',
        '  ignored columns: "shoe"',
        'ratings: ratings.csv: 3 rows, ids in "user" and "item"',
        "  scale: 1 to 10; 1 like (5 or more)",
        '  ignored columns: "note"',
        "  1 item id matched in spite of case or spacing",
        '  1 item id not among the items: "7"',
        "  1 user id matched in spite of case or spacing",
        '  1 user id not among the users: "zed"',
        'events: events.csv: 4 rows, ids in "user"',
        "  1 user id matched in spite of case or spacing",
        '  1 user id not among the users: "zed"',
        '  undeclared events, left out: "vist"',
    ]
    found = json.loads(run("check", shop, "--json", "--scale", 1, 5).stdout)
    ratings = next(each["table"] for each in found if each.get("table", {}).get("role") == "ratings")
    assert (ratings["scale"], ratings["like"], ratings["ids"]["item"]["examples"]) == ("1 to 5", 4, ["7"])
    assert any('"7" for "007"' in each["message"] and each["severity"] == "warning" for each in found)


def test_a_last_row_that_may_be_a_total_is_pointed_out(shop, write):
    report = grundy.check(shop, items=write("new.csv", "id,genre\nelf,comedy\nTotal,\n"))
    assert report.tables[0].rows == 2 and '"Total", counts as data' in report.tables[0].notes[0]


def test_ids_in_another_case_are_the_same_ids(shop):
    kb = grundy.load(shop)
    assert "regular" in kb.infer({"user": "Ann"}).stereotypes
    assert {each.item for each in kb.advisor.recommend({"user": "Ann"})} == {"007", "elf"}


def test_unreadable_ratings_are_one_error(shop, write):
    report = grundy.check(shop, ratings=write("bad.csv", "user,item,rating\nann,saw,55\n"))
    (error,) = (each.message for each in report.findings if each.severity == "error")
    assert 'row 2, column "rating": "55" is off the scale (1 to 10)' in error


def test_a_replacement_does_not_inherit_the_header_row(shop, write):
    assert grundy.load(shop, items=write("new.csv", "id,genre\na,comedy\nb,horror\n")).catalogue.ids == [
        "a",
        "b",
    ]


@pytest.mark.parametrize(("first", "refused"), [(0, True), (1, False), (2, True)])
def test_row_numbers_stand_only_for_ids_that_count_from_one(write, first, refused):
    kb = write(
        "kb.yaml", "attributes: {age: {type: number}}\nstereotypes: {a: {triggers: [{when: age > 3}]}}"
    )
    ratings = write("r.csv", f"user,item,rating\n{first},a,5\n{first + 1},b,1\n")
    report = grundy.check(kb, users=write("u.csv", "age\n30\n30\n"), ratings=ratings)
    assert any("people would be mixed up" in each.message for each in report.findings) == refused


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("ratings: {scale: [5, 1]}", "not a scale"),
        ("ratings: {scale: [1, 5], like: 9}", "off the scale"),
        ("ratings: {like: 3}", 'needs "file"'),
        ("items: {file: a.csv, scale: counts}", "only ratings have"),
    ],
)
def test_a_bad_declaration_is_an_error(write, table, words):
    with pytest.raises(grundy.KnowledgeError, match=words):
        grundy.load(write("kb.yaml", f"data: {{{table}}}"))


def test_the_advisor_reads_a_log_by_the_declared_feedback(shop, write):
    log = write("log.csv", "user,item,action\nann,saw,buy\nann,elf,shown\nbob,elf,buy\n")
    advisor = grundy.load(shop, ratings=log, feedback={"buy": 1, "shown": 0}).advisor
    assert {each.item for each in advisor.recommend({"user": "Ann"})} == {"007", "elf"}


def test_a_likely_column_of_names_gets_a_hint_that_works(write, run):
    write("plants.csv", "SKU,Plant name\nP1,Fern\nP2,Aloe\n")
    hint, anyone = 'rename: {"Plant name": name}', "stereotypes: {anyone: {triggers: [{when: always}]}}"
    assert hint in run("check", write("kb.yaml", f"data: {{items: plants.csv}}\n{anyone}")).stdout
    renamed = write("kb.yaml", f"data: {{items: {{file: plants.csv, {hint}}}}}\n{anyone}")
    assert "rename" not in run("check", renamed).stdout
    assert "Fern" in run("recommend", renamed).stdout
