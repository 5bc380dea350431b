"""What --public opens, and the limits that it keeps."""

import socket
import time
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from grundy.service import public
from grundy.service.routers import ask
from grundy.service.settings import VISITORS

TOKEN = "t" * 16
STEP = {"secret": "a" * 32}


@pytest.mark.parametrize(("token", "status"), [(None, 404), (TOKEN, 401)])
def test_only_the_visitors_page_is_open(serve, shop, tmp_path, token, status):
    served = serve(shop, public=True, token=token, store=str(tmp_path / "shop.db"))
    described = serve(shop, store=str(tmp_path / "other.db")).get("/openapi.json").json()["paths"]
    closed = [(method, path) for path in described.keys() - {"/health"} for method in described[path]]
    closed += [
        ("get", path) for path in ("/openapi.json", "/metrics", "/page/main.js", "/expert/state", "/askx")
    ]
    assert len(closed) > 15
    assert {served.ask(method, path, json={}).status_code for method, path in closed} == {status}
    assert served.get("/ask/..%2Fv1%2Finfer").status_code == 404
    assert served.get("/").headers["location"] == "ask"
    assert served.get("/health").json() == {"status": "ok"}
    assert served.get("/ask").is_success and served.post("/ask/step", json=STEP).is_success
    assert served.post("/v1/infer", json={}, headers={"authorization": f"Bearer {TOKEN}"}).is_success == bool(
        token
    )


def test_a_token_closes_the_page_unless_it_is_public(serve, shop):
    served = serve(shop, token=TOKEN)
    assert served.get("/ask").status_code == served.post("/ask/step", json=STEP).status_code == 401


def test_only_allowed_sites_may_embed_it_and_none_the_experts_page(serve, shop):
    served = serve(shop, origins=("https://shop.example",))
    assert (
        "frame-ancestors 'self' https://shop.example;"
        in served.get("/ask").headers["content-security-policy"]
    )
    assert "frame-ancestors 'none';" in served.get("/").headers["content-security-policy"]
    assert served.post("/ask/step", json=STEP, headers={"origin": "https://other.example"}).status_code == 403


def test_each_address_has_a_rate(serve, shop):
    served = serve(shop, public=True, per_minute=3, token=TOKEN)

    def get(address, **headers):
        return served.get("/ask/ask.css", headers={"x-forwarded-for": address, **headers})

    assert [get("192.0.2.1").status_code for _ in range(4)] == [200, 200, 200, 429]
    refused = get("192.0.2.9, 192.0.2.1")  # only what the proxy has added counts
    assert refused.status_code == 429 and 0 < int(refused.headers["retry-after"]) <= 60
    assert get("192.0.2.2").is_success and get("192.0.2.1", authorization=f"Bearer {TOKEN}").is_success
    assert [get(f"2001:db8::{last}").status_code for last in range(4)] == [200, 200, 200, 429]


def test_the_rate_starts_anew_each_minute(monkeypatch):
    limit, now = public.RateLimit(1), time.monotonic()
    assert [bool(limit.wait("192.0.2.1")) for _ in range(2)] == [False, True]
    monkeypatch.setattr(public.time, "monotonic", lambda: now + 61)
    assert limit.wait("192.0.2.1") == 0


def test_a_large_body_and_a_long_queue_are_refused(serve, shop, monkeypatch):
    served = serve(shop, public=True)
    response = served.post("/ask/step", content=b" " * (VISITORS.most_bytes + 1))
    assert response.status_code == 413 and "64 KB" in response.text
    monkeypatch.setattr(ask, "VISITORS", replace(VISITORS, most_waiting=0))
    assert served.post("/ask/step", json=STEP).status_code == 503


def is_dropped(served, first, drip):
    """Whether the server hangs up on a client that sends `first`, and then `drip` for some seconds."""
    with socket.create_connection(("127.0.0.1", urlsplit(served.url).port), timeout=0.05) as connection:
        try:
            connection.sendall(first)
            for _ in range(80):
                with suppress(TimeoutError):
                    connection.sendall(drip)
                    if not connection.recv(2**16):
                        return True
        except ConnectionError:
            return True
    return False


def test_stalled_connections_are_dropped(serve, shop, monkeypatch):
    served = serve(shop, public=True)
    head = b"POST /ask/step HTTP/1.1\r\nHost: localhost\r\n"
    assert is_dropped(served, head + b"X: ", b"x" * 2**14)
    monkeypatch.setattr(public.DeadlineProtocol, "limits", replace(VISITORS, request_seconds=0.3))
    for first, drip in (
        (b"", b""),
        (head + b"X: ", b"x"),
        (head + b"Content-Length: 999\r\n\r\n", b" "),
        (b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\nGET /", b"x"),
    ):
        assert is_dropped(served, first, drip), first
