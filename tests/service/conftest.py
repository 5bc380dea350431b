import threading
import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

from grundy.api.reloading import Reloader
from grundy.api.watching import WatchSettings
from grundy.service import server
from grundy.service.app import create_app
from grundy.service.settings import ServerSettings
from tests.service.browsers import browser_name, launch, proxy, visit  # noqa: F401 (fixtures)


@contextmanager
def serving(source, **options):
    """A real server on a thread. Whatever `host` says, it listens on loopback."""
    settings = ServerSettings(str(source), **options)
    reloader = Reloader(source, settings.tables, WatchSettings(interval=0.02, patience=0.3))
    backend = server.open_backend(reloader, settings)
    listener = server.listen("127.0.0.1", 0)
    url = server.address(listener)
    running = uvicorn.Server(
        server.configure(lambda: create_app(reloader, settings, backend), 1, settings.public)
    )
    (thread := threading.Thread(target=running.run, args=([listener],))).start()
    try:
        with httpx.Client(base_url=url, trust_env=False, verify=False, timeout=120) as client:
            client.get("/health")
            yield SimpleNamespace(
                url=url, reloader=reloader, get=client.get, post=client.post, ask=client.request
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
