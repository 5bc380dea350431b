"""What an expert is told about each ordinary mistake."""

import json

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import grundy
from grundy.frames.loading import load_knowledge
from grundy.frames.source import BUNDLED
from grundy.frames.validation import schema_text

GOOD = """\
version: 1
attributes:
  age: {type: number, min: 0, max: 120}
  job: {type: text}
  gender: {type: choice, values: [female, male]}
  hobbies: {type: set, values: [hiking, opera]}
lists:
  professional_jobs: [lawyer, doctor]
facets:
  distance: {values: [short, long]}
stereotypes:
  adult:
    ratings: {distance: {short: 0.2}}
  student:
    triggers: [{when: job == "student"}]
  professional:
    is_a: [adult]
    contradicts: [student]
    triggers:
      - when: job in professional_jobs
        probability: 0.8
    ratings:
      distance: {long: 0.7}
"""


def problems(path):
    with pytest.raises(grundy.KnowledgeError) as caught:
        grundy.load(path)
    return caught.value.problems


def test_a_message_shows_the_place_the_cause_and_the_hint(write, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write("kb.yaml", GOOD.replace("in professional_jobs", "in profesional_jobs"))
    assert str(problems("kb.yaml")[0]).splitlines() == [
        'kb.yaml:20:22: error: "profesional_jobs" is not a list',
        "   20 |       - when: job in profesional_jobs",
        '      |                      ^^^^^^^^^^^^^^^^ did you mean "professional_jobs"?',
    ]


WHEN = "job in professional_jobs"
MISTAKES = [
    ("    ratings:\n", "    ratngs:\n", 22, 'did you mean "ratings"'),
    ("attributes:", "atributes:", 2, 'did you mean "attributes"'),
    ("type: number", "type: nubmer", 3, 'did you mean "number"'),
    ("{type: text}", "{}", 4, 'needs "type"'),
    ("{type: text}", "{type: text, min: 3}", 4, "does not go with type: text"),
    ("type: choice, values: [female, male]", "type: choice", 5, "has no values"),
    ("[female, male]", "[female, male, Male]", 5, "written twice"),
    ("min: 0", "min: 130", 3, "min is above max"),
    ("version: 1", "version: 2", 1, "upgrade Grundy"),
    ("long: 0.7", "long: 7", 23, "at least -1 and at most 1"),
    ("long: 0.7", "long: high", 23, 'must be a number, but is "high"'),
    ("long: 0.7", "long: .nan", 23, "must be a number"),
    ("long: 0.7", "long: 0,7", 23, "write decimals with a point"),
    ("long: 0.7", "lnog: 0.7", 23, 'did you mean "long"'),
    ("long: 0.7", "long: 0.7, long: 0.1", 23, "written twice"),
    ("long: 0.7", "long: 0.7, Long: 0.1", 23, "written twice"),
    ("distance: {long", "distanse: {long", 23, 'did you mean "distance"'),
    ("probability: 0.8", "probability: 0", 21, "above 0"),
    ("probability: 0.8", "probability: 80%", 21, "write 0.8"),
    ("is_a: [adult]", "is_a: [adlut]", 17, 'did you mean "adult"'),
    ("is_a: [adult]", "is_a: [adult, student]", 17, 'descends from "student", and the two contradict'),
    ("  adult:\n", "  adult:\n    is_a: professional\n", 13, "is a cycle"),
    ("  adult:\n", "  both: {is_a: [student, professional]}\n  adult:\n", 12, "descends from both"),
    ("  adult:\n", "  student: {}\n  adult:\n", 15, "the first is on line 12"),
    ("  age:", "  history: {type: text}\n  age:", 3, "its own meaning"),
    (WHEN, "fits(professional)", 19, "relies on itself"),
    (WHEN, "fits(studnet)", 20, 'did you mean "student"'),
    (WHEN, "agee > 3", 20, 'did you mean "age"'),
    (WHEN, "age >", 20, "ends too early"),
    (WHEN, "(age > 3", 20, '")" should follow'),
    (WHEN, "age > old", 20, '"old" is not a number'),
    (WHEN, "age > 1,5", 20, "decimals with a point"),
    (WHEN, "age", 20, "known(age)"),
    (WHEN, "student", 20, "write fits(student)"),
    (WHEN, "age > job", 20, "one attribute with constants"),
    (WHEN, "item.cost < 3", 20, "require"),
    (WHEN, 'gender == "femail"', 20, 'did you mean "female"'),
    (WHEN, 'gender < "male"', 20, "no order"),
    (WHEN, 'hobbies == "opera"', 20, 'write "opera" in hobbies'),
    (WHEN, "job == professional_jobs", 20, "job in"),
    (WHEN, "job == IT consultant", 20, "goes in quotes"),
    (WHEN, 'job == "nurse', 20, "never closed"),
    (WHEN, "__import__('os')", 20, "is not a function"),
    (WHEN, '"hiking" in hobbies', 20, "single quotes around all of it"),
    ('job == "student"', 'job in ["a", "b"]', 15, "single quotes around all of it"),
    ("{type: text}", "{type: text, ask: What job, if any}", 4, "a comma ends a value"),
    ("    is_a: [adult]", "\tis_a: [adult]", 17, "indent with spaces"),
    ("    is_a: [adult]", "     is_a: [adult]", 18, "line it up"),
    ("is_a: [adult]", "is_a: [adult", 17, "not closed"),
    ("probability: 0.8", "probability:0.8", 21, "space"),
    ("is_a: [adult]", "description: Note: skilled", 17, "put the text in quotes"),
    ("is_a: [adult]", "description: a\x07b", 17, "control character"),
    ("is_a: [adult]", "is_a: !!python/object/apply:os.getcwd []", 17, 'cannot start with "!"'),
    ("[lawyer, doctor]", "[lawyer; doctor]", 8, 'a ";" does not part values'),
    ("[lawyer, doctor]", "[lawyer\n    doctor]", 8, "run together"),
    ("[lawyer, doctor]", "\n    lawyer\n    doctor", 9, "run together"),
    ("[lawyer, doctor]", "\n    - lawyer\n      - doctor", 9, "run together"),
    ("[lawyer, doctor]", "\n    -lawyer\n    -doctor", 9, "not the dash of a list"),
    ("[lawyer, doctor]", "\n    – lawyer", 9, "not the dash of a list"),
    ("[lawyer, doctor]", "\n    - lawyer\n    • doctor", 10, "not the dash of a list"),
    ("[lawyer, doctor]", "\n    - clerk #2", 9, "starts a comment"),
    ("[lawyer, doctor]", "[“lawyer, senior”]", 8, "straight quotes"),
    ('[{when: job == "student"}]', "\n      – when: age < 9", 15, 'a plain "-"'),
    ("{type: text}", "{type: text, ask: Job: which}", 4, 'a ":" cuts'),
    ("{type: text}", "{type: text, ask: Job [main]}", 4, 'a "[" cuts'),
    ("{type: text}", "{type: text, ask: Job # one}", 4, "starts a comment"),
    ("long: 0.7", "long: 0.7 short: 0.1", 23, "a comma is missing between"),
    ("long: 0.7", "long: - 0.7", 23, "after the minus sign"),
    ("long: 0.7", "long = 0.7", 23, 'in place of "="'),
    ("      distance: {long", "    distance: {long", 23, 'under "ratings", indent it further'),
    ("  student:\n", "    pupil:\n      priority: 1\n  student:\n", 14, "indent it less"),
    ("  probability: 0.8", "- probability: 0.8", 21, "the trigger above"),
    ("is_a: [adult]", "forbids: {distance: }", 17, "no value of distance"),
    (WHEN, "age between 3 and 9", 20, "20 <= age <= 60"),
    (WHEN, "age > 3 and < 9", 20, "name the attribute again"),
    (WHEN, "hobbies includes opera", 20, '"hiking" in hobbies'),
    (WHEN, 'job == "a" or "b"', 20, 'job in ["a", "b"]'),
    (WHEN, "everybody", 20, "write always"),
    ("lists:", "require: [in_stock]\nlists:", 7, "item.in_stock"),
]


@pytest.mark.parametrize(
    ("good", "pasted"),
    [
        ("[lawyer, doctor]", "[“lawyer”, ‘doctor’]"),
        ("[lawyer, doctor]", "lawyer,\n    doctor"),
        ("[lawyer, doctor]", '["a; b", lawyer]'),
        (WHEN, f"“{WHEN}”"),
        (WHEN, f"\u200b{WHEN}\u200b"),
        ("long: 0.7", "long: 0.7, short: –0"),
        (" ", "\xa0"),
    ],
)
def test_what_a_word_processor_does_to_the_text_changes_nothing(write, good, pasted):
    kb = grundy.load(write("kb.yaml", GOOD.replace(good, pasted)))
    assert kb.infer({"job": "lawyer"}).beliefs["distance"]["long"] == pytest.approx(0.56)


@pytest.mark.parametrize(("good", "bad", "line", "words"), MISTAKES)
def test_one_mistake_gives_one_problem(write, good, bad, line, words):
    (problem,) = problems(write("kb.yaml", GOOD.replace(good, bad, 1)))
    assert words in f"{problem.message} {problem.hint}"
    assert problem.line == line
    assert not {"schema", "properties", "instance", "object", "scalar"} & set(problem.message.split())


def test_all_problems_come_at_once_in_file_order(write):
    text = GOOD.replace("max:", "maximum:").replace("0.8", "1.8").replace("[adult]", "[elder]")
    text = text.replace(WHEN, "agee > 3 and jbo == 'x'").replace("long: 0.7", "far: 0.7")
    assert [problem.line for problem in problems(write("kb.yaml", text))] == [3, 17, 20, 20, 21, 23]


def test_a_folder_is_read_as_one(write, tmp_path):
    head, tail = GOOD.split("  professional:\n")
    write("kb/a.yaml", head)
    write("kb/b.yml", f"version: 1\nstereotypes:\n  professional:\n{tail}")
    assert grundy.load(tmp_path / "kb").infer({"job": "lawyer"}).beliefs["distance"]["long"] == 0.56
    write("kb/c.yaml", "stereotypes:\n  adult: {}\n")
    (problem,) = problems(tmp_path / "kb")
    assert problem.file.endswith("c.yaml")
    assert "a.yaml:12:3" in problem.message


@pytest.mark.parametrize(
    ("change", "encoding"),
    [
        (lambda text: text, "utf-8-sig"),
        (lambda text: text, "utf-16"),
        (lambda text: text.replace("lawyer", "“avocat”, lawyer"), "cp1252"),
        (lambda text: text.replace("\n", "\r\n"), "utf-8"),
        (
            lambda text: (
                text.replace("is_a:", "Is A:").replace("ratings:", "RATINGS:").replace("number", "Number")
            ),
            "utf-8",
        ),
        (lambda text: text.replace("[adult]", "Adult").replace("{long:", "{ LONG :"), "utf-8"),
        (lambda text: text.replace("probability: 0.8", "probability: 0,8"), "utf-8"),
        (lambda text: text.replace(WHEN, "Job = “Lawyer” AND NOT age\u00a0≥ 200"), "utf-8"),
        (
            lambda text: (
                "---\n"
                + text.replace("{short: 0.2}", "&base {short: 0.2}").replace("{long", "{<<: *base, long")
            ),
            "utf-8",
        ),
    ],
)
def test_files_as_people_save_them(write, change, encoding):
    model = grundy.load(write("kb.yaml", change(GOOD), encoding)).infer({"job": "lawyer", "age": 30})
    assert model.beliefs == {"distance": {"short": 0.16, "long": 0.56}}


def test_scalars_take_their_type_from_the_declaration(write):
    kb = grundy.load(write("kb.yaml", "facets: {code: {values: [no, on, 007, 7, 1:2, null, 1e3]}}"))
    assert kb.knowledge.facets["code"].values == ("no", "on", "007", "7", "1:2", "null", "1e3")


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(25))
CHAIN = "stereotypes:\n  s0: {}\n" + "".join(f"  s{n + 1}: {{is_a: s{n}}}\n" for n in range(700))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (BOMB, "aliases repeat"),
        ("a: " + "[" * 100_000, "levels deep"),
        (GOOD.replace(WHEN, "(" * 500 + "age > 1" + ")" * 500), "levels deep"),
        (GOOD.replace(WHEN, "not " * 500 + "age > 1"), "levels deep"),
        (GOOD.replace(WHEN, " or ".join(["age > 1"] * 5000)), "longer than"),
        (CHAIN, "ancestors between them"),
        ("#" * (17 * 2**20), "larger than the limit"),
        ("", "nothing in it"),
        ("- a\n- b\n", "made of sections"),
    ],
    ids=lambda value: value[:16],
)
def test_limits_are_refused(write, text, words):
    assert words in problems(write("kb.yaml", text))[-1].message


def test_a_missing_file_gets_a_suggestion():
    assert 'did you mean "travel"' in problems("travle")[0].hint
    assert problems("travle")[0].mend == problems("travle")[0].hint  # as 0.1.0 documented it


PIECES = [
    *"{}[]:,-\"'#&*!?\n ()<>=`",
    "null",
    "  ",
    "and",
    "not",
    "in",
    "item.x",
    "km(",
    "fits(",
    "1e999",
    "age",
    "<<",
]


@settings(max_examples=400)
@given(
    st.lists(
        st.tuples(st.integers(0, len(GOOD)), st.integers(0, 12), st.sampled_from(PIECES)),
        min_size=1,
        max_size=3,
    )
)
def test_mangled_knowledge_raises_only_our_error(tmp_path_factory, edits):
    text, path = GOOD, tmp_path_factory.getbasetemp() / "mangled.yaml"
    for at, length, piece in edits:
        text = text[:at] + piece + text[at + length :]
    try:
        assert load_knowledge(path, {path: text}).policy == "priority"
    except grundy.KnowledgeError as error:
        assert all(problem.line >= 1 and problem.column >= 1 and str(problem) for problem in error.problems)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


FULL = yaml.safe_load(GOOD) | yaml.safe_load("""
data: {items: {file: a.csv, columns: [a], rename: {a: b}, join: [{file: b.csv}]}}
facets:
  distance: {values: [short, long], aliases: {long: [far]}, weight: 1}
  price: {bands: {low: [0, 1], high: [1, null]}}
require: [item.cost < age]
tests: [{name: a, profile: {age: 3}, expect: {stereotypes: [adult], beliefs: {distance: {long: 0}}}}]
""")
FULL["stereotypes"]["student"] |= {"locked": ["price"], "forbids": {"price": ["high"]}, "priority": 1}


@pytest.mark.parametrize("wrong", [None, "x", [], [["x"]], [None], {"x": "y"}, {"x": None}, True])
def test_any_part_of_the_wrong_shape_raises_only_our_error(tmp_path, wrong):
    refused = 0
    for *above, last in list(places(FULL))[1:]:
        holder = document = json.loads(json.dumps(FULL))
        for step in above:
            holder = holder[step]
        holder[last] = wrong
        try:
            load_knowledge(tmp_path / "kb.yaml", {tmp_path / "kb.yaml": json.dumps(document)})
        except grundy.KnowledgeError:
            refused += 1
    assert refused > 20


def test_the_published_schema_accepts_the_bundled_knowledge():
    schema = json.loads(schema_text())
    jsonschema.Draft7Validator.check_schema(schema)
    for path in [*BUNDLED.rglob("*.yaml"), BUNDLED / "starter.txt"]:
        jsonschema.validate(yaml.safe_load(path.read_text(encoding="utf-8")), schema)
    assert all("description" in part for part in schema["properties"].values())
