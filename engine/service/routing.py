"""What every router is built from: the route class, the current snapshot, and limits on concurrency."""

import codecs
import json
from collections.abc import AsyncIterator, Callable, Coroutine
from itertools import chain
from typing import Annotated, Any, TypeVar

import orjson
from anyio import Semaphore, to_thread
from anyio.lowlevel import checkpoint
from fastapi import APIRouter, Depends, Request, Response, params
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, JsonValue
from starlette.requests import ClientDisconnect

from ..api.reloading import Snapshot
from ..errors import InputError
from ..text import listing, quote
from .errors import RequestError, invalid_request
from .settings import MOST_BYTES, MOST_DEPTH

T = TypeVar("T")
JsonObject = dict[str, JsonValue]


async def current_snapshot(request: Request) -> Snapshot:
    snapshot: Snapshot = request.app.state.reloader.snapshot
    request.state.snapshot = snapshot  # so that a refusal names the same revision
    return snapshot


#: A parameter of this type gets the knowledge in service.
CurrentSnapshot = Annotated[Snapshot, Depends(current_snapshot)]


class ConcurrencyLimit:
    """Lets `count` requests work at once. The rest wait without taking a thread."""

    def __init__(self, count: int) -> None:
        self.count = count
        # The turn ends before the reply is sent, so that a slow reader does not keep it.
        self.dependency = params.Depends(self._take_turn, scope="function")

    def turn(self, request: Request) -> Semaphore:
        """For `async with`. Each app has its own, since it belongs to an event loop."""
        semaphores: dict[ConcurrencyLimit, Semaphore] = request.app.state.semaphores
        if self not in semaphores:
            semaphores[self] = Semaphore(self.count, fast_acquire=True)
        return semaphores[self]

    async def run(self, request: Request, work: Callable[[], T]) -> T:
        """On a thread, when its turn has come."""
        async with self.turn(request):
            return await to_thread.run_sync(work)

    async def run_here(self, request: Request, work: Callable[[], T]) -> T:
        """On the event loop. The loop goes round first, so a rush of such work keeps nothing else waiting."""
        async with self.turn(request):
            await checkpoint()
            return work()

    async def _take_turn(self, request: Request) -> AsyncIterator[None]:
        async with self.turn(request):
            yield


def at_most(count: int) -> params.Depends:
    """A route's dependency that gives it a ConcurrencyLimit of its own."""
    return ConcurrencyLimit(count).dependency


def json_router(prefix: str = "", **options: Any) -> APIRouter:
    """A router of `JsonRoute`s. `options` are those of APIRouter."""
    return APIRouter(prefix=prefix, route_class=JsonRoute, **options)


class JsonReply(Response):
    """For plain data that is too much to validate each time. The route declares its `response_model`."""

    media_type = "application/json"

    def render(self, content: object) -> bytes:
        return orjson.dumps(content)


class ParsedRequest(Request):
    """A request whose body has been read as JSON, whatever its Content-Type said."""

    def __init__(self, request: Request, body: bytes, parsed: JsonObject) -> None:
        headers = [each for each in request.scope["headers"] if each[0] != b"content-type"]
        request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
        super().__init__(request.scope, request.receive)
        self.raw, self.parsed = body, parsed

    async def body(self) -> bytes:
        return self.raw

    async def json(self) -> JsonObject:
        return self.parsed


class JsonRoute(APIRoute):
    """Refuses unknown parameters, and bodies that are too large, too deep or repeat a key.

    A body's model may raise the limit of size with a class variable `most_bytes`.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        declared = self.body_field and self.body_field.field_info.annotation
        model = declared if isinstance(declared, type) and issubclass(declared, BaseModel) else None
        most_bytes = getattr(model, "most_bytes", MOST_BYTES)
        parameters = [each.alias for each in self.dependant.query_params]

        async def checked(request: Request) -> Response:
            if self.body_field:
                _refuse_unknown_parameters(request, parameters)
                body = await _read_body(request, most_bytes)
                is_large = len(body) > MOST_BYTES // 16
                parsed = await to_thread.run_sync(_parse_object, body) if is_large else _parse_object(body)
                request = ParsedRequest(request, body, parsed)
            try:
                return await handle(request)
            except RequestValidationError as error:
                raise invalid_request(error, model) from None

        return checked


def _refuse_unknown_parameters(request: Request, known: list[str]) -> None:
    for name in request.query_params:
        if name not in known:
            hint = f"all but {listing(known)} goes in the body" if known else "all goes in the body"
            raise InputError(f"{quote(name)} is not a parameter; {hint}", name)


async def _read_body(request: Request, most: int) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > most:
                limit = f"{most >> 20} MB" if most >> 20 else f"{most >> 10} KB"
                raise RequestError(413, f"body: it is larger than the limit of {limit}", "body")
    except ClientDisconnect:
        raise RequestError(400, "body: it was cut off", "body") from None
    return bytes(body)


def _parse_object(body: bytes) -> JsonObject:
    try:
        parsed = orjson.loads(body.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        cause = f"line {error.lineno}, column {error.colno}: {error.msg}" if body else "it is empty"
        raise RequestError(400, f"body: this is not JSON in UTF-8; {cause}", "body") from None
    if not isinstance(parsed, dict):
        raise InputError('body: it must be a JSON object, as in {"name": value}', "body")
    if body.count(b"[") + body.count(b"{") > MOST_DEPTH and _is_too_deep(parsed):
        raise RequestError(400, f"body: it is nested more than {MOST_DEPTH} deep", "body")
    if body.count(b":") > len(parsed):  # or else no key can have been given twice
        json.loads(body, object_pairs_hook=_refuse_repeated_keys)
    return parsed


def _is_too_deep(parsed: JsonObject) -> bool:
    level: list[JsonObject | list[JsonValue]] = [parsed]
    for _ in range(MOST_DEPTH):
        parts = chain.from_iterable(each.values() if isinstance(each, dict) else each for each in level)
        level = [part for part in parts if isinstance(part, dict | list)]
    return bool(level)


def _refuse_repeated_keys(pairs: list[tuple[str, object]]) -> None:
    seen = set()
    for key, _ in pairs:
        if key in seen:
            raise InputError(f"{key}: it is given twice", key)
        seen.add(key)
