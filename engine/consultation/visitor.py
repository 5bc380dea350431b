"""One request of the visitors' page: from all the answers so far to the next question, or the suggestions.

The browser keeps the answers, and the server nothing. Questions, choices and items go by opaque ids, so that
no internal name reaches the visitor.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any
from weakref import WeakKeyDictionary

from ..advice.item_index import ItemIndex
from ..advice.withheld import Recommendations
from ..api.loaded import LoadedKnowledge
from ..api.session import ABOUT_ITEM, OPINIONS, Session
from ..errors import InputError
from ..frames.vocabulary import Attribute, several
from ..inference.questions import Question
from ..text import quote
from .dialogue import Dialogue, WordedQuestion
from .notices import Notice, Notices, question_about
from .reasons import ReasonWriter

LIKE, DISLIKE, _ = OPINIONS
MOST_TAGS = 5  # on an item's card
MOST_TASTES = 8
Json = dict[str, Any]


def opaque_id(name: str) -> str:
    """The same in every process, and for as long as the name stays."""
    return hashlib.blake2s(name.encode(errors="replace"), digest_size=8).hexdigest()


_item_ids: WeakKeyDictionary[ItemIndex, dict[str, str]] = WeakKeyDictionary()


def item_id(item: str) -> str:
    """That of the question about it."""
    return opaque_id(ABOUT_ITEM + item)


def _items_by_id(items: ItemIndex) -> Mapping[str, str]:
    if items not in _item_ids:
        _item_ids[items] = {item_id(item): item for item in items.ids}
    return _item_ids[items]


@dataclass
class GivenAnswer:
    """With neither `choices` nor `text`, the question is skipped."""

    question: str
    choices: list[str] | None = None  # empty for "none of these"
    text: str = ""
    language: str | None = None  # that the text was typed in; by default that of the visit


@dataclass
class _Taken:
    given: GivenAnswer
    question: Question
    value: Any = None  # as a profile has it; of a tie or an item, the option
    problem: str = ""


class VisitorDialogue:
    """A visitor's dialogue, replayed. Answers to questions that are no longer there are dropped."""

    def __init__(
        self,
        kb: LoadedKnowledge,
        language: str | None,
        context: Mapping[str, str],
        answers: Sequence[GivenAnswer],
    ) -> None:
        """Raises InputError if the `context` is at fault, with a message that names nothing else."""
        self.kb, self.session = kb, Session(kb, _read_context(kb, context))
        self.dialogue = Dialogue(self.session, language, for_visitors=True)
        self.wording = self.dialogue.wording
        given = {each.question: each for each in answers}
        self._taken: dict[str, _Taken] = {}
        self._take_attributes(given)
        self._take_ties(given)
        self._take_items(given)
        self._taken = {id: self._taken[id] for id in given if id in self._taken}

    def _take_attributes(self, given: Mapping[str, GivenAnswer]) -> None:
        for attribute in self.kb.knowledge.attributes.values():
            if (answer := given.get(opaque_id(attribute.name))) and self.wording.ask(attribute):
                self._taken[answer.question] = self._read(attribute, answer)
        read = (each for each in self._taken.values() if not each.problem)
        self.session.tell({each.question.key: each.value for each in read})

    def _read(self, attribute: Attribute, answer: GivenAnswer) -> _Taken:
        taken = _Taken(answer, question_about(attribute))
        choices = {opaque_id(each): each for each in self.wording.choices(attribute)}
        wording = Dialogue(self.session, answer.language, 0).wording if answer.language else self.wording
        text, raw = answer.text.strip(), None
        try:
            chosen = [choices[each] for each in answer.choices or ()]
            if attribute.sort == "set" and (text or answer.choices is not None):
                raw = wording.read(attribute, [*chosen, *([text] if attribute.find(text) else several(text))])
            elif text or chosen:
                raw = wording.read(attribute, text or chosen[0])
            taken.value = attribute.read(raw)
        except (KeyError, ValueError):
            taken.problem = self.wording.refusal(attribute, text)
        if attribute.numeric and taken.value is not None:
            language = self.wording.language
            taken.given = GivenAnswer(answer.question, None, language.number(taken.value), language.tag)
        return taken

    def _take_ties(self, given: Mapping[str, GivenAnswer]) -> None:
        """Only while they are ties, so that a changed answer can undo one."""
        while question := next(
            filter(lambda each: self._is_answered_tie(each, given), self.session.questions()), None
        ):
            answer = given[opaque_id(question.key)]
            option = _option(question, answer)
            self.session.answer(question, option)
            self._taken[answer.question] = _Taken(answer, question, option)

    def _is_answered_tie(self, question: Question, given: Mapping[str, GivenAnswer]) -> bool:
        is_answered = not question.attribute and opaque_id(question.key) in given
        return is_answered and self.dialogue.worded(question).for_visitors

    def _take_items(self, given: Mapping[str, GivenAnswer]) -> None:
        rest = given.keys() - self._taken.keys()
        items = _items_by_id(self.kb.advice.items) if rest and self.kb.has_items else {}
        history: dict[str, str | None] = {}
        for id in (id for id in given if id in items):
            question = _item_question(items[id])
            self._taken[id] = _Taken(given[id], question, opinion := _option(question, given[id]))
            self.session.skipped.add(question.key)
            if opinion:
                history[items[id]] = opinion if opinion in (LIKE, DISLIKE) else None
        if history:
            self.session.tell(history=history)

    def judged(self, *opinions: str) -> list[str]:
        """The items of which the visitor said one of these."""
        taken = self._taken.values()
        return [each.question.item for each in taken if each.question.item and each.value in opinions]

    def verdicts(self, undone: str | None = None) -> dict[str, str | None]:
        """For each item that was asked about, a like, a dislike or None. `undone` is the id of one more."""
        item = _items_by_id(self.kb.advice.items).get(undone) if undone and self.kb.has_items else None
        return ({item: None} if item else {}) | {
            each.question.item: each.value if each.value in (LIKE, DISLIKE) else None
            for each in self._taken.values()
            if each.question.item
        }

    def question_screen(self, finish: bool = False) -> Json | None:
        """None when it is time for the suggestions. With `finish`, only a refused answer is asked again."""
        refused = next((each for each in self._taken.values() if each.problem), None)
        if refused:
            worded: WordedQuestion | None = self.dialogue.worded(refused.question)
        else:
            worded = None if finish else self.dialogue.next_question()
        if worded is None:
            return None
        return {
            "answers": self._answers(),
            "question": self._question(worded),
            "problem": refused and refused.problem,
            "progress": self.dialogue.progress._asdict(),
        }

    def suggestions_screen(self, top: Recommendations, count: int) -> Json:
        """`top` is the list for `session.profile`, without the items that were `judged`."""
        # Of all items, so that it is said when one that they liked is withheld after all.
        withheld = self.session.offers.eligibility.summary() if self.kb.has_items else top.withheld
        liked, notices = self.judged(LIKE), Notices(self.dialogue, withheld)
        reasons, on_offer = ReasonWriter(self.wording, liked), top.withheld.items - top.withheld.count
        return {
            "answers": self._answers(),
            "suggestions": [self._card(each.item) | {"why": reasons.sentences(each.because)} for each in top],
            "tastes": self._tastes(),
            "verdicts": {each: opaque_id(each) for each in (LIKE, DISLIKE)},
            "questions_left": self.dialogue.next_question() is not None,
            "more": len(top) == count < on_offer,
            "liked": [self._card(item) for item in liked if self._may_show(item)],
            "unchecked": list(map(self._notice, notices.unchecked())),
            "left_out": list(map(self._notice, notices.left_out())),
            "further": self._further(),
            "review": [
                {"question": self._question(worded := self.dialogue.worded(each.question))}
                | {"said": self._said(each, worded)}
                for each in self._taken.values()
                if not each.question.item or self._may_show(each.question.item)
            ],
        }

    def _further(self) -> list[Json]:
        """What the dialogue never asks, though an answer counts: a ban behind known(…), or a liking."""
        settled = {*self.session.profile, *(each.key for each in self.session.questions())}
        return [
            self._question(self.dialogue.worded(question_about(each)))
            for each in self.kb.knowledge.attributes.values()
            if each.name not in settled and (each.guard or each.likes) and each.ask and self.wording.ask(each)
        ]

    def _tastes(self) -> list[str]:
        """Where there are no items, the facet values that the visitor is most likely to like."""
        if self.kb.has_items:
            return []
        model = self.session.model
        liked = [
            (belief, self.wording.facet_value(facet, value))
            for facet, held in model.beliefs.items()
            for value, belief in held.items()
            if belief > 0 and value not in model.forbidden.get(facet, ())
        ]
        ranked = (words for _, words in sorted(liked, key=lambda each: -each[0]) if words)
        return list(dict.fromkeys(ranked))[:MOST_TASTES]

    def _may_show(self, item: str) -> bool:
        """An item that is withheld is not shown, whatever the visitor said of it."""
        offers = self.session.offers
        return bool(offers.eligibility.allowed[offers.items.codes[item]])

    def _answers(self) -> list[Json]:
        return [asdict(each.given) for each in self._taken.values()]

    def _said(self, taken: _Taken, worded: WordedQuestion) -> str | None:
        if taken.value is None:
            return None
        if (attribute := taken.question.attribute) is None:
            return worded.labels[taken.value]
        # Free text is read back as it was typed, and not as the knowledge spells it.
        if attribute.open and taken.given.text:
            chosen = (
                label
                for each, label in worded.labels.items()
                if opaque_id(each) in (taken.given.choices or ())
            )
            return ", ".join([*chosen, taken.given.text])
        return self.wording.answer(attribute, taken.value)

    def _question(self, worded: WordedQuestion) -> Json:
        attribute, item = worded.question.attribute, worded.question.item
        is_typed = attribute and (attribute.open or attribute.sort in ("number", "date"))
        return {
            "id": opaque_id(worded.question.key),
            **{key: getattr(worded, key) for key in ("text", "why", "description", "hint")},
            "choices": [{"id": opaque_id(each), "label": label} for each, label in worded.labels.items()],
            "several": bool(attribute and attribute.sort == "set"),
            "field": attribute.sort if attribute and is_typed else None,
            "signed": bool(attribute and attribute.numeric and attribute.min < 0),
            "optional": bool(attribute and attribute.sensitive),
            "item": item and self._card(item),
        }

    def _card(self, item: str) -> Json:
        items = self.kb.advice.items
        tags = (self.wording.tag(*pair) for pair in items.values_of(items.codes[item]))
        return {
            "id": item_id(item),
            **self.wording.item(item)._asdict(),
            "tags": list(dict.fromkeys(filter(None, tags)))[:MOST_TAGS],
        }

    def _notice(self, notice: Notice) -> Json:
        question = notice.question and self._question(self.dialogue.worded(notice.question))
        return {"text": notice.text, "question": question}


def _item_question(item: str) -> Question:
    return Question(ABOUT_ITEM + item, "", "", item=item, options={each: {} for each in OPINIONS})


def _option(question: Question, answer: GivenAnswer) -> str | None:
    return next((each for each in question.options if opaque_id(each) in (answer.choices or ())), None)


def _read_context(kb: LoadedKnowledge, context: Mapping[str, str]) -> dict[str, object]:
    """A fault is refused, since a requirement that lacks its context would go unchecked."""
    read: dict[str, object] = {}
    for written, value in context.items():
        attribute = kb.knowledge.attributes.get(kb.reader.keys.find(written) or "")
        if attribute is None or not attribute.context:
            raise InputError(f"context: {quote(written)} is no attribute with context: true", "context")
        try:
            read[attribute.name] = attribute.read(value)
        except ValueError:
            raise InputError(f"context: {quote(written)} cannot be {quote(value)}", "context") from None
    return read
