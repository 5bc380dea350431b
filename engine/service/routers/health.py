"""Whether the server runs on its files as they are now, and its metrics."""

from dataclasses import replace
from typing import Literal

from anyio import sleep
from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import Field
from starlette.datastructures import State

from ...api.reloading import Snapshot
from ..routing import at_most, json_router
from ..schemas import ReplyPart, omitted_if_none
from ..storing import live_advisor

router = json_router()

GAUGE_INTERVAL = 1  # seconds


class ProblemSchema(ReplyPart):
    code: str
    severity: Literal["error", "warning", "note"]
    file: str
    line: int
    column: int
    message: str


class HealthReply(ReplyPart):
    """A caller without the token gets only the status."""

    status: Literal["ok", "stale"] = Field(description="Stale: the last save is not in service.")
    revision: str | None = omitted_if_none("A hash of the YAML and the tables in service.")
    errors: list[ProblemSchema] | None = omitted_if_none("Why the last save did not load.")
    waiting: list[str] | None = omitted_if_none("Files that look cut short, and are being waited for.")
    store: Literal["ok", "away"] | None = omitted_if_none("Whether the store, if there is one, can be used.")
    item_changes: int | None = omitted_if_none("The number of the last change to an item that is in service.")


def _condition(state: State) -> Snapshot:
    """The knowledge in service, with the faults of the variant's files too."""
    snapshot: Snapshot = state.reloader.snapshot
    if not (state.backend and state.backend.variant):
        return snapshot
    other = state.backend.variant.snapshot
    errors, waiting = ((*snapshot.errors, *other.errors), (*snapshot.waiting, *other.waiting))
    return replace(snapshot, errors=tuple(dict.fromkeys(errors)), waiting=tuple(dict.fromkeys(waiting)))


@router.get("/health")
async def health(request: Request) -> HealthReply:
    snapshot = _condition(request.app.state)
    details: dict[str, object] = {
        "revision": snapshot.revision,
        "errors": [each.to_dict() | {"excerpt": each.place.excerpt("")} for each in snapshot.errors],
        "waiting": [str(path) for path in snapshot.waiting] or None,
    }
    if live := live_advisor(request):
        details |= {"store": "away" if live.store.is_away else "ok", "item_changes": live.item_seq}
    status = {"status": "stale" if snapshot.stale else "ok"}
    return HealthReply.model_validate(status | details if request.scope["trusted"] else status)


@router.get("/metrics", include_in_schema=False, dependencies=[at_most(1)])
def metrics(request: Request) -> Response:
    _set_gauges(request.app.state)
    return Response(request.app.state.metrics.exposition(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


async def keep_gauges(app: FastAPI) -> None:
    """Each worker sets its own, since any one of them may be asked for all."""
    while True:
        _set_gauges(app.state)
        await sleep(GAUGE_INTERVAL)


def _set_gauges(state: State) -> None:
    state.metrics.stale.set(_condition(state).stale)
    if state.backend:
        store = state.backend.live.store
        state.metrics.store_away.set(store.is_away)
        state.metrics.backlog.set(store.answers.backlog)
