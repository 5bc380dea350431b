"""What every knowledge source returns."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .text import counted, listing


class Reason(NamedTuple):
    """One contribution to a score: its kind ("item", "belief", …), whose it is, and how much it adds."""

    kind: str
    name: str
    weight: float


class Recommendation(NamedTuple):
    item: str
    score: float
    source: str
    because: tuple[Reason, ...]


def in_words(because: Sequence[Reason], title: Callable[[str], str] = str) -> str:
    """Reasons as a phrase, such as "because of Alien and Brazil; despite Heat". `title` names an item."""
    groups: dict[tuple[str, bool], list[Reason]] = {}
    for reason in because:
        groups.setdefault((reason.kind, reason.weight >= 0), []).append(reason)
    return "; ".join(_phrase(kind, favours, reasons, title) for (kind, favours), reasons in groups.items())


def _phrase(kind: str, favours: bool, reasons: list[Reason], title: Callable[[str], str]) -> str:
    _, name, weight = reasons[0]
    called = [title(reason.name) if kind in ("item", "subset") else reason.name for reason in reasons]
    names = listing(called)
    match kind:
        case "subset":
            return f"for whoever liked {listing(called, most=4)}"
        case "popularity":
            return f"liked by {counted(round(weight), 'person', 'people')}"
        case "mean":
            return f"averages {weight:.3g} in {name}"
        case "bias":
            return f"this person rates {abs(weight):.2g} {'higher' if favours else 'lower'} than others"
        case "user":
            users = f"{'users' if len(reasons) > 1 else 'user'} {names}, of similar taste"
            return f"liked by {users}" if favours else f"less liked by {users}"
        case _:
            return f"because of {names}" if favours else f"despite {names}"
