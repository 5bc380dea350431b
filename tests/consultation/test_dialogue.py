import re
from io import BytesIO
from pathlib import Path

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

import grundy
from grundy.consultation import languages
from grundy.consultation.languages import CATALOGUES, Language, choose_language
from grundy.consultation.reasons import ReasonWriter
from grundy.consultation.wording import Wording
from grundy.recommendation import Reason
from tests.bakery import bakery


@pytest.mark.parametrize("language", CATALOGUES)
def test_a_catalogue_has_all_the_words_and_no_others(language):
    package = Path(languages.__file__).parents[1]
    used = {each[2] for folder in ("consultation", "commands") for each in extract_from_dir(package / folder)}
    messages = [each for each in read_po(BytesIO(CATALOGUES[language].read_bytes())) if each.id]
    assert {each.id for each in messages} == used
    for each in messages:
        english, translated = (each.id[0], each.string) if each.pluralizable else (each.id, [each.string])
        for text in translated:
            assert text and set(re.findall(r"{\w+}", text)) == set(re.findall(r"{\w+}", english))


@pytest.mark.parametrize(
    ("offered", "named", "preferred", "chosen"),
    [
        (["en", "de"], None, ["fr", "de-AT", "en"], "de"),
        (["en"], None, ["de"], "en"),  # or else German buttons would stand beside English questions
        (["en"], "de_DE", [], "de"),
        (["fr", "pt-BR"], "xx", [" pt"], "pt-BR"),
        (["fr", "en"], "", ["*"], "fr"),
    ],
)
def test_the_choice_of_language(offered, named, preferred, chosen):
    assert choose_language(offered, named, preferred) == chosen


def test_a_language_without_a_catalogue_keeps_english_words():
    assert [(each.name, each.gettext("Back")) for each in map(Language, ["de-CH", "fr", "qq"])] == [
        ("Deutsch (Schweiz)", "Zurück"), ("Français", "Back"), ("qq", "Back"),
    ]  # fmt: skip


def test_answers_progress_and_back(write):
    session = grundy.load(bakery(write)).session({"season": "winter"})
    dialogue = grundy.Dialogue(session, "de", for_visitors=True)
    asked = []
    for reply in ("65", ["Nüsse", "ei"], "1.500,5", "zz_plain"):
        worded = dialogue.next_question()
        asked.append((worded.text, *dialogue.progress))
        dialogue.answer(worded.question, reply)
    assert asked == [
        ("Wie alt sind Sie?", 0, 3), ("Haben Sie Allergien?", 1, 3), ("Was darf es kosten?", 2, 2),
        ("Was beschreibt Sie besser?", 3, 1),
    ]  # fmt: skip
    assert worded.labels == {"zz_plain": "Genügsam", "zz_sweet": "Naschkatze"}
    assert (session.profile["zz_allergies"], session.profile["zz_budget"]) == (["egg", "nuts"], 1500.5)
    assert dialogue.next_question() is None
    assert dialogue.back() and dialogue.next_question() == worded


def test_ties_of_ratings_are_put_in_words(write):
    kb = """
        facets: {zz: {values: [a, b], exclusive: true, labels: {a: Tea, b: Coffee}}, y_y: {values: [1]}}
        stereotypes:
          one: {triggers: [{when: always}], ratings: {zz: {a: 1}, y_y: {1: 1}}}
          two: {triggers: [{when: always}], ratings: {zz: {b: 1}, y_y: {1: -1}}}
        """
    dialogue = grundy.Dialogue(session := grundy.load(write("kb.yaml", kb)).session())
    worded = {each.key: dialogue.worded(each) for each in session.questions()}
    assert (worded["zz.*"].text, worded["zz.*"].labels) == (
        "Which do you prefer?",
        {"a": "Tea", "b": "Coffee"},
    )
    assert worded["zz.*"].for_visitors and not worded["y_y.1"].for_visitors


def test_reasons_name_only_what_has_words_and_disclose_a_boost(write):
    writer = ReasonWriter(Wording(grundy.load(bakery(write)), "en"), liked=["zz1"])
    because = [
        Reason("peers", "zz_minor", 1), Reason("peers", "zz_sweet", 1), Reason("item", "zz2", 1),
        Reason("item", "zz1", 1), Reason("belief", "zz_kind: cake", 1), Reason("boost", "×2 for [zz]", 1),
    ]  # fmt: skip
    assert writer.sentences(because) == [
        "Goes down well with people like you (Sweet tooth).",
        "Because you liked “Rum baba”.",
        "We are promoting this one.",
    ]
    assert writer.sentences([Reason("belief", "zz_price: zz_dear", 1)]) == ["It fits your answers."]
    unsaid = [Reason("zz", "zz", 1), Reason("belief", "zz_kind: cake", -1)]
    assert writer.sentences(unsaid) == ["Another one to consider."]


def test_reasons_without_labels_name_each_facet_once_and_come_before_general_ones():
    writer = ReasonWriter(Wording(grundy.load("dining"), "en"), liked=[])
    beliefs = ["dress_code: formal", "price: low", "mood: quiet", "price: medium", "drinks: soft"]
    because = [Reason("peers", "saver", 1), Reason("share", "", 1)]
    assert writer.sentences(because + [Reason("belief", each, 1) for each in beliefs]) == [
        "Goes down well with people like you.",
        "Likely to suit you: price (low, medium) and mood (quiet).",
    ]
    tags = [writer.wording.tag(*pair) for pair in (("price", "low"), ("extras", "none"))]
    assert tags == ["Price: low", ""]


def test_travel_is_whole_in_both_languages(travel):
    knowledge = travel.knowledge
    texts = [knowledge.label, knowledge.description]
    texts += [each.ask for each in knowledge.attributes.values() if each.ask]
    texts += [each.labels[value.lower()] for each in knowledge.facets.values() for value in each.values]
    texts += [each.description for each in knowledge.stereotypes.values()]
    assert all(text.languages == ["en", "de"] for text in texts)
    assert Wording(travel, "de").item("peru-inca").name == "Der Inka-Pfad"
