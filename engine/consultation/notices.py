"""What was left out of a visitor's list and what could not be checked, in everyday words."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..advice.withheld import Withheld
from ..frames.conditions import attributes_in, fitted_in
from ..frames.vocabulary import Attribute
from ..inference.questions import Question
from .dialogue import Dialogue


class Notice(NamedTuple):
    text: str
    question: Question | None = None  # whose answer would change this


def question_about(attribute: Attribute) -> Question:
    return Question(attribute.name, "", "", attribute, required=attribute.guard is not None)


class Notices:
    def __init__(self, dialogue: Dialogue, withheld: Withheld) -> None:
        self.wording, self.withheld, session = dialogue.wording, withheld, dialogue.session
        self.knowledge, self.known = session.kb.knowledge, session.person.attributes
        unskipped = type(session)(session.kb, session.person.to_dict())
        #: The questions that are unanswered, skipped or not.
        self.unanswered = [each for each in unskipped.questions() if self._ask(each)]

    def _ask(self, question: Question) -> str:
        return self.wording.ask(question.attribute) if question.attribute else ""

    def _read_by(self, requirement: str) -> list[Attribute]:
        """The attributes on which a requirement depends. It is given by its text."""
        conditions = [each for each, _ in self.knowledge.requirements if each.text == requirement]
        for condition in conditions:
            conditions += [self.knowledge.fitted[name] for name in fitted_in(condition)]
        names = dict.fromkeys(name for each in conditions for name in attributes_in(each))
        return [self.knowledge.attributes[name] for name in names]

    def unchecked(self) -> Iterator[Notice]:
        """What the suggestions may fail to meet."""
        _ = self.wording.language.gettext
        lacking = (each for text in self.withheld.unchecked for each in self._read_by(text))
        questions = [question_about(each) for each in {a.name: a for a in lacking}.values()]
        questions = [each for each in questions if each.key not in self.known]
        for question in filter(self._ask, questions):
            text = _("These suggestions are not checked against a question that you left open: “{question}”")
            yield Notice(text.format(question=self._ask(question)), question)
        if self.withheld.unchecked and not (questions and all(map(self._ask, questions))):
            yield Notice(
                _("We could not check everything for you. Please read the details before you decide.")
            )
        for attribute in self.knowledge.attributes.values():
            if strange := self._strange(attribute):
                text = _(
                    "We do not know “{words}”, and could only look for it as you wrote it. "
                    "Please read the details before you decide."
                )
                yield Notice(text.format(words=", ".join(strange)), question_about(attribute))

    def _strange(self, attribute: Attribute) -> list[str]:
        """The members of a free answer that should rule items out, but that the knowledge has no word for."""
        answer = self.known.get(attribute.name)
        if not (
            attribute.guard
            and attribute.open
            and isinstance(answer, str | frozenset)
            and self.wording.ask(attribute)
        ):
            return []
        # Only a requirement compares an answer with the items' values. A trigger knows just its own.
        required = (each for condition, _ in self.knowledge.requirements for each in attributes_in(condition))
        owners = [attribute, *(self.knowledge.facets.values() if attribute.name in required else ())]
        words = answer if isinstance(answer, frozenset) else [answer]
        return sorted(word for word in words if not any(each.find(word) for each in owners))

    def left_out(self) -> Iterator[Notice]:
        """How many items were withheld, and why. Those that are not in the catalogue were never on offer."""
        counts: dict[tuple[str, str], int] = defaultdict(int)
        values: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        questions = {each.name: question_about(each) for each in self.knowledge.attributes.values()}
        pairs = {": ".join(pair): pair for pair in self.knowledge.values}
        for group in self.withheld.groups:
            kind, key, pair = str(group.kind), "", pairs.get(group.rule)
            if kind == "banned":
                key = next((each.key for each in self.unanswered if pair in each.bans), "")
            elif kind == "failed":
                answered = (each.name for each in self._read_by(group.rule) if each.name in self.known)
                key = next((name for name in answered if self._ask(questions[name])), "")
            if kind != "unlisted":
                counts[kind, key] += group.count
                values[kind, key] += [pair] if pair else []
        for (kind, key), count in counts.items():
            question = questions.get(key)
            text = self._sentence(kind, count, bool(key)).format(
                count=self.wording.language.number(count), question=question and self._ask(question)
            )
            named = self.wording.facet_values(values[kind, key])
            yield Notice(f"{text} – {named}" if named else text, question)

    def _sentence(self, kind: str, count: int, has_question: bool) -> str:
        ngettext = self.wording.language.ngettext
        match kind, has_question:
            case "banned", True:
                return ngettext(
                    "{count} option is held back until you answer “{question}”",
                    "{count} options are held back until you answer “{question}”",
                    count,
                )
            case "banned", False:
                return ngettext(
                    "{count} option may not be suitable for you",
                    "{count} options may not be suitable for you",
                    count,
                )
            case "disliked", _:
                return ngettext(
                    "{count} option has something you dislike",
                    "{count} options have something you dislike",
                    count,
                )
            case "failed", True:
                return ngettext(
                    "{count} option does not match your answer to “{question}”",
                    "{count} options do not match your answer to “{question}”",
                    count,
                )
            case "unreadable", _:
                return ngettext(
                    "{count} option lacks details that we need to check it for you",
                    "{count} options lack details that we need to check them for you",
                    count,
                )
        return ngettext(
            "{count} option is not on offer just now", "{count} options are not on offer just now", count
        )
