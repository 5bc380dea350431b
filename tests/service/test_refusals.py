import codecs
import json

import pytest

from grundy.service.settings import MOST_BATCH_BYTES, MOST_BYTES, MOST_PROFILES

TOKEN = "a-token-of-some-length"
BEARER = {"authorization": f"Bearer {TOKEN}"}


@pytest.mark.parametrize(
    ("path", "body", "status", "field", "words"),
    [
        ("infer", {"agee": 3}, 422, "agee", 'did you mean "age"'),
        ("infer", {"age": 300}, 422, "age", "120"),
        ("infer", {"age": True}, 422, "age", "number"),
        ("infer", {"hobbies": [["hiking"]]}, 422, "hobbies", "hiking"),
        ("infer", {"is": ["studnt"]}, 422, "is", 'did you mean "student"'),
        ("infer", {"prefers": {"price": {"low": 2}}}, 422, "prefers", "-1 to 1"),
        ("infer", {"user": "nobody"}, 404, "user", "nobody"),
        ("infer", [{"age": 3}], 422, "body", "JSON object"),
        ("infer", b"", 400, "body", "empty"),
        ("infer", b"age=3", 400, "body", "not JSON"),
        ("infer", b'{"age": NaN}', 400, "body", "line 1, column 9"),
        ("infer", '{"job": "caf\xe9"}'.encode("latin-1"), 400, "body", "UTF-8"),
        ("infer", b'{"age": 3, "age": 40}', 422, "age", "twice"),
        ("infer", {"age": 3, "AGE": 40}, 422, "age", "twice"),
        ("infer", b'{"job":' + b"[" * 1000 + b"]" * 1000 + b"}", 400, "body", "nested"),
        ("infer", {"job": "x" * MOST_BYTES}, 413, "body", "1 MB"),
        ("infer?top=-1", {}, 422, "top", "whole number"),
        ("infer?n=3", {}, 422, "n", "top"),
        ("recommend", {"age": 3}, 422, "age", "profile"),
        ("recommend", {}, 422, "profile", "required"),
        ("recommend", {"profile": {}, "n": 1001}, 422, "n", "1000"),
        ("recommend?n=3", {"profile": {}}, 422, "n", "body"),
        ("why", {"profile": {}, "subject": "studnt"}, 404, "subject", 'did you mean "student"'),
        ("why", {"profile": {"age": -1}, "subject": "student"}, 422, "age", "0"),
        ("next-question", {"profile": {}, "skipped": [1]}, 422, "skipped[0]", "string"),
        ("batch", {"profiles": [{}, {"age": "old"}]}, 422, "profiles[1].age", "old"),
        ("batch", {"profiles": [{}, 3]}, 422, "profiles[1]", "dictionary"),
        ("batch", {"profiles": [{}] * (MOST_PROFILES + 1)}, 422, "profiles", "10000"),
        ("batch", {"profiles": [{}] * 101, "top": 1000}, 413, "top", "100,000"),
        ("batch", b" " * (MOST_BATCH_BYTES + 1), 413, "body", "16 MB"),
        ("inferr", {}, 404, None, "/openapi.json"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_the_field(api, path, body, status, field, words):
    answer = api.post(f"/v1/{path}", content=body if isinstance(body, bytes) else json.dumps(body))
    assert (answer.status_code, answer.json()["field"]) == (status, field)
    assert words in answer.json()["error"]


def test_the_limit_holds_for_a_body_of_unstated_length(api):
    assert api.post("/v1/infer", content=iter([b" " * 2**16] * 17)).status_code == 413


def test_a_body_as_notepad_saves_it(api):
    saved = api.post("/v1/infer", content=codecs.BOM_UTF8 + b'{\r\n"age": 27\r\n}\r\n')
    assert saved.content == api.post("/v1/infer", json={"age": 27}).content


def test_the_wrong_method(api):
    answer = api.get("/v1/infer")
    assert (answer.status_code, answer.headers["allow"]) == (405, "POST")


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("[::1]:80", 200),
        ("shop.example", 400),
        ("localhost.shop.example", 400),
        ("192.0.2.1", 400),
        ("[", 400),
    ],
)
def test_the_host_header(api, host, status):
    assert api.post("/v1/infer", json={}, headers={"host": host}).status_code == status
    assert api.get("/", headers={"host": host}).status_code == status


@pytest.mark.parametrize("method", ["POST", "OPTIONS"])
@pytest.mark.parametrize("origin", ["https://shop.example", "http://127.0.0.1:1", "null"])
def test_no_other_site_may_call(api, method, origin):
    answer = api.ask(method, "/v1/infer", headers={"origin": origin, "access-control-request-method": "POST"})
    assert answer.status_code == 403 and "access-control-allow-origin" not in answer.headers


def test_an_allowed_site_and_name(serve, shop):
    served = serve(shop, origins=("https://shop.example",), hosts=("API.example",))
    headers = {"origin": "https://shop.example", "host": "api.example:443"}
    asking = {"access-control-request-method": "POST", "access-control-request-headers": "content-type"}
    for answer in (
        served.ask("OPTIONS", "/v1/infer", headers=headers | asking),
        served.post("/v1/infer", json={}, headers=headers),
    ):
        assert (answer.status_code, answer.headers["access-control-allow-origin"]) == (200, headers["origin"])
    assert served.post("/v1/infer", json={}, headers={"origin": "https://other.example"}).status_code == 403


def test_the_token_guards_all_that_tells_anything(serve, shop):
    served = serve(shop, host="0.0.0.0", token=TOKEN)
    described = served.get("/openapi.json", headers=BEARER).json()["paths"]
    posts = [*(path for path in described if path != "/health"), "/expert/view", "/expert/test"]
    for headers in ({}, {"authorization": f"Bearer {TOKEN}x"}, {"authorization": TOKEN}):
        answers = [served.post(path, json={}, headers=headers) for path in posts]
        answers += [served.get(path, headers=headers) for path in ("/openapi.json", "/expert/review")]
        assert {each.status_code for each in answers} == {401}
    assert served.get("/health").json() == {"status": "ok"}
    assert served.post("/v1/infer", json={}, headers=BEARER | {"host": "192.0.2.1"}).status_code == 200
    assert served.post("/v1/infer", json={}, headers=BEARER | {"host": "shop.example"}).status_code == 400
