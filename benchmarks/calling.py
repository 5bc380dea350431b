"""Times a command, a call or a request as its user would wait for it."""

import http.client
import json
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .timing import duration, side_by_side

LONG = 2.0  # seconds; a call that takes longer is not repeated


def _grundy(line: str, folder: Path, **how: object) -> subprocess.Popen:
    return subprocess.Popen(
        [sys.executable, "-m", "grundy", *shlex.split(line)], cwd=folder, text=True, **how
    )


def peak_kilobytes(pid: int) -> int:
    """The highest that a process has reached. What `wait4` and `getrusage` report includes its parent's."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) if found else 0


def peak_memory(process: subprocess.Popen) -> str:
    return f"{peak / 1024:,.0f} MB" if (peak := peak_kilobytes(process.pid)) else ""


def command(line: str, folder: Path, **how: object) -> str:
    start, peak = time.perf_counter(), ""
    with tempfile.TemporaryFile("w+") as log:
        process = _grundy(line, folder, stdout=log, stderr=log, **how)
        while process.poll() is None:
            peak = peak_memory(process) or peak
            time.sleep(0.01)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(f"grundy {line}\n{log.read()[-2000:]}")
    return f"{duration(time.perf_counter() - start)}, {peak}"


def timed(jobs: dict[str, Callable[[], object]]) -> dict[str, str]:
    def best(job: Callable[[], object]) -> float:
        first = side_by_side({"": job}, rounds=1)[""]
        return first if first > LONG else min(first, side_by_side({"": job}, rounds=2)[""])

    return {name: duration(best(job)) for name, job in jobs.items()}


@contextmanager
def serving(arguments: str, folder: Path) -> Iterator[tuple[subprocess.Popen, Callable[..., Any]]]:
    """The server, and what sends it a request over one connection and returns the body of the reply."""
    with _grundy(f"serve {arguments} --port 0", folder, stderr=subprocess.PIPE) as server:
        try:
            port = next(found[1] for line in server.stderr if (found := re.search(r"http://\S+:(\d+)", line)))
            connection = http.client.HTTPConnection("127.0.0.1", int(port))

            def send(method: str, path: str, body: object = None) -> bytes:
                connection.request(method, path, None if body is None else json.dumps(body))
                if (reply := connection.getresponse()).status >= 300:
                    raise RuntimeError(reply.read())
                return reply.read()

            yield server, send
        finally:
            server.terminate()
