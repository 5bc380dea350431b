"""Which stereotypes hold for whom in a population."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from ...frames.conditions import Always
from ...frames.hierarchy import reachable
from ...inference.batch import infer_all
from ...inference.compiled import Compiled
from ..cohorts import Cohorts, in_parts
from .groups import OTHER, UNKNOWN, Grouping
from .report import Proxy, Support
from .settings import SETTINGS


class Coverage:
    """`covered` flags the people who fit a stereotype, and `specific` those with one not for all."""

    def __init__(self, compiled: Compiled, cohorts: Cohorts, thin: int) -> None:
        self.names, self.cohorts, self.thin = compiled.stereotypes, cohorts, thin
        parts = in_parts(cohorts.people, compiled.values + len(self.names))
        #: [stereotype, cohort]
        self.probabilities = sparse.hstack(
            [sparse.csc_array(infer_all(compiled, part, details=True).probabilities) for _, part in parts],
            "csc",
        )
        self.members = self.probabilities.sign().astype(np.int32)
        stereotypes = compiled.knowledge.stereotypes
        catch_alls = [
            name for name in self.names if any(each.when == Always() for each in stereotypes[name].triggers)
        ]
        generic = reachable(catch_alls, lambda name: stereotypes[name].parents)
        specific = np.array([name not in generic for name in self.names], np.int64)
        self.covered = (self.members.sum(axis=0) > 0)[cohorts.of_person]
        self.specific = (specific @ self.members > 0)[cohorts.of_person]

    def support(self) -> list[Support]:
        counts, sums = ((each @ self.cohorts.sizes).tolist() for each in (self.members, self.probabilities))
        found = (
            Support(name, count, count / len(self.covered), total / max(count, 1), count < self.thin)
            for name, count, total in zip(self.names, counts, sums, strict=True)
        )
        return sorted(found, key=lambda each: (-each.people, each.stereotype))

    def proxies(self, grouping: Grouping) -> Iterator[Proxy]:
        """Stereotypes that hold far more often in one group than outside it, by a two-proportion z-test."""
        groups = dict(grouping.groups(self.cohorts.people))
        known = self.cohorts.sizes * ~groups.pop(UNKNOWN)
        total, overall = known.sum(), self.members @ known
        for label, members in groups.items():
            count, inside = known @ members, self.members @ (known * members)
            if label == OTHER or not 0 < count < total:
                continue
            own, others, pooled = inside / count, (overall - inside) / (total - count), overall / total
            error = np.sqrt(pooled * (1 - pooled)) * math.sqrt(1 / count + 1 / (total - count))
            clear = own - others >= np.maximum(SETTINGS.proxy_gap, SETTINGS.proxy_z * error)
            for at in np.flatnonzero(clear & (inside >= self.thin)):
                yield Proxy(self.names[at], label, float(own[at]), float(others[at]))
