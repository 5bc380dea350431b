"""A real PostgreSQL server of the tests' own, on a socket in a temporary folder."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import psycopg


def find_programs():
    """The folder of the server's programs, or None. Debian keeps them off the PATH."""
    folders = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)), os.environ["PATH"]]
    found = shutil.which("initdb", path=os.pathsep.join(folders))
    return found and Path(found).resolve().parent


class PostgresServer:
    def __init__(self, programs):
        self.programs, self.folder = programs, Path(tempfile.mkdtemp(prefix="grundy-pg-"))
        self.owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.owner:
            shutil.chown(self.folder, self.owner)
        self._run("initdb", "--username=grundy", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        self.start()

    def _run(self, program, *args):
        command = [self.programs / program, "-D", self.folder / "data", *args]
        subprocess.run(command, check=True, capture_output=True, user=self.owner, cwd=self.folder)

    def start(self):
        self._run(
            "pg_ctl", "start", "-l", self.folder / "log", "-o", f"-k {self.folder} -c listen_addresses=''"
        )

    def stop(self):
        """As in a crash: without a checkpoint."""
        self._run("pg_ctl", "stop", "-m", "immediate")

    def processes(self):
        first = psutil.Process(int((self.folder / "data" / "postmaster.pid").read_text().split()[0]))
        return [first, *first.children()]

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, database):
        return f"postgresql://grundy@/{database}?host={self.folder}"

    def new_database(self):
        name = f"shop_{secrets.token_hex(4)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)
