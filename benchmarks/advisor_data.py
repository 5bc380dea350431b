"""The data sets on which the advisor is measured, and the plain methods that it is measured against."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

import grundy
from grundy.tables.ids import codes_in
from grundy.tables.interactions import Histories, Interactions

_PLAIN = ("ratings.csv", "users.csv", "items.csv")
#: Ratings, users and items. The design was chosen on the first five, and confirmed on the others.
FILES = {
    "coat": _PLAIN,
    "filmtrust": ("ratings.csv", None, None),
    "south-tyrol": _PLAIN,
    "ml-100k": ("u.data", "u.user", "u.item"),
    "lastfm": ("user_artists.dat", None, None),
    "books": _PLAIN,
    "restaurants": ("rating_final.csv", "userprofile.csv", "geoplaces2.csv"),
    "coupons": _PLAIN,
    "ml-1m": ("ratings.dat", "users.dat", "movies.dat"),
}
METHODS = [
    *(("ease", {"regularization": ridge}) for ridge in (10, 30, 100, 300, 1000, 3000, 30000)),
    *(("ib", {"k": k, "normalize": form}) for k in (20, 100, 1000) for form in (True, False)),
]
RIDGES = (1, 10, 30, 100, 300, 1000)


class DataSet:
    def __init__(self, data: Path, name: str, written: str | None = None) -> None:
        """`written` names a bundled knowledge base to use; without one, stereotypes are learned."""
        self.name, self.folder, self.written = written or name, data / name, written
        self.file, self.users, self.items = (each and self.folder / each for each in FILES[name])
        self.interactions = Interactions.read(self.file)
        known = self.interactions.histories.rated()
        self.user_ids, self.item_ids = self.interactions.users.series, self.interactions.items.series
        self.rows, self.columns, self.values = known.row_indices(), known.columns, known.values
        self.liked = known.values >= self.interactions.like

    def frame(self, kept: np.ndarray) -> pl.DataFrame:
        """Some of the ratings."""
        users, items = self.user_ids.gather(self.rows[kept]), self.item_ids.gather(self.columns[kept])
        return pl.DataFrame({"user": users, "item": items, "rating": self.values[kept].astype(float)})

    def matrix(self, kept: np.ndarray) -> sparse.csr_array:
        """[user, item]: 1 for each of some ratings."""
        shape = len(self.user_ids), len(self.item_ids)
        return sparse.csr_array(
            (np.ones(kept.sum(), np.float32), (self.rows[kept], self.columns[kept])), shape
        )

    def knowledge(self, kept: np.ndarray) -> grundy.KnowledgeBase:
        """With default settings, and nothing but these ratings."""
        ratings, scale = self.frame(kept), self.interactions.scale
        if self.users and not self.written:
            return grundy.learn(self.users, ratings, self.items, scale=scale).load()
        source = self.written or Path(__file__).with_name("no_knowledge.yaml")
        return grundy.load(source, data=self.written and self.folder, ratings=ratings, scale=scale)

    @cached_property
    def _whole(self) -> grundy.KnowledgeBase:
        """Only to read the tables with: `learn` declares every usable column."""
        return self.knowledge(np.ones(len(self.rows), bool))

    @cached_property
    def attributes(self) -> np.ndarray:
        """[user, value of an attribute], with numbers cut into five bands."""
        everyone, columns = self._whole.users.everyone, []
        for column in everyone.columns.values():
            banded = column.dtype.is_numeric() and column.n_unique() > 7
            if column.dtype != pl.List:
                columns.append((column.qcut(5, allow_duplicates=True) if banded else column).to_dummies())
        return np.hstack(columns).astype(np.float32)[codes_in(everyone.ids, self.user_ids)]

    @cached_property
    def facets(self) -> sparse.csr_array:
        """[item, facet value]"""
        catalogue = self._whole.catalogue
        shape = len(catalogue) + 1, len(catalogue.knowledge.values)
        having = sparse.csr_array((np.ones(len(catalogue.rows)), (catalogue.rows, catalogue.values)), shape)
        return having[[catalogue.index.get(item, len(catalogue)) for item in self.item_ids]]

    def plain_scores(self, kept: np.ndarray, cases: list) -> Iterator[tuple[str, list[np.ndarray]]]:
        """Each plain method, fitted to some ratings, with its scores for each case.

        A case is some users, and a sparse matrix of their likes. Popularity breaks ties and fills gaps.
        """
        learners = np.unique(self.rows[kept])
        likes = self.matrix(kept & self.liked)[learners]
        shares = likes.sum(0) / len(learners)
        yield "popular", [np.tile(shares, (len(users), 1)) for users, _ in cases]
        if self.users:
            centred = self.attributes - self.attributes[learners].mean(0)
            gram, sums = centred[learners].T @ centred[learners], (likes.T @ centred[learners]).T
            for ridge in RIDGES:
                effects = np.linalg.solve(gram + ridge * np.eye(len(gram)), sums)
                yield f"ridge {ridge}", [shares + centred[users] @ effects for users, _ in cases]
        training = Interactions.read(self.frame(kept), self.interactions.scale)
        codes = codes_in(self.item_ids, training.items.series)
        for method, options in METHODS:
            model, found = grundy.fit(method, training, **options), []
            for _, told in cases:
                known = told[:, codes].sorted_indices()
                history = Histories.of(known.indptr, known.indices, known.data * training.like)
                found.append(np.tile(1e-6 * shares, (told.shape[0], 1)))
                found[-1][:, codes] += np.nan_to_num(model.scores(history))
            yield f"{method} {' '.join(map(str, options.values()))}", found

    def content_scores(self, likes: sparse.csr_array, old: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        """From likes of the `old` items: TF-IDF, and each user's ridge regression on the facets."""
        facets = self.facets
        weighted = facets * (1 + np.log((1 + facets.shape[0]) / (1 + facets.sum(0))))
        unit = sparse.csr_array(weighted / np.sqrt(np.maximum((weighted**2).sum(1), 1e-9))[:, None])
        yield "tf-idf", (likes @ unit @ unit.T).toarray()
        gram, profiles = (facets[old].T @ facets[old]).toarray(), (likes @ facets).toarray()
        for ridge in RIDGES:
            yield f"ridge {ridge}", np.linalg.solve(gram + ridge * np.eye(len(gram)), profiles.T).T @ facets.T
