import json
import os
import shutil
import signal
import socket
import sys

import polars as pl
import psutil
import pytest
from distributed import Client, LocalCluster
from polars.testing import assert_frame_equal

import grundy
from benchmarks import generated
from grundy.api import cluster as on_dask
from grundy.api import loaded
from grundy.api.batches import Job
from grundy.frames.source import locate
from grundy.tables.writing import as_text

PEOPLE = 4_000


def local_cluster(workers):
    # The scheduler opens an HTTP port even without a dashboard.
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(
        host="127.0.0.1",
        n_workers=workers,
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs=quiet,
        silence_logs=50,
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as running:
        yield running


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(loaded, "CELLS_PER_PART", 1)


@pytest.fixture(scope="module")
def people():
    return pl.DataFrame(generated.profiles(PEOPLE)).with_row_index("id")


@pytest.fixture
def kb(tmp_path):
    return generated.write(tmp_path, 30, tangled=True)


@pytest.fixture
def folder(tmp_path, people):
    """Files of unequal size, one empty and one without a column."""
    (path := tmp_path / "people").mkdir()
    files = [people[:700], people[700:750].drop("n0"), people[:0], *people[750:].iter_slices(400)]
    for number, frame in enumerate(files):
        frame.write_parquet(path / f"part.{number}.parquet")
    return path


@pytest.fixture
def both(run, cluster, tmp_path):
    """Runs a batch in one process and on the cluster."""

    def compare(kb, profiles, *more, out="cluster.parquet"):
        alone = run("batch", kb, profiles, "-o", tmp_path / "alone.parquet", "--json", *more)
        shared = run(
            "batch",
            kb,
            profiles,
            "-o",
            tmp_path / out,
            "--json",
            "--scheduler",
            cluster.scheduler_address,
            *more,
        )
        assert (shared.exit_code, shared.stderr) == (alone.exit_code, alone.stderr)
        if alone.exit_code == 0:
            assert json.loads(shared.stdout) | {"output": ""} == json.loads(alone.stdout) | {"output": ""}
            written, expected = pl.read_parquet(tmp_path / out), pl.read_parquet(tmp_path / "alone.parquet")
            assert_frame_equal(written, expected, check_exact=True)
        return shared

    return compare


def test_the_cluster_listens_on_loopback_only(cluster):
    processes = [psutil.Process(), *(psutil.Process(nanny.pid) for nanny in cluster.workers.values())]
    listeners = [
        each for process in processes for each in process.net_connections() if each.status == "LISTEN"
    ]
    assert {each.laddr.ip for each in listeners} == {"127.0.0.1"}


def test_a_folder_of_parquet_gives_the_same_file(both, kb, folder):
    assert json.loads(both(kb, folder).stdout)["profiles"] == PEOPLE


def test_workers_write_a_folder(both, run, cluster, kb, folder, tmp_path):
    assert both(kb, folder, out="results").exit_code == 0
    assert len(list((tmp_path / "results").iterdir())) == 16
    again = run("batch", kb, folder, "-o", folder, "--force", "--scheduler", cluster.scheduler_address)
    assert "never overwritten" in again.stderr


def test_the_advisor_reaches_the_workers(both, write):
    rows = "".join(
        f"p{at},{at % 80},{['', 'alps-ski|kilimanjaro'][at % 2]},{at % 3 == 0}\n" for at in range(600)
    )
    people = write("people.csv", "user,age,history,shared\n" + rows)
    assert both("travel", people, "--top", 3, "--reasons").exit_code == 0


def test_workers_need_none_of_the_knowledge_bases_files(cluster, tmp_path, monkeypatch):
    home, people = shutil.copytree(locate("travel"), tmp_path / "travel"), tmp_path / "people.parquet"
    histories = [[], ["alps-ski", "kilimanjaro"], ["alps-ski"]]
    frame = {"is_not": [["traveller"], [], []], "history": histories, "shared": [False, True, False]}
    pl.DataFrame(frame).write_parquet(people)
    ((expected, _),) = Job(grundy.load(home), top=3).run(people)
    connect = on_dask._connected
    monkeypatch.setattr(on_dask, "_connected", lambda address: shutil.rmtree(home) or connect(address))
    ((part, _),) = on_dask.run_on_cluster(
        Job(grundy.load(home), top=3), people, cluster.scheduler_address, None
    )
    assert_frame_equal(part.frame, expected.frame)


def test_no_rows(both, kb, people, tmp_path):
    people[:0].write_parquet(tmp_path / "nobody.parquet")
    assert json.loads(both(kb, tmp_path / "nobody.parquet").stdout)["profiles"] == 0


@pytest.mark.parametrize("write", ["write_csv", "write_parquet"])
def test_renames_and_events_reach_the_workers(both, kb, people, tmp_path, write):
    kb.write_text(kb.read_text() + "data: {users: {file: none.csv, rename: {years: n1}}}\n")
    (events := tmp_path / "events.csv").write_text("user,event\n" + "3,visits\n900,visits\n" * 4)
    path = tmp_path / f"people.{write.removeprefix('write_')}"
    getattr(people[:1000].drop("hobbies", "visits").rename({"n1": "years"}), write)(path)
    assert json.loads(both(kb, path, "--events", events).stdout)["absent_attributes"] == ["hobbies"]


@pytest.mark.parametrize("out", ["results.parquet", "results"])
def test_a_bad_cell_is_placed_and_nothing_is_left(both, kb, folder, people, tmp_path, out):
    people[:2].with_columns(c0=pl.Series(["red", "purple"])).write_parquet(folder / "part.99.parquet")
    assert f'row {PEOPLE + 2}, column "c0": "purple"' in both(kb, folder, out=out).stderr
    assert list(tmp_path.glob("*results*")) == []


def test_a_worker_dies_midway(cluster, kb, folder):
    with Client(cluster, set_as_default=False) as client:
        before = client.run(os.getpid)
        frames = []
        for part, _ in on_dask.run_on_cluster(Job(grundy.load(kb)), folder, cluster.scheduler_address, None):
            frames.append(part.frame)
            if len(frames) == 3:
                busiest = max(client.has_what().items(), key=lambda held: len(held[1]))[0]
                os.kill(before[busiest], signal.SIGKILL)
        assert busiest not in client.nthreads()
    assert_frame_equal(
        as_text(pl.concat(frames)), grundy.load(kb).infer_many(folder, details=True), check_exact=True
    )


def test_a_cluster_without_workers(run, kb, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(on_dask, "PATIENCE", 0.1)
    with local_cluster(0) as idle:
        result = run("batch", kb, folder, "-o", tmp_path / "out.csv", "--scheduler", idle.scheduler_address)
    assert result.exit_code == 1 and "no worker" in result.stderr


def test_no_scheduler(run, kb, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(on_dask, "CONNECTING", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        result = run("batch", kb, folder, "-o", tmp_path / "out.csv", "--scheduler", address)
    assert result.exit_code == 1 and f"{address}: no Dask scheduler answers" in result.stderr


def test_without_the_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert (
        'pip install ".[dask]"'
        in run("batch", "travel", "a.parquet", "-o", "b.csv", "--scheduler", "x").stderr
    )
