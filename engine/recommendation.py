"""What every knowledge source returns."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .text import counted, listing

_OF_ITEMS = ("item", "subset", "passed", "unfamiliar")  # the kinds of reason that name an item
_ALWAYS_TOLD = ("explored", "boost", "unchecked")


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


def refuse_ambiguous(history: Any) -> None:
    """A pandas Series of numbers under an index of its own could hold the items, or their ratings."""
    if not hasattr(history, "iloc") or history.ndim != 1 or history.dtype.kind not in "iuf":
        return
    index = history.index
    in_row_order = type(index).__name__ == "RangeIndex" and index.start == 0 and index.step == 1
    if index.name is not None or index.dtype.kind not in "iu" or (history.name is None and not in_row_order):
        raise ValueError("this Series could hold items or ratings; pass its .tolist() or its .to_dict()")


def foremost(because: Sequence[Reason]) -> list[Reason]:
    """For a short line: the reasons of the first kind, those in favour of the next, and those always told."""
    first: list[Reason] = []
    second: list[Reason] = []
    always: list[Reason] = []
    for reason in because:
        if (kind := reason.kind) == because[0].kind:
            first.append(reason)
        elif kind in _ALWAYS_TOLD:
            always.append(reason)
        elif reason.weight > 0 and (kind == second[0].kind if second else kind != "doubt"):
            second.append(reason)
    return first + second + always


def unchecked_in_all(offers: Sequence[Recommendation]) -> list[Reason]:
    """What a list need say only once."""
    unchecked = [reason for offer in offers[:1] for reason in offer.because if reason.kind == "unchecked"]
    return [reason for reason in unchecked if all(reason in offer.because for offer in offers)]


def in_short(offer: Recommendation, title: Callable[[str], str], said: Sequence[Reason] = ()) -> str:
    """The foremost reasons in words, less those that are `said` elsewhere."""
    reasons = foremost(offer.because)
    return in_words([reason for reason in reasons if reason not in said] if said else reasons, title)


def in_words(because: Sequence[Reason], title: Callable[[str], str] = str) -> str:
    """Reasons as a phrase, such as "because of Alien and Brazil; despite Heat". `title` names an item."""
    groups: dict[tuple[str, bool], list[Reason]] = {}
    for reason in because:
        groups.setdefault((reason.kind, reason.weight >= 0), []).append(reason)
    return "; ".join([_phrase(kind, favours, reasons, title) for (kind, favours), reasons in groups.items()])


def _phrase(kind: str, favours: bool, reasons: list[Reason], title: Callable[[str], str]) -> str:
    _, name, weight = reasons[0]
    called = [title(reason.name) if kind in _OF_ITEMS else reason.name for reason in reasons]
    few = listing(called[:3] if favours else called[-2:]) if len(called) > 1 else called[0]
    match kind:
        case "subset":
            return f"for whoever liked {listing(called, most=4)}"
        case "popularity":
            return f"liked by {counted(round(weight), 'person', 'people')}"
        case "share":
            return f"liked by {name}"
        case "disliked" | "tried":
            return f"{kind} by {name}"
        case "rate":
            return f"liked in {name} ratings"
        case "kindred":
            return f"{name} are {'often' if favours else 'seldom'} liked"
        case "leniency":
            return f"{name} rates {'higher' if favours else 'lower'} than others"
        case "mean":
            return f"averages {weight:.3g} in {name}"
        case "bias":
            return f"this person rates {abs(weight):.2g} {'higher' if favours else 'lower'} than others"
        case "user":
            users = f"{'users' if len(reasons) > 1 else 'user'} {listing(called)}, of similar taste"
            return f"liked by {users}" if favours else f"less liked by {users}"
        case "belief":
            return f"for {few}" if favours else f"despite {few}"
        case "stated":
            return f"the person likes {few}" if favours else f"despite {few}"
        case "trait":
            return f"shares {few} with liked items" if favours else f"the history speaks against {few}"
        case "peers":
            return f"liked {'more' if favours else 'less'} among {few}"
        case "attribute":
            return f"liked {'more' if favours else 'less'} by people with {few}"
        case "context":
            return f"liked {'more' if favours else 'less'} with {few}"
        case "passed" | "unfamiliar":
            whom = f"people who {'did not like' if kind == 'passed' else 'do not know'} {few}"
            return f"liked {'more' if favours else 'less'} by {whom}"
        case "unchecked":
            return f"not checked: {listing(called)}"
        case "boost":
            return f"{'boosted' if favours else 'lowered'} {listing(called)}"
        case "explored":
            return f"tried out, as {name}"
        case "doubt":
            return f"given the benefit of the doubt, as {name}"
        case "none" | "distrust" | "chosen" | "chosen_among" | "unprompted":
            return name
        case _:
            return f"{'because of' if favours else 'despite'} {listing(called)}"
