"""Real browsers, and a reverse proxy that can stall. conftest.py makes these fixtures available."""

import shutil
import threading
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

PHONE, HALF_SCREEN, LAPTOP = (390, 844), (640, 800), (1280, 800)
PATIENCE = 60_000  # milliseconds

# Playwright drives a stock Firefox over WebDriver BiDi, which it calls the channel moz-firefox.
_BROWSERS = {
    "chromium": (
        ("chromium", "chromium-browser", "google-chrome"),
        {"args": ["--disable-gpu", "--disable-quic"]},
    ),
    "firefox": (("firefox-esr", "firefox"), {"channel": "moz-firefox"}),
}
_KEEP_COPIES = (
    "if (navigator.clipboard) navigator.clipboard.writeText = async (text) => void (window.copied = text)"
)

#: Runs a test that uses `visit` in both browsers. Without it, a test runs in Chromium.
in_both_browsers = pytest.mark.parametrize("browser_name", list(_BROWSERS))

expect.set_options(timeout=PATIENCE)


@pytest.fixture
def browser_name():
    return "chromium"


@pytest.fixture(scope="module")
def launch():
    """Gives the browser of a name, which is started once."""
    running = {}

    def browser(name):
        programs, options = _BROWSERS[name]
        if not (program := next(filter(None, map(shutil.which, programs)), None)):
            pytest.skip(f"needs {programs[0]} on PATH")
        if name not in running:
            running[name] = getattr(playwright, name).launch(executable_path=program, **options)
        return running[name]

    with sync_playwright() as playwright:
        yield browser
        for each in running.values():
            each.close()


@pytest.fixture
def visit(launch, browser_name):
    """Opens a path of a server or a proxy; and fails on a script error, or a request to anywhere else.

    What the page copies is kept in `window.copied`.
    """
    page, faults = launch(browser_name).new_page(), []
    page.set_default_timeout(PATIENCE)
    page.on("pageerror", lambda error: faults.append(error))
    page.add_init_script(_KEEP_COPIES)

    def go(served, path="/", size=LAPTOP):
        page.on("request", lambda request: request.url.startswith(served.url) or faults.append(request.url))
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.goto(served.url + path)
        return page

    yield go
    page.close()
    assert faults == []


@contextmanager
def proxying(served, prefix):
    """Passes `prefix`/x on as /x, with the caller's Host. It never answers a path that is in `held`."""
    held, closing = set(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            if not self.path.startswith(f"{prefix}/"):
                return self.send_error(404)
            if (path := self.path.removeprefix(prefix)) in held:
                return closing.wait()
            with suppress(OSError, httpx.HTTPError):  # either side has left
                answer = client.request(self.command, path, content=body, headers=dict(self.headers))
                self.send_response_only(answer.status_code)
                for header in answer.headers.multi_items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(answer.content)
            return None

        do_GET = do_POST = forward

        def log_message(self, *_):
            pass

    with (
        httpx.Client(base_url=served.url, trust_env=False, verify=False, timeout=120) as client,
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy,
    ):
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{proxy.server_port}{prefix}", held=held)
        finally:
            closing.set()
            proxy.shutdown()


@pytest.fixture
def proxy():
    """Puts a server behind a reverse proxy. The result has `url`, and `held`, the paths to stall."""
    with ExitStack() as stack:
        yield lambda served, prefix="/shop/advice": stack.enter_context(proxying(served, prefix))
