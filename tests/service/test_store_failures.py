"""Over HTTP: a killed server, a full disk, a database that restarts or hangs, and several workers."""

import itertools
import re
import resource
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil

from grundy.store import Store
from tests.service.grocer import client_for, offered, server_process, write_grocer
from tests.store.helpers import everything

YOUNG = {"age": 20, "allergies": []}


def purchases(batch):
    return {
        "events": [{"id": f"{batch}-{n}", "user": "ann", "item": "wine0", "event": "buy"} for n in range(20)]
    }


def stored_batches(location):
    """Each must be whole."""
    with Store(location) as store:
        ids = [event.id for event in everything(store.events)]
    batches = {id.rpartition("-")[0] for id in ids}
    assert len(ids) == 20 * len(batches)
    return batches


def test_a_server_killed_under_load_loses_no_acknowledged_event(tmp_path, location, eventually):
    acknowledged = []

    def send(name):
        with client_for(process.url) as client, suppress(httpx.TransportError):
            for batch in (f"{name}{n}" for n in range(2000)):
                offered(client, YOUNG)
                assert client.post("/v1/events", json=purchases(batch)).status_code == 200
                acknowledged.append(batch)

    with server_process(write_grocer(tmp_path), "--store", location) as process, ThreadPoolExecutor() as pool:
        process.connect().close()
        senders = [pool.submit(send, name) for name in "abcd"]
        try:
            eventually(lambda: len(acknowledged) >= 60 or any(each.done() for each in senders))
        finally:
            process.kill()
    assert [each.result() for each in senders] == [None] * 4
    assert len(acknowledged) >= 60
    assert set(acknowledged) <= stored_batches(location)


def test_a_full_disk_refuses_events_and_advice_goes_on(tmp_path, eventually):
    location = str(tmp_path / "shop.db")
    with server_process(write_grocer(tmp_path), "--store", location) as process, process.connect() as client:
        offered(client, YOUNG)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (400_000, resource.RLIM_INFINITY))
        statuses = (client.post("/v1/events", json=purchases(n)).status_code for n in range(500))
        accepted = len(list(itertools.takewhile(lambda status: status == 200, statuses)))
        assert client.post("/v1/events", json=purchases(accepted)).status_code == 503
        answers = [client.post("/v1/recommend", json={"profile": YOUNG}).json() for _ in range(20)]
        assert client.get("/health").json()["store"] == "away"
        click = {"events": [{"answer": answers[-1]["id"], "item": "snack0", "event": "click"}]}
        assert stored_batches(location) == set(map(str, range(accepted)))
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert client.post("/v1/events", json=click).status_code == 200
    assert accepted and "the store cannot be used" in process.log


def assert_only_full_profiles_are_served(server):
    start = time.monotonic()
    assert "snack0" not in offered(server, YOUNG)
    assert server.post("/v1/batch", json={"profiles": [YOUNG]}).status_code == 200
    assert time.monotonic() - start < 3
    ann = {"user": "ann", "age": 20}
    bodies = {"infer": ann, "batch": {"profiles": [YOUNG, ann]}, "events": purchases(0)}
    for route in ("recommend", "why", "next-question", "next-item", *bodies):
        reply = server.post(f"/v1/{route}", json=bodies.get(route, {"profile": ann}))
        assert (reply.status_code, reply.headers["retry-after"]) == (503, "1"), route
        assert "postgres" not in reply.text
    assert server.ask("PATCH", "/v1/items/wine0", json={"stock": 0}).status_code == 503


def stocked_server(serve, tmp_path, location):
    server = serve(write_grocer(tmp_path), store=location)
    server.ask("PUT", "/v1/users/ann", json={"allergies": ["nuts"]})
    server.ask("PATCH", "/v1/items/snack0", json={"stock": 0})
    return server


def test_a_database_restart(serve, postgres, tmp_path, eventually):
    server = stocked_server(serve, tmp_path, postgres.new_database())
    postgres.stop()
    try:
        assert_only_full_profiles_are_served(server)
        meanwhile = server.post("/v1/recommend", json={"profile": YOUNG}).json()
        assert "grundy_store_away 1.0" in server.get("/metrics").text
    finally:
        postgres.start()
    click = {"events": [{"answer": meanwhile["id"], "item": "snack1", "event": "click"}]}
    replies = (server.post("/v1/events", json=click) for _ in range(6000))
    assert eventually(lambda: (reply := next(replies)).status_code != 503 and reply.json())["recorded"] == 1
    assert "snack1" not in offered(server, {"user": "ann", "age": 20})
    eventually(lambda: server.get("/health").json()["store"] == "ok")


def test_a_database_that_hangs_holds_up_nobody_with_a_full_profile(serve, postgres, tmp_path, eventually):
    server = stocked_server(serve, tmp_path, postgres.new_database())
    family = postgres.processes()
    try:
        for each in family:
            each.send_signal(signal.SIGSTOP)
        with ThreadPoolExecutor(50) as pool:
            named = {"profile": {"user": "ann"}}
            waiting = [pool.submit(server.post, "/v1/recommend", json=named) for _ in range(50)]
            assert_only_full_profiles_are_served(server)
        assert {each.result().status_code for each in waiting} == {503}
    finally:
        for each in family:
            each.send_signal(signal.SIGCONT)
    eventually(lambda: server.get("/v1/users/ann").status_code == 200)


def test_a_change_binds_in_every_worker_within_a_second(tmp_path, location, eventually):
    clients, answers = {}, 0
    with server_process(write_grocer(tmp_path), "--store", location, "--workers", 2) as process:
        process.connect().close()

        def meet_a_worker():
            """A connection stays with its worker."""
            client = client_for(process.url)
            own = client.get("/health").extensions["network_stream"].get_extra_info("client_addr")
            workers = psutil.Process(process.pid).children()
            (pid,) = (each.pid for each in workers for link in each.net_connections() if link.raddr == own)
            if old := clients.get(pid):
                old.close()
            clients[pid] = client
            for each in clients.values():
                each.get("/health")  # so that it is not closed as idle
            return len(clients) == 2

        eventually(meet_a_worker)
        nut_free = {"age": 20, "allergies": ["nuts"]}
        changes = [("wine0", {"stock": 0}), ("wine1", {"allergens": ["nuts"]})]
        for (writer, reader), (item, cells) in zip(
            itertools.permutations(clients.values()), changes, strict=True
        ):
            assert item in offered(reader, nut_free)
            assert writer.patch(f"/v1/items/{item}", json=cells).status_code == 200
            deadline = time.monotonic() + 1
            assert item not in offered(writer, nut_free)
            time.sleep(max(0, deadline - time.monotonic()))
            assert item not in offered(reader, nut_free)
            answers += 3
        for client in clients.values():
            assert re.search(
                rf'grundy_answers_total{{variant="A"}} {answers}\.0', client.get("/metrics").text
            )
            client.close()
