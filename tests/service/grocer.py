"""A small synthetic shop, and servers of it in processes of their own."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import httpx

KINDS = ("cheese", "wine", "snack", "sweet")
KNOWLEDGE = """\
version: 1
name: grocer
data: {items: goods.csv}
feedback: {click: 0.3, buy: 1, returned: -1}
attributes:
  age: {type: number, min: 0, max: 120}
  allergies: {type: set, values: [nuts, milk]}
facets:
  kind: {values: [cheese, wine, snack, sweet]}
  allergens: {values: [nuts, milk], taste: false}
require:
  - item.stock > 0
  - not (item.allergens overlaps allergies)
stereotypes:
  young:
    triggers: [{when: age < 35}]
    ratings: {kind: {snack: 0.8}}
  older:
    triggers: [{when: age >= 35}]
    ratings: {kind: {cheese: 0.8}}
"""


def write_grocer(folder, each=3):
    """Snacks hold nuts, and cheese milk."""
    allergens = {"snack": "nuts", "cheese": "milk"}
    rows = [f"{kind}{n},{kind},{allergens.get(kind, 'none')},9" for kind in KINDS for n in range(each)]
    (folder / "goods.csv").write_text("\n".join(["item,kind,allergens,stock", *rows, ""]))
    (folder / "grocer.yaml").write_text(KNOWLEDGE)
    return folder / "grocer.yaml"


def client_for(url):
    return httpx.Client(base_url=url, trust_env=False, verify=False, timeout=60)


def offered(server, profile, n=50, **body):
    reply = server.post("/v1/recommend", json={"profile": profile, "n": n, **body})
    assert reply.status_code == 200, reply.text
    return [each["item"] for each in reply.json()["recommendations"]]


@contextmanager
def server_process(*arguments, **options):
    """`grundy serve` on loopback. It yields at once; `connect()` waits until it listens."""
    process = subprocess.Popen(
        [sys.executable, "-m", "grundy", "serve", *map(str, arguments), "--port", "0"],
        stderr=subprocess.PIPE,
        text=True,
        env={name: value for name, value in os.environ.items() if name != "GRUNDY_TOKEN"},
        **options,
    )

    def connect():
        line = next(each for each in process.stderr if not each.startswith("note"))
        assert line.startswith("Serving"), line + process.stderr.read()
        process.url = re.search(r"http://127\.0\.0\.1:\d+", line)[0]
        return client_for(process.url)

    process.connect = connect
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        process.kill()
        process.log = process.stderr.read()
        process.stderr.close()
    assert "Traceback" not in process.log and "bug" not in process.log, process.log
