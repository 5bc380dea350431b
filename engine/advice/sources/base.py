"""The contract of a knowledge source: fit, score, explain, state."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar

from ...numeric.archive import State, StateReader
from ...numeric.arrays import Floats, Ints
from ...recommendation import Reason
from ..queries import Queries
from ..training import TrainingSet

T = TypeVar("T")
ItemReasons = list[list[Reason]]  # for each of some items
KEPT_RESULTS = 32  # of `KnowledgeSource.once`: more than the segments and the policy give sets of weights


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
        self._kept: dict[tuple[str, bytes], Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": {}}

    def fit(self) -> None:  # noqa: B027
        """Learn from `self.training`."""

    @abstractmethod
    def score(self, queries: Queries, weights: Floats, items: slice) -> Floats:
        """[person, item] for a range of item codes, given a weight for each term. 0 is no opinion.

        One row may stand for everybody. The range holds only items of the ratings, or only others.
        """

    @abstractmethod
    def explain(
        self, queries: Queries, person: int, weights: Floats, items: Ints, bars: list[float]
    ) -> ItemReasons:
        """For one person and some items of one range: the main parts of each score, the highest first.

        A part that is no larger than its item's bar is not worth giving.
        """

    def once(self, compute: Callable[[Floats], T], weights: Floats) -> T:
        """`compute(weights)`, which is kept, since most people share their weights with many others."""
        found: T | None = self._kept.get(key := (compute.__name__, weights.tobytes()))
        if found is None:
            if len(self._kept) >= KEPT_RESULTS:
                self._kept.clear()
            found = self._kept[key] = compute(weights)
        return found

    def get_state(self) -> State:
        """What `fit` learned, unless it is as quick to learn again."""
        return {}

    def set_state(self, state: StateReader) -> None:
        """Take back what `get_state` gave, in place of a `fit`."""
        self.fit()
