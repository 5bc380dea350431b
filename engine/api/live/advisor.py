"""`grundy.LiveAdvisor`."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple, Self

from ...advice.offers import Ids
from ...advice.online.counts import ClickCounts
from ...advice.online.evidence import rating_evidence
from ...advice.online.posterior import Posterior
from ...advice.online.settings import CLICKS
from ...errors import GrundyError, InputError
from ...frames.profile import CheckedPairs, as_pairs
from ...frames.scalars import is_unknown, read_word
from ...numeric.blas import one_blas_thread
from ...store import Change, LoggedAnswer, Receipt, Store, StoreUnavailableError, read_events
from ...store.event_format import refusal
from ...store.keys import checked_key
from ...store.settings import StoreSettings
from ...text import fold, quote
from ..knowledge_base import KnowledgeBase
from ..reloading import log_bug
from .answers import Answer, answer_for, refreshed
from .items import ItemEditor, Row
from .learning import LogReader
from .people import (
    StoredPerson,
    checked_cells,
    identity,
    in_files,
    kept_profile,
    misspelt_users,
    read_person,
    whole_profile,
)
from .settings import LIVE
from .timeouts import TimedCalls
from .verdicts import store_verdicts
from .versions import Version

log = logging.getLogger("grundy")


class View(NamedTuple):
    """What one person's questions are answered from. Nothing that is asked of it is logged."""

    kb: KnowledgeBase  # of their variant, with the stored changes to items and what was learned
    profile: CheckedPairs  # to hand to it: with what is stored about them, and their own events
    revision: str
    variant: str | None
    user: str | None
    person: int  # a hash of what tells them from others


class LiveAdvisor:
    """An advisor that logs its answers in a store, and learns from the events that follow. Thread-safe."""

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
        self._ranking = threading.Semaphore(LIVE.ranking)
        #: Is told the variant of each answer that is given to the store.
        self.on_answer: Callable[[str], None] = lambda _: None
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

    # Advice

    def view(
        self,
        profile: Mapping[str, Any],
        visitor: object = None,
        variant: str | None = None,
        recall: bool = True,
    ) -> View:
        """For `why`, questions and the like. A `variant`, "A" or "B", holds over the person's own.

        That is for trying things out, so only then does a blank hide what is stored about a user.
        Raises StoreUnavailableError only for a profile that names a `user`.
        """
        visitor = None if visitor is None else _id(visitor, "visitor")
        return self._view(self._versions, profile, visitor, variant, recall)

    def _view(
        self,
        versions: list[Version],
        profile: Mapping[str, Any],
        visitor: str | None,
        variant: str | None,
        recall: bool,
    ) -> View:
        raw, version = as_pairs(profile), versions[0]
        # The first version must not refuse an attribute that only the second declares.
        reader = version.kb.reader
        shared = {key: raw[key] for key in raw if reader.keys.find(str(key))} if len(versions) > 1 else raw
        told = reader.read(shared)
        person = identity(version.kb, told, visitor)
        if len(versions) > 1:
            side = person & 1 if variant is None else int(variant == "B")
            version = versions[side]
            own, other = version.kb.reader.keys, versions[1 - side].kb.reader.keys
            raw = {key: raw[key] for key in raw if own.find(str(key)) or not other.find(str(key))}
            told = version.kb.reader.read(raw)
        stored = StoredPerson()
        if told.user or (visitor and recall):
            try:
                reading = partial(read_person, self.store, told.user, visitor if recall else None)
                stored = self._timed(reading, LIVE.user_wait if told.user else LIVE.visitor_wait)
            except StoreUnavailableError:
                if told.user:
                    raise
        if stored.change and variant is None:
            # A form's empty field must not lift a stored ban.
            keys, attributes = version.kb.reader.keys, version.kb.knowledge.attributes
            names = {key: keys.find(str(key)) for key, value in raw.items() if is_unknown(value)}
            raw = {key: value for key, value in raw.items() if names.get(key) not in attributes}
        whole = whole_profile(version, raw, told, visitor, stored)
        return View(version.kb, whole, version.revision, version.variant, told.user, person)

    def recommend(
        self,
        profile: Mapping[str, Any],
        n: int = 10,
        among: Ids = None,
        exclude: Ids = None,
        visitor: object = None,
        recall: bool = True,
    ) -> Answer:
        """The best `n` items, logged as shown. `visitor` tells a returning person who is no named user.

        Without `recall`, the caller keeps the visit itself: the visitor's past events are left out of their
        history, and asking again with the same attributes refreshes the earlier answer.
        """
        versions, visitor = self._versions, None if visitor is None else _id(visitor, "visitor")
        view = self._view(versions, profile, visitor, None, recall)
        own = view.person & 1 if len(versions) > 1 else 0
        with self._ranking:
            answer, logged = answer_for(versions[own], view.profile.checked, n, among, exclude)
        rival = versions[1 - own].knowledge if len(versions) > 1 else None
        entry = logged(user=view.user, visitor=visitor, person=view.person, rival=rival)
        earlier: list[LoggedAnswer] = []
        if visitor and not recall:
            with suppress(StoreUnavailableError):
                earlier = self.shown_to(visitor, LIVE.visitor_wait)
        id, due = refreshed(entry, earlier) if earlier else (entry.id, entry)
        if due:
            self.store.answers.add([due])
        if id == entry.id:
            self.on_answer(entry.variant or "A")
        return replace(answer, id=id) if earlier else answer

    def shown_to(self, visitor: str, wait: float = LIVE.user_wait) -> list[LoggedAnswer]:
        """A visitor's latest answers, the oldest of them first."""
        if self.store.answers.backlog:
            self._timed(self.store.answers.flush, wait)
        return self._timed(partial(self.store.answers.of_visitor, visitor, LIVE.latest_answers), wait)

    # Events

    @property
    def kinds(self) -> dict[str, float]:
        """The kinds of event that `record` accepts, with their weights."""
        return {name: weight for each in self._versions[::-1] for name, weight in each.kinds.weights.items()}

    def record(self, events: object) -> Receipt:
        """Store a list of events durably, or refuse them all. One that is sent again counts once."""
        batch, versions, faults = read_events(events), self._versions, []
        spelt: dict[str, str] = {}
        for number, event in enumerate(batch):
            if event["event"] not in spelt or "rating" in event or spelt[event["event"]] == "rate":
                found = [list(each.kinds.faults(event)) for each in versions]
                faults += [((number, field), cause) for field, cause in min(found, key=len)]
                if name := next(
                    filter(None, (each.kinds.names.find(event["event"]) for each in versions)), None
                ):
                    spelt[event["event"]] = name
            event["event"] = spelt.get(event["event"], event["event"])
        unknown = [at for at, each in enumerate(batch) if not (each.get("answer") or self._has(each["item"]))]
        if unknown:
            self._follow_items()  # another process may have put it just now
            lacking = (at for at in unknown if not self._has(batch[at]["item"]))
            faults += [((at, "item"), f"there is no item {quote(batch[at]['item'])}") for at in lacking]
        if users := {user for each in batch if (user := each.get("user"))}:
            misspelt = self._timed(partial(misspelt_users, self.store, versions[0].kb, users))
            named = ((at, each.get("user")) for at, each in enumerate(batch))
            faults += [((at, "user"), misspelt[user]) for at, user in named if user and user in misspelt]
        if faults:
            raise refusal(sorted(faults))
        if self.store.answers.backlog:
            self._timed(self.store.answers.flush)
        return self._timed(partial(self.store.events.record, batch))

    def judge(self, visitor: str, verdicts: Mapping[str, str | None]) -> None:
        """Keep what a visitor now says of items: a kind of event for each, or None to withdraw it."""
        names = {fold(name): name for name in self.kinds}
        kinds = {item: kind and names.get(fold(kind)) for item, kind in verdicts.items()}
        shown = self.shown_to(visitor, LIVE.visitor_wait)
        self._timed(partial(store_verdicts, self.store, visitor, kinds, shown), LIVE.user_wait)

    def _has(self, item: str) -> bool:
        """An item that was deleted can still be returned."""
        return item in self._changes or any(item in each.kb.advice.items.codes for each in self._versions)

    # Items

    @property
    def item_seq(self) -> int:
        """It grows with each change to an item that is in service; a `revision` is of the files alone."""
        return max((each.seq for each in self._versions[0].changes.values()), default=0)

    def item(self, id: object) -> Row:
        """The item's cells as they now are. Those of the file are text."""
        editor, id = self._editor(), _id(id, "item")
        if (row := editor.row(id, change := self._changes.get(id))) is None:
            raise InputError(f"there is no item {quote(id)}", "id")
        disputed = editor.disputed(change) if change else []
        return {editor.catalogue.key: id, **row} | ({"disputed": disputed} if disputed else {})

    def put_item(self, id: object, cells: Mapping[str, Any]) -> Row:
        """Add an item, or replace all its cells. A cell that is left out is unknown."""
        id = _id(id, "item")
        self._follow_items()
        known = self._versions[0].kb.advice.items.codes
        if id not in known and (meant := next((each for each in known if fold(each) == fold(id)), None)):
            raise InputError(f"{quote(id)} is nearly the id of the item {quote(meant)}; write that", "item")
        return self._change_item("put", id, self._editor().checked(id, cells))

    def patch_item(self, id: object, cells: Mapping[str, Any]) -> Row:
        """Change some cells of an item. None makes a cell unknown."""
        id = self._existing_item(id)
        return self._change_item("patch", id, self._editor().checked(id, cells))

    def delete_item(self, id: object) -> None:
        """It stays hidden, even if the file has it, until it is put or reset."""
        self._store_item(Change(self._existing_item(id), "delete"))

    def reset_item(self, id: object) -> None:
        """Forget all changes to an item, so that the file alone speaks of it."""
        id = _id(id, "item")
        self._follow_items()
        if id not in self._changes:
            self.item(id)
        self._store_item(Change(id, "reset"))

    def _editor(self) -> ItemEditor:
        if (editor := self._versions[0].editor) is None:
            raise InputError(
                'there is no catalogue to change; name one under "data", if only of a header row'
            )
        return editor

    def _existing_item(self, id: object) -> str:
        self._follow_items()
        self.item(id)
        return _id(id, "item")

    def _change_item(self, kind: Literal["put", "patch"], id: str, cells: Row) -> Row:
        row = self._editor().file_row(id) or {}
        self._store_item(
            Change(id, kind, cells, {key: row[key] for key in row if kind == "put" or key in cells})
        )
        return self.item(id)

    def _store_item(self, change: Change) -> None:
        self._timed(partial(self.store.items.apply, change))
        self._follow_items()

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
        with _noting:
            if new := {each.id: each for each in found if each.seq > self._changes_read}:
                self._changes, self._changes_read = self._changes | new, found[-1].seq

    # Users

    def user(self, id: object) -> dict[str, Any]:
        """The profile that is kept, from the files and the store. The user's events are not in it."""
        id, kb = _id(id, "user"), self._versions[0].kb
        stored = self._timed(partial(read_person, self.store, id, None))
        deleted = stored.change is not None and stored.change.kind == "delete"
        kept = None if deleted else kept_profile(kb, id, stored.change)
        if kept is None and (deleted or not (stored.events or in_files(kb, id))):
            raise InputError(f"there is no user {quote(id)}", "id")
        return {"user": id} | (kept or {})

    def put_user(self, id: object, profile: Mapping[str, Any]) -> dict[str, Any]:
        """Add a user, or replace all that is kept about them. Their events stay."""
        id = _id(id, "user")
        self._timed(partial(read_person, self.store, id, None))  # refuses a near miss
        return self._change_user("put", id, profile)

    def patch_user(self, id: object, profile: Mapping[str, Any]) -> dict[str, Any]:
        """Change some keys of a user's profile. None makes one unknown."""
        return self._change_user("patch", self.user(id)["user"], profile)

    def delete_user(self, id: object) -> bool:
        """Erase a user's profile, answers and events. Tells whether the files still have the id.

        If they do, requests that name it are refused until it is removed there, or put again.
        """
        id = _id(id, "user")
        if remains := any(in_files(each.kb, id) for each in self._versions):
            self._timed(partial(self.store.erase_user, id), LIVE.erase_wait)
            self._timed(partial(self.store.users.apply, Change(id, "delete")))
        elif not self._timed(partial(self.store.erase_user, id), LIVE.erase_wait):
            raise InputError(f"there is no user {quote(id)}", "id")
        return remains

    def _change_user(self, kind: Literal["put", "patch"], id: str, profile: object) -> dict[str, Any]:
        kb = self._versions[0].kb
        cells, row = checked_cells(kb, id, profile), kb.users.find(id) or {}
        change = Change(id, kind, cells, {key: row[key] for key in row if kind == "put" or key in cells})
        return {"user": id} | (
            kept_profile(kb, id, self._timed(partial(self.store.users.apply, change))) or {}
        )

    # Following the store

    def refresh(self) -> None:
        """Take up all that is stored, now. Inside `following` that happens by itself."""
        self._timed(self.store.answers.flush)
        self._follow_items()
        self._learn()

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


_noting = threading.Lock()


def _versions(
    kb: KnowledgeBase, variant: KnowledgeBase | None, revisions: Sequence[str | None]
) -> list[Version]:
    first, second, *_ = *revisions, None, None
    if variant is None:
        return [Version.of(kb, None, first)]
    return [Version.of(kb, "A", first), Version.of(variant, "B", second)]


def _id(raw: object, field: str) -> str:
    try:
        return checked_key(read_word(raw), field)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{field}: {error}", field) from None


def _repeat(job: Callable[[], object], seconds: float, stop: threading.Event) -> None:
    """Outlasts any failure, and logs each only once in a row."""
    failure, pause = "", min(seconds, LIVE.learn_every)
    while not stop.wait(pause):
        try:
            start = time.monotonic()
            job()
            # Learning rests longer than it works, which leaves the time to requests.
            failure, pause = (
                "",
                max(seconds, LIVE.rest * (time.monotonic() - start) * (seconds >= LIVE.learn_every)),
            )
        except Exception as error:
            if str(error) != failure and not stop.is_set():
                log.error("%s", error) if isinstance(error, GrundyError) else log_bug(
                    error, "following the store"
                )
            failure = str(error)
