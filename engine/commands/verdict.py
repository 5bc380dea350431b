"""The end of a consultation: what the person thinks of its suggestions."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from rich.text import Text

from ..api.session import Session
from ..authoring.collecting import VERDICTS, FeedbackFile, Suggestion, suggestions
from ..text import counted, fold
from .prompting import Menu, Prompt
from .terminal import console, say

_MENU = Menu(list(VERDICTS))


def verdict_taker(path: Path) -> Callable[[Session, int], None]:
    """The file is checked now, before anybody has answered."""
    return partial(_ask, file=FeedbackFile(path))


def _ask(session: Session, top: int, file: FeedbackFile) -> None:
    if not (offered := suggestions(session, top)):
        return
    out, prompt = console(stderr=True), Prompt()
    hint = f"  Enter skips one, done ends. Your verdicts and answers go to {file.path}."
    out.print(Text.assemble(("\nWhat do you think of these?", "bold"), (hint, "dim")))
    _MENU.show(out)
    verdicts: dict[Suggestion, str] = {}
    for suggestion in offered:
        out.print(suggestion.label, style="bold")
        while (reply := _meant(prompt.line([*VERDICTS, "skip", "done"]))) is None:
            out.print("  Type like, neutral, dislike, skip or done.", style="red")
        if reply == "done":
            break
        if reply in VERDICTS:
            verdicts[suggestion] = reply
    if verdicts:
        file.add(session, verdicts)
        say(f"Added {counted(len(verdicts), 'verdict')} to {file.path}.")


def _meant(line: str) -> str | None:
    """A word, its first letters or its number. A lone "d" is a dislike."""
    try:
        word = fold(_MENU.pick(line)) or "skip"
    except ValueError:
        return None
    return next((each for each in (*VERDICTS, "skip", "done") if each.startswith(word)), None)
