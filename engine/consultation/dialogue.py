"""The dialogue that the terminal, the visitors' page and /v1/next-question share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..api.session import ABOUT_ITEM, OPINIONS, Session
from ..inference.questions import Question
from .languages import choose_language
from .wording import Wording

USUAL_INTERVIEW = 5  # items, where there are ratings to learn from the answers


class DialogueProgress(NamedTuple):
    done: int  # answered or skipped
    left: int  # open now, with the present one. An answer can settle several, or bring up a tie


@dataclass(frozen=True)
class WordedQuestion:
    """A question in everyday words, in the dialogue's language."""

    question: Question
    text: str
    why: str  # it is asked
    labels: Mapping[str, str]  # by answer, for those to list
    description: str = ""
    hint: str = ""  # what form the answer takes
    for_visitors: bool = True  # false if the YAML has no words for it, so that these hold its names

    def to_dict(self) -> dict[str, Any]:
        words = {key: part for key, part in vars(self).items() if key != "question"}
        return self.question.to_dict() | words


class Dialogue:
    """Asks a session's questions in order: attributes, then ties, then items. It can take answers back."""

    def __init__(
        self,
        session: Session,
        language: str | None = None,
        interview: int | None = None,
        for_visitors: bool = False,
    ) -> None:
        """It asks about items until `interview` are judged or skipped: by default 5 with ratings, else none.

        `for_visitors` leaves out the questions that could be put only with internal names.
        """
        kb = session.kb
        self.session, self.for_visitors = session, for_visitors
        self.wording = Wording(kb, choose_language(kb.knowledge.languages, language))
        if interview is None:
            interview = USUAL_INTERVIEW * (kb.has_items and kb.advice.ratings is not None)
        self.interview = interview
        self._past: list[tuple[dict[str, Any], set[str]]] = []

    def _open(self) -> Iterator[WordedQuestion]:
        worded = map(self.worded, self.session.questions())
        return (each for each in worded if each.for_visitors or not self.for_visitors)

    def _items_left(self) -> int:
        asks = self.interview and self.session.kb.has_items
        return max(0, self.interview - self.session.items_asked) if asks else 0

    def next_question(self) -> WordedQuestion | None:
        if worded := next(self._open(), None):
            return worded
        question = self.session.item_question() if self._items_left() else None
        return self.worded(question) if question else None

    @property
    def progress(self) -> DialogueProgress:
        session, items_left = self.session, self._items_left()
        attributes = session.kb.knowledge.attributes
        told = {name for name in session.profile if name in attributes and attributes[name].default is None}
        passed = {key for key in told | session.skipped if not key.startswith(ABOUT_ITEM)}
        done = sum(not (key in attributes and attributes[key].context) for key in passed)
        judged = self.interview - items_left if session.kb.has_items else 0
        return DialogueProgress(done + judged, sum(1 for _ in self._open()) + items_left)

    def answer(self, question: Question, reply: Any) -> None:
        """A value or its label, or None to skip. Raises InputError, and then nothing has changed."""
        with self.step():
            self.session.answer(
                question, self.wording.read(question.attribute, reply) if question.attribute else reply
            )

    @contextmanager
    def step(self) -> Iterator[None]:
        """What is told to the session within it can be taken `back` as one."""
        before = self.session.profile, set(self.session.skipped)
        yield
        self._past.append(before)

    def back(self) -> bool:
        """Undo the last step. Returns whether there was one."""
        if not self._past:
            return False
        profile, skipped = self._past.pop()
        self.session.restart(profile)
        self.session.skipped = skipped
        return True

    def worded(self, question: Question) -> WordedQuestion:
        if question.attribute:
            return self._about_attribute(question)
        return self._about_item(question) if question.item else self._about_tie(question)

    def _about_attribute(self, question: Question) -> WordedQuestion:
        wording, attribute, _ = self.wording, question.attribute, self.wording.language.gettext
        assert attribute
        if question.required:
            why = _("We check every suggestion against your answer.")
        elif question.bans:
            why = _("Until we know this, we leave out what may not suit you.")
        else:
            why = _("It helps us find what suits you.")
        text, description = wording.ask(attribute), wording.text(attribute.description)
        labels, hint = wording.choices(attribute), wording.hint(attribute)
        return WordedQuestion(question, text or question.text, why, labels, description, hint, bool(text))

    def _about_item(self, question: Question) -> WordedQuestion:
        _, name = self.wording.language.gettext, self.wording.item(str(question.item)).name
        labels = dict(zip(OPINIONS, (_("I like it"), _("Not for me"), _("I don't know it")), strict=True))
        text = _("What do you think of “{item}”?").format(item=name)
        return WordedQuestion(question, text, _("Your opinion of this one tells us most."), labels)

    def _about_tie(self, question: Question) -> WordedQuestion:
        wording, facet, _ = self.wording, question.facet, self.wording.language.gettext
        if facet is None:
            text = _("Which describes you better?")
            labels = {name: wording.stereotype(name) for name in question.options}
        elif question.value is None:
            text = _("Which do you prefer?")
            labels = {value: wording.facet_value(facet, value) for value in question.options}
        else:
            named = wording.facet_value(facet, question.value)
            text = named and _("How do you feel about this: {value}?").format(value=named)
            labels = {"like": _("I like it"), "dislike": _("Not for me")}
        why = _("Your answers point both ways, so you decide.")
        shown = {key: label or key for key, label in labels.items()}
        is_worded = bool(text) and all(labels.values())
        return WordedQuestion(question, text or question.text, why, shown, for_visitors=is_worded)
