"""What is added to the sources' scores: what was learned while serving, and then the expert's boosts."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..numeric.arrays import Floats

if TYPE_CHECKING:
    from .blend import Blend
    from .online.model import ClickModel

EVIDENCE, EXPLORATION, BOOST = "evidence", "exploration", "boost"
PERSONAL = ("person", "content", "cf")  # the sources that go by the person's own words and history
NUDGE = 1e-9  # stands in for a score of 0 under a boost, so that the item passes its equals


class Adjustment(NamedTuple):
    source: str  # one of the three above
    kind: str  # of its reasons
    parts: Floats  # [person, item]
    cause: Callable[[int, int], str]  # the name in the reason, for a person and an item


def adjustments(blend: "Blend") -> list[Adjustment]:
    clicks = blend.requests.clicks
    found = list(_learned(blend, clicks)) if clicks and len(blend.model.items) else []
    return found + list(_boosts(blend, found)) if blend.model.knowledge.offers.boosts else found


def _learned(blend: "Blend", clicks: "ClickModel") -> Iterator[Adjustment]:
    requests, personal = blend.requests, np.zeros_like(blend.sums)
    for items, parts in zip(blend.ranges, blend.parts, strict=True):
        personal[:, items] = sum(parts.get(source, 0) for source in PERSONAL)
    if blend.calibrated:
        personal *= blend.factors(np.arange(personal.shape[1])[None])[1]
    people = blend.scores, personal, requests.stereotypes, blend.open, blend.keys.tolist()
    corrections = list(map(clicks.correct, *people))

    def cause(kind: str, parts: Floats, person: int, item: int) -> str:
        return clicks.cause(kind, item, parts[person, item] > 0, requests.stereotypes[person])

    for kind, rows in zip(corrections[0]._fields, zip(*corrections, strict=True), strict=True):
        if (stacked := np.array(rows)).any():
            source = EXPLORATION if kind == "explored" else EVIDENCE
            yield Adjustment(source, kind, stacked, partial(cause, kind, stacked))


def _boosts(blend: "Blend", earlier: list[Adjustment]) -> Iterator[Adjustment]:
    """A boost multiplies a score above 0 and divides one below, so it counts whatever their size."""
    scores = blend.scores + sum(each.parts for each in earlier)
    for at, (condition, factor, _) in enumerate(blend.model.knowledge.offers.boosts):
        holds = np.array([each.boosted[at] for each in blend.requests.eligibilities])
        gains = np.where(scores < 0, scores * (1 / factor - 1), np.maximum(scores, NUDGE) * (factor - 1))
        scores = scores + (parts := gains * holds)
        name = f"×{factor:g} for [{' '.join(condition.text.split())}]"
        yield Adjustment(BOOST, BOOST, parts, partial(_same, name))


def _same(name: str, *_: int) -> str:
    return name
