"""The FastAPI application: its routers, error handlers and middleware."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from ..api.reloading import Reloader
from ..errors import InputError
from . import errors, openapi
from .access import AccessControl
from .routers import advice, expert, explanations, health, pages, questions
from .schemas import ErrorReply
from .settings import ServerSettings

ROUTERS = (advice, explanations, questions, health, openapi, expert, pages)


def create_app(reloader: Reloader, settings: ServerSettings) -> ASGIApp:
    """Routes find both arguments in `request.app.state`."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with reloader.following():
            yield

    app = FastAPI(
        openapi_url=None,  # which also leaves out the pages that load scripts from other sites
        redirect_slashes=False,
        lifespan=lifespan,
        responses={"4XX": {"model": ErrorReply, "description": "Refused."}},
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # its records could quote profiles
        exception_handlers={
            InputError: errors.on_input_error,
            HTTPException: errors.on_unknown_route,
            Exception: errors.on_crash,
        },
    )
    app.state.reloader, app.state.settings, app.state.semaphores = reloader, settings, {}
    for module in ROUTERS:
        app.include_router(module.router)
    guarded = AccessControl(app, settings)
    if settings.origins:
        return CORSMiddleware(guarded, settings.origins, ["GET", "POST"], ["authorization"])
    return guarded
