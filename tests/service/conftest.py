import threading
import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

from grundy.service import editions, server
from grundy.service.app import create_app
from grundy.service.settings import Settings


@contextmanager
def serving(source, **settings):
    """A real server on a thread. Whatever `host` says, it listens on loopback."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(editions, "PAUSE", 0.02)
        shelf, listener = editions.Shelf(Settings(str(source), **settings)), server.listen("127.0.0.1", 0)
        url, running = (
            server.address(listener),
            uvicorn.Server(server.configure(lambda: create_app(shelf), 1)),
        )
        (thread := threading.Thread(target=running.run, args=([listener],))).start()
        try:
            with httpx.Client(base_url=url, trust_env=False, verify=False, timeout=120) as client:
                client.get("/health")
                yield SimpleNamespace(
                    url=url, shelf=shelf, get=client.get, post=client.post, ask=client.request
                )
        finally:
            running.should_exit = True
            thread.join()


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda source, **settings: stack.enter_context(serving(source, **settings))


@pytest.fixture(scope="package")
def api():
    with serving("travel") as running:
        yield running


@pytest.fixture
def shop(write):
    write("goods.csv", "item,name,price\nbread,Bread,low\ncaviar,Caviar,high\n")
    return write(
        "shop.yaml",
        """
        version: 1
        name: shop
        data: {items: goods.csv}
        attributes:
          age: {type: number}
          job: {type: text}
        facets:
          price: {values: [low, high]}
        stereotypes:
          young:
            triggers: [{when: age < 30}]
            ratings: {price: {low: 0.5}}
        tests:
          - name: The young save
            profile: {age: 20}
            expect: {beliefs: {price: {low: 0.5}}}
        """,
    )


@pytest.fixture
def edit():
    def save(path, old, new):
        text = path.read_text("utf-8")
        assert old in text
        path.write_text(text.replace(old, new), "utf-8")

    return save


@pytest.fixture
def eventually():
    def wait(probe):
        deadline = time.monotonic() + 60
        while not (found := probe()):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return found

    return wait
