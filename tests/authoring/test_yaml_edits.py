import pytest

from grundy.authoring.yaml_edits import Aliased, YamlText
from grundy.frames.nodes import parse_yaml
from grundy.frames.quoting import yaml_scalar


def edited(text, make):
    yaml = YamlText(text)
    edits = make(yaml, parse_yaml(text, "", []).at(("m",)))
    return yaml.edited(edits if isinstance(edits, list) else [edits])


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("m: {a: 1}  # c\n", "m: {a: 1, z: 9}  # c\n"),
        ("m: {}\n", "m: {z: 9}\n"),
        ("m: { a: 1, }\n", "m: { a: 1, z: 9, }\n"),
        ("x: &x 1\nm: {a: *x}\n", "x: &x 1\nm: {z: 9, a: *x}\n"),
        ("m: &m\n  a: 😀 # c\n\n  # d\nn: 1\n", "m: &m\n  a: 😀 # c\n  z: 9\n\n  # d\nn: 1\n"),
        ("m:\r\n    a:\r\n      b: 1", "m:\r\n    a:\r\n      b: 1\r\n    z: 9"),
        ("m: {a: " + "1" * 95 + "}\n", "m: {a: " + "1" * 95 + ",\n  z: 9}\n"),
    ],
)
def test_an_entry_is_appended_in_the_mappings_style(text, wanted):
    assert edited(text, lambda yaml, node: yaml.append(node, "z: 9")) == wanted


@pytest.mark.parametrize("indent", ["", "  "])
def test_a_block_list_gains_and_loses_a_line(indent):
    text = f"m:\n{indent}- a\n{indent}- b\nn: 1\n"
    assert edited(text, lambda yaml, node: yaml.append(node, "c")) == text.replace("n:", f"{indent}- c\nn:")
    assert edited(text, lambda yaml, node: yaml.remove(node, node.value[0])) == f"m:\n{indent}- b\nn: 1\n"


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("m: {a: 1, b: 2}", "m: {b: 2}"),
        ("m: {b: 2, a: 1}", "m: {b: 2}"),
        ("m: {a: 1}", "m: {}"),
        ("m: {\n  b: 2, # c\n  a: 1\n}", "m: {\n  b: 2, # c\n}"),
        ("m:\n  a: 1  # why\n  b: 2\n", "m:\n  # why\n  b: 2\n"),
        ("m:\r\n  a:\r\n    c: 1\r\n  b: 2\r\n", "m:\r\n  b: 2\r\n"),
    ],
)
def test_an_entry_is_removed_and_comments_stay(text, wanted):
    assert edited(text, lambda yaml, node: yaml.remove(node, node.value["a"])) == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("m: &a x 10 y", "m: &a x '\" y"),
        ("m: '''1'' 10'", "m: '''1'' ''\"'"),
        ('m: "\\"1\\"\n  10"', 'm: "\\"1\\"\n  \'\\""'),
        ("m: >  # 10\n  a\n  10 b\n", "m: >  # 10\n  a\n  '\" b\n"),
        ('m: "\\u00e9 10"', "m: 'é ''\"'"),
    ],
)
def test_a_stretch_of_a_scalar_is_replaced_in_any_style(text, wanted):
    def replace(yaml, node):
        return yaml.replace(node, "'\"", at := node.value.index("10"), at + 2)

    assert edited(text, replace) == wanted


def test_what_an_alias_repeats_is_known():
    root = parse_yaml("a: &x {v: 1}\nb: {<<: *x, w: 2}\nc: &y 3\n", "", [])
    assert [root.at(path) in Aliased(root) for path in ("av", "bv", "bw", "c")] == [True, True, False, False]


@pytest.mark.parametrize("word", ["a: b", "#x", "a, b", "~", "[x]", "né", 'say "x"', "*a"])
def test_any_word_reads_back_as_itself(word):
    assert parse_yaml(f"[{yaml_scalar(word)}]", "", []).plain() == [word]
