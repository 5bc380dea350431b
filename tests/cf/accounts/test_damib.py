from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grundy
from grundy.cf.accounts.damib import DamibCover
from grundy.numeric.csr import CSR

ITEMS = [f"i{item:03}" for item in range(120)]


def model_of(similarities, method, **options):
    """A model whose sim(j, i) are the given ones."""
    model = grundy.fit(method, pl.DataFrame({"user": "u", "item": ITEMS[: len(similarities)]}), **options)
    rows, columns = np.nonzero(similarities)
    starts = np.searchsorted(rows, np.arange(len(similarities) + 1))
    model.neighbours = CSR(starts, columns.astype(np.uint32), similarities[rows, columns].astype(np.float32))
    return model


def linked(columns, likes):
    """Similarities from the first `likes` items to one further item for each column."""
    similarities = np.zeros((likes + len(columns),) * 2)
    for item, column in enumerate(columns, likes):
        similarities[: len(column), item] = column
    return similarities


def recommendations(found):
    return [(ITEMS.index(each.item), {ITEMS.index(reason.name) for reason in each.because}) for each in found]


def brute_force(shares, p):
    """The best of all subsets of {like: similarity}; among equals the smallest, of the lowest codes."""
    subsets = [subset for size in range(len(shares)) for subset in combinations(shares, size + 1)]
    scores = [sum(map(shares.get, subset)) / len(subset) ** p for subset in subsets]
    return next(
        (np.float32(score), set(subset))
        for score, subset in zip(scores, subsets, strict=True)
        if score >= max(scores) * (1 - 1e-13)
    )


def covered(ranking):
    taken = []
    while ranking:
        seen, aside = set(), []
        for item, subset in ranking:
            (aside if subset <= seen else taken).append((item, subset))
            seen |= subset
        ranking = aside
    return taken


@given(
    st.integers(0, 10**6),
    st.sampled_from([0, 0.25, 0.5, 0.75, 0.9, 1]),
    st.sampled_from([12, 120]),
    st.integers(1, 7),
)
def test_lists_equal_brute_force_over_all_subsets(seed, p, width, size):
    rng = np.random.default_rng(seed)
    similarities = (
        rng.choice([1, 1, 2, 4, 7, 16], (width, width)) / 16 * (rng.random((width, width)) < rng.random())
    )
    liked = sorted(rng.choice(width, size, replace=False).tolist())
    allowed = sorted(set(rng.choice(width, 12).tolist()) - set(liked))
    shares = {item: {like: similarities[like, item] for like in liked} for item in allowed}
    best = {item: brute_force(each, p) for item, each in shares.items() if any(each.values())}
    ranking = [(item, best[item][1]) for item in sorted(best, key=lambda item: -best[item][0])]
    history, among = [ITEMS[like] for like in liked], [ITEMS[item] for item in allowed]

    found = model_of(similarities, "damib", p=p).recommend(history, 12, among)
    assert recommendations(found) == ranking
    assert [each.score for each in found] == pytest.approx([best[item][0] for item, _ in ranking])
    assert (
        recommendations(model_of(similarities, "damib-cover", p=p).recommend(history, 8, among))
        == covered(ranking)[:8]
    )
    if p == 0:
        assert (
            recommendations(model_of(similarities, "ib-cover").recommend(history, 8, among))
            == covered(ranking)[:8]
        )


def test_scores_dip_and_recover():
    [found] = model_of(linked([[1, *[0.4] * 9]], 10), "damib", p=0.5).recommend(ITEMS[:10])
    assert found.score == pytest.approx(1.4546, abs=1e-4) and len(found.because) == 10


def test_damib_cures_generality():
    bland, apt = [0.2] * 6, [0.5, 0.5]
    similarities = linked([bland, apt], 6)
    assert model_of(similarities, "ib").recommend(ITEMS[:6], 1)[0].item == ITEMS[6]
    assert recommendations(model_of(similarities, "damib").recommend(ITEMS[:6], 1)) == [(7, {0, 1})]


def test_cover_cures_dominance():
    similarities = linked([[0.5] * 5, [0.45] * 5, [0.4] * 5, [0] * 5 + [0.3]], 6)
    lists = {
        method: [item for item, _ in recommendations(model_of(similarities, method).recommend(ITEMS[:6], 3))]
        for method in ("ib", "damib", "ib-cover", "damib-cover")
    }
    assert lists == {"ib": [6, 7, 8], "damib": [6, 7, 8], "ib-cover": [6, 9, 7], "damib-cover": [6, 9, 7]}


def test_at_p_0_damib_is_ib(ratings):
    ib, damib = grundy.fit("ib", ratings, k=7), grundy.fit("damib", ratings, k=7, p=0)
    assert damib.recommend_many(n=30).equals(ib.recommend_many(n=30))


def test_a_score_is_made_of_its_reasons_even_if_likes_fade(ratings):
    model = grundy.fit("damib", ratings, half_life=4)
    found = model.recommend_to("u05", 30)
    for each in found:
        weights = [reason.weight for reason in each.because]
        assert weights == sorted(weights, reverse=True)
        assert each.score == pytest.approx(sum(weights) / len(weights) ** 0.75)
    scores = model.predict("u05", [each.item for each in found]).tolist()
    assert scores == [each.score for each in found] == sorted(scores, reverse=True)
    codes = model.items.lookup([found[3].item, found[0].item])
    assert model.reasons(model.known.between(5, 6), codes, 2) == [found[3].because[:2], found[0].because[:2]]


def test_borrowed_neighbours_give_the_same_lists(ratings):
    borrower = DamibCover.from_neighbours(grundy.fit("ib", ratings, k=5), p=0.5)
    assert borrower.recommend_many().equals(grundy.fit("damib-cover", ratings, k=5, p=0.5).recommend_many())


def test_p_lies_between_0_and_1(ratings):
    with pytest.raises(grundy.InputError, match='p of damib cannot be "2"'):
        grundy.fit("damib", ratings, p=2)


@pytest.mark.parametrize("method", ["damib-cover", "ib-cover", "household"])
def test_an_account_of_5000_likes(method):
    rng = np.random.default_rng(0)
    likes = pl.DataFrame({"user": rng.integers(0, 2000, 60_000), "item": rng.integers(0, 6000, 60_000)})
    model = grundy.fit(method, likes, k=20)
    history = model.items.names[:5000]
    assert len({each.item for each in model.recommend(history, 50)} - set(history)) == 50
