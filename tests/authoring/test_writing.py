import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from grundy.authoring.writing import yaml_text
from grundy.frames.nodes import parse_yaml

TRICKY = [
    "no",
    "007",
    "1:2",
    "a, b",
    "a: b",
    "#x",
    "a #b",
    "it's",
    'say "hi"',
    "~",
    "- x",
    "a\nb",
    " x",
    "\\",
]
WORDS = st.sampled_from(TRICKY) | st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=8)
VALUES = st.recursive(
    WORDS | st.booleans() | st.sampled_from([0.5, -1, 20]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=80)
@given(VALUES, WORDS)
def test_any_document_reads_back(value, comment):
    document = {"description": value, "facets": {"f": value}, "stereotypes": {"s": {"ratings": value}}}
    text = yaml_text(document, {(): comment, ("stereotypes", "s"): comment})
    assert yaml.safe_load(text) == document
    assert parse_yaml(text, "x", problems := []) and not problems


def test_long_lists_wrap_and_comments_stand_above_their_entry():
    document = {"facets": {"f": {"values": [f"value {at}" for at in range(60)]}}}
    text = yaml_text(document, {("facets", "f"): "Many."})
    assert text.startswith("facets:\n  # Many.\n  f:\n    values: [value 0, ")
    assert max(map(len, text.splitlines())) <= 100 and yaml.safe_load(text) == document
