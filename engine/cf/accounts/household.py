"""`household`: a list shared among the tastes that an account holds."""

from functools import cached_property
from typing import Annotated, NamedTuple

from pydantic import Field

from ...numeric.archive import SHARES, State, StateReader
from ...numeric.arrays import Ints, Mask
from ...numeric.csr import CSR
from ...recommendation import Recommendation
from ...tables.interactions import Histories
from ..base import History, Selection, whole_number
from ..neighbours.ib import ItemBasedConfig
from .communities import LikesPartition, item_graph_of, split
from .damib import ALL_REASONS, AccountMethod, Exponent
from .subsets import ExplainedLists
from .tastes import Lifts, fitted_threshold, ranked_likes
from .turns import shared_lists


class HouseholdConfig(ItemBasedConfig):
    p: Exponent = 0.85  # only shapes the explanations
    alike: Annotated[float, Field(gt=0, le=1)] | None = None  # the lift that joins tastes; by default fitted


class Shelf(NamedTuple):
    taste: tuple[str, ...]  # the account's likes that make up the taste, the most typical first
    recommendations: list[Recommendation]

    @property
    def heading(self) -> tuple[str, ...]:
        return self.taste[:3]


class Household(AccountMethod):
    """The likes fall into `communities`, which take `turns` at the list and are joined into `tastes`.

    An item's score is `ib`'s. Its explanation is DAMIB's subset of the community that chose it.
    """

    name = "household"
    config_type = HouseholdConfig
    config: HouseholdConfig

    @cached_property
    def item_graph(self) -> CSR:
        return item_graph_of(self.training.liked(self.like), len(self.items))

    @cached_property
    def lifts(self) -> Lifts:
        return Lifts(self.training.liked(self.like), len(self.items))

    @cached_property
    def threshold(self) -> float:
        return self.config.alike or fitted_threshold(self.training.liked(self.like), len(self.items))

    def tastes(self, history: History) -> list[tuple[str, ...]]:
        """The likes of each taste, the most typical first, and the largest taste first."""
        person = self.history(history)
        return sorted(filter(None, self._tastes(person, self._split(person))[1]), key=len, reverse=True)

    def shelves(
        self, history: History, n: int = 10, among: Selection = None, exclude: Selection = None
    ) -> list[Shelf]:
        """The items of `recommend`, on one shelf for each taste that chose any."""
        return self.shelved(self.history(history), n, self.allowed(among, exclude))

    def shelves_of(
        self, user: object, n: int = 10, among: Selection = None, exclude: Selection = None
    ) -> list[Shelf]:
        """The same for an account of the ratings."""
        return self.shelved(self.history_of(user), n, self.allowed(among, exclude))

    def shelved(self, history: Histories, n: int, allowed: Mask) -> list[Shelf]:
        partition = self._split(history)
        lists, choosers = self._share(history, partition, min(whole_number("n", n), len(allowed)), allowed)
        (taste_of, tastes), shelves = self._tastes(history, partition), dict[int, Shelf]()
        for recommendation, community in zip(self.offered(lists, ALL_REASONS), choosers[0], strict=False):
            taste = taste_of[community]
            shelves.setdefault(taste, Shelf(tastes[taste], [])).recommendations.append(recommendation)
        return list(shelves.values())

    def explained_block(self, histories: Histories, n: int, allowed: Mask) -> ExplainedLists:
        return self._share(histories, self._split(histories), n, allowed)[0]

    def _split(self, histories: Histories) -> LikesPartition:
        return split(self.item_graph, histories.liked(self.like))

    def _share(
        self, histories: Histories, partition: LikesPartition, n: int, allowed: Mask
    ) -> tuple[ExplainedLists, Ints]:
        return shared_lists(
            self.similarities, partition, histories.liked(self.like), histories.rated(), allowed, n, self.p
        )

    def _tastes(self, history: Histories, partition: LikesPartition) -> tuple[Ints, list[tuple[str, ...]]]:
        """Each community's taste, and each taste's likes."""
        taste_of = self.lifts.tastes(partition.communities, self.threshold)
        tastes = ranked_likes(self.item_graph, history.liked(self.like), partition.communities, taste_of)
        return taste_of, [tuple(self.items.names[code] for code in taste.tolist()) for taste in tastes]

    def get_state(self) -> State:
        return super().get_state() | {"bonds": self.item_graph}  # its name in saved files

    def set_state(self, state: StateReader) -> None:
        super().set_state(state)
        self.item_graph = state.csr("bonds", len(self.items), len(self.items), SHARES)
