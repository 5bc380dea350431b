"""What a ban, a stated dislike or a requirement cannot clear is withheld, item by item."""

import pickle

import polars as pl
import pytest

import grundy
from grundy.frames.lookalikes import LookalikeIndex, Thesaurus, denies, resembles

BAN = """stereotypes:
  allergic: {triggers: [{when: '"peanuts" in allergies'}], forbids: {allergens: [peanuts]}}"""
ANYONE = "stereotypes: {anyone: {triggers: [{when: always}]}}"
RULES = {
    "ban": (BAN, {"allergies": ["peanuts"]}),
    "dislike": (ANYONE, {"prefers": {"allergens": {"peanuts": -1}}}),
    "overlaps": (f"require: [not (item.allergens overlaps allergies)]\n{ANYONE}", {"allergies": "peanuts"}),
    "not in": (f"require: [item.allergens not in allergies]\n{ANYONE}", {"allergies": "peanuts"}),
}
LISTED, FROM_DATA = "{values: [peanuts, milk]}", "{values: from_data, aliases: {peanuts: [groundnuts]}}"
ALLERGIC = RULES["ban"][1]


@pytest.fixture
def menu(write):
    def load(items, rules=BAN, facet=LISTED, data="", attribute="{type: set}", **tables):
        facets = f"facets: {{allergens: {facet}}}" if facet else ""
        text = f"attributes: {{allergies: {attribute}}}\n{facets}\n{data}\n{rules}\n"
        items = write("items.csv", items) if isinstance(items, str) else items
        return grundy.load(write("kb.yaml", text), items=items, **tables)

    return load


def offered(kb, profile=ALLERGIC):
    return sorted(each.item for each in kb.advisor.recommend(profile, 99))


def frame(cells):
    return pl.DataFrame({"id": [f"i{at:02}" for at in range(len(cells))], "allergens": cells})


UNSAFE = [
    *("peanuts", " PEANUTS ", "milk, peanuts", "milk;peanuts", '["milk", "peanuts"]', "groundnuts"),
    *(None, "", "?", "n/a|n/a", "|", "milk|?", "milk / ?", '["milk", null]', "none|milk"),
    *("-", "unknown", "TBD", "? and milk", "milk/unknown", "milk (n/a)"),
    *("peanut", "paenuts", "pea nuts", "péanuts", "milk/peanuts", "milk and peanuts", "peanuts (traces)"),
    *("may contain peanuts", "Peanutbutter", "groundnut oil", "#REF!"),
]
SAFE = ["milk", "Milk|", "none", "NONE", "[]"]


@pytest.mark.parametrize("facet", [LISTED, FROM_DATA])
@pytest.mark.parametrize("rule", RULES)
def test_one_rule_for_bans_dislikes_and_requirements(menu, rule, facet):
    rules, profile = RULES[rule]
    kb = menu(frame(SAFE + UNSAFE), rules, facet)
    assert offered(kb, profile) == ["i00", "i01", "i02", "i03", "i04"]
    assert kb.advisor.recommend(profile).withheld.count == len(UNSAFE)
    assert len(offered(kb, {"allergies": "none"})) == len(SAFE + UNSAFE)


def test_a_requirement_needs_no_facet(menu):
    attribute = "{type: set, values: [peanuts, milk], aliases: {peanuts: [groundnuts]}}"
    kb = menu(frame([*SAFE, "mustard", *UNSAFE]), RULES["overlaps"][0], None, attribute=attribute)
    assert offered(kb) == ["i00", "i01", "i02", "i03", "i04", "i05"]


@pytest.mark.parametrize("answer", ["peanut", "peanut allergy", "peanutallergy", "peanuts and pollen"])
def test_a_free_answer_meets_a_lookalike_cell(menu, answer):
    kb = menu(frame(["milk", "peanuts", "may contain peanuts"]), RULES["overlaps"][0], None)
    assert offered(kb, {"allergies": answer}) == ["i00"]


def test_lists_with_gaps(menu):
    assert offered(menu(frame([["milk"], [], ["milk", None], None, ["milk", ""], ["peanuts"]]))) == [
        "i00",
        "i01",
    ]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("anchovy", "anchovies"),
        ("buttermilk", "milk"),
        ("hazelnuts", "nuts"),
        ("nuts", "tree nuts"),
        ("soy", "soybeans"),
        ("fihs", "fish"),
        ("Erdnussöl", "Erdnüsse"),
        ("Nuesse", "Nüsse"),
        ("花生油", "花生"),
        ("следы арахиса", "арахис"),
        ("E 102", "e102"),
        ("TRUE", "yes"),
    ],
)
def test_lookalikes(text, value):
    assert LookalikeIndex([text, "water"], Thesaurus([])).find(value) == [text]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("silk", "milk"),
        ("fish", "shellfish"),
        ("peas", "peanuts"),
        ("E104", "E102"),
        ("PG", "PG-13"),
        ("$", "$$"),
    ],
)
def test_other_words_are_no_lookalikes(text, value):
    assert not resembles(text, value)


def test_only_a_plain_denial_is_safe():
    assert denies("nut-free", "nuts") and denies("Non alcoholic", "alcoholic")
    assert not denies("not free of nuts", "nuts")


@pytest.mark.parametrize("rule", RULES)
def test_a_lookalike_can_be_declared_distinct(menu, rule):
    rules, profile = RULES[rule]
    facet = "{values: from_data, distinct: {peanuts: [Peanut squash]}}"
    assert offered(menu(frame(["peanut squash", "peanut oil", "peanuts"]), rules, facet), profile) == ["i00"]


def test_bands_and_numbers(write):
    kb = write(
        "bar.yaml",
        """
        attributes: {age: {type: number}, budget: {type: number}}
        facets: {abv: {bands: {soft: [0, 0.5], spirit: [15, 40]}}}
        require: [item.cost <= budget]
        stereotypes: {minor: {triggers: [{when: age < 18}], forbids: {abv: [spirit]}}}
        """,
    )
    rows = {
        "cola": (0, 2),
        "tea": ("Soft", 2),
        "rum": (54, 2),
        "wine": (12, 2),
        "gin": ("40 %", 2),
        "mix": ("0|37", 2),
    }
    rows |= {"gone": (0, "sold out"), "euro": (0, "12,50 €"), "free": (0, "none"), "sizes": (0, "2|30")}
    items = pl.DataFrame(
        [(item, *map(str, row)) for item, row in rows.items()], ["id", "abv", "cost"], orient="row"
    )
    kb = grundy.load(kb, items=items)
    assert offered(kb, {"age": 12, "budget": 20}) == ["cola", "tea"]
    assert offered(kb, {"age": 30, "budget": 20}) == ["cola", "gin", "mix", "rum", "tea", "wine"]
    assert '"54" is in no band of abv' in str(kb.advisor.why({"age": 12}, "rum"))
    unanswered = kb.advisor.recommend({"age": 30}).withheld
    assert (unanswered.count, unanswered.unchecked) == (0, ("item.cost <= budget",))


@pytest.mark.parametrize(
    ("items", "safe"),
    [
        ("id,peanuts,milk\na,0,1\nb,0,\nc,,0\nd,may contain,0\ne,1,0\nf,no,0\n", ["a", "b", "f"]),
        ("id,allergens,peanuts\na,milk,0\nb,milk,1\nc,peanuts,0\n", ["a"]),
        ("id,allergens,Allergens 2\na,milk,\nb,milk,peanuts\nc,milk,?\n", ["a"]),
        ("id,allergens\na,milk\nb,milk,peanuts\nc,milk\n", ["a", "c"]),
        ("id,allergens_peanuts,allergens_peanut traces\na,0,0\nb,0,1\n", ["a"]),
        ("id,allergens\na,milk\nb,milk\nb,peanuts\nc,milk\nc,\nd,milk\nd,milk\n", ["a", "d"]),
        ("id,name,allergens\na,A,milk\n,Lost,peanuts\nb,B,milk\n,,peanuts\nc,C,milk\n", ["a", "c"]),
    ],
)
def test_flags_and_repeated_rows(menu, items, safe):
    kb = menu(items)
    assert offered(kb) == safe
    assert offered(pickle.loads(pickle.dumps(kb))) == safe


def test_many_long_rows_mean_that_the_file_is_misread(menu):
    assert "row 3 has too many cells" in menu("id,allergens\na,milk\nb,milk,peanuts\n").catalogue.notes[0]
    with pytest.raises(grundy.InputError, match="row 3: 3 cells"):
        offered(menu("id,allergens\na,milk\nb,milk,peanuts\nc,milk,peanuts\n"))


@pytest.mark.parametrize("spelling", ["Brownie-7", " brownie -7", "brownie_7", "brownie-07", "brwonie-7"])
def test_a_side_row_with_a_near_id_is_not_lost(menu, write, spelling):
    write("more.csv", f"id,allergens\nbrownie-7,milk\n{spelling},peanuts\nflan,milk\nbrownie-8,peanuts\n")
    kb = menu(
        "id\nbrownie-7\nflan\ntart\n", data="data: {items: {file: items.csv, join: [{file: more.csv}]}}"
    )
    assert offered(kb) == ["flan"]
    assert len(offered(kb, {"allergies": []})) == 3


def test_a_column_in_both_tables_is_merged(menu, write):
    write("more.csv", "id,name,Allergens\na,Other,peanuts\nb,,milk\nc,,milk\ne,,\n")
    items = "id,name,allergens\na,A,milk\nb,B,peanuts\nc,C,\nd,D,milk\ne,E,milk\n"
    kb = menu(items, data="data: {items: {file: items.csv, join: [{file: more.csv}]}}")
    assert offered(kb) == ["c", "d"]
    assert kb.advisor.title("a") == "A"


def test_a_near_id_in_a_side_table_of_users_is_refused(menu, write):
    write("users.csv", "user\nann-1\n"), write("more.csv", "user,allergies\nann1,peanuts\n")
    kb = menu(frame(["milk"]), data="data: {users: {file: users.csv, join: [{file: more.csv}]}}")
    with pytest.raises(grundy.InputError, match=r'more\.csv, row 2.*"ann1" is nearly "ann-1"'):
        kb.infer({"user": "ann-1"})


@pytest.mark.parametrize("answer", ["peanut", "Peanut allergy", "milk and peanuts", "none, penuts"])
def test_a_near_answer_keeps_the_ban_on_every_path(menu, answer):
    people = pl.DataFrame({"user": ["ann", "bo", "cy"], "allergies": [answer, "none", "peas"]})
    kb = menu(frame(["milk", "peanuts"]), users=people)
    session = kb.session()
    session.tell(allergies=answer)
    models = (session.model, kb.infer({"allergies": answer}), kb.infer({"user": "ann"}))
    assert [model.forbidden for model in models] == [{"allergens": ["peanuts"]}] * 3
    for many in (people, people.drop("user").to_dicts(), people.select("user")):
        assert kb.infer_many(many, details=True)["forbidden"].list.len().to_list() == [1, 0, 0]


def test_answers_that_are_queried(menu):
    rules = BAN.replace('"peanuts" in allergies', 'allergies == "peanuts"')
    kb = menu(
        frame(["milk", "peanuts"]), rules, attribute="{type: text, distinct: {peanuts: [peanut squash]}}"
    )
    assert offered(kb, {"allergies": "Peanut"}) == ["i00"]
    assert offered(kb, {"allergies": "peanut squash"}) == ["i00", "i01"]
    with pytest.raises(grundy.InputError, match='looks like "peanuts"'):
        kb.infer({"allergies": "peanut oil"})
    with pytest.raises(grundy.InputError, match=r"row 2.*partly unknown"):
        menu(frame(["milk"])).infer_many(pl.DataFrame({"allergies": ["milk", "milk|?"]}))


def test_a_near_answer_never_lifts_a_ban(menu):
    kb = menu(frame(["milk", "peanuts"]), BAN.replace('" in', '" not in'))
    assert offered(kb, {"allergies": "peanut"}) == ["i00"]


@pytest.fixture
def with_users(menu):
    users = pl.DataFrame({"user": ["ann", "bo"], "allergies": ["none", "none"], "is": [None, "allergic"]})
    users = users.with_columns(prefers=pl.Series(['{"allergens": {"milk": -1}}', None]))
    return menu(frame(["milk", "peanuts"]), BAN + "\n  other: {}", users=users)


def test_what_is_told_adds_to_what_is_stored(with_users):
    ann = {"user": "ann", "prefers": {"allergens": {"peanuts": 1}}}
    bo = {"user": "bo", "is": ["other"]}
    assert (offered(with_users, ann), offered(with_users, bo)) == (["i01"], ["i00"])
    assert offered(with_users, {"user": "ann", "prefers": {"allergens": {"milk": 0}}}) == ["i00", "i01"]
    assert offered(with_users, {"user": "ann", "prefers": None}) == ["i00", "i01"]
    table = pl.DataFrame(
        {"user": ["ann", "bo"], "prefers": ['{"allergens": {"peanuts": 1}}', None], "is": [None, "other"]}
    )
    for many in (table, [ann, bo]):
        assert with_users.advisor.recommend_many(many).select("user", "item").rows() == [
            ("ann", "i01"),
            ("bo", "i00"),
        ]


@pytest.mark.parametrize("user", ["Ann", "a nn", "ann."])
def test_a_near_miss_of_a_user_is_refused(with_users, user):
    profile = {"user": user, "allergies": "milk"}
    for ask in (with_users.infer, with_users.session, lambda one: with_users.infer_many(pl.DataFrame([one]))):
        with pytest.raises(grundy.InputError, match='somebody has "ann"'):
            ask(profile)


def test_an_unknown_user_is_reported(with_users):
    profile = {"user": "cy", "allergies": "milk"}
    with pytest.warns(grundy.UnknownIdWarning, match='"cy"'):
        with_users.advisor.recommend(profile)
    with pytest.warns(grundy.UnknownIdWarning, match='"cy"'):
        with_users.advisor.recommend_many(pl.DataFrame([profile]))
    assert with_users.session(profile).report()["unknown_user"] == "cy"


def test_a_facet_for_bans_only_is_never_scored(menu):
    kb = menu(frame(["milk", "none"]))
    offers = kb.advisor.recommend({"allergies": [], "prefers": {"allergens": {"milk": 1}}})
    assert [offer.score for offer in offers] == [0, 0]
    assert not any("milk" in reason.name for offer in offers for reason in offer.because)
    rating = "stereotypes: {anyone: {ratings: {allergens: {milk: 1}}}}"
    with pytest.raises(grundy.KnowledgeError, match="for bans only"):
        menu(frame(["milk"]), rating, "{values: [milk], taste: false}")


@pytest.mark.parametrize("rule", ["ban", "overlaps"])
def test_check_lists_the_rows(menu, rule):
    items = "id,allergens\nflan,milk\nmystery,\nsatay,peanuts\ncookie,peanut\nsoup,\n"
    kb = menu(items, RULES[rule][0], FROM_DATA, attribute="{type: set, values: [peanuts]}")
    blank, alike = (each for each in grundy.check(kb).findings if each.code == "withheld")
    assert (blank.severity, blank.line, alike.line) == ("warning", 3, 5) and blank.file.endswith("items.csv")
    assert "rows 3 and 6" in blank.message and "mystery and soup" in blank.message
    assert '"peanut" looks like "peanuts"' in alike.message and "distinct" in alike.hint


def test_check_finds_an_answer_that_no_ban_heeds(menu):
    def unheeded(rules):
        kb = menu(frame(["peanuts"]), rules, attribute="{type: set, values: [peanuts, milk, pollen]}")
        return [each.message for each in grundy.check(kb).findings if each.code == "unheeded-answer"]

    (message,) = unheeded(BAN)
    assert '"milk"' in message and "pollen" not in message
    assert not unheeded(f"{BAN}\nrequire: [not (item.allergens overlaps allergies)]")


def test_why_test_and_batch_say_what_was_withheld(menu, write, run):
    tests = "tests: [{name: no soup, profile: {allergies: [peanuts]}, expect: {not_offered: [soup]}}]"
    menu("id,allergens\nflan,milk\nsoup,\n", f"{BAN}\n{tests}", data="data: {items: items.csv}")
    people = write("people.csv", "allergies\npeanuts\nnone\n")
    path = people.with_name("kb.yaml")
    batch = ("batch", path, people, "--top", "3", "-o", people.with_name("out.csv"))
    for args in (("why", path, "flan", "--set", "allergies=peanuts"), ("test", path), batch):
        result = run(*args)
        assert result.exit_code == 0 and "soup (the cell is blank)" in result.output


def test_a_batch_says_what_went_unchecked(menu, write, run):
    kb = menu("id,allergens\nsatay,peanuts\n", RULES["overlaps"][0], data="data: {items: items.csv}")
    people = write("people.csv", "user,allergies\nann,peanuts\nbo,\n")
    with pytest.warns(grundy.WithheldWarning, match="Not checked for 1 person"):
        kb.advisor.recommend_many(people)
    run(
        "batch",
        people.with_name("kb.yaml"),
        people,
        "--top",
        "3",
        "-o",
        out := people.with_name("out.parquet"),
    )
    assert pl.read_parquet(out).select("items", "withheld", "unchecked").rows() == [
        ([], 1, []),
        (["satay"], 0, ["not (item.allergens overlaps allergies)"]),
    ]


@pytest.mark.parametrize(
    "cell", ["not sure", "see label", "milk?", "\\N", "[None]", "NÃ¼sse", "N?sse", "N\ufffdsse"]
)
def test_a_doubt_or_a_garbled_word_is_no_value(menu, cell):
    assert offered(menu(frame(["crème", cell]), facet=FROM_DATA)) == ["i00"]


@pytest.mark.parametrize("rule", ["ban", "overlaps"])
@pytest.mark.parametrize(
    "items",
    [
        "id,allergens,,\nbar,milk,peanuts,\ntea,milk,,\n",
        "id,allergens,Allergen\nbar,milk,peanuts\ntea,milk,\n",
        "id,allergens,allergens 2\nbar,milk,peanuts\ntea,milk,\n",
        "id,allergens,note\nbar,milk,peanuts,\ntea,milk,\n",
    ],
)
def test_a_set_that_spills_into_the_next_cell_lifts_no_ban(menu, rule, items):
    for facet in (FROM_DATA, LISTED, *([""] if rule == "overlaps" else [])):
        assert offered(menu(items, RULES[rule][0], facet)) == ["tea"]


def test_a_separator_after_every_row_is_harmless(menu):
    assert offered(menu("id,allergens\nbar,peanuts,\ntea,milk,\n")) == ["tea"]


@pytest.mark.parametrize("header", ["", "allergies 2"])
def test_an_answer_that_spills_into_the_next_cell_lifts_no_ban(menu, write, header):
    users = write("users.csv", f"user,allergies,{header}\nann,milk,peanuts\nbob,milk,\ncy,,\n")
    kb = menu(frame(["milk", "peanuts"]), users=users)
    assert [len(offered(kb, {"user": user})) for user in ("ann", "bob", "cy")] == [1, 2, 1]
    write("users.csv", "user,allergies,note\nann,milk,peanuts,\nbob,milk,\n")
    with pytest.raises(grundy.InputError, match="row 2: 4 cells"):
        offered(menu(frame(["peanuts"]), users=users), {"user": "ann"})


@pytest.mark.parametrize("answer", ["unknown", "Not sure", "don't know"])
def test_an_answer_that_says_it_is_unknown_keeps_the_ban(menu, answer):
    kb = menu(frame(["milk", "peanuts"]))
    assert offered(kb, {"allergies": answer}) == ["i00"]
    people = pl.DataFrame({"allergies": [answer, "milk"]})
    assert kb.infer_many(people, details=True)["forbidden"].to_list() == [["allergens.peanuts"], []]


def test_a_total_is_no_item_if_it_adds_up(menu):
    items, nobody = "id,allergens,price\ntea,none,2\npie,milk,3.5\n", {"allergies": "none"}
    with pytest.warns(grundy.errors.InputWarning, match="row 4 is the total"):
        assert offered(menu(items + "Total,,5.50\n"), nobody) == ["pie", "tea"]
    for last in ("Total,,4", "cake,,5.5"):
        assert last.split(",")[0] in offered(menu(items + last), nobody)


def test_undeclared_events_are_reported_and_a_misspelt_one_lifts_no_ban(write, run):
    kb = write(
        "kb.yaml",
        """
        data: {items: items.csv, events: events.csv}
        attributes: {had_reaction: {type: event}}
        facets: {allergens: {values: [peanuts, milk]}}
        stereotypes: {allergic: {triggers: [{when: had_reaction > 0}], forbids: {allergens: [peanuts]}}}
        """,
    )
    write("items.csv", "id,allergens\nbar,peanuts\ntea,milk\n")
    write("events.csv", "user,event\nann,had_reaction\nbob,logged_in\n")
    said = run("recommend", kb, "--user", "bob")
    assert said.exit_code == 0 and 'undeclared events are left out: "logged_in"' in said.stderr
    write("events.csv", "user,event\nann,had_reaction\nbob,had_reacton\n")
    said = run("recommend", kb, "--user", "bob")
    assert said.exit_code == 1 and 'did you mean "had_reaction"' in said.stderr


@pytest.mark.parametrize("answer", ["peanuts?", "peanuts (not sure)"])
def test_a_doubtful_answer_still_counts_for_what_it_names(menu, answer):
    assert offered(menu(frame(["milk", "peanuts"]), RULES["overlaps"][0]), {"allergies": answer}) == ["i00"]


def test_a_long_row_of_a_side_table_costs_only_its_item(menu, write):
    joined = "data: {items: {file: items.csv, join: [{file: more.csv}]}}"
    write("more.csv", "id,allergens\nbar,milk,peanuts\ntea,milk\n")
    assert offered(menu("id,price\nbar,1\ntea,2\n", data=joined)) == ["tea"]
    write("more.csv", "allergens,id\nmilk,peanuts,bar\nmilk,tea\n")
    with pytest.raises(grundy.InputError, match=r"row 2.*too many cells"):
        offered(menu("id,price\nbar,1\ntea,2\n", data=joined))


def test_a_bare_yes_may_mean_any_value(menu):
    assert offered(menu(frame(["no", "Yes", "true"]), facet=FROM_DATA)) == ["i00"]
    assert offered(menu(frame(["milk", "peanuts"])), {"allergies": "yes"}) == ["i00"]
