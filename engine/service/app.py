"""The FastAPI application: its routers, error handlers and middleware."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from typing import TYPE_CHECKING

from anyio import create_task_group
from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from ..api.reloading import Reloader
from ..errors import InputError
from ..store import StoreUnavailableError
from . import errors, openapi
from .access import AccessControl
from .metrics import RequestTimer, ServerMetrics
from .routers import activity, advice, ask, expert, explanations, health, pages, questions, records
from .schemas import ErrorReply
from .settings import ServerSettings

if TYPE_CHECKING:
    from .backend import StoreBackend

ROUTERS = (advice, explanations, questions, health, openapi, expert, pages, ask)


def create_app(
    reloader: Reloader, settings: ServerSettings, backend: "StoreBackend | None" = None
) -> ASGIApp:
    """Routes find the arguments in `request.app.state`. There is a `backend` if there is a store."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with backend.following() if backend else nullcontext(), reloader.following():
            async with create_task_group() as tasks:
                tasks.start_soon(health.keep_gauges, app)
                yield
                tasks.cancel_scope.cancel()

    app = FastAPI(
        openapi_url=None,  # which also leaves out the pages that load scripts from other sites
        redirect_slashes=False,
        lifespan=lifespan,
        responses={"4XX": {"model": ErrorReply, "description": "Refused."}},
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # its records could quote profiles
        exception_handlers={
            InputError: errors.on_input_error,
            StoreUnavailableError: errors.on_store_away,
            HTTPException: errors.on_unknown_route,
            Exception: errors.on_crash,
        },
    )
    app.state.reloader, app.state.settings, app.state.semaphores = reloader, settings, {}
    app.state.backend, app.state.metrics = backend, ServerMetrics()
    for module in ROUTERS:
        app.include_router(module.router)
    app.include_router(records.router if backend else records.switched_off)
    if backend:
        app.include_router(activity.router)
        backend.live.store.events.on_recorded = app.state.metrics.count_events
        backend.live.on_answer = lambda variant: app.state.metrics.answers.labels(variant).inc()
    guarded = RequestTimer(AccessControl(app, settings), app.state.metrics)
    if settings.origins:
        return CORSMiddleware(
            guarded, settings.origins, ["GET", "POST", "PUT", "PATCH", "DELETE"], ["authorization"]
        )
    return guarded
