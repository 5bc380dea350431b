"""Running the app on uvicorn."""

import logging
import os
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from ..api.reloading import Reloader, log
from ..errors import GrundyError, InputError
from .app import create_app
from .metrics import SHARED_FOLDER
from .public import DeadlineProtocol
from .settings import ServerSettings

if TYPE_CHECKING:
    from .backend import StoreBackend


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {cause}; see --host and --port") from None


def address(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def open_backend(reloader: Reloader, settings: ServerSettings) -> "StoreBackend | None":
    if settings.store is None:
        return None
    from .backend import StoreBackend

    return StoreBackend(reloader, settings)


def serve(
    reloader: Reloader,
    settings: ServerSettings,
    listener: socket.socket,
    workers: int,
    backend: "StoreBackend | None" = None,
) -> None:
    """Until Ctrl-C. Each of several workers loads and watches the files, and the store, for itself."""
    if workers == 1:
        return run(partial(_app, reloader, settings, backend), listener, 1, settings.public)
    if backend:
        backend.live.close()
    with TemporaryDirectory(prefix="grundy-metrics-") as folder:
        os.environ[SHARED_FOLDER] = folder
        return run(partial(_worker_app, settings), listener, workers, settings.public)


def configure(factory: Callable[[], ASGIApp], workers: int, public: bool = False) -> uvicorn.Config:
    return uvicorn.Config(
        factory,
        factory=True,
        workers=workers,
        ws="none",
        log_level="warning",
        access_log=False,
        http=DeadlineProtocol if public else "auto",
        proxy_headers=public,  # the limit of rate needs the visitor's address; see FORWARDED_ALLOW_IPS
        server_header=False,
        timeout_graceful_shutdown=5,
        timeout_worker_healthcheck=60,  # a first start compiles the kernel
    )


def run(factory: Callable[[], ASGIApp], listener: socket.socket, workers: int, public: bool = False) -> None:
    config = configure(factory, workers, public)
    with listener, suppress(KeyboardInterrupt):
        if workers > 1:
            Multiprocess(config, sockets=[listener]).run()
        else:
            uvicorn.Server(config).run([listener])


def _app(reloader: Reloader, settings: ServerSettings, backend: "StoreBackend | None") -> ASGIApp:
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    # The event loop waits this long for the interpreter at every turn while a thread explains or reloads.
    sys.setswitchinterval(0.0005)
    return create_app(reloader, settings, backend)


def _worker_app(settings: ServerSettings) -> ASGIApp:
    try:
        reloader = Reloader(settings.source, settings.tables)
        return _app(reloader, settings, open_backend(reloader, settings))
    except GrundyError as error:
        log.error("%s", error)
        sys.exit(1)  # it is started again, and joins the others once the files are corrected
