"""The consultation: questions, the result, and the person's corrections."""

import re
from collections.abc import Callable
from typing import Any

from rich.text import Text

from ..api.session import Session
from ..errors import InputError
from ..frames.attribute_types import NOTHING
from ..frames.vocabulary import several
from ..inference.questions import Question
from ..text import fold, quote, suggest
from .display import grid, indented, show_explanation, show_report
from .prompting import Menu, Prompt
from .terminal import console

WORDS = ("why", "skip", "back", "done", "show", "help")
HELP = {
    "why": "why this is asked",
    "why NAME": "explain a stereotype, a value, an item, or the sources",
    "skip": "leave it unanswered (or press Enter)",
    "back": "undo the last answer",
    "show": "the result so far",
    "done": "finish",
    "is NAME": "claim a stereotype",
    "not NAME": "reject a stereotype",
    "like VALUE": "correct a belief; also: dislike, neutral",
    "like ITEM": "judge an item, by name or by number; also: dislike",
    "KEY = VALUE": "change an answer",
}
_SHORT = {
    **dict.fromkeys(("l", "y", "yes", "like it"), "like"),
    **dict.fromkeys(("n", "no", "dislike it"), "dislike"),
    **dict.fromkeys(("dont know", "i dont know", "dont know it", "unknown", "dunno"), "don't know it"),
}
_AT_A_LOSS = ("dont know", "i dont know", "dunno", "no idea", "not sure", "rather not say")
_RATINGS = {"like": 1, "dislike": -1, "neutral": 0}


class Dialogue:
    def __init__(self, session: Session, top: int, interview: int, on_change: Callable[[], None]) -> None:
        """It asks about items until the history and the skipped ones number `interview`."""
        self.session, self.top, self.interview, self.on_change = session, top, interview, on_change
        self.out, self.prompt = console(stderr=True), Prompt()
        self.past: list[tuple[dict[str, Any], set[str]]] = []

    def hold(self) -> bool:
        """Talk until the person is done. Returns whether they last saw the result."""
        knowledge = self.session.kb.knowledge
        self.out.print(Text.assemble((knowledge.name, "bold"), "  ", str(knowledge.description)))
        self.out.print("At any prompt: why, skip, back, done, help", style="dim")
        while True:
            question = self.session.next_question() or self._about_an_item()
            self._pose(question)
            if not self._listen(question):
                self.out.print()
                return question is None

    def _about_an_item(self) -> Question | None:
        """The list as it stands comes first, so that the person sees what each answer does."""
        session = self.session
        if not (self.interview and session.kb.has_items) or session.items_asked >= self.interview:
            return None
        if (question := session.item_question()) and self.top:
            titles = session.offers.items.titles
            self.out.print("\nSo far", style="dim")
            for place, offer in enumerate(session.recommend(min(self.top, 3)), 1):
                indented(self.out, Text(f"{place}. {titles[offer.item]}", "dim"))
        return question

    def _show(self) -> None:
        self.out.print()
        show_report(self.out, self.session, self.top)

    def _pose(self, question: Question | None) -> None:
        if question is None:
            self._show()
            hint = "why NAME, not STEREOTYPE, like or dislike VALUE, back; Enter to finish"
            self.out.print(Text.assemble(("\nAnything to explain or correct?", "bold"), (f"  {hint}", "dim")))
            return
        optional = (
            "  (optional: Enter skips it)" if question.attribute and question.attribute.sensitive else ""
        )
        self.out.print(
            Text.assemble("\n", (question.text, "bold"), (optional, "yellow"), (_hint(question), "dim"))
        )
        _menu(question).show(self.out)

    def _listen(self, question: Question | None) -> bool:
        """Read lines until one changes something. Returns False when the person is done."""
        offered = [*question.attribute.values] if question and question.attribute else []
        words = [*dict.fromkeys([*(_menu(question).choices if question else ()), *offered]), *WORDS]
        while True:
            line = self.prompt.line(words)
            if fold(line) in ("done", "quit", "exit") or (
                question is None and fold(line) in ("", "skip", "no")
            ):
                return False
            try:
                if self._act(line, question):
                    self.on_change()
                    return True
            except ValueError as error:
                indented(self.out, Text(str(error), "red"))

    def _act(self, line: str, question: Question | None) -> bool:
        session, (verb, _, rest) = self.session, line.partition(" ")
        if fold(line) in ("help", "?"):
            grid(self.out, [list(row) for row in HELP.items()], loose=(1,))
        elif fold(line) == "show":
            self._show()
            return True
        elif fold(line).rstrip("?") == "why" and question:
            indented(self.out, Text(question.reason))
        elif fold(verb).rstrip("?") == "why":
            show_explanation(self.out, session.why(self._subject(rest)))
        elif fold(line) == "back":
            if not self.past:
                raise ValueError("There is nothing to undo.")
            profile, skipped = self.past.pop()
            session.restart(profile)
            session.skipped = skipped
            return True
        else:
            before = session.profile, set(session.skipped)
            self._change(line, question)
            self.past.append(before)
            return True
        return False

    def _subject(self, words: str) -> str | None:
        """A small number is a place in the list of suggestions."""
        words = re.sub(r"^not\s+", "", words.strip().rstrip("?"), flags=re.IGNORECASE)
        places = {str(place): offer.item for place, offer in enumerate(self.session.recommend(self.top), 1)}
        return places.get(words, words) or None

    def _change(self, line: str, question: Question | None) -> None:
        attribute = question.attribute if question else None
        words = fold(line).replace("'", "")
        if question and words in _AT_A_LOSS and not (attribute.find(line) if attribute else words in _SHORT):
            line = "skip"
        try:
            is_answer = attribute.find(line) if attribute else fold(line) in _SHORT
            if not is_answer and (noted := self._correct(line)):
                indented(self.out, Text(f"Noted: {noted}.", "dim"))
                return
        except InputError:
            # "not working" may be somebody's job: where any text will do, it is the answer.
            if not (attribute and attribute.open) or "=" in line:
                raise
        if question is None:
            raise ValueError(f'{quote(line)} is not something I can do; "help" lists what is')
        self.session.answer(question, None if fold(line) in ("", "skip") else _reply(line, question))

    def _correct(self, line: str) -> str | None:
        """Returns what was understood; None if the line is no correction."""
        verb, _, rest = line.partition(" ")
        key, equals, value = map(str.strip, line.partition("="))
        if equals:
            self.session.tell(key, value)
            return f"{key} is {value or 'unknown'}"
        if (verb := fold(verb)) in ("is", "not") and rest:
            self.session.add({"is" if verb == "is" else "is_not": [rest]})
            return f"{verb} {rest}"
        return f"{verb} {self._judge(rest, _RATINGS[verb])}" if verb in _RATINGS and rest else None

    def _judge(self, words: str, rating: int) -> str:
        """A facet value, or else an item. Returns which."""
        session, knowledge = self.session, self.session.kb.knowledge
        if rating and session.kb.has_items and not knowledge.values_named(words):
            item = self._item(words)
            session.rate(liked=[item] * (rating > 0), disliked=[item] * (rating < 0))
            return session.offers.items.titles[item]
        facet, value = knowledge.value_named(words)
        session.add({"prefers": {facet: {value: rating}}})
        return f"{facet}: {value}"

    def _item(self, words: str) -> str:
        items, values = self.session.offers.items, self.session.kb.knowledge.values
        if item := items.titles.find(self._subject(words) or "") or items.titles.having(words):
            return item
        mend = suggest(words, [*(value for _, value in values), *items.names()])
        if words.strip().isdigit():
            mend = '"show" lists the suggestions with their numbers'
        raise InputError(f"{quote(words)} is neither a value of a facet nor an item; {mend}", words)


def _menu(question: Question) -> Menu:
    return Menu(question.attribute.menu if question.attribute else list(question.options))


def _hint(question: Question) -> str:
    if (attribute := question.attribute) is None:
        return "  Enter skips it" if question.item else "  they tie; Enter keeps both"
    return attribute.hint and f"  {attribute.hint}"


def _reply(line: str, question: Question) -> Any:
    menu, attribute = _menu(question), question.attribute
    if attribute is None:
        typed = _SHORT.get(fold(line).replace("'", ""), fold(line)) if question.item else fold(line)
        return next((option for option in question.options if fold(option) == typed), None) or menu.pick(line)
    if attribute.sort == "boolean" and line == "0":
        return False
    if attribute.sort != "set" or attribute.find(line):
        return menu.pick(line)
    words = line.replace(",", " ").split() if re.fullmatch(r"[\d\s,]+", line) else several(line)
    return [] if fold(line) in (*NOTHING, "no") else [menu.pick(str(word)) for word in words]
