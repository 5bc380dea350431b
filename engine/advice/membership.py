"""Whom among many people each stereotype fits, without the compiled kernel."""

from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from ..frames.knowledge import Knowledge
from ..inference.batch_conditions import BatchEvaluator
from ..inference.people import People
from .arrays import Array


def members(knowledge: Knowledge, people: People) -> dict[str, Array]:
    """Those with a true trigger or a claim, of it or of a descendant, who do not reject it.

    Contradictions are not resolved: somebody whom two rivals fit tells something about both.
    """
    crowd, stereotypes = BatchEvaluator(knowledge, people), knowledge.stereotypes
    order = list(TopologicalSorter({name: each.parents for name, each in stereotypes.items()}).static_order())
    found: dict[str, Array] = {}
    rejecting: dict[str, Any] = {}
    for name in order:
        found[name] = np.zeros(len(people), bool) | crowd.naming("is", name)
        for trigger in stereotypes[name].triggers:
            found[name] |= crowd.fires(trigger.when)
        rejecting[name] = crowd.naming("is_not", name)
        for parent in stereotypes[name].parents:
            rejecting[name] = rejecting[name] | rejecting[parent]
        found[name] &= np.logical_not(rejecting[name])
    for name in reversed(order):
        for parent in stereotypes[name].parents:
            found[parent] |= found[name]
    return found
