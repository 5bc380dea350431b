import numpy as np
import polars as pl
import pytest

import grundy
from grundy.evaluation.members import at_random, by_similarity, with_hidden_likes
from grundy.tables.interactions import Interactions


@pytest.fixture(scope="module")
def likes(ratings):
    return ratings.filter(pl.col("rating") >= 4).select("user", "item")


def by_definition(likes, accounts, method):
    """The figures for some accounts of one size, through the public methods alone."""
    own = {user: set(items) for user, items in likes.group_by("user").agg("item").rows()}
    heads = {user: members[0] for members in accounts for user in members}
    alone, model = (
        grundy.fit("ib", likes),
        grundy.fit(method, likes.with_columns(pl.col("user").replace(heads))),
    )
    recalls, idents = [], []
    for members in accounts:
        found = model.recommend_to(members[0], 5 * len(members), reasons=99)
        for user in members:
            recalls.append(
                len({each.item for each in alone.recommend_to(user, 5)} & {each.item for each in found}) / 5
            )
        for subset in ({reason.name for reason in each.because} for each in found):
            idents.append((max(len(subset & own[user]) for user in members) / len(subset), len(subset)))
    return {
        "recall": np.mean(recalls),
        "rec0": np.mean(np.array(recalls) == 0),
        "ident": np.mean([ident for ident, _ in idents]),
        "ident1": np.mean([ident == 1 for ident, size in idents if size > 1]),
        "length": np.mean([size for _, size in idents]),
    }


METHODS = ["ib", "ib-cover", "damib-cover", "household"]


def test_synthetic_accounts_follow_the_definitions(ratings, likes):
    report = grundy.evaluate(ratings, METHODS, "accounts", sizes=[3], runs=2, seed=4)
    users = likes["user"].unique().sort().to_numpy()
    for method in METHODS:
        expected = by_definition(likes, users[at_random(len(users), 3, 5)[3]].tolist(), method)
        assert {key: report.figure(method, key, 3).runs[1] for key in expected} == pytest.approx(expected)


def test_real_accounts_follow_the_definitions(likes):
    users = likes["user"].unique().sort().to_list()
    members = pl.DataFrame({"Household": ["a", "a", "b", "b", "b"], "User ID": [*users[:4], "nobody"]})
    report = grundy.evaluate(likes, METHODS, "accounts", members=members, runs=1)
    for method in METHODS:
        expected = by_definition(likes, [users[:2], users[2:4]], method)
        assert {key: report.figure(method, key, 2).mean for key in expected} == pytest.approx(expected)
    assert 'Left out for lack of likes: 1 member ("nobody").' in report.notes


def test_the_hit_rate_is_that_of_leaving_one_like_out(likes):
    shared = grundy.evaluate(likes, "ib", "accounts", sizes=[1]).figure("ib", "hit_rate", 1)
    assert shared == grundy.evaluate(likes, "ib", split="leave-one-out", n=5).figure("ib", "hit_rate")


def test_neighbours_are_borrowed_only_under_the_same_options(likes):
    beside, alone = (
        grundy.evaluate(likes, [*others, "damib"], "accounts", sizes=[2], runs=1).figure("damib", "length", 2)
        for others in (["ib:k=2"], [])
    )
    assert beside == alone


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"members": pl.DataFrame({"account": ["a", "b"], "user": "u10"})}, '"u10" is a member of another'),
        ({"members": pl.DataFrame({"account": ["a"], "user": ["nobody"]})}, "none of its users has a like"),
        ({"members": pl.DataFrame({"acount": ["a"], "user": ["u10"]})}, 'no column "account"'),
        ({"min_fans": 99}, "no item is liked by 99 users"),
        ({"sizes": [0]}, "sizes"),
        ({"half_life": 3}, "no half-life"),
    ],
)
def test_what_cannot_be_done_is_refused(likes, asked, words):
    with pytest.raises(grundy.InputError, match=words):
        grundy.evaluate(likes, "ib", "accounts", **asked)


def test_household_halves_the_failures_on_lastfm(public):
    methods = ["damib-cover", "household"]
    report = grundy.evaluate(public("lastfm/user_artists.dat"), methods, "accounts", sizes=[2], min_fans=5)
    theirs, ours = (report.figure(method, "rec0", 2).mean for method in methods)
    assert ours <= theirs / 2


def test_similar_accounts_join_the_users_who_like_the_same():
    rows = [(user, f"{user % 3}-{item}") for user in range(18) for item in range(user // 3, user // 3 + 8)]
    likes = Interactions.read(pl.DataFrame(rows, ["user", "item"], orient="row"))
    [accounts] = by_similarity(likes, 3, 0).values()
    assert sorted(accounts.ravel()) == list(range(18))
    assert all(len({int(likes.users.names[user]) % 3 for user in members}) == 1 for members in accounts)


@pytest.mark.parametrize("similar", [False, True])
def test_served_is_the_share_of_members_with_a_hidden_like_in_the_list(likes, similar):
    report = grundy.evaluate(likes, "ease:shared=true", "accounts", sizes=[2], runs=1, similar=similar)
    coded = Interactions.read(likes)
    grouping = by_similarity(coded, 2, 0) if similar else at_random(len(coded.users), 2, 0)
    accounts, account_of, _ = with_hidden_likes(coded, grouping, 0)
    model, found = grundy.fit("ease", accounts, shared=True), []
    for user in grouping[2].ravel():
        own = set(likes.filter(user=coded.users.names[user])["item"])
        known = {coded.items.names[code] for code in accounts.histories.rated().row(account_of[user])[0]}
        if own - known:
            found.append(any(each.item in own for each in model.recommend(known, 10)))
    assert len(found) > 20 and len(accounts.histories.items) < 0.85 * len(likes)
    assert report.figure("ease:shared=true", "served", 2).mean == pytest.approx(np.mean(found))
