"""What the knowledge sources are told about the people to advise. One person is the case of one row."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ..numeric.arrays import Floats, Ints, Mask
from ..numeric.csr import CSR
from ..tables.scale import Scale
from ..threads import lazy
from .settings import SETTINGS

T = TypeVar("T")


class Queries:
    def __init__(
        self,
        beliefs: Floats,
        stated: Floats | None,
        features: Floats,
        histories: CSR,
        scale: Scale,
        rated: int,
    ) -> None:
        """`stated` is NaN where a person says nothing, and None if nobody does. `rated` counts such items."""
        self.count, self.scale, self._rated = len(beliefs), scale, rated
        #: [person, facet value]: where the person's own word holds; None if nobody says anything.
        self.is_stated: Mask | None = None if stated is None else ~np.isnan(stated)
        #: [person, facet value]: what the person says, and elsewhere 0.
        self.stated: Floats | None = None if stated is None else np.nan_to_num(stated)
        #: [person, facet value]: what the stereotypes give, but for the values that the person speaks of.
        self.beliefs: Floats = beliefs if self.is_stated is None else beliefs * ~self.is_stated
        #: [person, feature]: see `FeatureEncoder`.
        self.features = features
        #: [person, item]: ratings on the scale, in order of item. NaN is "doesn't know it".
        self.histories = histories
        #: For each entry of the histories.
        self.liked: Mask = histories.values >= scale.like
        self.all_liked = np.count_nonzero(self.liked) == len(self.liked)
        self._kept: dict[object, Any] = {}

    @lazy
    def likes(self) -> CSR:
        """[person, item]: the likes of items that others have rated."""
        return self.histories.where(self.liked & (self.histories.columns < self._rated)).binary()

    def features_of(self, person: int) -> Ints:
        """The codes of those that one person has."""
        found: Ints | None = self._kept.get(person)
        if found is None:
            found = self._kept[person] = self.features[person].astype(bool).nonzero()[0]
        return found

    @lazy
    def answers(self) -> Mask:
        """For each entry of the histories, whether it is no like, and about a well-known item."""
        return ~self.liked & (self.histories.columns < min(SETTINGS.well_known, self._rated))

    @lazy
    def has_answers(self) -> bool:
        return not self.all_liked and bool(self.answers.any())

    @lazy
    def interviewed(self) -> Mask:
        """Whose history looks asked for. Their likes are then no random sample of all their likes."""
        if not self.has_answers:
            return np.zeros(self.count, bool)
        histories, likes = self.histories, self.likes.lengths
        telling = self.answers & (np.isnan(histories.values) | (histories.per_entry(likes) == 0))
        return (histories.row_sums(telling) > 0) & (likes < SETTINGS.max_interview_likes)

    def take(self, rows: Ints) -> "Queries":
        """Some of the people."""
        stated = None
        if self.stated is not None and self.is_stated is not None:
            stated = np.where(self.is_stated[rows], self.stated[rows], np.nan)
        return Queries(
            self.beliefs[rows],
            stated,
            self.features[rows],
            self.histories.take(rows),
            self.scale,
            self._rated,
        )

    def once(self, compute: Callable[["Queries"], T]) -> T:
        """`compute(self)`, which is kept: for what a source needs to score and again to explain."""
        found: T | None = self._kept.get(compute)
        if found is None:
            found = self._kept[compute] = compute(self)
        return found
