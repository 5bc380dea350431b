"""A server with a store: answers, events, items, users, a variant and metrics."""

import json

import pytest
import schemathesis

from tests.service.grocer import offered, write_grocer

YOUNG = {"age": 20, "allergies": []}
WRITES = [
    ("POST", "/v1/events"),
    *((method, f"/v1/{kind}/x") for method in ("PUT", "PATCH", "DELETE") for kind in ("items", "users")),
    ("DELETE", "/v1/item-changes/x"),
    ("GET", "/v1/users/x"),
]


@pytest.fixture
def grocer(tmp_path):
    return write_grocer(tmp_path)


@pytest.fixture
def stored(serve, grocer, tmp_path):
    return serve(grocer, store=str(tmp_path / "shop.db"))


def test_an_answer_is_logged_and_its_events_count_once(serve, grocer, location, run):
    server = serve(grocer, store=location)
    answer = server.post("/v1/recommend", json={"profile": YOUNG | {"user": "ann"}, "n": 2}).json()
    first = answer["recommendations"][0]
    assert (answer["variant"], answer["revision"]) == ("A", server.get("/health").json()["revision"])
    click = {"answer": answer["id"], "item": first["item"], "event": "click"}
    assert server.post("/v1/events", json={"events": [click]}).json() == {"recorded": 1, "duplicates": 0}
    again = server.post("/v1/events", json={"events": [click, click | {"event": "buy"}]})
    assert again.json() == {"recorded": 1, "duplicates": 1}
    why = ["why", grocer, "--store", location, "--answer", answer["id"], "--json"]
    told = json.loads(run(*why).stdout)
    assert (told["recommendations"][0]["why"], told["profile"]["age"]) == (first["why"], 20)
    assert [each["event"] for each in told["events"]] == ["click", "buy"]
    metrics = server.get("/metrics").text
    assert 'grundy_events_total{event="click"} 1.0' in metrics
    assert server.ask("DELETE", "/v1/users/ann").status_code == 200
    assert run(*why).exit_code == 1
    assert server.get("/v1/users/ann").status_code == 404


@pytest.mark.parametrize(
    ("events", "field"),
    [
        ([{"user": "ann", "item": "wine0", "event": "clack"}], "events[0].event"),
        (
            [{"user": "ann", "item": "wine0", "event": "buy"}, {"user": "ann", "event": "buy"}],
            "events[1].item",
        ),
        ([{"answer": "gone", "item": "wine0", "event": "buy"}], "events[0].answer"),
        ([{"user": "ann", "item": "wine0", "event": "buy", "time": "soon"}], "events[0].time"),
        ([7], "events[0]"),
        ("click", "events"),
    ],
)
def test_a_bad_event_is_refused_by_field(stored, events, field):
    reply = stored.post("/v1/events", json={"events": events})
    assert (reply.status_code, reply.json()["field"]) == (422, field)
    assert stored.get("/v1/users/ann").status_code == 404


def everything_offered(server, profile):
    """By each route that offers items."""
    about = {"profile": profile}
    lists = [
        server.post("/v1/infer?top=50", json=profile).json(),
        server.post("/v1/batch", json={"profiles": [profile], "top": 50}).json()["results"][0],
        server.post("/v1/recommend", json=about | {"n": 50}).json(),
    ]
    items = [{each["item"] for each in reply["recommendations"]} for reply in lists]
    asked = []
    while item := server.post("/v1/next-item", json=about | {"skipped": asked}).json()["item"]:
        asked.append(item)
    assert items == [set(asked)] * 3
    return set(asked)


def test_every_route_respects_changed_items(stored):
    before = everything_offered(stored, YOUNG)
    assert stored.ask("PATCH", "/v1/items/snack0", json={"stock": 0}).json()["item"]["kind"] == "snack"
    assert stored.ask("DELETE", "/v1/items/snack1").status_code == 200
    new = {"kind": "snack", "allergens": ["milk"], "stock": 2}
    assert stored.ask("PUT", "/v1/items/crisps/50 g", json=new).status_code == 200
    assert everything_offered(stored, YOUNG) == before - {"snack0", "snack1"} | {"crisps/50 g"}
    assert "stock" in stored.post("/v1/why", json={"profile": YOUNG, "subject": "snack0"}).text
    assert stored.ask("DELETE", "/v1/item-changes/snack0").status_code == 200
    assert "snack0" in offered(stored, YOUNG)
    assert stored.ask("PATCH", "/v1/items/nothing", json={"stock": 1}).status_code == 404
    bad = stored.ask("PATCH", "/v1/items/wine0", json={"stock": "plenty"})
    assert (bad.status_code, bad.json()["field"]) == (422, "stock")


def test_every_route_respects_a_stored_user(stored):
    ann = {"user": "ann"}
    assert stored.post("/v1/recommend", json={"profile": ann}).status_code == 404
    assert stored.ask("PUT", "/v1/users/ann", json={"age": 20}).status_code == 200
    stored.ask("PATCH", "/v1/users/ann", json={"allergies": ["nuts"]})
    assert stored.get("/v1/users/ann").json()["profile"] == {"user": "ann", "age": 20, "allergies": ["nuts"]}
    assert {item[:-1] for item in everything_offered(stored, ann)} == {"cheese", "wine", "sweet"}
    assert stored.post("/v1/next-question", json={"profile": ann}).json()["question"] is None
    assert "allergens" in stored.post("/v1/why", json={"profile": ann, "subject": "snack0"}).text
    results = stored.post("/v1/batch", json={"profiles": [{"user": "bob"}, ann]}).json()["results"]
    assert [(each.get("unknown_user"), list(each["stereotypes"])) for each in results] == [
        ("bob", []),
        (None, ["young"]),
    ]
    (slip,) = stored.post("/v1/batch", json={"profiles": [{"user": "Ann"}], "top": 3}).json()["results"]
    assert (slip["unknown_user"], slip["recommendations"]) == ("Ann", [])
    bad = stored.ask("PUT", "/v1/users/ann", json={"age": "old"})
    assert (bad.status_code, bad.json()["field"]) == (422, "age")


def test_without_a_store_the_routes_say_why_they_are_off(api):
    for method, path in WRITES:
        reply = api.ask(method, path, json={})
        assert (reply.status_code, "--store" in reply.json()["error"]) == (404, True)
    assert "id" not in api.post("/v1/recommend", json={"profile": {}}).json()


def test_exclude_and_an_unknown_user_need_no_store(api):
    best, second = offered(api, {"age": 30}, 2)
    assert offered(api, {"age": 30}, 1, exclude=[best]) == [second]
    results = api.post("/v1/batch", json={"profiles": [{"user": "nobody"}, {"age": 9}]}).json()["results"]
    assert [each.get("unknown_user") for each in results] == ["nobody", None]


def test_writes_and_metrics_need_the_token_and_a_known_origin(serve, grocer, tmp_path):
    server = serve(grocer, store=str(tmp_path / "shop.db"), token="t" * 16)
    other_site = {"authorization": "Bearer " + "t" * 16, "origin": "https://other.example"}
    for method, path in [*WRITES, ("GET", "/metrics"), ("GET", "/expert/activity")]:
        assert server.ask(method, path, json={}).status_code == 401
        assert server.ask(method, path, json={}, headers=other_site).status_code == 403
    assert server.get("/health").json() == {"status": "ok"}


def test_metrics_hold_no_personal_data(stored):
    stored.ask("PUT", "/v1/users/secret-ann", json={"age": 20})
    offered(stored, {"user": "secret-ann"})
    stored.get("/secret-path")
    stored.post("/v1/events", json={"events": [{"user": "secret-ann", "item": "wine0", "event": "secret"}]})
    text = stored.get("/metrics").text
    assert 'grundy_requests_total{route="/v1/users/{id}",status="200"} 1.0' in text
    assert 'grundy_answers_total{variant="A"} 1.0' in text
    assert "secret" not in text


def test_both_versions_reload_and_keep_the_changes(serve, grocer, tmp_path, edit, eventually):
    (other := tmp_path / "other.yaml").write_text(grocer.read_text().replace("snack: 0.8", "sweet: 0.8"))
    server = serve(grocer, store=str(tmp_path / "shop.db"), variant=str(other))
    server.ask("PATCH", "/v1/items/wine0", json={"stock": 0})

    def liked(variant):
        body = {"profile": YOUNG, "variant": variant, "subject": "young"}
        assert server.post("/v1/why", json=body).json()["variant"] == variant
        return server.post("/v1/next-item", json={"profile": YOUNG, "variant": variant}).json()["item"][:-1]

    def variants():
        bodies = ({"profile": YOUNG, "visitor": f"v{n}", "n": 1} for n in range(12))
        return [server.post("/v1/recommend", json=body).json()["variant"] for body in bodies]

    split = variants()
    assert (set(split), liked("A"), liked("B")) == ({"A", "B"}, "snack", "sweet")
    edit(other, "sweet: 0.8", "wine: 0.8")
    edit(grocer, "snack: 0.8", "cheese: 0.8")
    eventually(lambda: (liked("A"), liked("B")) == ("cheese", "wine"))
    assert variants() == split
    assert "wine0" not in offered(server, YOUNG)
    edit(other, "age < 35", "aeg < 35")
    assert eventually(lambda: server.get("/health").json()["errors"])[0]["file"] == str(other)
    assert "grundy_stale 1.0" in server.get("/metrics").text


def test_the_description_has_the_routes_and_logs_no_answer(stored):
    document = stored.get("/openapi.json").json()
    schemathesis.openapi.from_dict(document).validate()
    assert set(document["paths"]["/v1/users/{id}"]) == {"get", "put", "patch", "delete"}
    assert "answer" in document["components"]["schemas"]["Event"]["properties"]
    assert stored.get("/expert/activity").json()["periods"] == []


def test_a_variant_needs_a_store(run, grocer):
    result = run("serve", grocer, "--variant", grocer)
    assert (result.exit_code, "needs --store" in result.stderr) == (2, True)
