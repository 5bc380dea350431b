"""Refusals and crashes as JSON replies: the cause, and the field at fault."""

import time
from collections.abc import Mapping
from typing import TypedDict

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from ..api.reloading import Snapshot, log
from ..errors import InputError
from ..text import quote, suggest

_SECONDS_BETWEEN_REPORTS = 10  # of an outage


class RequestError(InputError):
    """Bad input with an HTTP status of its own."""

    def __init__(self, status: int, message: str, field: str | None = None) -> None:
        super().__init__(message, field)
        self.status = status


class RevisionKeys(TypedDict, total=False):
    revision: str
    stale: bool
    variant: str


def revision_keys(snapshot: Snapshot) -> RevisionKeys:
    """What every reply says of the knowledge that made it."""
    keys = RevisionKeys(revision=snapshot.revision)
    if snapshot.stale:
        keys["stale"] = True
    if snapshot.variant:
        keys["variant"] = snapshot.variant
    return keys


def status_of(error: InputError) -> int:
    """404 for an id that the data does not have, and 422 for other bad input."""
    if isinstance(error, RequestError):
        return error.status
    return 404 if error.field == "user" else 422


def error_reply(
    status: int,
    message: str,
    field: str | None,
    headers: Mapping[str, str] | None = None,
    snapshot: Snapshot | None = None,
) -> Response:
    about = revision_keys(snapshot) if snapshot else {}
    return JSONResponse({"error": message, "field": field, **about}, status, headers)


def crash_reply() -> Response:
    return error_reply(500, "this is a bug in Grundy; see its log", None)


def invalid_request(error: RequestValidationError, body: type[BaseModel] | None) -> InputError:
    """The most telling of Pydantic's complaints: an unknown key often explains a missing one."""
    first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    steps = first["loc"][1:] or first["loc"]
    field = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    if first["type"] == "extra_forbidden" and body and len(steps) == 1:
        hint = suggest(field, body.model_fields)
        return InputError(f"{quote(field)} is not a key of this body; {hint}", field)
    return InputError(f"{field}: {first['msg'].removeprefix('Input ').removeprefix('Value error, ')}", field)


async def on_input_error(request: Request, error: InputError) -> Response:
    snapshot = getattr(request.state, "snapshot", None) or request.app.state.reloader.snapshot
    return error_reply(status_of(error), str(error), error.field, snapshot=snapshot)


async def on_store_away(request: Request, error: Exception) -> Response:
    """The cause names the database, so it goes to the log and not to the caller."""
    state, now = request.app.state, time.monotonic()
    if now >= getattr(state, "quiet_until", 0):
        state.quiet_until = now + _SECONDS_BETWEEN_REPORTS
        log.error("%s", error)
    message = "the store cannot be used just now (the server's log says why); send this again later"
    return error_reply(503, message, None, {"retry-after": "1"})


async def on_unknown_route(request: Request, error: HTTPException) -> Response:
    message = (
        f"there is no {request.method} {quote(request.scope['path'])}; /openapi.json lists what there is"
    )
    return error_reply(error.status_code, message, None, error.headers)


async def on_crash(_: Request, __: Exception) -> Response:
    return crash_reply()
