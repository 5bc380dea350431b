"""`household`: a list shared among the tastes that an account holds."""

from functools import cached_property
from typing import Annotated, NamedTuple

from pydantic import Field

from ...numeric.archive import SHARES, State, StateReader
from ...numeric.arrays import Array
from ...numeric.csr import CSR
from ...recommendation import Recommendation
from ...tables.interactions import Histories
from ..base import History, Selection, whole_number
from ..neighbours.ib import ItemBasedConfig
from .damib import WHOLE, Exponent, ForAccounts
from .strands import Split, bonds_of, split
from .subsets import Picks
from .tastes import ranked_likes, tastes_of
from .turns import shared_lists


class HouseholdConfig(ItemBasedConfig):
    p: Exponent = 0.85  # only shapes the explanations
    alike: Annotated[float, Field(gt=0, le=1)] = 0.35  # the higher, the more shelves


class Shelf(NamedTuple):
    taste: tuple[str, ...]  # the account's likes that make up the taste, the most typical first
    recommendations: list[Recommendation]

    @property
    def heading(self) -> tuple[str, ...]:
        return self.taste[:3]


class Household(ForAccounts):
    """The likes fall into strands (see `strands`), which take turns at the list (see `turns`).

    An item's score is `ib`'s. Its explanation is DAMIB's subset of the strand that chose it.
    """

    name = "household"
    config_type = HouseholdConfig
    config: HouseholdConfig

    @cached_property
    def bonds(self) -> CSR:
        return bonds_of(self.training.liked(self.like), len(self.items))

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

    def shelved(self, history: Histories, n: int, allowed: Array) -> list[Shelf]:
        parts = self._split(history)
        picks, choosers = self._share(history, parts, min(whole_number("n", n), len(allowed)), allowed)
        (taste_of, tastes), shelves = self._tastes(history, parts), dict[int, Shelf]()
        for recommendation, strand in zip(self.offered(picks, WHOLE), choosers[0], strict=False):
            taste = taste_of[strand]
            shelves.setdefault(taste, Shelf(tastes[taste], [])).recommendations.append(recommendation)
        return list(shelves.values())

    def picks_block(self, histories: Histories, n: int, allowed: Array) -> Picks:
        return self._share(histories, self._split(histories), n, allowed)[0]

    def _split(self, histories: Histories) -> Split:
        return split(self.bonds, histories.liked(self.like))

    def _share(self, histories: Histories, parts: Split, n: int, allowed: Array) -> tuple[Picks, Array]:
        return shared_lists(
            self.links, parts, histories.liked(self.like), histories.rated(), allowed, n, self.p
        )

    def _tastes(self, history: Histories, parts: Split) -> tuple[Array, list[tuple[str, ...]]]:
        """Each strand's taste, and each taste's likes."""
        taste_of = tastes_of(self.neighbours, parts.strands, self.config.alike)
        tastes = ranked_likes(self.bonds, history.liked(self.like), parts.strands, taste_of)
        return taste_of, [tuple(self.items.names[code] for code in taste.tolist()) for taste in tastes]

    def get_state(self) -> State:
        return super().get_state() | {"bonds": self.bonds}

    def set_state(self, state: StateReader) -> None:
        super().set_state(state)
        self.bonds = state.csr("bonds", len(self.items), len(self.items), SHARES)
