import datetime

import numpy as np
import pytest

import grundy
from grundy.frames.profile_file import read_profile_file, write_profile_file


@pytest.mark.parametrize(
    ("profile", "field", "words"),
    [
        ({"agee": 3}, "agee", 'did you mean "age"'),
        ({"age": 130}, "age", "from 0 to 120"),
        ({"age": True}, "age", "not a number"),
        ({"age": float("inf")}, "age", "not a number"),
        ({"age": 10**400}, "age", "not a number"),
        ({"age": [27]}, "age", "not a number"),
        ({"age": 1, "AGE": 2}, "age", "twice"),
        ({"max_price": "1,500"}, "max_price", "could be 1500 or 1.500"),
        ({"gender": "femal"}, "gender", 'did you mean "female"'),
        ({"job": {"a": 1}}, "job", "one value"),
        ({"hobbies": ["opra"]}, "hobbies", 'did you mean "opera"'),
        ({"has_children": 2}, "has_children", "neither yes nor no"),
        ({"booked_spa": 1.5}, "booked_spa", "whole number"),
        ({"booked_spa": -1}, "booked_spa", "at least 0"),
        ({"birth_year": 89}, "birth_year", "four digits"),
        ({"is": ["studnet"]}, "is", 'did you mean "student"'),
        ({"prefers": {"price": {"low": 2}}}, "prefers", "from -1 to 1"),
        ({"prefers": {"price": {"lwo": 1}}}, "prefers", 'did you mean "low"'),
        ({"prefers": {"price": "low"}}, "prefers", "{facet: {value: rating}}"),
        ({"history": {"camino": "good"}}, "history", "not a number"),
        (["age"], None, "name: value pairs"),
    ],
)
def test_bad_profiles_are_refused_by_every_path(travel, profile, field, words):
    travel.infer({"age": 1, "booked_spa": 1})  # True must not pass for a remembered 1
    for call in (travel.infer, travel.session, lambda one: travel.infer_many([{}, one])):
        with pytest.raises(grundy.InputError, match=words) as caught:
            call(profile)
        assert caught.value.field == field


def test_spellings_give_the_clean_result(travel):
    clean = {"age": 27, "company": "partner", "has_children": True, "hobbies": ["opera", "wine"]}
    typed = {
        " Age": "27.0",
        "COMPANY": " Spouse",
        "has children": "Y",
        "hobbies": "Wine, OPERA",
        "job": "n/a",
    }
    from_numpy = clean | {
        "age": np.int64(27),
        "has_children": np.True_,
        "hobbies": np.array(["opera", "wine"]),
    }
    assert travel.infer(typed) == travel.infer(from_numpy) == travel.infer(clean) != travel.infer({})


def test_a_date_of_birth_gives_full_years(travel):
    soon = datetime.date.today() + datetime.timedelta(days=40)
    born = datetime.date(soon.year - 18, soon.month, 28)
    for spelling in ("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%Y/%m/%d"):
        assert travel.profile({"birth_year": born.strftime(spelling)}).attributes["age"] == 17
    assert travel.profile({"birth_year": datetime.date.today().year - 30}).attributes["age"] == 30
    assert travel.profile({"birth_year": 1950, "age": 20}).attributes["age"] == 20


@pytest.mark.parametrize("name", ["me.json", "me.yaml"])
def test_a_saved_profile_reads_back(travel, tmp_path, name):
    profile = {
        "age": 27.5, "job": "no: 007 😀", "hobbies": [], "gender": None, "is": ["student"],
        "prefers": {"price": {"low": -1.0}}, "history": {"camino": 5.0, "maldives": None}, "shared": True,
    }  # fmt: skip
    write_profile_file(tmp_path / name, travel.session(profile).profile)
    assert travel.session(read_profile_file(tmp_path / name, travel.reader)).profile == profile


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{\n\t"job": "\\ud83d\\ude00",\n\t"age": "old"\n}', 'me.json:3:2: age: "old" is not a number'),
        ('{"age": 1, "age": 2}', "written twice"),
        ('{"age": 1', "not closed"),
        ("", "the file is empty"),
        ("[1]", "name: value pairs"),
    ],
)
def test_a_bad_profile_file_is_placed(travel, write, text, words):
    with pytest.raises(grundy.InputError, match=words):
        read_profile_file(write("me.json", text), travel.reader)


def test_an_answer_seen_before_vouches_for_no_equal_one_of_another_type(travel):
    assert travel.profile({"age": 1, "job": 1}).attributes.items() >= {"age": 1.0, "job": "1"}.items()
    assert travel.profile({"job": True}).attributes["job"] == "true"
    with pytest.raises(grundy.InputError, match="not a number"):
        travel.infer({"age": True})
