"""From the parts of some items' scores to their reasons."""

from collections.abc import Sequence

from ...numeric.arrays import Floats, Ints
from ...recommendation import Reason
from ..settings import SETTINGS
from .base import ItemReasons


def largest_causes(
    causes: Sequence[tuple[str, str]],
    codes: Ints,
    parts: Floats,
    bars: list[float],
    most: int | None = SETTINGS.max_causes,
) -> ItemReasons:
    """For each row of `parts` [item, slot], the highest as reasons, if their size passes the item's bar.

    `causes` holds kinds and names. `codes` are places in it, by slot or by item and slot.
    """
    order = (-parts).argsort(1, kind="stable")[:, :most].tolist()
    names = codes.tolist() if codes.ndim == 2 else [codes.tolist()] * len(order)
    cells, make, found = parts.data, Reason._make, []
    for row, (slots, own, bar) in enumerate(zip(order, names, bars, strict=True)):
        reasons = []
        for slot in slots:
            if abs(part := cells[row, slot]) > bar:
                kind, name = causes[own[slot]]
                reasons.append(make((kind, name, part)))
        found.append(reasons)
    return found


def without_trifles(reasons: ItemReasons, bars: list[float]) -> ItemReasons:
    """In a long history every part is small, so the liked items among the reasons always stay."""
    return [
        [each for each in own if each.kind == "item" or abs(each.weight) > bar]
        for own, bar in zip(reasons, bars, strict=True)
    ]
