"""The knowledge in service, kept in step with a store: its changes to items, and what its logs teach."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Self

from ...advice.online.counts import ClickCounts
from ...advice.online.evidence import rating_evidence
from ...advice.online.posterior import Posterior
from ...advice.online.settings import CLICKS
from ...errors import GrundyError
from ...numeric.blas import one_blas_thread
from ...store import Change, Store, StoreUnavailableError
from ...store.settings import StoreSettings
from ..knowledge_base import KnowledgeBase
from ..reloading import log_bug
from .learning import LogReader
from .settings import LIVE
from .timeouts import TimedCalls
from .versions import Version

log = logging.getLogger("grundy")


class StoreFollower:
    """Holds a `Version` for each knowledge base. A request takes them once, and threads replace them."""

    def __init__(
        self,
        kb: KnowledgeBase,
        store: str | os.PathLike[str] | Store,
        *,
        variant: KnowledgeBase | None = None,
        seed: int | None = None,
        keep_days: float | None = None,
        revisions: Sequence[str | None] = (),
    ) -> None:
        """`store` is a path or a postgresql:// URL. With a `variant`, people are split between the two.

        `seed` changes which items are explored for whom. Answers expire after `keep_days`.
        """
        settings = StoreSettings() if keep_days is None else StoreSettings(keep_days=keep_days)
        self._versions = _versions(kb, variant, revisions)
        self._owns_store = not isinstance(store, Store)
        self.store = store if isinstance(store, Store) else Store(store, settings=settings)
        self._timed, self._seed = TimedCalls(self.store), seed or 0
        self._changes: dict[str, Change] = {}  # to items; replaced, never changed
        self._changes_read = 0
        self._swapping = threading.Lock()  # held while the versions are replaced; no request waits for it
        self._noting = threading.Lock()  # held while changes are added
        self._weights_kept: Mapping[str, float] = {}
        self._log, self._learning = LogReader(self.store), threading.Lock()
        self._fitted: tuple[ClickCounts | None, list[KnowledgeBase]] = None, []  # what the posteriors are of
        self._posteriors: list[Posterior] = []
        try:
            self._first_items = self._log.first_items(self._versions[0].kb.advice.items.ids)
            self._follow_items()
            # A long log without a checkpoint is left to `following` or `refresh`.
            deadline = time.monotonic() + LIVE.first_reading
            self._learn(lambda: time.monotonic() < deadline)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Write the answers that still wait, and close the store if this advisor opened it."""
        with suppress(StoreUnavailableError):
            self._timed(self._log.save)
        self._timed.close()
        if self._owns_store:
            self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def use(
        self, kb: KnowledgeBase, variant: KnowledgeBase | None = None, revisions: Sequence[str | None] = ()
    ) -> None:
        """Put other knowledge in service, with the changes and what was learned. It needs no database."""
        versions = [each.with_changes(self._changes) for each in _versions(kb, variant, revisions)]
        with self._swapping:
            self._serve([each.with_changes(self._changes) for each in versions])

    def _serve(self, versions: list[Version]) -> None:
        """With the latest posteriors. A second version takes the first one's until it has its own."""
        for version, posterior in zip(versions, self._posteriors * 2, strict=False):
            version.learn(posterior, self._first_items, self._seed)
        self._versions = versions

    @property
    def kinds(self) -> dict[str, float]:
        """The kinds of event that `record` accepts, with their weights."""
        return {name: weight for each in self._versions[::-1] for name, weight in each.kinds.weights.items()}

    @property
    def item_seq(self) -> int:
        """It grows with each change to an item that is in service; a `revision` is of the files alone."""
        return max((each.seq for each in self._versions[0].changes.values()), default=0)

    def refresh(self) -> None:
        """Take up all that is stored, now. Inside `following` that happens by itself."""
        self._timed(self.store.answers.flush)
        self._follow_items()
        self._learn()

    def _follow_items(self) -> None:
        """Bring the stored changes into service. Callers that come at once share one rebuild."""
        found, last = list[Change](), self._changes_read
        while page := self._timed(partial(self.store.items.after, last)):
            found, last = found + page, page[-1].seq
        if found:
            self._note_changes(found)
        if self._is_behind():
            with self._swapping:
                if self._is_behind():
                    changes = self._changes
                    self._serve([each.with_changes(changes) for each in self._versions])

    def _is_behind(self) -> bool:
        changes = self._changes
        return any(changes and each.editor and each.changes is not changes for each in self._versions)

    def _note_changes(self, found: list[Change]) -> None:
        with self._noting:
            if new := {each.id: each for each in found if each.seq > self._changes_read}:
                self._changes, self._changes_read = self._changes | new, found[-1].seq

    def _learn(self, going_on: Callable[[], bool] = lambda: True) -> None:
        """Count what is new in the logs, and fit the click models if that changes anything."""
        with self._learning:
            if (kinds := self.kinds) != self._weights_kept:
                self.store.remember_weights(kinds)
                self._weights_kept = kinds
            self._log.read([each.kinds for each in self._versions], going_on)
            versions, counts = self._versions, self._log.progress.counts
            if counts is self._fitted[0] and [each.files for each in versions] == self._fitted[1]:
                return
            with one_blas_thread():
                posteriors = [
                    Posterior(counts, each.features(self._first_items, True), CLICKS) for each in versions
                ]
            with self._swapping:
                self._posteriors, self._fitted = posteriors, (counts, [each.files for each in versions])
                self._serve(self._versions)

    def evidence(self) -> list[dict[str, object]]:
        """Each rating of the first version, beside what that stereotype's people were shown and chose."""
        return rating_evidence(self._log.progress.counts, self._versions[0].kb.advice)

    @contextmanager
    def following(self) -> Iterator[None]:
        """For the length of the block, threads take up changes to items, learn, and expire old answers."""
        stop = threading.Event()
        jobs: list[tuple[Callable[[], object], float]] = [
            (self._follow_items, LIVE.items_every),
            (partial(self._learn, lambda: not stop.is_set()), LIVE.learn_every),
            (self._log.save, LIVE.checkpoint_every),
            (self.store.expire, LIVE.expire_every),
        ]
        for job in jobs:
            threading.Thread(target=_repeat, args=(*job, stop), name="grundy-follow", daemon=True).start()
        try:
            yield
        finally:
            stop.set()


def _versions(
    kb: KnowledgeBase, variant: KnowledgeBase | None, revisions: Sequence[str | None]
) -> list[Version]:
    first, second, *_ = *revisions, None, None
    if variant is None:
        return [Version.of(kb, None, first)]
    return [Version.of(kb, "A", first), Version.of(variant, "B", second)]


def _repeat(job: Callable[[], object], seconds: float, stop: threading.Event) -> None:
    """Outlasts any failure, and logs each only once in a row."""
    failure, pause = "", min(seconds, LIVE.learn_every)
    while not stop.wait(pause):
        try:
            start = time.monotonic()
            job()
            rest = LIVE.rest * (time.monotonic() - start) if seconds >= LIVE.learn_every else 0
            failure, pause = "", max(seconds, min(rest, LIVE.longest_rest))
        except Exception as error:
            if str(error) != failure and not stop.is_set():
                if isinstance(error, GrundyError):
                    log.error("%s", error)
                else:
                    log_bug(error, "following the store")
            failure = str(error)
