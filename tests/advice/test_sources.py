import pickle
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest

import grundy
from grundy.advice.policy import SourceRules
from grundy.frames.source import BUNDLED

FOLK = [f"folk{at}" for at in range(11)]


def genres(offers):
    return {offer.item.rstrip("0123456789") for offer in offers}


def sources(offers):
    return {offer.source for offer in offers}


def weights(advisor, profile):
    return {name: each["weight"] for name, each in advisor.why(profile).to_dict()["sources"].items()}


def test_stereotypes_speak_first_and_the_history_takes_over(advisor):
    cold, warm = (advisor.recommend({"age": 20, "history": history}, 5) for history in ([], FOLK))
    assert genres(cold) == {"metal"} and sources(cold) <= {"stereotypes", "peers"}
    assert genres(warm) == {"folk"} and sources(warm) <= {"cf", "content"}
    assert all({each.name for each in offer.because if each.kind == "item"} & set(FOLK) for offer in warm[1:])


def test_the_longer_the_history_the_less_the_stereotypes_weigh(advisor):
    none, many = (weights(advisor, {"age": 20, "history": FOLK[:size]}) for size in (0, 11))
    assert none["cf"] == none["content"] == 0 and many["cf"] > 0
    assert none["stereotypes"] + none["peers"] > 2 * (many["stereotypes"] + many["peers"])


def test_where_nothing_is_known_the_history_steps_in_and_popularity_is_last(advisor):
    assert sources(advisor.recommend({})) == {"popular"}
    offers = advisor.recommend({"history": ["jazz1"]}, 5)
    assert genres(offers) == {"jazz"} and sources(offers) <= {"cf", "content"}


def test_popularity_at_weight_one_is_the_share_who_like_it(with_policy, shop):
    likes = pl.read_csv(shop / "ratings.csv").filter(pl.col("rating") >= 4)["item"].value_counts()
    item, fans = likes.sort("count", "item", descending=[True, False]).row(0)
    first = with_policy("[{popular: 1}]").recommend({"budget": 99}, 1)[0]
    assert (first.item, first.score) == (item, pytest.approx(fans / 300))
    assert [reason.name for reason in first.because] == [f"{fans} of 300 people"]


def test_content_offers_what_nobody_rated(advisor):
    offers = advisor.recommend({"history": FOLK}, among=["jazz20", "metal20", "folk20"])
    assert (offers[0].item, offers[0].source, offers[0].because[0].name) == (
        "folk20",
        "content",
        "genre: folk",
    )


def test_a_stated_like_counts_in_full_beside_ratings(advisor):
    offers = advisor.recommend({"age": 20, "prefers": {"genre": {"jazz": 1}}})
    assert (genres(offers), sources(offers)) == ({"jazz"}, {"person"})


def test_a_known_user_brings_attributes_and_history(advisor, shop):
    rated = dict(pl.read_csv(shop / "ratings.csv").filter(user="u7").select("item", "rating").rows())
    age = pl.read_csv(shop / "users.csv").filter(user="u7")["age"][0]
    assert advisor.recommend({"user": "u7"}) == advisor.recommend({"age": age, "history": rated})
    with pytest.raises(grundy.InputError, match='nobody in the data has the id "u999"'):
        advisor.recommend({"user": "u999"})


def test_a_shared_account_serves_each_taste(advisor, with_policy):
    account = {"history": [*FOLK, "jazz1", "jazz2", "jazz3", "jazz4", "jazz5"], "shared": True}
    assert genres(advisor.recommend(account | {"shared": False}, 4)) == {"folk"}
    offers = advisor.recommend(account, 4)
    assert (genres(offers), sources(offers)) == ({"folk", "jazz"}, {"household"})
    assert "household chose it for this place" in str(advisor.why(account, offers[0].item))
    assert sources(with_policy("[{damib-cover: 1, household: 0}]").recommend(account, 4)) == {"damib-cover"}
    assert len({offer.item for offer in advisor.recommend(account, 100)}) == 63 - 16


def test_the_expert_sets_the_policy(with_policy):
    advisor = with_policy("[{stereotypes: 5}, {when: likes >= 3, stereotypes: 0, content: 0}]")
    assert sources(advisor.recommend({"age": 20, "history": FOLK[:2]}, 5)) == {"stereotypes"}
    told = str(advisor.why({"age": 20, "history": FOLK[:3]}))
    assert "stereotypes is silent: the policy says so when [likes >= 3]." in told


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ("[{peer: 1}]", 'did you mean "peers"'),
        ("[{when: age > 3, cf: 0}]", '"age" is not'),
        ("[{cf: -1}]", "at least 0"),
    ],
)
def test_a_bad_policy_is_refused(with_policy, policy, words):
    with pytest.raises(grundy.KnowledgeError, match=words):
        with_policy(policy)


def test_the_rules_run_once_for_each_set_of_facts(shop, monkeypatch):
    runs, conclude = [], SourceRules.conclude
    monkeypatch.setattr(SourceRules, "conclude", lambda *given: runs.append(conclude(*given)))
    grundy.load(shop / "shop.yaml").advisor.recommend_many([{"age": age} for age in range(12, 90)])
    assert len(runs) == 2  # with a stereotype, and without


@pytest.mark.parametrize(
    "absent", [(), ("users",), ("ratings",), ("items",), ("items", "users"), ("ratings", "users")]
)
def test_any_table_may_be_absent(shop, absent):
    tables = {role: shop / f"{role}.csv" for role in ("items", "users", "ratings") if role not in absent}
    advisor = grundy.Advisor(grundy.load(shop / "bare.yaml"), **tables)
    offers = advisor.recommend({"age": 45, "history": {"folk1": "like", "folk2": "like"}}, 5)
    assert len(offers) == 5 and genres(offers) == {"folk"}
    assert advisor.next_item({"age": 45}) is not None


def test_without_a_catalogue_a_ban_withholds_everything(shop):
    bare = grundy.load(shop / "bare.yaml")
    advisor = grundy.Advisor(bare, ratings=shop / "ratings.csv")
    assert advisor.recommend({"age": 9}) == []
    assert "cannot be checked" in str(advisor.why({"age": 9}, "jazz1"))
    assert (grundy.Advisor(bare).recommend({"age": 20}), grundy.Advisor(bare).next_item({})) == ([], None)


def test_ratings_of_other_items(shop):
    kb, strange = grundy.load(shop / "shop.yaml"), pl.DataFrame({"user": ["a"], "item": ["opera"]})
    with pytest.raises(grundy.InputError, match=r'no item of the ratings is in .*items\.csv.*"opera"'):
        grundy.Advisor(kb, ratings=strange)
    items = pl.read_csv(shop / "items.csv")
    renamed = grundy.Advisor(kb, items=items.with_columns(item="new " + pl.col("item")))
    assert sources(renamed.recommend({"age": 20})) == {"stereotypes"}
    fewer = grundy.Advisor(kb, items=items.filter(genre="jazz"))
    assert genres(fewer.recommend({"history": FOLK}, 50)) == {"jazz"}
    assert "not in the catalogue" in str(fewer.why({}, "folk1"))


def test_a_history_may_name_items_and_strangers_are_reported(advisor):
    assert advisor.recommend({"history": ["folk no. 1"]}) == advisor.recommend({"history": ["folk1"]})
    with pytest.warns(grundy.UnknownIdWarning, match='"polka"'):
        assert advisor.recommend({"history": ["folk1", "polka"]}) == advisor.recommend({"history": ["folk1"]})


@pytest.mark.parametrize(("asked", "words"), [({"n": -1}, "whole number"), ({"among": 3}, "list of ids")])
def test_wrong_calls(advisor, asked, words):
    with pytest.raises(grundy.InputError, match=words):
        advisor.recommend({}, **asked)


def test_why_gives_the_terms_of_the_score(advisor):
    profile = {"age": 20, "budget": 10, "history": {"folk1": 5, "jazz2": 1}}
    offer = advisor.recommend(profile, 1)[0]
    told = advisor.why(profile, offer.item)
    terms = [
        line.split(" = ")[1] if " = " in line else line.split(" adds ")[1]
        for line in told.details
        if " adds " in line
    ]
    assert sum(float(term.split()[0].rstrip(":")) for term in terms) == pytest.approx(offer.score, abs=0.005)
    assert (told.data["place"], told.data["source"]) == (1, offer.source)
    assert "It fails [item.cost <= budget]" in str(advisor.why(profile, "folk11"))
    assert "they dislike it" in str(advisor.why(profile, "jazz2"))


def test_threads_and_copies_give_the_same_lists(shop, advisor):
    profiles = [{"age": 15 + at, "history": FOLK[: at % 12]} for at in range(60)]
    fresh = grundy.load(shop / "shop.yaml").advisor
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(fresh.recommend, profiles)) == list(map(advisor.recommend, profiles))
    assert pickle.loads(pickle.dumps(fresh)).recommend(profiles[5]) == advisor.recommend(profiles[5])


def test_many_ratings_still_leave_room_for_unrated_items(advisor):
    lists = [[offer[:3] for offer in advisor.recommend({"history": FOLK}, n)] for n in range(20)]
    assert lists == [lists[-1][:n] for n in range(20)]
    assert "folk20" in [item for item, _, _ in lists[12]]


def test_the_bundled_history_is_what_its_generator_writes(tmp_path):
    travel = Path(BUNDLED) / "travel"
    runpy.run_path(travel / "make_history.py")["make_history"](tmp_path)
    for name in ("travellers.csv", "ratings.csv"):
        assert (tmp_path / name).read_text() == (travel / name).read_text()


def test_a_silent_source_is_never_named(write):
    kb = grundy.load(
        write(
            "kb.yaml",
            "facets: {kind: {values: [toy, book]}}\n"
            "stereotypes: {all: {triggers: [{when: always}], ratings: {kind: {toy: -0.8}}}}",
        )
    )
    items = pl.DataFrame({"item": ["kite"], "kind": ["toy"]})
    assert [offer[1:3] for offer in grundy.Advisor(kb, items=items).recommend({})] == [(-0.8, "stereotypes")]
    ratings = pl.DataFrame({"user": ["a", "a"], "item": ["kite", "ball"], "rating": [5, 1]})
    last = grundy.Advisor(kb, ratings=ratings).recommend({})[-1]
    assert (last.item, last.source, last.because[0][:2]) == (
        "ball",
        "popular",
        ("tried", "1 of 1 person, though none liked it"),
    )
