"""Noticing that a knowledge base's files have changed, and whether their writer has finished.

Files are polled, since change events are lost on mounted folders and when a folder or a link is replaced.
"""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..advice.data import Data
from ..errors import GrundyError
from ..frames.loading import load_knowledge
from ..frames.source import MOST_BYTES, locate, yaml_files
from .knowledge_base import LoadOptions
from .revision import files_in, table_paths

_TABLE_ENDING = 4096  # bytes
_YAML_ENDING = 3  # lines; fewer often recur within a file
_WITH_FOOTER = (b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # Parquet and workbooks do not load when cut


@dataclass(frozen=True)
class WatchSettings:
    """In seconds."""

    interval: float = 0.15  # between two looks; a save seems to take effect at once
    patience: float = 8.0  # for a file that looks cut short; longer than a stalled export or copy pauses


@dataclass(frozen=True)
class FileState:
    stamp: tuple[int, ...]  # changes with every write, and when a link is pointed elsewhere
    size: int
    ending: bytes  # all of a YAML file, the last rows of a text table, none of a format with a footer
    is_yaml: bool

    def looks_cut(self, old: "FileState | None") -> bool:
        """Whether this could be only the beginning of the file that is to replace `old`."""
        lines, old_lines = self.ending.splitlines(), old.ending.splitlines() if old else []
        ends_mid_line = lines[-1:] != old_lines[-1:] and not self.ending.rstrip(b"\0").endswith(
            (b"\n", b"\r")
        )
        if not self.size:
            return True
        if old is None or not self.ending:
            return bool(self.ending) and ends_mid_line
        if not self.is_yaml:
            return ends_mid_line or self.size < old.size
        # Experts often delete lines, so YAML is suspected only when its end has gone.
        last = lines[-_YAML_ENDING:]
        if last == old_lines[-_YAML_ENDING:]:
            return False
        return ends_mid_line or len(lines) < len(old_lines) or b"\n".join(last) in b"\n".join(old_lines)


class FileWatcher:
    """Compares the YAML files and tables with how they were when they last loaded.

    Call `poll` at intervals. When it returns True, call `begin`, load, and call `accept` if that went well.
    """

    def __init__(self, source: str | os.PathLike[str], tables: LoadOptions, settings: WatchSettings) -> None:
        self.home, self.tables, self.settings = locate(source), tables, settings
        self.table_paths: list[Path] = []
        #: The files that look cut short, and are being waited for.
        self.waiting: list[Path] = []
        self._seen: dict[Path, FileState] = {}  # at the last look
        self._tried: dict[Path, FileState] = {}  # at the last `begin`
        self._accepted: dict[Path, FileState] = {}
        self._changed_at: dict[Path, float] = {}

    def poll(self) -> bool:
        """Whether files have changed since the last attempt to load, and all seem whole."""
        before, now = self._seen, time.monotonic()
        self._seen = self._look()
        moving = _differing(before, self._seen)
        self._changed_at = {
            path: at for path, at in self._changed_at.items() if now - at < self.settings.patience
        }
        self._changed_at |= dict.fromkeys(moving, now)
        self.waiting = sorted(filter(self._looks_cut, self._changed_at))
        return self.is_unsettled and not self.waiting and all(map(self._was_appended_to, moving))

    @property
    def is_unsettled(self) -> bool:
        """Whether the last poll saw files that differ from those of the last attempt to load."""
        return self._seen != self._tried

    def begin(self) -> Data:
        """Loads the YAML, and from now on follows the tables that it names. Raises KnowledgeError."""
        self._tried = self._seen = self._seen or self._look()
        data = Data(load_knowledge(self.home)).replacing(**self.tables)
        if (paths := table_paths(data)) != self.table_paths:
            self.table_paths = paths
            now = self._look()
            self._seen = {path: self._tried.get(path, state) for path, state in now.items()}
            # A newly named table may be half-written too. Left untried, it waits for a poll to judge it.
            cut = [path for path in now.keys() - self._tried if self._accepted and now[path].looks_cut(None)]
            self._changed_at |= dict.fromkeys(cut, time.monotonic())
            self._tried = {path: state for path, state in self._seen.items() if path not in cut}
            kept = {*now, *(path for path, state in self._accepted.items() if state.is_yaml)}
            self._accepted = {path: state for path, state in self._accepted.items() if path in kept}
        return data

    def was_disturbed(self) -> bool:
        """Whether a file was rewritten since `begin`, so that what was loaded may be a part of it."""
        now = self._look()
        return not all(
            path in now and _extends(path, now[path], self._tried.get(path))
            for path in _differing(self._tried, now)
        )

    def accept(self) -> None:
        """The files as they were at `begin` become the measure of what is whole."""
        self._accepted, self._changed_at = self._tried, {}

    def _looks_cut(self, path: Path) -> bool:
        new, old = self._seen.get(path), self._accepted.get(path)
        return old is not None if new is None else new.looks_cut(old)

    def _was_appended_to(self, path: Path) -> bool:
        """A log may never stand still, so it is not waited for."""
        return path in self._seen and _extends(path, self._seen[path], self._accepted.get(path))

    def _look(self) -> dict[Path, FileState]:
        states = {}
        with suppress(OSError):  # a folder went away while it was being listed
            files = dict.fromkeys(yaml_files(self.home), True)
            files |= {file: False for path in self.table_paths for file in files_in(path)}
            for path, is_yaml in files.items():
                with suppress(OSError):
                    states[path] = _state(path, is_yaml, self._seen.get(path))
        return states


def saves(source: str | os.PathLike[str], tables: LoadOptions | None = None) -> Iterator[None]:
    """Yields at once, and then after each change to the YAML files or the tables."""
    watcher = FileWatcher(source, tables or {}, WatchSettings(patience=0))  # nothing goes into service
    while True:
        with suppress(GrundyError):
            watcher.begin()
        yield
        while not watcher.poll():
            time.sleep(watcher.settings.interval)


def _state(path: Path, is_yaml: bool, known: FileState | None) -> FileState:
    status = path.stat()
    stamp = (status.st_ino, status.st_mtime_ns, status.st_ctime_ns, size := status.st_size)
    if known and known.stamp == stamp:
        return known
    length = min(size, MOST_BYTES if is_yaml else _TABLE_ENDING)
    has_footer = _read(path, 0, 4) in _WITH_FOOTER
    return FileState(stamp, size, b"" if has_footer else _read(path, size - length, length), is_yaml)


def _extends(path: Path, new: FileState, old: FileState | None) -> bool:
    """Whether a text table has grown, and still has its old last rows in their place."""
    if old is None or old.is_yaml or not old.ending or new.size <= old.size:
        return False
    with suppress(OSError):
        return _read(path, old.size - len(old.ending), len(old.ending)) == old.ending
    return False


def _read(path: Path, start: int, length: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(length)


def _differing(one: Mapping[Path, FileState], other: Mapping[Path, FileState]) -> list[Path]:
    return [path for path in one.keys() | other.keys() if one.get(path) != other.get(path)]
