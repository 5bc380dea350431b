"""What protects a server that anybody can reach: a limit of rate, and deadlines for connections."""

import asyncio
import math
import time
from collections import Counter
from ipaddress import IPv6Address
from typing import ClassVar

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from .settings import VISITORS, VisitorLimits, as_address

WINDOW = 60  # seconds


class RateLimit:
    """Counts each caller's requests in a fixed window. It forgets them all when that ends."""

    def __init__(self, per_minute: int) -> None:
        self.most, self._ends, self._counts = per_minute, 0.0, Counter[object]()

    def wait(self, host: str) -> int:
        """Count a request. Returns 0 if it may pass, or else the seconds until one may."""
        if (now := time.monotonic()) >= self._ends:
            self._ends, self._counts = now + WINDOW, Counter()
        caller: object = as_address(host)
        if isinstance(caller, IPv6Address):  # one household has a whole /64
            caller = caller.ipv4_mapped or caller.packed[:8]
        self._counts[caller] += 1
        return math.ceil(self._ends - now) if self._counts[caller] > self.most else 0


class DeadlineProtocol(HttpToolsProtocol):
    """Drops a connection that stalls, or whose headers do not end. uvicorn itself waits for good."""

    limits: ClassVar[VisitorLimits] = VISITORS
    _timer: asyncio.TimerHandle | None = None
    _header_bytes: int | None = 0  # None while a body is read

    def _allow(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, self.transport.abort)

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._allow(self.limits.request_seconds)

    def data_received(self, data: bytes) -> None:
        if self._header_bytes is not None:
            self._header_bytes += len(data)
        super().data_received(data)
        if (self._header_bytes or 0) > self.limits.most_bytes:
            self.transport.abort()

    def on_headers_complete(self) -> None:
        self._header_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._header_bytes = 0
        self._allow(self.limits.reply_seconds)
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._allow(self.limits.request_seconds)
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)
