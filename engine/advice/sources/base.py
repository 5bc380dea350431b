"""The contract of a knowledge source: fit, score, explain, state."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from ...numeric.archive import State, StateReader
from ...numeric.arrays import Floats, Ints
from ...recommendation import Reason
from ..queries import Queries
from ..settings import SETTINGS
from ..training import TrainingSet

ItemReasons = list[list[Reason]]  # for each of some items


class ScoreTerm(NamedTuple):
    """One part of a source's score, which has a weight of its own.

    The first three numbers are its default weights, which hold as far as held-out people do not speak
    against them. Where the default is 0, the term is not used.
    """

    name: str
    picked: float = 0  # for rated items, under goal: picked
    liked: float = 0  # and under goal: liked
    unrated: float = 0  # for the others
    plain: float = 0  # its weight where the expert gives the source a weight of 1
    least: float = 0  # no fit takes its weight for rated items below this
    from_segment: int = 0  # it is not used for shorter histories (see `AdviceSettings.segment_starts`)


class KnowledgeSource(ABC):
    """Adds to the items' scores a weighted sum of its terms, on about the scale of a chance.

    It is also made and fitted for parts of the ratings, to measure it on the people who were left out.
    """

    name: str
    terms: Sequence[ScoreTerm] = (ScoreTerm("score", picked=1, liked=1, plain=1),)
    needs_history: ClassVar[bool] = False  # if so, it is not even fitted until somebody has one
    needs_catalogue: ClassVar[bool] = False

    def __init__(self, training: TrainingSet) -> None:
        self.training = training

    def fit(self) -> None:  # noqa: B027
        """Learn from `self.training`."""

    @abstractmethod
    def score(self, queries: Queries, weights: Floats, items: slice) -> Floats:
        """[person, item] for a range of item codes, given the weights [person, term]. 0 is no opinion.

        The range holds only items of the ratings, or only others.
        """

    @abstractmethod
    def explain(self, queries: Queries, person: int, weights: Floats, items: Ints) -> ItemReasons:
        """For one person, their weights and some items: the main parts of each score, the highest first."""

    def get_state(self) -> State:
        """What `fit` learned, unless it is as quick to learn again."""
        return {}

    def set_state(self, state: StateReader) -> None:
        """Take back what `get_state` gave, in place of a `fit`."""
        self.fit()


def largest_causes(kinds: Sequence[str], names: Sequence[str], parts: Floats) -> ItemReasons:
    """For each row of `parts` [item, cause], the highest few as reasons. Each cause has a kind and a name."""
    order = (-parts).argsort(1, kind="stable")[:, : SETTINGS.max_causes]
    highest = parts[np.arange(len(parts))[:, None], order]
    return [
        [Reason(kinds[cause], names[cause], part) for cause, part in zip(causes, own, strict=False) if part]
        for causes, own in zip(order.tolist(), highest.tolist(), strict=True)
    ]
