import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import grundy
from benchmarks import generated
from grundy.inference import steps
from grundy.service import expert_views
from grundy.service.routers import advice
from grundy.service.settings import BRIEF, THREADS
from tests import random_knowledge

CHARLIE = {"age": 27, "gender": "male", "job": "IT consultant"}
PEOPLE = [
    {},
    CHARLIE,
    {"Age": "15", "hobbies": "hiking, Opera", "company": "solo", "job": None},
    {"age": 40, "is": ["student"], "prefers": {"price": {"low": 1 / 3}}, "max_price": 900},
    {"birth_year": 1960, "history": ["alps-ski", "kilimanjaro"], "dream_regions": ["Asia"]},
    {"age": 50, "history": {"alps-ski": 5, "ibiza-clubs": 1, "kilimanjaro": 4}, "shared": True},
]


def content(reply):
    told = reply.json()
    assert len(told.pop("revision")) == 16
    return told


def consulted(run, write, profile, *more):
    file = write("profile.json", json.dumps(profile))
    report = json.loads(run("consult", *more, "--profile", file, "--json").stdout)
    del report["explanations"]
    return report


@pytest.mark.parametrize("profile", PEOPLE)
def test_infer_is_consult_less_the_explanations(api, run, write, profile):
    assert content(api.post("/v1/infer", json=profile)) == consulted(run, write, profile, "travel")


@pytest.mark.parametrize("top", [0, 2])
def test_top_is_consults_too(api, run, write, top):
    expected = consulted(run, write, CHARLIE, "travel", "--top", top)
    assert content(api.post(f"/v1/infer?top={top}", json=CHARLIE)) == expected


def test_infer_without_a_catalogue(serve, run, write, tmp_path):
    source, (profile,) = generated.write(tmp_path, 30, tangled=True), generated.profiles(1)
    assert content(serve(source).post("/v1/infer", json=profile)) == consulted(run, write, profile, source)


def test_a_user_of_the_data(serve, shop, run, write):
    users = write("users.csv", "user,age\n007,20\n")
    served, profile = serve(shop, tables={"users": users}), {"user": "007"}
    answer = content(served.post("/v1/infer", json=profile))
    assert answer == consulted(run, write, profile, shop, "--users", users) and answer["stereotypes"]
    assert served.post("/v1/infer", json={"user": "7"}).status_code == 404


@pytest.mark.parametrize("seed", range(8))
def test_the_statuses_agree_with_a_live_run(seed, tmp_path):
    rng = random.Random(seed)
    kb = grundy.load(random_knowledge.written(random_knowledge.knowledge(rng), tmp_path / "kb.yaml"))
    names = list(kb.knowledge.stereotypes)
    for profile in (random_knowledge.profile(rng, names) for _ in range(6)):
        model, session = kb.infer(profile), kb.session(profile)
        statuses = expert_views.statuses(kb.knowledge, kb.profile(profile), model)
        assert statuses == {name: session.why(name).to_dict()["status"] for name in names}


def test_recommend(api, travel):
    advisor = grundy.Advisor(travel)
    offers = api.post("/v1/recommend", json={"profile": CHARLIE, "n": 3}).json()["recommendations"]
    expected = [(each.item, each.score, each.source) for each in advisor.recommend(CHARLIE, 3)]
    assert [(each["item"], each["score"], each["source"]) for each in offers] == expected
    among = api.post("/v1/recommend", json={"profile": CHARLIE, "among": ["alps-ski"]}).json()
    assert [each["name"] for each in among["recommendations"]] == ["Ski week in the French Alps"]


@pytest.mark.parametrize(
    "subject", [None, "professional", "minor", "distance", "distance.long", "alps-ski", "sources"]
)
def test_why(api, travel, subject):
    answer = content(api.post("/v1/why", json={"profile": CHARLIE, "subject": subject}))
    assert answer == json.loads(json.dumps(travel.session(CHARLIE).why(subject).to_dict()))


def test_an_interview_ends_without_asking_twice(api, travel):
    skipped, session = [], travel.session(CHARLIE)
    while asked := api.post("/v1/next-question", json={"profile": CHARLIE, "skipped": skipped}).json()[
        "question"
    ]:
        assert asked["key"] not in skipped
        skipped.append(asked["key"])
    assert skipped == [each.key for each in session.questions()] != []


def test_next_item(api, travel):
    advisor = grundy.Advisor(travel)
    first = api.post("/v1/next-item", json={"profile": CHARLIE}).json()
    item = advisor.next_item(CHARLIE)
    assert (first["item"], first["name"]) == (item, advisor.title(item))
    for answer, rating in first["ratings"].items():
        session = travel.session(CHARLIE)
        session.answer(session.item_question(), answer)
        assert session.profile["history"] == {item: rating}
    for body in ({"profile": CHARLIE | {"history": {item: None}}}, {"profile": CHARLIE, "skipped": [item]}):
        assert api.post("/v1/next-item", json=body).json()["item"] not in (item, None)


def test_an_unknown_item_is_told_to_the_caller_and_not_to_the_log(api, recwarn):
    about = {"profile": {"history": ["the moon"]}}
    assert api.post("/v1/recommend", json=about).json()["unknown_items"] == ["the moon"]
    assert api.post("/v1/infer?top=0", json=about["profile"]).json()["unknown_items"] == ["the moon"]
    assert not [each for each in recwarn if "moon" in str(each.message)]


def test_a_batch_is_infer_for_each(api):
    results = api.post("/v1/batch", json={"profiles": PEOPLE, "top": 5}).json()["results"]
    assert results == [api.post("/v1/infer", json=each).json() for each in PEOPLE]


def test_people_never_mix(api):
    calls = [
        call
        for each in [*PEOPLE, {"age": 70, "fitness": "superb"}]
        for call in (
            ("/v1/infer", each),
            ("/v1/why", {"profile": each, "subject": "price"}),
            ("/v1/next-question", {"profile": each}),
            ("/v1/next-item", {"profile": each}),
            ("/v1/recommend", {"profile": each}),
            ("/v1/batch", {"profiles": [each] * 3, "top": 2}),
        )
    ]

    def answer(at):
        return api.post(calls[at][0], json=calls[at][1]).content

    alone = [answer(at) for at in range(len(calls))]
    order = random.Random(0).sample(list(range(len(calls))) * 2, 2 * len(calls))
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(answer, order)) == [alone[at] for at in order]


def test_slow_explanations_hold_up_nothing_else(api, monkeypatch, eventually):
    why, held, release = grundy.Session.why, [], threading.Event()

    def slow_why(session, subject=None):
        if subject == "student":
            held.append(subject)
            release.wait(60)
        return why(session, subject)

    def explain(subject):
        return api.post("/v1/why", json={"profile": {}, "subject": subject}).status_code

    monkeypatch.setattr(grundy.Session, "why", slow_why)
    with ThreadPoolExecutor(50) as pool:
        try:
            slow = [pool.submit(explain, "student")]
            eventually(lambda: held)
            assert explain("minor") == 200
            slow += [pool.submit(explain, "student") for _ in range(45)]  # more than there are threads
            eventually(lambda: len(held) == THREADS.explanations)
            for path in ("recommend", "next-question", "next-item"):
                assert api.post(f"/v1/{path}", json={"profile": {}}, timeout=20).status_code == 200
            assert api.post("/v1/infer", json={}, timeout=20).status_code == 200
            assert not any(each.done() for each in slow)
        finally:
            release.set()
    assert {each.result() for each in slow} == {200}


@pytest.mark.parametrize(
    "body",
    [
        {"profile": {}, "n": BRIEF.items + 1},
        {"profile": {}, "exclude": ["alps-ski"] * BRIEF.most_bytes},
        {"profile": {"history": ["alps-skii"]}},
        {"profile": {"user": "nobody", "age": 30}},
        {"profile": {"shared": True}},
    ],
)
def test_a_list_that_may_take_long_holds_up_nothing_else(api, monkeypatch, body):
    offers, started, release = grundy.Advisor.offers, threading.Event(), threading.Event()

    def slow_once(advisor, profile):
        if not started.is_set():
            started.set()
            release.wait(60)
        return offers(advisor, profile)

    monkeypatch.setattr(grundy.Advisor, "offers", slow_once)
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(api.post, "/v1/recommend", json=body)
        try:
            assert started.wait(20)
            assert api.post("/v1/recommend", json={"profile": {}}, timeout=20).status_code == 200
            assert not slow.done()
        finally:
            release.set()
    assert slow.result().status_code == 200


@pytest.mark.parametrize("profile", PEOPLE)
def test_replies_of_plain_data_are_as_their_models_declare(api, profile):
    for path, body, model in (
        ("infer", profile, advice.InferReply),
        ("recommend", {"profile": profile, "exclude": [7.0]}, advice.RecommendReply),
        ("batch", {"profiles": [profile], "top": 3}, advice.BatchReply),
    ):
        reply = api.post(f"/v1/{path}", json=body).json()
        checked = model.model_validate(reply, strict=True, extra="forbid")
        assert checked.model_dump() == reply


def test_a_crash_leaves_nothing_behind_and_logs_no_profile(api, monkeypatch, caplog):
    before, declare = api.post("/v1/why", json={"profile": {"age": 9}}).json(), steps.Rules.declare
    declared = []

    def crash_midway(engine, *facts):
        declared.extend(facts)
        if len(declared) > 12:
            raise RuntimeError(str(CHARLIE))
        return declare(engine, *facts)

    with monkeypatch.context() as patch:
        patch.setattr(steps.Rules, "declare", crash_midway)
        patch.setattr(grundy.KnowledgeBase, "infer", lambda *_: float(CHARLIE["job"]))
        crashes = [api.post("/v1/why", json={"profile": CHARLIE}), api.post("/v1/infer", json=CHARLIE)]
    assert api.post("/v1/why", json={"profile": {"age": 9}}).json() == before
    for crash in crashes:
        assert crash.status_code == 500 and "bug" in crash.json()["error"]
    assert "RuntimeError" in caplog.text and "ValueError" in caplog.text and "consultant" not in caplog.text
