"""The peers of collaborative filtering, each called in the fastest way that we found."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from grundy.threads import CORES

Lists = tuple[np.ndarray, np.ndarray]  # the user and the item of each recommendation, best first


@dataclass
class Encoded:
    """What a peer needs made from a frame: a matrix, and the ids of its rows and columns."""

    matrix: csr_matrix
    users: pl.Series
    items: pl.Series

    @classmethod
    def of(cls, likes: pl.DataFrame) -> "Encoded":
        ids = likes.select(pl.col("user", "item").unique().sort().implode())
        users, items = ids["user"][0], ids["item"][0]
        codes = likes.select(pl.col("user").cast(pl.Enum(users)), pl.col("item").cast(pl.Enum(items)))
        entries = [column.to_physical().to_numpy() for column in codes]
        return cls(csr_matrix((np.ones(len(likes), np.float32), entries)), users, items)

    def frame(self, lists: Lists) -> pl.DataFrame:
        return pl.DataFrame({"user": self.users.gather(lists[0]), "item": self.items.gather(lists[1])})


def similaripy_lists(likes: csr_matrix) -> Lists:
    import similaripy

    near = similaripy.cosine(likes.T, k=200, verbose=False, format_output="csr")
    found = similaripy.dot_product(likes, near, k=10, filter_cols=likes, verbose=False, format_output="coo")
    order = np.lexsort((-found.data, found.row))
    order = order[found.data[order] > 0]
    return found.row[order], found.col[order]


def implicit_model(likes: csr_matrix):
    from implicit.nearest_neighbours import CosineRecommender

    model = CosineRecommender(K=200)
    model.fit(likes.astype(np.float64), show_progress=False)
    return model


def implicit_lists(likes: csr_matrix) -> Lists:
    items, _ = implicit_model(likes).recommend(np.arange(likes.shape[0]), likes.astype(np.float64), N=10)
    return np.nonzero(items >= 0)[0], items[items >= 0]


def _irspack_lists(model, count: int) -> Lists:
    from irspack.utils.id_mapping import retrieve_recommend_from_score

    found = []
    for start in range(0, count, 512):
        scores = model.get_score_remove_seen_block(start, min(start + 512, count))
        found += retrieve_recommend_from_score(scores, [], 10, CORES)
    users = np.repeat(np.arange(count), [len(each) for each in found])
    return users, np.array([item for each in found for item, _ in each])


def irspack_ease_lists(likes: csr_matrix, regularization: float) -> Lists:
    from irspack import DenseSLIMRecommender

    return _irspack_lists(DenseSLIMRecommender(likes, reg=regularization).learn(), likes.shape[0])


def irspack_svd_lists(likes: csr_matrix, factors: int) -> Lists:
    from irspack import TruncatedSVDRecommender

    return _irspack_lists(TruncatedSVDRecommender(likes, n_components=factors).learn(), likes.shape[0])


def lenskit_job(kind: str, train: pl.DataFrame, test: pl.DataFrame):
    """Each such job fits and predicts. Putting the data into the peer's own form is done beforehand."""
    from lenskit.data import ItemList, from_interactions_df
    from lenskit.knn import ItemKNNScorer, UserKNNScorer

    numeric = pl.col("user", "item").cast(pl.Int64)
    dataset = from_interactions_df(train.with_columns(numeric).to_pandas())
    asked = test.with_columns(numeric).with_row_index().group_by("user").agg("item", "index")
    queries = [(user, ItemList(item_ids=np.array(items)), rows) for user, items, rows in asked.rows()]
    from lenskit.basic import UserTrainingHistoryLookup

    lookup = UserTrainingHistoryLookup()
    lookup.train(dataset)
    queries = [(lookup(user), items, rows) for user, items, rows in queries]

    def job() -> np.ndarray:
        scorer = ItemKNNScorer(max_nbrs=20) if kind == "item" else UserKNNScorer(max_nbrs=30)
        scorer.train(dataset)
        predictions = np.full(len(test), np.nan)
        for query, items, rows in queries:
            predictions[rows] = scorer(query, items).scores()
        return predictions

    return job


def cornac_job(kind: str, train: pl.DataFrame, test: pl.DataFrame):
    from cornac.data import Dataset
    from cornac.models import ItemKNN, UserKNN

    dataset = Dataset.from_uir(train.rows())
    pairs = [(dataset.uid_map.get(user), dataset.iid_map.get(item)) for user, item, _ in test.rows()]

    def job() -> np.ndarray:
        model = (ItemKNN if kind == "item" else UserKNN)(k=40, similarity="pearson", verbose=False)
        model.fit(dataset)
        return np.array([np.nan if None in pair else np.ravel(model.score(*pair))[0] for pair in pairs])

    return job


def surprise_job(kind: str, train: pl.DataFrame, test: pl.DataFrame):
    from surprise import Dataset, KNNBaseline, Reader

    dataset = Dataset.load_from_df(train.to_pandas(), Reader(rating_scale=(1, 5))).build_full_trainset()
    rows = test.rows()

    def job() -> np.ndarray:
        similarity = {"name": "pearson_baseline", "user_based": kind == "user"}
        model = KNNBaseline(sim_options=similarity, verbose=False).fit(dataset)
        return np.array([prediction.est for prediction in model.test(rows)])

    return job
