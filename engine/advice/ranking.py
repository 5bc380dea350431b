"""From the blend's scores to each person's list. Rules for lists belong here."""

from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..numeric.arrays import Floats, Ints, Mask
from ..numeric.topn import top_n
from ..recommendation import Reason
from ..text import quote
from .blend import Blend
from .settings import SETTINGS


class Lists(NamedTuple):
    items: Ints  # [person, place]; −1 where a list has ended
    scores: Floats
    #: For a shared account: the source that chose the head of its list, and any reasons of its own for each.
    shared: dict[int, tuple[str, list[tuple[Reason, ...]]]]


def list_length(n: object) -> int:
    if isinstance(n, bool) or not isinstance(n, int | np.integer) or n < 0:
        raise InputError(f"n must be a whole number, 0 or more, not {quote(n)}", "n")
    return int(n)


def rank(blend: Blend, n: int, among: Mask | None = None) -> Lists:
    """Each person's best `n` of the items that they may be offered, and that are `among` some."""
    open_ = blend.open if among is None else blend.open & among
    lists = Lists(*top_n(np.where(open_, blend.scores, -np.inf), min(n, len(blend.model.items))), {})
    for person, decision in enumerate(blend.requests.decisions):
        if source := decision.account_source:
            _share_out(blend, lists, person, source, open_[person])
    return lists


def _share_out(blend: Blend, lists: Lists, person: int, source: str, open_: Mask) -> None:
    """The account's tastes fill the list as far as they can; the blend's other items follow."""
    n, accounts, likes = lists.items.shape[1], blend.model.accounts, blend.queries.likes.row(person)[0]
    if source == "household":
        head = accounts.household(blend.scores[person], likes, open_, n)
        reasons: list[tuple[Reason, ...]] = [()] * len(head)
    else:
        head, reasons = accounts.damib_cover(likes, open_, n)
    rest = lists.items[person][~np.isin(lists.items[person], head)]
    lists.items[person] = items = np.append(head, rest)[:n]
    lists.scores[person] = np.where(items < 0, -np.inf, blend.scores[person, items])
    lists.shared[person] = source, reasons


def credited_sources(blend: Blend, lists: Lists, shares: dict[str, Floats]) -> Ints:
    """[person, place]: the source that lifts each item most, as a place in the model's `source_names`.

    Popularity is named only where no other source lifts it noticeably. Where the score is below 0,
    the source that lowers it most is named.
    """
    names, rated = blend.model.source_names, lists.items < blend.model.items.rated
    popular = names.index("popular")
    lifts = np.zeros((len(names), *lists.items.shape))
    for source, part in shares.items():
        lifts[names.index(source)] = part
    lowest = lifts.argmin(0)
    lifts[popular] *= SETTINGS.noticeable
    credited: Ints = lifts.argmax(0)
    if not (lifted := (lifts.max(0) > 0) & (lists.scores >= 0)).all():
        idle = np.where(rated & ("popular" in shares), popular, names.index("stereotypes"))
        credited = np.where(lifted, credited, np.where(lifts.any(0), lowest, idle))
    for person, (source, reasons) in lists.shared.items():
        credited[person, : len(reasons)] = names.index(source)
    return credited
