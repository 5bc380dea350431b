import os
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import grundy
from grundy.commands.main import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def run():
    """Run the command line in this process; the result has exit_code, stdout and stderr."""

    def invoke(*args, input=None):
        return CliRunner().invoke(main, [str(arg) for arg in args], input=input, catch_exceptions=False)

    return invoke


@pytest.fixture(scope="session")
def public():
    """A path inside the folder of public data sets that GRUNDY_DATA names; skips where it is absent."""

    def find(name):
        folder = os.environ.get("GRUNDY_DATA")
        if not folder or not (Path(folder) / name).exists():
            pytest.skip(f"needs the public data set {name} in the folder GRUNDY_DATA")
        return Path(folder).resolve() / name

    return find


@pytest.fixture
def write(tmp_path):
    """Write a text file, without the indentation that it has in the test."""

    def put(name, text, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(textwrap.dedent(text).lstrip("\n").encode(encoding))
        return path

    return put


@pytest.fixture(scope="session")
def travel():
    return grundy.load("travel")


@pytest.fixture(scope="session")
def postgres():
    """A running PostgreSQL server. Without one installed, its tests skip, but in CI they fail."""
    from tests.store.postgres import PostgresServer, find_programs

    if not (programs := find_programs()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs PostgreSQL's initdb and pg_ctl")
    server = PostgresServer(programs)
    yield server
    server.remove()


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    """Where a new store can be made, on each kind of database."""
    if request.param == "sqlite":
        return str(tmp_path / "shop.db")
    return request.getfixturevalue("postgres").new_database()
