import os
import re
import signal
import subprocess
import sys

import httpx
import psutil
import pytest

from grundy.service import server


def test_two_workers_serve_reload_and_stop(shop, edit, eventually):
    command = [sys.executable, "-c", "from grundy.commands.main import main; main()", "serve", shop]
    process = subprocess.Popen(
        [*command, "--port", "0", "--workers", "2"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env={name: value for name, value in os.environ.items() if name != "GRUNDY_TOKEN"},
    )
    try:
        url = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]
        family = psutil.Process(process.pid)

        def beliefs_by_worker(found):
            with httpx.Client(base_url=url, trust_env=False, verify=False, timeout=120) as client:
                answer = client.post("/v1/infer", json={"age": 20, "job": "spy"})
                client.post("/v1/infer?job=spy", json={"age": "spy"})
                own = answer.extensions["network_stream"].get_extra_info("client_addr")
                (worker,) = (
                    child
                    for child in family.children()
                    for each in child.net_connections()
                    if each.raddr == own
                )
            found[worker] = answer.json()["beliefs"]["price"]["low"]
            return list(found.values())

        found = {}
        eventually(lambda: beliefs_by_worker(found) == [0.5, 0.5])
        edit(shop, "low: 0.5", "low: 0.6")
        eventually(lambda: beliefs_by_worker(found) == [0.6, 0.6])
        assert {each.laddr.ip for each in family.net_connections()} == {"127.0.0.1"}
    finally:
        process.send_signal(signal.SIGINT)
        log = process.communicate(timeout=60)[0]
    assert process.returncode == 0 and not any(worker.is_running() for worker in found)
    assert "Reloaded" in log and "spy" not in log and "Traceback" not in log


@pytest.mark.parametrize(
    ("options", "token", "words"),
    [
        (["--host", "0.0.0.0"], None, "needs a token"),
        (["--host", ""], None, "needs a token"),
        (["--host", "0.0.0.0"], "", "16 or more"),
        ([], "short", "16 or more"),
        (["--allow-origin", "*"], None, "is not a site"),
        (["--allow-host", "https://api.example"], None, "is not a name"),
    ],
)
def test_unsafe_starts_are_refused(run, monkeypatch, options, token, words):
    monkeypatch.setattr(server, "listen", lambda *_: pytest.fail("it started"))
    monkeypatch.setattr(os, "environ", {} if token is None else {"GRUNDY_TOKEN": token})
    result = run("serve", "travel", *options)
    assert result.exit_code == 2 and words in result.stderr


def test_the_token_is_read_from_a_file(run, shop, write, monkeypatch):
    started = []
    monkeypatch.setattr(
        server, "serve", lambda _, settings, listener, *__: started.append(settings) or listener.close()
    )
    file = write("token.txt", "0123456789abcdef\r\n", "utf-8-sig")
    result = run("serve", shop, "--port", 0, "--token-file", file)
    assert started[0].token == "0123456789abcdef" and "0123456789" not in result.output


def test_a_port_in_use(run, shop):
    with server.listen("127.0.0.1", 0) as taken:
        result = run("serve", shop, "--port", taken.getsockname()[1])
    assert result.exit_code == 1 and "--port" in result.stderr


def test_knowledge_that_does_not_load(run, shop, edit):
    edit(shop, "age < 30", "aeg < 30")
    result = run("serve", shop, "--port", 0)
    assert result.exit_code == 1 and "shop.yaml:11" in result.stderr
