"""Putting one question in the terminal: the menu, the prompt, and numbers for answers."""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.output import create_output
from rich.columns import Columns
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from ..text import fold
from .terminal import harmless


@dataclass(frozen=True)
class Menu:
    """Choices to pick by name or by number. Where a choice is itself a number, only names serve."""

    choices: Sequence[str] = ()
    labels: Mapping[str, str] = field(default_factory=dict)  # what is shown in place of a choice

    @property
    def numbered(self) -> bool:
        return not any(choice.isdecimal() for choice in (*self.choices, *self.labels.values()))

    def show(self, out: Console) -> None:
        labels = [f"{at}" if self.numbered else "-" for at in range(1, len(self.choices) + 1)]
        entries = [
            Text.assemble((label, "cyan"), " ", self.labels.get(choice, choice))
            for label, choice in zip(labels, self.choices, strict=True)
        ]
        if entries:
            out.print(Padding.indent(Columns(entries, padding=(0, 3), column_first=True), 2))

    def labelled(self, word: str) -> str | None:
        """The choice that goes by this name or label."""
        names = [*((choice, choice) for choice in self.choices), *self.labels.items()]
        return next((choice for choice, name in names if fold(name) == fold(word)), None)

    def pick(self, word: str) -> str:
        """The choice that a number or a label stands for; any other word as it is."""
        if not (self.choices and self.numbered and re.fullmatch("[0-9]{1,9}", word)):
            return self.labelled(word) or word
        if not 1 <= int(word) <= len(self.choices):
            raise ValueError(f"choose a number from 1 to {len(self.choices)}")
        return self.choices[int(word) - 1]


class Prompt:
    """Reads lines, with completion on Tab. It draws on stderr, so that stdout holds results only."""

    def __init__(self) -> None:
        self.session: PromptSession[str] = PromptSession(
            output=create_output(sys.stderr), reserve_space_for_menu=3
        )

    def line(self, words: Sequence[str]) -> str:
        """Ctrl-D counts as "done"; Ctrl-C raises KeyboardInterrupt."""
        completer = WordCompleter([harmless(word) for word in words], ignore_case=True, sentence=True)
        try:
            return self.session.prompt("> ", completer=completer, complete_while_typing=False).strip()
        except EOFError:
            return "done"
