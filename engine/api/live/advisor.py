"""`grundy.LiveAdvisor`."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from ...advice.offers import Ids
from ...advice.users import blank_keys
from ...frames.profile import CheckedPairs, as_pairs
from ...store import LoggedAnswer, Receipt, StoreUnavailableError, read_events
from ...store.event_format import refusal
from ...text import fold, quote
from ..knowledge_base import KnowledgeBase
from .answers import Answer, answer_for, refreshed
from .editing import StoreEditor, read_id
from .people import StoredPerson, identity, misspelt_users, read_person, whole_profile
from .settings import LIVE
from .verdicts import store_verdicts
from .versions import Version


class View(NamedTuple):
    """What one person's questions are answered from. Nothing that is asked of it is logged."""

    kb: KnowledgeBase  # of their variant, with the stored changes to items and what was learned
    profile: CheckedPairs  # to hand to it: with what is stored about them, and their own events
    revision: str
    variant: str | None
    user: str | None
    person: int  # a hash of what tells them from others


class LiveAdvisor(StoreEditor):
    """An advisor that logs its answers in a store, and learns from the events that follow. Thread-safe."""

    #: Is told the variant of each answer that is given to the store.
    on_answer: Callable[[str], None] | None = None

    # Advice

    def view(
        self,
        profile: Mapping[str, Any],
        visitor: object = None,
        variant: str | None = None,
        recall: bool = True,
    ) -> View:
        """For `why`, questions and the like. A `variant`, "A" or "B", holds over the person's own.

        That is for trying things out, so only then does a blank hide a stored attribute.
        Raises StoreUnavailableError only for a profile that names a `user`.
        """
        visitor = None if visitor is None else read_id(visitor, "visitor")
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
                reading = partial(read_person, self.store, version.kb, told.user, visitor if recall else None)
                stored = self._timed(reading, LIVE.user_wait if told.user else LIVE.visitor_wait)
            except StoreUnavailableError:
                if told.user:
                    raise
        if stored.change and variant is None:  # a form's empty field hides nothing that was stored
            blanks = blank_keys(reader := version.kb.reader, raw) & version.kb.knowledge.attributes.keys()
            raw = {key: value for key, value in raw.items() if reader.key(key) not in blanks}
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
        wait: bool = True,
    ) -> Answer:
        """The best `n` items, logged as shown. `visitor` tells a returning person who is no named user.

        Without `recall`, the caller keeps the visit itself: the visitor's past events are left out of their
        history, and asking again with the same attributes refreshes the earlier answer. Without `wait`, the
        caller must `store.answers.settle()` before it hands the answer on.
        """
        versions, visitor = self._versions, None if visitor is None else read_id(visitor, "visitor")
        view = self._view(versions, profile, visitor, None, recall)
        own = view.person & 1 if len(versions) > 1 else 0
        answer, logged = answer_for(versions[own], view.profile.checked, n, among, exclude)
        rival = versions[1 - own].knowledge if len(versions) > 1 else None
        entry = logged(user=view.user, visitor=visitor, person=view.person, rival=rival)
        earlier: list[LoggedAnswer] = []
        if visitor and not recall:
            with suppress(StoreUnavailableError):
                earlier = self.shown_to(visitor, LIVE.visitor_wait)
        id, due = refreshed(entry, earlier) if earlier else (entry.id, entry)
        if due:
            self.store.answers.add([due], wait)
        if id == entry.id and self.on_answer:
            self.on_answer(entry.variant or "A")
        return replace(answer, id=id) if earlier else answer

    def shown_to(self, visitor: str, wait: float = LIVE.user_wait) -> list[LoggedAnswer]:
        """A visitor's latest answers, the oldest of them first."""
        if self.store.answers.backlog:
            self._timed(self.store.answers.flush, wait)
        return self._timed(partial(self.store.answers.of_visitor, visitor, LIVE.latest_answers), wait)

    # Events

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
        if faults:
            raise refusal(sorted(faults))
        if self.store.answers.backlog:
            self._timed(self.store.answers.flush)
        return self._timed(partial(self.store.events.record, batch, partial(misspelt_users, versions[0].kb)))

    def judge(self, visitor: str, verdicts: Mapping[str, str | None]) -> None:
        """Keep what a visitor now says of items: a kind of event for each, or None to withdraw it."""
        names = {fold(name): name for name in self.kinds}
        kinds = {item: kind and names.get(fold(kind)) for item, kind in verdicts.items()}
        shown = self.shown_to(visitor, LIVE.visitor_wait)
        self._timed(partial(store_verdicts, self.store, visitor, kinds, shown), LIVE.user_wait)

    def _has(self, item: str) -> bool:
        """An item that was deleted can still be returned."""
        return item in self._changes or any(item in each.kb.advice.items.codes for each in self._versions)
