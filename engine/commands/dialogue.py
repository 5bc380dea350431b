"""The consultation: questions, the result, and the person's corrections."""

import re
from collections.abc import Callable
from typing import Any

from rich.text import Text

from ..consultation.dialogue import Dialogue, WordedQuestion
from ..errors import InputError
from ..frames.attribute_types import NOTHING
from ..frames.texts import base_language
from ..frames.vocabulary import several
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


class TerminalDialogue:
    """The questions are in the dialogue's language. The commands and the result are in English."""

    def __init__(self, dialogue: Dialogue, top: int, on_change: Callable[[], None]) -> None:
        self.dialogue, self.session, self.wording = dialogue, dialogue.session, dialogue.wording
        self.top, self.on_change = top, on_change
        self.out, self.prompt = console(stderr=True), Prompt()

    def hold(self) -> bool:
        """Talk until the person is done. Returns whether they last saw the result."""
        knowledge, text, _ = self.session.kb.knowledge, self.wording.text, self.wording.language.gettext
        title = text(knowledge.label) or knowledge.name
        self.out.print(Text.assemble((title, "bold"), "  ", text(knowledge.description)))
        self.out.print(_("At any prompt: why, skip, back, done, help"), style="dim")
        while True:
            worded = self.dialogue.next_question()
            self._pose(worded)
            if not self._listen(worded):
                self.out.print()
                return worded is None

    def _show_so_far(self) -> None:
        """The list as it stands, so that the person sees what each answer about an item does."""
        _ = self.wording.language.gettext
        self.out.print("\n" + _("So far"), style="dim")
        for place, offer in enumerate(self.session.recommend(min(self.top, 3)), 1):
            indented(self.out, Text(f"{place}. {self.wording.item(offer.item).name}", "dim"))

    def _show(self) -> None:
        self.out.print()
        show_report(self.out, self.session, self.top, self.wording)

    def _pose(self, worded: WordedQuestion | None) -> None:
        if worded is None:
            self._show()
            hint = "why NAME, not STEREOTYPE, like or dislike VALUE, back; Enter to finish"
            self.out.print(Text.assemble(("\nAnything to explain or correct?", "bold"), (f"  {hint}", "dim")))
            return
        _, attribute = self.wording.language.gettext, worded.question.attribute
        if worded.question.item and self.top:
            self._show_so_far()
        done, left = self.dialogue.progress
        optional = "  " + _("(optional: Enter skips it)") if attribute and attribute.sensitive else ""
        about = " ".join(filter(None, [worded.description, self._hint(worded)]))
        counter, text = (f"{done + 1}/{done + left} ", "dim"), (worded.text, "bold")
        self.out.print(
            Text.assemble("\n", counter, text, (optional, "yellow"), (about and f"  {about}", "dim"))
        )
        _menu(worded).show(self.out)

    def _hint(self, worded: WordedQuestion) -> str:
        _, attribute = self.wording.language.gettext, worded.question.attribute
        if attribute is None:
            return _("Enter skips it.") if worded.question.item else _("Enter keeps both.")
        if attribute.sort == "set":
            return _('Several, with commas between; or "none".')
        return _("A date, such as 2027-01-31.") if attribute.sort == "date" else worded.hint

    def _listen(self, worded: WordedQuestion | None) -> bool:
        """Read lines until one changes something. Returns False when the person is done."""
        attribute = worded and worded.question.attribute
        offered = [*(worded.labels.values() if worded else ()), *(attribute.values if attribute else ())]
        words = [*{fold(word): word for word in offered}.values(), *WORDS]
        while True:
            line = self.prompt.line(words)
            if fold(line) in ("done", "quit", "exit") or (
                worded is None and fold(line) in ("", "skip", "no")
            ):
                return False
            try:
                if self._act(line, worded):
                    self.on_change()
                    return True
            except ValueError as error:
                indented(self.out, Text(str(error), "red"))

    def _act(self, line: str, worded: WordedQuestion | None) -> bool:
        session, (verb, _, rest) = self.session, line.partition(" ")
        if fold(line) in ("help", "?"):
            grid(self.out, [list(row) for row in HELP.items()], loose=(1,))
        elif fold(line) == "show":
            self._show()
            return True
        elif fold(line).rstrip("?") == "why" and worded:
            indented(self.out, Text.assemble(worded.why, "\n", (worded.question.reason, "dim")))
        elif fold(verb).rstrip("?") == "why":
            show_explanation(self.out, session.why(self._subject(rest)))
        elif fold(line) == "back":
            if not self.dialogue.back():
                raise ValueError("There is nothing to undo.")
            return True
        else:
            self._change(line, worded)
            return True
        return False

    def _subject(self, words: str) -> str | None:
        """A small number is a place in the list of suggestions."""
        words = re.sub(r"^not\s+", "", words.strip().rstrip("?"), flags=re.IGNORECASE)
        places = {str(place): offer.item for place, offer in enumerate(self.session.recommend(self.top), 1)}
        return places.get(words, words) or None

    def _change(self, line: str, worded: WordedQuestion | None) -> None:
        attribute = worded.question.attribute if worded else None
        words = fold(line).replace("'", "")
        is_listed = worded and _menu(worded).labelled(line)
        is_answer = is_listed or (attribute.find(line) if attribute else words in _SHORT)
        if worded and words in _AT_A_LOSS and not is_answer:
            line = "skip"
        try:
            if not is_answer and (noted := self._correct(line)):
                indented(self.out, Text(f"Noted: {noted}.", "dim"))
                return
        except InputError:
            # "not working" may be somebody's job: where any text will do, it is the answer.
            if not (attribute and attribute.open) or "=" in line:
                raise
        if worded is None:
            raise ValueError(f'{quote(line)} is not something I can do; "help" lists what is')
        reply = None if fold(line) in ("", "skip") else _reply(line, worded)
        try:
            self.dialogue.answer(worded.question, reply)
        except InputError:
            if attribute is None or base_language(self.wording.language.tag) == "en":
                raise
            raise ValueError(self.wording.refusal(attribute, reply)) from None

    def _correct(self, line: str) -> str | None:
        """Returns what was understood; None if the line is no correction."""
        verb, _, rest = line.partition(" ")
        key, equals, value = map(str.strip, line.partition("="))
        if equals:
            with self.dialogue.step():
                self.session.tell(key, value)
            return f"{key} is {value or 'unknown'}"
        if (verb := fold(verb)) in ("is", "not") and rest:
            with self.dialogue.step():
                self.session.add({"is" if verb == "is" else "is_not": [rest]})
            return f"{verb} {rest}"
        if verb in _RATINGS and rest:
            with self.dialogue.step():
                return f"{verb} {self._judge(rest, _RATINGS[verb])}"
        return None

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
        hint = suggest(words, [*(value for _, value in values), *items.names()])
        if words.strip().isdigit():
            hint = '"show" lists the suggestions with their numbers'
        raise InputError(f"{quote(words)} is neither a value of a facet nor an item; {hint}", words)


def _menu(worded: WordedQuestion) -> Menu:
    question = worded.question
    choices = question.attribute.menu if question.attribute else list(question.options)
    return Menu(choices, {choice: worded.labels[choice] for choice in choices if choice in worded.labels})


def _reply(line: str, worded: WordedQuestion) -> Any:
    menu, attribute = _menu(worded), worded.question.attribute
    if attribute is None:
        short = _SHORT.get(fold(line).replace("'", "")) if worded.question.item else None
        return short or menu.pick(line)
    if attribute.sort == "boolean" and line == "0":
        return False
    if attribute.sort != "set" or attribute.find(line) or menu.labelled(line):
        return menu.pick(line)
    words = line.replace(",", " ").split() if re.fullmatch(r"[\d\s,]+", line) else several(line)
    return [] if fold(line) in (*NOTHING, "no") else [menu.pick(str(word)) for word in words]
