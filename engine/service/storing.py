"""How routes reach the store, so that a database that hangs holds up nobody who does not need it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from anyio import to_thread
from fastapi import Request

from ..api.reloading import Snapshot
from ..errors import InputError
from .routing import ConcurrencyLimit, current_snapshot
from .schemas import PersonRequest, RawProfile
from .settings import THREADS

if TYPE_CHECKING:
    from ..api.live.advisor import LiveAdvisor

READING, WRITING = ConcurrencyLimit(THREADS.store_reads), ConcurrencyLimit(THREADS.store_writes)
_PROFILES_A_TURN = 100  # of a batch, so that other readers get their turns


class Visit(NamedTuple):
    """Whom a request is about, and the knowledge that serves them."""

    snapshot: Snapshot
    profile: RawProfile


def live_advisor(request: Request) -> "LiveAdvisor | None":
    """None if the server has no store."""
    backend = request.app.state.backend
    return backend.live if backend else None


def names_somebody(snapshot: Snapshot, profile: RawProfile, visitor: str | None = None) -> bool:
    """Whether the store has to be asked about this person."""
    find = snapshot.kb.reader.keys.find
    return visitor is not None or any(find(key) == "user" and profile[key] is not None for key in profile)


async def stored_view(
    request: Request, profile: RawProfile, visitor: str | None = None, variant: str | None = None
) -> Visit:
    """With a store: the person's version with the changes to items, and what is stored about the person."""
    snapshot = await current_snapshot(request)
    if (live := live_advisor(request)) is None:
        return Visit(snapshot, profile)
    find = partial(_visit, live, snapshot, profile, visitor, variant)
    return await READING.run(request, find) if names_somebody(snapshot, profile, visitor) else find()


async def visit_of(request: Request, body: PersonRequest) -> Visit:
    return await stored_view(request, body.profile, body.visitor, body.variant)


async def stored_views(
    request: Request, snapshot: Snapshot, profiles: Sequence[RawProfile]
) -> list[Visit | InputError]:
    """`stored_view` of each, or what is wrong with it."""
    if (live := live_advisor(request)) is None:
        return [Visit(snapshot, profile) for profile in profiles]

    def find(profile: RawProfile) -> Visit | InputError:
        try:
            return _visit(live, snapshot, profile)
        except InputError as error:
            return error

    visits: list[Visit | InputError] = []
    for start in range(0, len(profiles), _PROFILES_A_TURN):
        part = profiles[start : start + _PROFILES_A_TURN]
        work = partial(visits.extend, map(find, part))
        is_named = any(names_somebody(snapshot, profile) for profile in part)
        await (READING.run(request, work) if is_named else to_thread.run_sync(work))
    return visits


def _visit(
    live: "LiveAdvisor",
    snapshot: Snapshot,
    profile: RawProfile,
    visitor: str | None = None,
    variant: str | None = None,
) -> Visit:
    view = live.view(profile, visitor, variant)
    return Visit(replace(snapshot, kb=view.kb, revision=view.revision, variant=view.variant), view.profile)
