"""A course adviser, with tables headed and filled as a faculty office would."""

import pytest

import grundy
from grundy.authoring.check import check
from grundy.authoring.learn.learning import learn

FILES = {
    "kb.yaml": """\
data: {items: courses.csv, users: students.csv, events: events.csv, ratings: ratings.csv}
attributes:
  faculty: {type: choice, values: [science, arts]}
  passed: {type: set}
  failed: {type: event}
facets:
  evening: {values: [yes, no]}
  load: {bands: {light: [0, 5], heavy: [5, null]}}
require: [item.needs within passed, item.campus != "north"]
stereotypes:
  scientist: {triggers: [{when: faculty == "science"}], ratings: {evening: {yes: 0.5}}}
  struggler: {triggers: [{when: failed > 0}], ratings: {load: {light: 0.5}}}
""",
    "courses.csv": "id,name,evening,load,needs,campus\n"
    "101,Algebra,no,2,[],south\n102,Groups,yes,7,101,south\n103,Rings,no,7,101|102,south\n"
    "104,Latin,no,2,[],north\n105,Logic,no,2,[],south\n",
    "students.csv": "user,faculty,passed\n2,science,101\n1,arts,[]\n",
    "events.csv": "user,event\n2,failed\n2,failed\n",
    "ratings.csv": "user,item,rating\n2,105,5\n1,101,1\n1,102,4\n",
}


@pytest.fixture
def edited(tmp_path):
    def write(file, old, new):
        assert old in FILES[file]
        for name, text in FILES.items():
            (tmp_path / name).write_text(text.replace(old, new) if name == file else text)
        return tmp_path / "kb.yaml"

    return write


@pytest.mark.parametrize(
    "edit",
    [
        ("students.csv", "user", "Student ID"),
        ("students.csv", "user", "student"),
        ("students.csv", "user", "Matric no."),
        ("students.csv", "science,101", "science,101.0"),
        ("events.csv", "user", "student_id"),
        ("ratings.csv", "user,item,rating", "Student,Course,Grade"),
        ("courses.csv", "id,name", "code,Course name"),
        ("courses.csv", "id,name", "Course,Title"),
        ("courses.csv", "7,101,", "7,101.0,"),
        ("courses.csv", "[]", "-"),
        ("courses.csv", ",yes,", ",TRUE,"),
    ],
)
def test_the_same_advice_comes_from_files_as_people_write_them(edited, edit):
    kb = grundy.load(edited(*edit))
    assert kb.infer({"user": "2"}).beliefs == {"evening": {"yes": 0.5}, "load": {"light": 0.5}}
    assert {offer.item for offer in kb.advisor.recommend({"user": "2"})} == {"101", "102"}
    assert kb.advisor.title("102") == "Groups"


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (("students.csv", "user", "Matrikel"), "rename: {Matrikel: user}"),
        (("events.csv", "2,", "2E+00,"), "no user of the events is in"),
    ],
)
def test_what_would_link_nothing_is_refused(edited, edit, words):
    with pytest.raises(grundy.InputError, match=words):
        grundy.load(edited(*edit)).advisor.recommend({"user": "2"})


def test_a_catalogue_without_rows_offers_nothing(edited):
    kb = grundy.load(edited("courses.csv", FILES["courses.csv"].partition("\n")[2], ""))
    assert kb.advisor.recommend({"user": "2"}) == []


@pytest.mark.parametrize(
    ("edit", "code", "words"),
    [
        (("kb.yaml", "within", "in"), "unmatched", "write item.needs within passed"),
        (("courses.csv", "101|102", "101 and 102"), "unmatched", '"101 and 102" under needs'),
        (("kb.yaml", "events.csv", "event.csv"), "data", 'did you mean "events.csv"'),
        (("students.csv", "faculty", "faculity"), "data", 'if "faculity" is meant'),
        (("kb.yaml", "[0, 5]", "[0, 4]"), "band-gap", "from 4 up to 5"),
        (("kb.yaml", "failed > 0", "failed > 0}, {when: fits(scientist)"), None, ""),
    ],
)
def test_check_finds_the_slip(edited, edit, code, words):
    found = [each for each in check(edited(*edit)).findings if each.code != "nobody-fits"]
    assert [each.code for each in found] == ([code] if code else [])
    assert all(words in f"{each.message} {each.hint}" for each in found)


def test_a_misspelt_value_in_a_requirement_is_named_and_withholds_its_lookalikes(edited):
    found = {each.code: each for each in check(edited("kb.yaml", '"north"', '"norht"')).findings}
    assert found.keys() - {"nobody-fits"} == {"unmatched", "withheld"}
    assert 'did you mean "north"' in found["unmatched"].hint


def test_learn_does_not_number_users_who_seem_to_have_ids(edited):
    folder = edited("students.csv", "user", "Matrikel").parent
    with pytest.raises(grundy.InputError, match='"Matrikel" holds the ids'):
        learn(folder / "students.csv", folder / "ratings.csv")
