import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from grundy import GrundyError
from grundy.store import Store, schema
from tests.store.helpers import answer


def test_the_migrations_build_the_schema(store):
    with store.database.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": schema.VERSION_TABLE})
        assert context.get_current_revision() == schema.VERSION
        assert compare_metadata(context, schema.metadata) == []


def test_servers_can_start_at_once(location):
    script = "import sys, grundy.store.migrations; print(); input(); grundy.store.Store(sys.argv[1]).close()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    servers = [subprocess.Popen([sys.executable, "-uc", script, location], **pipes) for _ in range(3)]
    for server in servers:
        server.stdout.readline()
    for server in servers:
        server.stdin.write(b"\n")
    for server in servers:
        server.communicate()
    assert [server.returncode for server in servers] == [0, 0, 0]


def test_the_files_are_their_owners_only(tmp_path):
    with Store(tmp_path / "shop.db") as store:
        store.answers.add([answer()])
        modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()}
    assert modes == dict.fromkeys(["shop.db", "shop.db-wal", "shop.db-shm"], 0o600)


def test_a_newer_store_is_refused(store, location):
    with store.database.transaction() as connection:
        connection.execute(sa.text(f"UPDATE {schema.VERSION_TABLE} SET version_num = '999'"))
    with pytest.raises(GrundyError, match="newer release"):
        Store(location)


def test_other_files_are_left_alone(tmp_path):
    (tmp_path / "items.csv").write_text("id,name\nbrie,Brie\n")
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE orders (id)")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for name, words in [("items.csv", "not a database"), ("other.db", "not a Grundy store")]:
        with pytest.raises(GrundyError, match=f"{name}: .*{words}"):
            Store(tmp_path / name)
    with pytest.raises(GrundyError, match="no such store"):
        Store(tmp_path / "misspelt.db", create=False)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:hunter2@/shop?host={}",
        "postgresql://ann@/shop?host={}&password=hunter2",
        "mysql://ann:hunter2@/shop?host={}",
    ],
)
def test_no_message_holds_the_password(tmp_path, url):
    with pytest.raises(GrundyError, match="store") as refused:
        Store(url.format(tmp_path))
    assert "hunter2" not in str(refused.value)
