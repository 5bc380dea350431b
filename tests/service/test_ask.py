"""The calls of the visitors' page."""

import re

import polars as pl
import pytest

import grundy
from grundy.store import Store
from grundy.store.impressions import impression_log
from grundy.store.outcomes import read_outcomes
from tests.bakery import LOAF, bakery


class Visitor:
    """Does what the page does, and fails if a reply has an internal name."""

    def __init__(self, served, secret="a" * 32, **body):
        self.served, self.body = served, {"secret": secret, "context": {"season": "winter"}, **body}
        self.step()

    def step(self, **changes):
        self.body |= changes
        response = self.served.post("/ask/step", json=self.body)
        assert response.status_code == 200 and "zz" not in response.text, response.text
        self.screen = response.json()
        self.body["answers"] = self.screen["answers"]
        return self.screen

    def say(self, *labels, text="", question=None):
        question = question or self.screen["question"]
        choices = [each["id"] for each in question["choices"] if each["label"] in labels]
        assert len(choices) == len(labels)
        answer = {"question": question["id"], "choices": choices or None, "text": text}
        return self.step(answers=[*self.body["answers"], answer])

    def judge(self, name, verdict):
        answer = {"question": self.card(name)["id"], "choices": [self.screen["verdicts"][verdict]]}
        return self.step(answers=[*self.body["answers"], answer])

    def card(self, name):
        return next(each for each in self.screen["suggestions"] if each["name"] == name)

    def report(self, name, event, **changes):
        body = {"answer": self.screen["answer"], "item": self.card(name)["id"], "event": event}
        return self.served.post("/ask/event", json={"secret": self.body["secret"], **body, **changes})

    def texts(self, key, part="text"):
        return [each[part] for each in self.screen[key]]

    @property
    def names(self):
        return set(self.texts("suggestions", "name"))


@pytest.fixture
def served(serve, write):
    return serve(bakery(write), public=True)


def test_a_whole_visit(served):
    visitor = Visitor(served)
    assert visitor.screen["progress"] == {"done": 0, "left": 3}
    assert visitor.say(text="40")["question"]["optional"]
    visitor.say("Nuts")
    visitor.say(text="10")  # the tie between stereotypes without labels is not put
    assert visitor.texts("suggestions", "name") == ["Rum baba", LOAF]
    assert visitor.card("Rum baba")["why"] == ["Likely to suit you: Cake."]
    assert visitor.texts("review", "said") == ["40", "Nuts", "10"]
    assert visitor.texts("unchecked") == []
    assert visitor.texts("left_out") == [
        "1 option does not match your answer to “Any allergies?”",
        "1 option does not match your answer to “What may it cost?”",
        "1 option lacks details that we need to check it for you",
    ]
    visitor.judge(LOAF, "dislike")
    visitor.judge("Rum baba", "like")
    assert (visitor.names, visitor.texts("liked", "name")) == (set(), ["Rum baba"])

    visitor.say("Yes", question=visitor.screen["further"][0])  # vegan, which bans what they liked
    assert "Rum baba" not in str(visitor.screen)
    assert "1 option may not be suitable for you – Egg" in visitor.texts("left_out")


def test_what_is_skipped_is_said_to_be_unchecked_and_bans_hold(served):
    visitor = Visitor(served, context={}, finish=True)
    assert "Rum baba" not in visitor.names
    assert visitor.texts("left_out")[0] == "1 option is held back until you answer “How old are you?” – Rum"
    *questions, rest = visitor.texts("unchecked")
    assert [re.findall("“(.*)”", each) for each in questions] == [["Any allergies?"], ["What may it cost?"]]
    assert rest.startswith("We could not check everything")  # the season, which the site did not give
    visitor.say(text="30", question=visitor.screen["left_out"][0]["question"])
    assert "Rum baba" in visitor.names


def test_answers_in_german(served):
    visitor = Visitor(served, language="de")
    assert visitor.say(text="dreißig")["problem"].endswith("Eine Zahl von 0 bis 120.")
    visitor.say(text="70")
    visitor.say(text="nüsse, Sellerie")
    assert visitor.say(text="2.500")["question"]["text"] == "Was beschreibt Sie besser?"
    visitor.say("Genügsam")
    assert visitor.names == {"Rumkuchen", "Stollen", LOAF}
    assert visitor.texts("suggestions", "name")[0] == LOAF
    assert visitor.texts("unchecked")[0].startswith("„Sellerie“ kennen wir nicht")
    visitor.step(language="en")  # in which 2.500 would be little
    assert "Stollen" in visitor.names
    visitor.say(text="30", question=visitor.screen["review"][0]["question"])
    assert len(visitor.screen["review"]) == 3  # the tie is gone


def test_an_answer_that_no_trigger_heeds_is_not_passed_off_as_checked(serve, write, edit):
    edit(source := bakery(write), "  - not (item.zz_allergens overlaps zz_allergies)\n", "")
    edit(source, "known(zz_vegan) and zz_vegan", "zz_allergies contains nuts")
    visitor = Visitor(serve(source))
    asked = [visitor.screen["question"], visitor.say()["question"]]
    visitor.say(text="egg", question=next(each for each in asked if each["optional"]))
    visitor.step(finish=True)
    assert "We do not know “egg”" in visitor.texts("unchecked")[-1]


def test_only_web_addresses_become_pictures_and_links(served):
    visitor = Visitor(served)
    visitor.say(text="30")
    visitor.step(finish=True)
    cards = map(visitor.card, ("Rum baba", "Nut cake", LOAF))
    assert [(each["picture"], each["link"]) for each in cards] == [
        ("/ask/icon.svg", "/ask?baba"), ("", ""), ("", "https://www.example.org/loaf"),
    ]  # fmt: skip


def test_an_answer_that_the_knowledge_no_longer_takes_is_asked_again(served, edit, eventually, tmp_path):
    visitor = Visitor(served)
    visitor.say(text="30")
    visitor.say("Nuts")
    visitor.step(finish=True)
    edit(tmp_path / "bakery.yaml", "labels: {nuts: {en: Nuts, de: Nüsse}}", "values: [egg]")
    assert eventually(lambda: visitor.step().get("question"))["text"] == "Any allergies?"


@pytest.mark.parametrize(
    "body",
    [
        {"context": {"user": "u1"}},
        {"context": {"zz_tier": "gold"}},
        {"context": {"season": "sumer"}},
        {"user": "u1"},
        {"profile": {"user": "u1"}},
        {"secret": "short"},
        {"count": 31},
        {"answers": [{"question": "a"}] * 301},
        {"answers": [{"question": "a", "text": "x" * 301}]},
    ],
)
def test_refusals_give_nothing_away(served, body):
    response = served.post("/ask/step", json={"secret": "a" * 32} | body)
    assert response.is_client_error
    assert not re.search("zz_(?!tier)|summer", response.text)


def test_the_page_speaks_the_language_and_escapes_the_text(serve, write):
    served = serve(write("kb.yaml", 'label: {en: "<b>\\"$tag", de: Laden}'))
    assert "<h1>&lt;b&gt;&quot;$tag</h1>" in served.get("/ask").text
    german = served.get("/ask", headers={"accept-language": "fr,de-DE;q=0.8"}).text
    assert '<html lang="de">' in german and "Zurück" in german
    assert served.get("/ask?lang=de").text == german
    assert served.get("/ask/?lang=de").headers["location"] == "../ask?lang=de"


def test_without_items_the_tastes_are_suggested(serve, shop, edit):
    edit(shop, "data: {items: goods.csv}", "")
    visitor = Visitor(serve(shop), context={})
    assert visitor.screen["question"]["text"] == "Age?"
    assert visitor.say(text="20")["tastes"] == ["Price: low"]


def test_the_interview_follows_the_questions(api):
    visitor, about_items = Visitor(api, context={}), 0
    for _ in range(20):
        if question := visitor.screen.get("question"):
            about_items += bool(question["item"])
            visitor.say(*["I like it"] * bool(question["item"]))
    assert (about_items, len(visitor.screen["liked"]), len(visitor.names)) == (5, 5, 6)
    assert visitor.screen["more"] and len(visitor.step(count=12)["suggestions"]) == 12


def test_next_question_has_the_same_words(serve, write):
    served = serve(bakery(write))
    reply = served.post("/v1/next-question", json={"profile": {}, "language": "de"}).json()
    assert [reply["question"][key] for key in ("text", "min", "max")] == ["Wie alt sind Sie?", 0, 120]
    profile = {"zz_age": 70, "zz_allergies": None, "zz_budget": 5, "zz_tier": None}
    reply = served.post("/v1/next-question", json={"profile": profile}).json()
    assert reply["progress"] == {"done": 4, "left": 1}
    assert reply["question"]["labels"] == {"zz_plain": "Plain eater", "zz_sweet": "Sweet tooth"}
    assert reply["question"]["why"] == "Your answers point both ways, so you decide."


def test_clicks_and_verdicts_become_events_of_their_own_visitor(serve, write, tmp_path):
    served = serve(bakery(write), public=True, store=str(tmp_path / "shop.db"), token="t" * 16)
    one, other = (Visitor(served, letter * 32, finish=True) for letter in "ab")
    for _ in range(2):
        assert one.report("Nut cake", "click").status_code == 204
    assert one.report("Nut cake", "buy").status_code == 422
    assert one.report("Nut cake", "click", item="0" * 16).status_code == 404
    assert one.report("Nut cake", "click", answer=other.screen["answer"]).status_code == 404
    one.judge("Nut cake", "dislike")
    with Store(tmp_path / "shop.db") as store:
        kept = [(each.answer, each.item, each.event) for each in store.events.after(0)]
    assert kept == [(one.screen["answer"], "zz2", event) for event in ("click", "dislike")]
    one.step(answers=[])
    assert "Nut cake" in one.names  # only the page's own answers hide an item, so that they can be undone


def test_a_refreshed_list_is_one_answer_and_undo_withdraws_the_verdict(serve, write, location):
    source = bakery(write)
    variant = write("next.yaml", source.read_text("utf-8") + "\noffers: {repeat: true}\n")
    served = serve(source, public=True, store=location, variant=str(variant))
    visitor = Visitor(served, finish=True, count=2)
    first, (top, _) = visitor.screen["answer"], visitor.texts("suggestions", "name")
    before, card = visitor.names, visitor.card(top)
    visitor.step()
    visitor.judge(top, "dislike")
    seen = before | visitor.names
    assert visitor.report(min(seen - before), "click").status_code == 204
    with Store(location) as store:
        assert [each.event for each in store.events.after(0)] == ["dislike", "click"]
        assert visitor.step(answers=[], undone=card["id"])["answer"] == first
        assert visitor.names == before
        assert sorted(impression_log(store)["event"]) == ["click", *["shown"] * (len(seen) - 1)]
        assert read_outcomes(store, ["dislike"]).answers.select("#click", "#dislike").rows() == [(1, 0)]
        visitor.judge(top, "like")
        assert [each.event for each in store.events.after(0)] == ["like", "click"]
        with grundy.LiveAdvisor(grundy.load(source), store) as live:
            live.refresh()
            everybody = live._log.progress.counts.table.filter(pl.col("stereotype").is_null())
            assert everybody.select("shown", "chosen").sum().row(0) == (len(seen), 2)
        assert visitor.step(context={"season": "summer"})["answer"] != first


def test_verdicts_in_the_interview_become_events(serve, tmp_path):
    visitor = Visitor(served := serve("travel", store=str(tmp_path / "shop.db")), context={})
    while not visitor.screen["question"]["item"]:
        visitor.say()
    visitor.say("I like it")
    visitor.say()
    visitor.step(finish=True)
    visitor.step()
    assert 'grundy_answers_total{variant="A"} 1.0' in served.get("/metrics").text
    with Store(tmp_path / "shop.db") as store:
        assert [(each.answer, each.event) for each in store.events.after(0)] == [(None, "like")]
        assert impression_log(store)["user"].n_unique() == 1


def test_a_visit_goes_on_while_the_database_is_away(serve, write, postgres, eventually):
    visitor = Visitor(serve(bakery(write), store=(location := postgres.new_database())), finish=True)
    postgres.stop()
    try:
        visitor.judge("Nut cake", "dislike")
        assert visitor.names and "Nut cake" not in visitor.names
    finally:
        postgres.start()
    with Store(location) as store:
        eventually(lambda: visitor.step() and store.events.after(0))
        assert [(each.item, each.event) for each in store.events.after(0)] == [("zz2", "dislike")]
