import json

import numpy as np
import polars as pl
import pytest

import grundy


@pytest.fixture(scope="module")
def model(genres):
    return grundy.fit("household", genres)


def some(genre, count, seed=0):
    return [f"{genre}{item:02}" for item in np.random.default_rng(seed).choice(24, count, replace=False)]


def genres_of(items):
    return {item[:-2] for item in items}


@pytest.mark.parametrize("count", [1, 2, 3, 6, 12, 20])
def test_one_taste_comes_out_as_one(model, count):
    for seed in range(10):
        [shelf] = model.shelves(some("jazz", count, seed), 4)
        assert sorted(shelf.taste) == sorted(some("jazz", count, seed))


@pytest.mark.parametrize("sizes", [(6, 6), (16, 2), (12, 1), (10, 5, 3)])
def test_each_taste_gets_a_shelf_of_its_own(model, sizes):
    for seed in range(10):
        tastes = [
            some(genre, size, seed) for genre, size in zip(["pop", "metal", "jazz"], sizes, strict=False)
        ]
        history = [item for taste in tastes for item in taste]
        assert sorted(map(sorted, model.tastes(history))) == sorted(map(sorted, tastes))
        shelves = model.shelves(history, 10)
        assert len(shelves) == len(sizes)
        for taste, found in shelves:
            assert genres_of(taste) <= genres_of(each.item for each in found)
            assert {reason.name for each in found for reason in each.because} <= set(taste)


def test_it_serves_the_member_whom_ib_leaves_out(model, genres):
    history = some("pop", 12) + some("metal", 2)
    assert genres_of(each.item for each in grundy.fit("ib", genres).recommend(history)) == {"pop"}
    assert sum(each.item.startswith("metal") for each in model.recommend(history)) >= 2


def test_shelves_hold_the_list_and_a_longer_list_only_adds(model):
    history = some("pop", 7) + some("jazz", 4)
    shelved = [each for shelf in model.shelves(history, 9) for each in shelf.recommendations]
    assert sorted(shelved) == sorted(model.recommend(history, 9))
    assert model.recommend(history, 30)[:9] == model.recommend(history, 9)
    assert model.shelves([]) == model.shelves(history, 0) == model.tastes([]) == []


def test_a_taste_with_nothing_allowed_gives_up_its_turns(model):
    [shelf] = model.shelves(some("pop", 7) + some("jazz", 4), 5, among=some("jazz", 24))[-1:]
    assert genres_of(each.item for each in shelf.recommendations) == {"jazz"}
    assert len(model.recommend(some("pop", 7) + some("jazz", 4), 20, among=some("jazz", 24))) == 20


def test_it_offers_what_ib_can_with_ibs_scores(ratings):
    ib, ours = (
        dict(each[:2] for each in grundy.fit(name, ratings, k=4).recommend_to("u03", 30))
        for name in ("ib", "household")
    )
    assert ours == pytest.approx(ib)


def test_an_account_gets_the_same_alone_and_in_a_batch(model):
    many = model.recommend_many(n=8)
    for user in model.users.names[::17]:
        assert many.filter(user=user)["item"].to_list() == [each.item for each in model.recommend_to(user, 8)]


def test_the_command_shows_shelves(run, genres, tmp_path):
    genres.write_csv(tmp_path / "likes.csv")
    asked = "recommend", tmp_path / "likes.csv", *some("pop", 6), *some("jazz", 2), "-m"
    first, second = run(*asked, "household").stdout.split("\n\n")
    assert first.startswith("Taste 1: pop") and "(6 likes)" in first and "for whoever liked pop" in first
    assert second.startswith("Taste 2: jazz") and "pop" not in second
    found = json.loads(run(*asked, "household", "--json").stdout)
    assert {(each["shelf"], *genres_of(each["taste"])) for each in found} == {(1, "pop"), (2, "jazz")}
    assert "for whoever liked" in run(*asked, "damib-cover").stdout
    assert run(*asked[:2], "--user", "u1", "-m", "household").stdout.startswith("Taste 1: metal")


def test_one_broad_taste_stays_one_though_its_likes_are_no_close_neighbours():
    rng = np.random.default_rng(0)
    rows = [
        (user, f"{user % 2}-{item}") for user in range(600) for item in rng.choice(150, 15, replace=False)
    ]
    model = grundy.fit("household", pl.DataFrame(rows, ["user", "item"], orient="row"))
    for size in (4, 15, 40):
        one, other = (
            [f"{taste}-{item}" for item in rng.choice(150, size, replace=False)] for taste in (0, 1)
        )
        assert len(model.shelves(one)) == 1
        assert sorted(map(sorted, model.tastes(one + other))) == [sorted(one), sorted(other)]


def test_few_single_listeners_have_several_tastes_but_many_pairs(public):
    likes = grundy.read_ratings(public("lastfm/user_artists.dat")).filter(pl.len().over("item") >= 5)
    is_new = pl.col("user").cast(int) % 8 == 0
    model = grundy.fit("household", likes.filter(~is_new))
    people = likes.filter(is_new).group_by("user", maintain_order=True).agg("item")["item"].to_list()
    pairs = [one + other for one, other in zip(people[::2], people[1::2], strict=False)]
    single, paired = (np.mean([len(model.tastes(each)) > 1 for each in group]) for group in (people, pairs))
    assert single < 0.25 and paired > 2 * single


def test_alike_sets_how_readily_tastes_are_joined(genres):
    history = some("pop", 6) + some("jazz", 6)
    assert [len(grundy.fit("household", genres, alike=each).tastes(history)) for each in (0.01, 0.5)] == [
        1,
        2,
    ]
