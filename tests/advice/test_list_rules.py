from collections import Counter

import numpy as np
import polars as pl
import pytest

import grundy
from grundy.numeric.topn import top_n

KNOWLEDGE = """
attributes:
  age: {type: number}
  season: {type: choice, values: [winter, summer], context: true}
facets:
  genre: {values: [jazz, metal, folk]}
stereotypes:
  anyone:
    triggers: [{when: always}]
    ratings: {genre: {jazz: 0.6, metal: 0.5, folk: -0.2}}
  child:
    triggers: [{when: known(age) and age < 12}]
    forbids: {genre: [metal]}
"""
ITEMS = pl.DataFrame(
    [
        ("j1", "jazz", "Davis, Miles", False),
        ("j2", "jazz", "Davis, Miles", False),
        ("j3", "jazz", "Davis, Betty", None),
        ("m1", "metal", "Dio|Davis, Betty", True),
        ("m2", "metal", None, False),
        ("f1", "folk", None, True),
        ("x1", "none", "Dio", True),
        ("x2", "none", "Enya", False),
    ],
    ["item", "genre", "artist", "promoted"],
    orient="row",
)


@pytest.fixture
def with_rules(tmp_path):
    def load(offers, items=ITEMS):
        (path := tmp_path / "rules.yaml").write_text(f"{KNOWLEDGE}offers: {offers}\n")
        return grundy.load(path, items=items)

    return load


def ids(offers):
    return [each.item for each in offers]


def test_variety_passes_over_items_that_share_any_value(with_rules):
    advisor = with_rules("{variety: [{by: artist}]}").advisor
    listed = ids(advisor.recommend({}))
    assert sorted(listed[:2]) in (["j1", "j3"], ["j2", "j3"])
    assert (listed[2], sorted(listed[3:5]), listed[5:]) == ("m2", ["x1", "x2"], ["f1"])
    assert [line.strip() for line in str(advisor.why({}, "m1")).split("\n")[-2:]] == [
        "A list may have only 1 item with artist: davis, betty, and it has j3.",
        "A list may have only 1 item with artist: dio, and it has x1.",
    ]
    assert [advisor.why({}, item).data["place"] for item in listed] == [1, 2, 3, 4, 5, 6]


def test_variety_equals_a_plain_walk_down_the_ranking(with_rules):
    rng = np.random.default_rng(0)
    genres, makers = rng.choice(["jazz", "jazz|folk", "metal", "folk"], 400), rng.zipf(2, 400) % 9
    items = pl.DataFrame({"item": np.arange(400), "genre": genres, "maker": makers})
    plain = with_rules("{}", items).advisor
    varied = with_rules("{variety: [{by: genre, at_most: 3}, {by: maker, at_most: 2}]}", items).advisor
    people = [{"age": age} for age in range(8, 20)]
    batch = varied.recommend_many(people, n=8)
    for row, person in enumerate(people):
        used, expected = Counter(), []
        for item in ids(plain.recommend(person, n=400)):
            limits = dict.fromkeys(genres[int(item)].split("|"), 3) | {makers[int(item)]: 2}
            if all(used[value] < most for value, most in limits.items()):
                used.update(limits.keys())
                expected.append(item)
        assert ids(varied.recommend(person, n=8)) == batch.filter(row=row)["item"].to_list() == expected[:8]


def test_a_boost_is_named_and_never_beats_a_ban(with_rules):
    advisor = with_rules("{boosts: [{when: item.promoted and season == winter, by: 2}]}").advisor
    winter = advisor.offers({"season": "winter"}).report(10)["recommendations"]
    assert (winter[0]["item"], winter[0]["score"]) == ("m1", 1)
    assert winter[0]["why"] == "for genre: metal; boosted ×2 for [item.promoted and season == winter]"
    assert [(each["item"], round(each["score"], 6)) for each in winter[-3:]] == [
        ("x1", 0),
        ("x2", 0),
        ("f1", -0.1),
    ]
    assert "boost adds 0.5" in str(advisor.why({"season": "winter"}, "m1"))
    assert advisor.recommend({})[0].score == 0.6  # the season is unknown
    assert "m1" not in ids(advisor.recommend({"season": "winter", "age": 8}))
    batch = advisor.recommend_many([{"season": "summer"}, {"season": "winter"}], n=1, reasons=True)
    assert batch["why"].to_list() == ["for genre: jazz", winter[0]["why"]]


@pytest.mark.parametrize("goal", ["picked", "liked"])
def test_a_boost_counts_beside_many_ratings(shop, tmp_path, goal):
    rules = f"goal: {goal}\noffers: {{boosts: [{{when: item.cost == 7, by: 3}}]}}\n"
    (path := tmp_path / "boosted.yaml").write_text((shop / "shop.yaml").read_text() + rules)
    advisor, person = grundy.load(path, data=shop).advisor, {"history": ["folk1", "folk2", "folk3"]}
    first = advisor.recommend(person)[0]
    assert (first.item, first.because[-2].kind) == ("folk7", "boost")
    assert first.because[-2].weight == pytest.approx(first.score * 2 / 3, rel=1e-5)


def test_repeat_offers_again_all_but_dislikes(with_rules):
    person = {"history": {"j1": "like", "j2": "dislike"}}
    assert not {"j1", "j2"} & set(ids(with_rules("{repeat: false}").advisor.recommend(person)))
    advisor = with_rules("{repeat: true}").advisor
    assert {"j1", "j2"} & set(ids(advisor.recommend(person))) == {"j1"}
    assert advisor.next_item(person) != "j1"


def test_equal_scores_favour_no_id_and_repeat_for_one_person(with_rules):
    advisor, people = (
        with_rules("{}").advisor,
        [{"age": age, "user": f"u{age}" if age % 2 else None} for age in range(20, 320)],
    )
    firsts = [advisor.recommend(person, n=1)[0].item for person in people]
    assert all(70 < firsts.count(item) < 130 for item in ("j1", "j2", "j3"))
    assert with_rules("{}", ITEMS.reverse()).advisor.recommend_many(people, n=1)["item"].to_list() == firsts


def test_many_equal_scores_are_ordered_by_their_draws():
    rng = np.random.default_rng(0)
    scores, draws = (rng.random((4, 5000)) < [[0.0005], [0.5], [0], [0]]) * 1.0, rng.random((4, 5000))
    scores[2] = -np.inf
    best, _ = top_n(scores, 10, lambda rows, columns: draws[rows, columns])
    expected = np.lexsort((draws, -scores))[:, :10]
    expected[2] = -1
    assert (best == expected).all()


@pytest.mark.filterwarnings("ignore::grundy.WithheldWarning")
def test_unknown_ids_are_reported_and_fail_nothing(advisor):
    with pytest.warns(grundy.UnknownIdWarning, match='no item "moon" or "mars"'):
        found = advisor.recommend({}, among=["folk1", "folk2", "moon"], exclude=["folk2", "mars"])
    assert (ids(found), found.unknown_items) == (["folk1"], ["moon", "mars"])
    with pytest.warns(grundy.UnknownIdWarning, match='"ghost"'):
        batch = advisor.recommend_many([{"user": "u1"}, {"user": "ghost"}], n=1)
    assert batch["user"].to_list() == ["u1", "ghost"]


@pytest.mark.parametrize(
    ("offers", "words"),
    [
        ("{variety: [{by: artst}]}", 'did you mean "artist"(?s:.*)rules.yaml:\\d+'),
        ("{boosts: [{when: item.promotd, by: 2}]}", 'did you mean "promoted"(?s:.*)boosts where'),
        ("{boosts: [{when: item.promoted, by: 0}]}", "0.001"),
        ("{boosts: [{when: seson == winter, by: 2}]}", 'did you mean "season"'),
        ("{variety: [{by: artist, at_most: 0}]}", "1"),
        ("{variety: [{at_most: 2}]}", "by"),
    ],
)
def test_a_slip_in_the_rules_is_named(with_rules, offers, words):
    with pytest.raises(grundy.GrundyError, match=words):
        with_rules(offers).advisor.recommend({})


def test_check_and_merge_know_the_rules(with_rules, tmp_path):
    kb = with_rules("{repeat: true, boosts: [{when: item.promoted and season == winter, by: 2}]}")
    assert "season" not in str(grundy.check(kb))
    odd = grundy.check(kb, items=ITEMS.with_columns(promoted=pl.Series(["maybe", *["no"] * 7])))
    assert any('"maybe" is neither yes nor no' in each.message for each in odd.findings)
    merged = grundy.merge([kb, kb], path=tmp_path / "merged.yaml").knowledge.offers
    assert (merged.repeat, merged.boosts[0][:2]) == (True, kb.knowledge.offers.boosts[0][:2])


def test_variety_binds_a_shared_account(shop, tmp_path):
    rules = "offers: {variety: [{by: genre, at_most: 2}]}\n"
    (path := tmp_path / "varied.yaml").write_text((shop / "shop.yaml").read_text() + rules)
    account = {"shared": True, "history": [f"{genre}{at}" for genre in ("folk", "jazz") for at in range(6)]}
    found = grundy.load(path, data=shop).advisor.recommend(account)
    assert Counter(each.item.rstrip("0123456789") for each in found) == {"folk": 2, "jazz": 2, "metal": 2}
    assert found[0].source == "household"
