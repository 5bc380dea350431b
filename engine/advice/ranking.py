"""From the blend's scores to each person's list: the best items, within the rules of `variety`."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..numeric.arrays import Floats, Ints, Mask
from ..numeric.hashing import uniform
from ..numeric.topn import top_n
from ..recommendation import Reason
from ..text import quote
from .blend import Blend
from .settings import SETTINGS
from .variety import Quotas


class Lists(NamedTuple):
    items: Ints  # [person, place]; −1 where a list has ended
    scores: Floats
    #: For a shared account: the source that chose the head of its list, and any reasons of its own for each.
    shared: dict[int, tuple[str, list[tuple[Reason, ...]]]]

    @property
    def are_empty(self) -> bool:
        return not self.items.size or max(self.items[:, 0].tolist()) < 0


def list_length(n: object) -> int:
    if isinstance(n, bool) or not isinstance(n, int | np.integer) or n < 0:
        raise InputError(f"n must be a whole number, 0 or more, not {quote(n)}", "n")
    return int(n)


def rank(blend: Blend, n: int, among: Mask | None = None) -> Lists:
    """Each person's best `n` of the items that they may be offered, and that are `among` some."""
    open_ = blend.open if among is None else blend.open & among
    n, requirements = min(n, len(blend.model.items)), blend.model.filter.requirements
    if not (n and np.count_nonzero(open_)):
        return Lists(np.full((len(open_), n), -1), np.full((len(open_), n), -np.inf), {})
    if requirements and requirements.quotas:
        return _varied(blend, n, open_, requirements.quotas)
    return _best(blend, n, open_, np.arange(len(open_)))


def _best(blend: Blend, n: int, open_: Mask, people: Ints) -> Lists:
    """For some of the people, who each have a row of `open_`. Their keys decide among equal scores."""

    def draws(rows: Ints, items: Ints) -> Floats:
        return uniform(blend.keys[people[rows]] ^ blend.model.items.keys[items])

    totals = blend.totals if len(people) == len(blend.totals) else blend.totals[people]
    lists = Lists(*top_n(np.where(open_, totals, -np.inf), n, draws), {})
    if source := blend.decision.account_source:
        for row, person in enumerate(people.tolist()):
            _share_out(blend, lists, row, person, source, open_[row])
    return lists


def _varied(blend: Blend, n: int, open_: Mask, quotas: Quotas) -> Lists:
    """Goes down each ranking, and passes over the items for which there is no room.

    Where the head of a ranking does not fill the list, it is drawn again without all that has no room left.
    """
    rows, people = blend.model.items.rows, np.arange(len(open_))
    lists = Lists(np.full((len(people), n), -1), np.full((len(people), n), -np.inf), {})
    while len(people):
        head, short = _best(blend, min(n * SETTINGS.variety_depth, len(rows)), open_, people), {}
        for at, (person, items) in enumerate(zip(people.tolist(), head.items, strict=True)):
            places = list(islice(quotas.admitted(rows[items[items >= 0]].tolist()), n))
            lists.items[person], lists.scores[person] = -1, -np.inf
            lists.items[person, : len(places)] = items[places]
            lists.scores[person, : len(places)] = head.scores[at, places]
            if at in head.shared:
                source, reasons = head.shared[at]
                lists.shared[person] = source, [reasons[place] for place in places if place < len(reasons)]
            if len(places) < n and items[-1] >= 0 and len(items) < len(rows):
                short[person] = open_[at] & quotas.room_after(rows[items[places]].tolist())[rows]
        people, open_ = np.array(list(short), int), np.array(list(short.values()))
    return lists


def _share_out(blend: Blend, lists: Lists, row: int, person: int, source: str, open_: Mask) -> None:
    """The account's tastes fill the list as far as they can; the blend's other items follow."""
    n, accounts, likes = lists.items.shape[1], blend.model.accounts, blend.queries.likes.row(person)[0]
    if source == "household":
        head = accounts.household(blend.totals[person], likes, open_, n)
        reasons: list[tuple[Reason, ...]] = [()] * len(head)
    else:
        head, reasons = accounts.damib_cover(likes, open_, n)
    rest = lists.items[row][~np.isin(lists.items[row], head)]
    lists.items[row] = items = np.append(head, rest)[:n]
    lists.scores[row] = np.where(items < 0, -np.inf, blend.totals[person, items])
    lists.shared[row] = source, reasons
