"""The people in the ratings, as the knowledge sees them."""

import numpy as np

from ..inference.people import People, stated_preferences
from ..inference.population import PopulationRun
from ..numeric.arrays import Floats, Ints, Mask
from ..numeric.csr import CSR
from ..threads import lazy
from .features import FeatureEncoder
from .ratings import CodedRatings
from .users import Users


class Raters:
    """A row is an occasion (see `CodedRatings`). The users table is read when it is first needed."""

    def __init__(self, ratings: CodedRatings | None, users: Users) -> None:
        self.ratings, self.users, self.knowledge = ratings, users, users.reader.knowledge
        nobody = CSR.allocate(0, 0)
        self.histories = ratings.interactions.histories.rated() if ratings else nobody
        self.occasions = ratings.occasions if ratings else nobody
        self.owners: Ints = ratings.owners if ratings else np.zeros(0, np.int64)
        #: Whether they differ from the histories.
        self.has_occasions = not np.array_equal(self.occasions.starts, self.histories.starts)

    @lazy
    def people(self) -> People:
        return self.ratings.people(self.users.everyone, self.users.reader) if self.ratings else People(0, {})

    @lazy
    def _run(self) -> PopulationRun:
        return PopulationRun(self.knowledge, self.people)

    @lazy
    def encoder(self) -> FeatureEncoder:
        return FeatureEncoder.fit(self.knowledge, self.people, self._run, self.owners)

    @lazy
    def _features(self) -> Mask:
        return self.encoder.with_stereotypes(self.encoder.of_attributes(self.people), self._run.members)

    def features(self, rows: Ints) -> Floats:
        return self._features[rows].astype(np.float32)

    def run(self, rows: Ints) -> PopulationRun:
        return PopulationRun(self.knowledge, self.people.take(rows))

    def stated(self, rows: Ints) -> Floats | None:
        """[row, facet value]: what the people state, if any do."""
        return stated_preferences(self.users.reader, self.people.take(rows))
