"""The knowledge in service, replaced whole when its files are saved."""

import hashlib
import logging
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import orjson

from ..api.knowledge_base import KnowledgeBase, load
from ..errors import GrundyError, InputError, KnowledgeError, Place, Problem
from ..frames.knowledge import Knowledge
from ..frames.loading import load_knowledge
from ..frames.source import locate, yaml_files
from ..text import counted
from .rendering import Renderer
from .settings import Settings

PAUSE = 0.15  # seconds between two looks at the files
STAMP = 8  # letters

log = logging.getLogger("grundy.service")


def log_bug(error: BaseException, doing: str) -> None:
    """Without the exception's message, which may quote a profile."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s while %s; this is a bug in Grundy:\n%s", type(error).__name__, doing, frames)


@dataclass(frozen=True)
class Edition:
    """One state of the knowledge. A request takes one, and uses no other."""

    kb: KnowledgeBase
    renderer: Renderer
    revision: str  # of the files that it was loaded from
    latest: str  # the revision of the files as they were last read
    errors: tuple[Problem, ...] = ()  # why those did not load

    def report(self, profile: dict[str, Any], top: int) -> bytes:
        """What `consult --json` prints, less the explanations."""
        kb = self.kb
        report = self.renderer.render(kb.compiled.infer(profile, kb.profile))
        if not kb.has_items:
            return report
        needed = top or self.may_have_history(profile)
        advice = kb.advisor.offers(profile).report(top) if needed else {"recommendations": []}
        return b"%s,%s" % (report[:-1], orjson.dumps(advice)[1:])

    def may_have_history(self, profile: dict[str, Any]) -> bool:
        """Judged by its keys, which is far quicker than reading it."""
        others = profile.keys() - self.kb.knowledge.attributes.keys()
        return any(self.kb.reader.keys.find(key) in ("history", "user") for key in others)


class Shelf:
    """Holds the current edition. Raises GrundyError if there is no first one."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.home = settings, locate(settings.source)
        self.item_files: list[Path] = []
        self.edition = self._load()

    def _load(self) -> Edition:
        # Stamped before they are read, so that a save in between is not missed.
        revision, watched = self._revision(), self.item_files
        try:
            kb = load(self.home, **self.settings.tables)
        except InputError:  # the YAML is sound, and its catalogue is yet to be mended
            self.item_files = self._item_files(load_knowledge(self.home))
            raise
        self.item_files = self._item_files(kb.knowledge)
        if self.item_files != watched:
            revision = revision[:STAMP] + self._stamp(self.item_files)
        edition = Edition(kb, Renderer(kb.compiled), revision, revision)
        # Compiles and reads the tables now, so that no request waits for that or meets a fault in them.
        edition.report({"is": list(kb.knowledge.stereotypes)[:1]}, 1)
        kb.users.find("")
        return edition

    def _item_files(self, knowledge: Knowledge) -> list[Path]:
        """The catalogue's, also those that are not there yet, and a fitted advisor."""
        folder, given, fitted = map(self.settings.tables.get, ("data", "items", "fitted"))
        named = (main, *main.join) if (main := knowledge.data.get("items")) else ()
        files = [Path(folder or each.folder, each.file) for each in named]
        files = [given, *files[1:]] if given else files
        return [Path(file) for file in (*files, fitted) if file]

    @staticmethod
    def _stamp(files: list[Path]) -> str:
        """Changes with every save, and is the same in every worker."""
        marks = []
        for file in files:
            with suppress(OSError):
                status = file.stat()
                marks.append((str(file), status.st_mtime_ns, status.st_ctime_ns, status.st_size))
        return hashlib.blake2s(repr(marks).encode(), digest_size=STAMP // 2).hexdigest()

    def _revision(self) -> str:
        try:
            return self._stamp(yaml_files(self.home)) + self._stamp(self.item_files)
        except OSError:  # a folder went away while it was being listed
            return ""

    def reload(self) -> None:
        """Knowledge that does not load leaves the last good one in service."""
        latest = self._revision()
        try:
            self.edition = self._load()
        except Exception as error:
            problems = self._problems(error)
            self.edition = replace(self.edition, latest=latest, errors=problems)
            log.error("%s\nThe last good knowledge is still in service.", KnowledgeError(problems))
        else:
            log.info("Reloaded: %s.", counted(len(self.edition.kb.knowledge.stereotypes), "stereotype"))

    def _problems(self, error: Exception) -> tuple[Problem, ...]:
        if isinstance(error, KnowledgeError):
            return error.problems
        if not isinstance(error, GrundyError):
            log_bug(error, "reloading")
        return (Problem("unreadable", Place(str(self.home)), str(error) or type(error).__name__),)

    def _watch(self, stop: threading.Event) -> None:
        # Polled, since change events are lost on mounted folders and when a folder or a link is replaced.
        before, pause = None, PAUSE
        while not stop.wait(pause):
            start, now = time.thread_time(), self._revision()
            pause = max(PAUSE, 20 * (time.thread_time() - start))
            if now == before != self.edition.latest:  # seen twice, so the editor has finished writing
                self.reload()
            before = now

    @contextmanager
    def watching(self) -> Iterator[None]:
        stop = threading.Event()
        threading.Thread(target=self._watch, args=(stop,), name="grundy-reload", daemon=True).start()
        try:
            yield
        finally:
            stop.set()
