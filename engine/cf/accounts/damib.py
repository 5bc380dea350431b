"""`damib`, `damib-cover` and `ib-cover`, after Verstrepen and Goethals."""

from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from ...errors import InputError
from ...numeric.arrays import Floats, Ints, Mask
from ...numeric.csr import CSR
from ...recommendation import Reason, Recommendation
from ...tables.interactions import Histories, Interactions
from ...threads import in_parallel
from ..base import History, Reasons, Selection
from ..neighbours.ib import ItemBased, ItemBasedConfig
from .candidates import UpperBound
from .cover import ranked_lists
from .subsets import ExplainedLists, Similarities, explain

ALL_REASONS = 2**31  # more reasons than any subset holds
Exponent = Annotated[float, Field(ge=0, le=1)]


class DamibConfig(ItemBasedConfig):
    p: Exponent = 0.75  # the paper's; the higher, the smaller the subsets


class AccountMethod(ItemBased):
    """A method on `ib`'s neighbours that explains each item by a subset of the account's likes."""

    covers = True

    def __init__(self, interactions: Interactions, config: ItemBasedConfig) -> None:
        if config.shared:
            raise InputError(
                f"{self.name} has its own way to share a list; leave out the option shared", "shared"
            )
        super().__init__(interactions, config)

    @classmethod
    def from_neighbours(cls, fitted: ItemBased, **options: object) -> Self:
        """This method on the neighbours that another has fitted already."""
        shared = fitted.config.model_dump(include=set(ItemBasedConfig.model_fields) - {"shared"})
        model = cls(fitted.interactions, cls.config_type.parse(cls.name, options | shared))
        model.neighbours = fitted.neighbours
        if isinstance(fitted, AccountMethod):
            model.similarities = fitted.similarities
        return model

    @property
    def p(self) -> float:
        """Only `ib-cover` lacks the option: its subset is every like that contributes."""
        return getattr(self.config, "p", 0.0)

    @cached_property
    def similarities(self) -> Similarities:
        return Similarities.of(self.neighbours)

    @cached_property
    def bound(self) -> UpperBound:
        return UpperBound.of(self.neighbours, self.p)

    def recommend(
        self,
        history: History,
        n: int = 10,
        among: Selection = None,
        exclude: Selection = None,
        reasons: int = ALL_REASONS,
    ) -> list[Recommendation]:
        """As for every method, but `because` is the whole explaining subset unless `reasons` cuts it."""
        return super().recommend(history, n, among, exclude, reasons)

    def recommend_to(
        self,
        user: object,
        n: int = 10,
        among: Selection = None,
        exclude: Selection = None,
        reasons: int = ALL_REASONS,
    ) -> list[Recommendation]:
        return super().recommend_to(user, n, among, exclude, reasons)

    def explained_lists(self, histories: Histories, n: int, allowed: Mask) -> ExplainedLists:
        """What `top` gives, with the subsets."""

        def work(start: int, stop: int) -> ExplainedLists:
            lists = self.explained_block(histories.between(start, stop), n, allowed)
            return lists._replace(subsets=lists.subsets.trimmed())

        codes, scores, subsets = zip(*in_parallel(work, histories.height, self.block_size), strict=True)
        return ExplainedLists(np.concatenate(codes), np.concatenate(scores), CSR.stack(subsets))

    def explained_block(self, histories: Histories, n: int, allowed: Mask) -> ExplainedLists:
        likes, seen = histories.liked(self.like), histories.rated()
        return ranked_lists(self.similarities, self.bound, likes, seen, allowed, n, self.p, self.covers)

    def top_block(self, histories: Histories, n: int, allowed: Mask) -> tuple[Ints, Floats]:
        return self.explained_block(histories, n, allowed)[:2]

    def recommendations(self, history: Histories, n: int, allowed: Mask, most: int) -> list[Recommendation]:
        return self.offered(self.explained_block(history, n, allowed), most)

    def reasons(self, history: Histories, codes: Ints, most: int) -> Reasons:
        distinct, ranks = np.unique(codes, return_inverse=True)
        subsets = explain(self.similarities, history.liked(self.like), distinct[None], self.p).subsets
        return [self._because(subsets, rank, most) for rank in ranks]

    def offered(self, lists: ExplainedLists, most: int) -> list[Recommendation]:
        """The list of a single account."""
        return [
            Recommendation(self.items.names[code], score, self.name, self._because(lists.subsets, rank, most))
            for rank, (code, score) in enumerate(
                zip(lists.codes[0].tolist(), lists.scores[0].tolist(), strict=True)
            )
            if code >= 0
        ]

    def _because(self, subsets: CSR, rank: int, most: int) -> tuple[Reason, ...]:
        names, (causes, shares) = self.items.names, subsets.row(rank)
        pairs = zip(causes[:most].tolist(), shares[:most].tolist(), strict=True)
        return tuple([Reason("subset", names[cause], share) for cause, share in pairs])

    @property
    def block_size(self) -> int:
        return 128


class ItemBasedCover(AccountMethod):
    """COVER on `ib`'s score."""

    name = "ib-cover"


class DamibCover(AccountMethod):
    """COVER on score(i) = the maximum over subsets S of the likes of Σ over j in S of sim(j, i) / |S|^p."""

    name = "damib-cover"
    config_type = DamibConfig

    def scores(self, histories: Histories) -> Floats:
        scores = super().scores(histories)
        for account, row in enumerate(scores):
            likes, reached = histories.between(account, account + 1).liked(self.like), np.flatnonzero(row > 0)
            row[reached] = explain(self.similarities, likes, reached[None], self.p).scores[0]
        return scores


class Damib(DamibCover):
    """The same score, in its plain order."""

    name = "damib"
    covers = False
