"""Which stereotypes hold for whom in a population."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...frames.conditions import Always
from ...frames.hierarchy import reachable
from ...inference.batch import infer_all
from ...inference.compiled import Compiled
from ...numeric.arrays import Floats, Ints
from ..cohorts import Cohorts, in_parts
from .groups import OTHER, UNKNOWN, Grouping
from .report import Proxy, Support
from .settings import SETTINGS


class Coverage:
    """`covered` flags the people who fit a stereotype, and `specific` those with one not for all."""

    def __init__(self, compiled: Compiled, cohorts: Cohorts, thin: int) -> None:
        self.names, self.cohorts, self.thin = compiled.stereotypes, cohorts, thin
        stereotypes = compiled.knowledge.stereotypes
        catch_alls = [
            name for name in self.names if any(each.when == Always() for each in stereotypes[name].triggers)
        ]
        generic = reachable(catch_alls, lambda name: stereotypes[name].parents)
        specific = np.array([name not in generic for name in self.names], bool)
        #: For each part of the cohorts, [stereotype, cohort] whether it holds, eight stereotypes to a byte.
        self._members: list[tuple[slice, NDArray[np.uint8]]] = []
        self._sums, flags = np.zeros(len(self.names)), np.zeros((2, len(cohorts.sizes)), bool)
        for rows, part in in_parts(cohorts.people, compiled.values + len(self.names)):
            probabilities = infer_all(compiled, part, details=True).probabilities
            self._members.append((rows, np.packbits(holds := probabilities > 0, axis=0)))
            self._sums += probabilities @ cohorts.sizes[rows]
            flags[:, rows] = holds.any(axis=0), holds[specific].any(axis=0)
        self.covered, self.specific = flags[:, cohorts.of_person]

    def _counts(self, people: Ints) -> Floats:
        """From so many people [group, cohort], for how many each stereotype holds: [group, stereotype]."""
        counts = np.zeros((len(people), len(self.names)))
        for rows, bits in self._members:
            counts += people[:, rows] @ np.unpackbits(bits, axis=0, count=len(self.names)).T.astype(float)
        return counts

    def support(self) -> list[Support]:
        counts, sums = self._counts(self.cohorts.sizes[None])[0].astype(int).tolist(), self._sums.tolist()
        found = (
            Support(name, count, count / len(self.covered), total / max(count, 1), count < self.thin)
            for name, count, total in zip(self.names, counts, sums, strict=True)
        )
        return sorted(found, key=lambda each: (-each.people, each.stereotype))

    def proxies(self, grouping: Grouping) -> Iterator[Proxy]:
        """Stereotypes that hold far more often in one group than outside it, by a two-proportion z-test."""
        groups = dict(grouping.groups(self.cohorts.people))
        known = self.cohorts.sizes * ~groups.pop(UNKNOWN)
        people = known * np.array([np.ones(len(known), bool), *groups.values()])
        (total, *sizes), (overall, *insides) = people.sum(axis=1), self._counts(people)
        for label, count, inside in zip(groups, sizes, insides, strict=True):
            if label == OTHER or not 0 < count < total:
                continue
            own, others, pooled = inside / count, (overall - inside) / (total - count), overall / total
            error = np.sqrt(pooled * (1 - pooled)) * math.sqrt(1 / count + 1 / (total - count))
            clear = own - others >= np.maximum(SETTINGS.proxy_gap, SETTINGS.proxy_z * error)
            for at in np.flatnonzero(clear & (inside >= self.thin)):
                yield Proxy(self.names[at], label, float(own[at]), float(others[at]))
