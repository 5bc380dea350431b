import pytest
import yaml

import grundy
from grundy.frames.loading import load_knowledge
from grundy.frames.texts import LocalizedText

BAKERY = """
label: {en: Bakery, DE: Bäckerei}
description: {en: Finds a cake., de: Findet einen Kuchen.}
attributes:
  allergies:
    type: set
    ask: {en: "Any allergies?", de: "Haben Sie Allergien?", no: "Allergier?"}
    labels: {Nuts: {en: Nuts, de_ch: Nüsse}}
  vegan: {type: boolean, labels: {true: Strictly}}
facets:
  kind: {values: [cake, bread], label: Kind, labels: {cake: {de: Kuchen}}}
stereotypes:
  sweet_tooth:
    label: {en: Sweet tooth, de: Naschkatze}
    description: {en: Likes sugar., de: Mag Zucker.}
    triggers: [{when: vegan or "nuts" in allergies}]
    ratings: {kind: {cake: 1}}
"""


def test_texts_are_read_by_language(write):
    knowledge = load_knowledge(write("kb.yaml", BAKERY))
    allergies = knowledge.attributes["allergies"]
    assert knowledge.languages == ("en", "de", "no", "de-CH")
    assert (str(allergies.ask), allergies.ask.get("de")) == ("Any allergies?", "Haben Sie Allergien?")
    assert (allergies.values, allergies.labels["nuts"].get("de-AT")) == (("Nuts",), "Nüsse")
    assert knowledge.attributes["vegan"].labels["yes"].get("de") == "Strictly"


def test_a_missing_language_falls_back():
    text = LocalizedText.of({"fr": "un", "pt-BR": "um", "pt": "uma", "en": "one"})
    assert [text.get(*each) for each in (["pt-BR"], ["pt-PT"], ["de", "en"], ["de"])] == [
        "um",
        "uma",
        "one",
        "un",
    ]


@pytest.mark.parametrize(
    ("text", "languages"),
    [("name: x", ("en",)), ("language: DE", ("de",)), ("label: {fr: a, it: b}", ("fr", "it"))],
)
def test_the_main_language(write, text, languages):
    assert load_knowledge(write("kb.yaml", text)).languages == languages


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("description: {german: Hallo}", '"german" is not a language'),
        ("description:\n  Mind this: it is text", 'put text that holds a ":" in quotes'),
        ("description: {en: Hello, you}", "a comma ends a value"),
        ("language: German", "write a code such as en"),
        ("facets: {f: {values: [cake], labels: {cakes: Cake}}}", 'did you mean "cake"'),
        ("facets: {f: {values: [cake], labels: {cake: Cake, big}}}", "a comma ends a value"),
    ],
)
def test_slips_are_named(write, text, words):
    with pytest.raises(grundy.KnowledgeError, match=words):
        load_knowledge(write("kb.yaml", text))


def test_merge_keeps_and_diff_shows_the_translations(run, write, tmp_path):
    one, other = write("a.yaml", BAKERY), write("b.yaml", BAKERY.replace("Naschkatze", "Schleckermaul"))
    assert "Schleckermaul" in run("diff", one, other).stdout
    out = tmp_path / "out.yaml"
    assert run("merge", one, other, "-o", out).exit_code == 0
    merged = yaml.safe_load(out.read_text("utf-8"))
    assert merged["stereotypes"]["sweet_tooth"]["label"] == {"en": "Sweet tooth", "de": "Naschkatze"}
    assert merged["facets"]["kind"]["labels"] == {"cake": {"de": "Kuchen"}}
    assert load_knowledge(out).description.get("de") == "Findet einen Kuchen."
