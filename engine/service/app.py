"""The routes: parse, call, show."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import lru_cache
from importlib import resources
from pathlib import PurePath
from typing import Any

from anyio import CapacityLimiter, Lock, to_process, to_thread
from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from pydantic import BaseModel
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from ..errors import InputError
from ..text import quote
from . import answers, shapes, views
from .description import describe, takes
from .editions import Edition, Shelf
from .guard import Guard
from .messages import Shape, apology, fault, parse_object, read_body, reply, shaped
from .settings import MOST_BATCH_BYTES, MOST_BYTES, MOST_ITEMS

TOP = 5  # as for `consult`
SMALL_CATALOGUE = 2_000  # ranking it costs about as much as handing it to a thread
_FAULTS: dict[int | str, dict[str, Any]] = {"4XX": {"model": shapes.Fault, "description": "Refused."}}
_TOP = {
    "name": "top",
    "in": "query",
    "description": "How many items to recommend.",
    "schema": {"type": "integer", "minimum": 0, "maximum": MOST_ITEMS, "default": TOP},
}
_MEDIA = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def create_app(shelf: Shelf) -> ASGIApp:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with shelf.watching():
            yield

    app = FastAPI(
        openapi_url=None,  # which also leaves out the pages that load scripts from other sites
        redirect_slashes=False,
        lifespan=lifespan,
        responses=_FAULTS,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # its records could quote profiles
        exception_handlers={InputError: _refuse, HTTPException: _refuse_route, Exception: _apologise},
    )
    routes = Routes(app, shelf)
    routes.add_all()
    guarded = Guard(routes.dispatch, shelf.settings)
    if origins := shelf.settings.origins:
        return CORSMiddleware(guarded, origins, ["GET", "POST"], ["authorization"])
    return guarded


class Routes:
    def __init__(self, app: FastAPI, shelf: Shelf) -> None:
        self.app, self.shelf = app, shelf
        # More threads would only fight the event loop for the interpreter. Quick work has a queue of its own.
        self.quick, self.live, self.bulk = CapacityLimiter(2), CapacityLimiter(1), CapacityLimiter(1)
        self.reviewing, self.reviewed = Lock(), ("", dict[str, Any]())

    def add_all(self) -> None:
        self.app.post(
            "/v1/infer",
            operation_id="infer",
            summary="Stereotypes, beliefs, bans and items for one person",
            response_model=shapes.Inference,
            openapi_extra=takes(None) | {"parameters": [_TOP]},
        )(self.infer)
        for summary, answer, body, result, queue in (
            ("The best items", answers.recommend, shapes.Recommend, shapes.Recommendations, self.quick),
            ("Why, or why not", answers.why, shapes.Why, shapes.Explanation, self.live),
            ("What to ask next", answers.next_question, shapes.NextQuestion, shapes.Asked, self.live),
            ("Which item to ask about", answers.next_item, shapes.NextItem, shapes.Item, self.quick),
            ("Infer for many people", answers.batch, shapes.Batch, shapes.Inferences, self.bulk),
        ):
            self.app.post(
                f"/v1/{answer.__name__.replace('_', '-')}",
                operation_id=answer.__name__,
                summary=summary,
                response_model=result,
                openapi_extra=takes(body),
            )(self.endpoint(answer, body, queue))  # type: ignore[arg-type]
        self.app.get("/health", operation_id="health", response_model=shapes.Health)(self.health)
        self.app.add_route("/openapi.json", self.openapi)
        self.app.add_route("/expert/outline", self.outline)
        self.app.add_route("/expert/review", self.review)
        self.app.add_route(
            "/expert/view", self.endpoint(views.view, shapes.AboutPerson, self.quick), ["POST"]
        )
        for file in resources.files(__package__).joinpath("page").iterdir():
            if media := _MEDIA.get(PurePath(file.name).suffix):
                path = "/" if file.name == "index.html" else f"/page/{file.name}"
                self.app.add_route(path, _constant(file.read_bytes(), media))

    async def dispatch(self, scope: Scope, receive: Receive, send: Send) -> None:
        """FastAPI's layers cost more than inferring does, so /v1/infer goes round them."""
        if scope.get("path") != "/v1/infer" or scope["method"] != "POST":
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        try:
            response = await self.infer(request)
        except InputError as error:
            response = await _refuse(request, error)
        return await response(scope, receive, send)

    async def infer(self, request: Request) -> Response:
        top = _top(request.scope["query_string"])
        profile, edition = parse_object(await read_body(request)), self.shelf.edition
        if edition.kb.has_items and _is_slow(edition, profile, top):
            return await _aside(lambda: edition.report(profile, top), self.quick)
        return reply(edition.report(profile, top))

    def endpoint(
        self, answer: Callable[[Edition, Shape], object], shape: type[Shape], queue: CapacityLimiter
    ) -> Callable[[Request], Any]:
        async def respond(request: Request) -> Response:
            _refuse_parameters(request.query_params, "this endpoint takes its settings in the body")
            body = await read_body(request, _most_bytes(shape))
            return await _aside(lambda: answer(self.shelf.edition, shaped(body, shape)), queue)

        return respond

    async def health(self, request: Request) -> Response:
        return reply(answers.health(self.shelf.edition, request.scope["trusted"]))

    async def openapi(self, _: Request) -> Response:
        needs_token = self.shelf.settings.token is not None
        return await _aside(lambda: describe(self.app, self.shelf.edition, needs_token), self.live)

    async def outline(self, _: Request) -> Response:
        return await _aside(lambda: views.outline(self.shelf.edition), self.quick)

    async def review(self, _: Request) -> Response:
        """In another process, so that seconds of checking hold up nothing here."""
        async with self.reviewing:
            if self.reviewed[0] != (revision := self.shelf.edition.revision):
                files = self.shelf.home, self.shelf.settings.tables
                self.reviewed = revision, await to_process.run_sync(views.review, *files, cancellable=True)
            return reply(self.reviewed[1])


async def _aside(answer: Callable[[], object], queue: CapacityLimiter) -> Response:
    return await to_thread.run_sync(lambda: reply(answer()), limiter=queue)


def _is_slow(edition: Edition, profile: dict[str, Any], top: int) -> bool:
    return (top > 0 and len(edition.kb.counsel.stock) > SMALL_CATALOGUE) or edition.may_have_history(profile)


def _most_bytes(shape: type[BaseModel]) -> int:
    return MOST_BATCH_BYTES if shape is shapes.Batch else MOST_BYTES


def _refuse_parameters(parameters: QueryParams, mend: str, *known: str) -> None:
    for name in parameters:
        if name not in known:
            raise InputError(f"{quote(name)} is not a parameter; {mend}", name)


@lru_cache(64)
def _top(query: bytes) -> int:
    parameters = QueryParams(query)
    _refuse_parameters(parameters, "there is only top, and the profile goes in the body", "top")
    written = parameters.get("top", str(TOP))
    if not (written.isdecimal() and len(written) < 9 and int(written) <= MOST_ITEMS):
        raise InputError(f"top: {quote(written)} is not a whole number from 0 to {MOST_ITEMS:,}", "top")
    return int(written)


def _constant(content: bytes, media: str) -> Callable[[Request], Any]:
    async def respond(_: Request) -> Response:
        return Response(content, media_type=media)

    return respond


async def _refuse(_: Request, error: InputError) -> Response:
    return fault(answers.status_of(error), str(error), error.field)


async def _apologise(_: Request, __: Exception) -> Response:
    return apology()


async def _refuse_route(request: Request, error: HTTPException) -> Response:
    message = (
        f"there is no {request.method} {quote(request.scope['path'])}; /openapi.json lists what there is"
    )
    return fault(error.status_code, message, None, error.headers)
