"""How many of the real users an edit touches, and whom it touches most."""

import gc
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import asdict, dataclass, field
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...errors import InputError
from ...inference.batch import Models, infer_all
from ...inference.people import People
from ..cohorts import in_parts, sample_rows
from ..lists import top_items
from .changes import TOLERANCE, Versions
from .settings import DiffSettings

Cells = TypeVar("Cells", bound=np.generic)


@dataclass(frozen=True)
class BeliefShift:
    """The people whose largest change is this one, to the two decimals that are shown."""

    user: str  # the first of them
    value: str
    old: float
    new: float
    people: int


@dataclass
class Impact:
    """How many people get different stereotypes, beliefs, bans and top items."""

    people: int
    stereotypes: int = 0
    beliefs: int = 0
    forbidden: int = 0
    top_items: int | None = None  # None without a catalogue
    top_items_among: int | None = None  # how many people's were compared
    gained: dict[str, int] = field(default_factory=dict)  # people, by stereotype
    lost: dict[str, int] = field(default_factory=dict)
    shifts: list[BeliefShift] = field(default_factory=list)  # the largest first

    def to_dict(self) -> dict[str, object]:
        return asdict(self)


def impact(versions: Versions, top: int, settings: DiffSettings) -> Impact | None:
    """Infers the people of the users table with both versions, in parts. None without such a table."""
    old, new = versions.old, versions.new
    if (after := new.users.everyone) is None:
        return None
    if (before := old.users.everyone) is None or len(before) != len(after):
        raise InputError('the two versions find different people in the users table; compare their "data:"')
    found, shifts = Impact(len(after)), []
    cells = sum(len(kb.knowledge.values) + len(kb.knowledge.stereotypes) for kb in (old, new))
    for part_rows, part in in_parts(after, cells):
        parts = [before.slice(part_rows.start, part_rows.stop), part]
        models = [
            infer_all(kb.compiled, part, details=True) for kb, part in zip((old, new), parts, strict=True)
        ]
        _count_stereotypes(found, models, versions.renames)
        shifts.append(_count_values(found, models, parts[1]))
    found.shifts = _largest(pl.concat(shifts), settings.max_shifts) if shifts else []
    if old.has_items and new.has_items:
        count = min(
            len(after), max(settings.max_scores // max(len(new.advice.items), 1), settings.min_sample)
        )
        rows, found.top_items_among = sample_rows(len(after), count), count
        # An advisor is large, so a copy holds the old one, and lets it go before the new one is fitted.
        earlier = top_items(copy(old), before.take(rows), top)
        if count < len(after):
            gc.collect()  # it holds cycles
        offers = zip(earlier, top_items(new, after.take(rows), top), strict=True)
        found.top_items = sum(set(was) != set(now) for was, now in offers)
    return found


def _aligned(
    names: Sequence[Sequence[str]], matrices: Sequence[NDArray[Cells]]
) -> tuple[list[str], NDArray[Cells], NDArray[Cells]]:
    """Both matrices with the same rows; one that a version lacks is zero."""
    rows = {name: at for at, name in enumerate(dict.fromkeys(name for own in names for name in own))}
    both = np.zeros((2, len(rows), matrices[0].shape[1]), matrices[0].dtype)
    for side, own, matrix in zip(both, names, matrices, strict=True):
        side[[rows[name] for name in own]] = matrix
    return list(rows), both[0], both[1]


def _count_stereotypes(found: Impact, models: list[Models], renames: Mapping[str, str]) -> None:
    before, after = (each.compiled.stereotypes for each in models)
    renamed = [renames.get(name, name) for name in before]
    names, was, now = _aligned([renamed, after], [each.probabilities > 0 for each in models])
    found.stereotypes += int((was != now).any(axis=0).sum())

    def tally(so_far: dict[str, int], people: NDArray[np.bool_]) -> dict[str, int]:
        counts = Counter(dict(zip(names, people.sum(axis=1).tolist(), strict=True)))
        return dict((Counter(so_far) + counts).most_common())

    found.gained, found.lost = tally(found.gained, now & ~was), tally(found.lost, was & ~now)


def _count_values(found: Impact, models: list[Models], people: People) -> pl.DataFrame:
    """Counts the changes of bans and beliefs. Returns the largest change of each person who has one."""
    bans = [list(map(".".join, each.compiled.bans)) for each in models]
    _, had, has = _aligned(bans, [each.banned for each in models])
    found.forbidden += int((had != has).any(axis=0).sum())
    values = [list(map(".".join, each.compiled.knowledge.values)) for each in models]
    names, was, now = _aligned(values, [each.beliefs for each in models])
    gaps = np.abs(now - was)
    moved = np.flatnonzero(gaps.max(axis=0, initial=0) > TOLERANCE)
    found.beliefs += len(moved)
    at = gaps[:, moved].argmax(axis=0) if len(moved) else moved
    assert people.ids is not None
    value = pl.Series(names, dtype=pl.String).gather(at)
    return pl.DataFrame(
        {"user": people.ids.gather(moved), "value": value, "old": was[at, moved], "new": now[at, moved]}
    )


def _largest(shifts: pl.DataFrame, count: int) -> list[BeliefShift]:
    alike = shifts.group_by(
        "value", was=pl.col("old").round(2), now=pl.col("new").round(2), maintain_order=True
    ).agg(pl.first("user", "old", "new"), people=pl.len())
    size = (pl.col("now") - pl.col("was")).abs().round(2)
    largest = alike.sort(size, "people", descending=True, maintain_order=True).head(count)
    return [BeliefShift(**row) for row in largest.drop("was", "now").iter_rows(named=True)]
