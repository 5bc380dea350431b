"""Prometheus metrics. Labels are routes, statuses, variants and kinds of event: never what a caller wrote."""

import os
import time
from collections.abc import Mapping
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess
from starlette.types import ASGIApp, Message, Receive, Scope, Send

#: Names the folder in which several workers keep their counts. It is set before they start.
SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)  # seconds


class ServerMetrics:
    def __init__(self) -> None:
        self._registry = own = CollectorRegistry()
        self.requests = Counter("grundy_requests", "Requests.", ["route", "status"], registry=own)
        self.seconds = Histogram(
            "grundy_request_seconds", "Time until the reply.", ["route"], buckets=_BUCKETS, registry=own
        )
        self.answers = Counter("grundy_answers", "Answers given to the store.", ["variant"], registry=own)
        self.events = Counter("grundy_events", "Events recorded, each once.", ["event"], registry=own)
        self.stale = Gauge(
            "grundy_stale", "1 if the last save is not in service.", registry=own, multiprocess_mode="livemax"
        )
        self.store_away = Gauge(
            "grundy_store_away", "1 if the store cannot be used.", registry=own, multiprocess_mode="livemax"
        )
        self.backlog = Gauge(
            "grundy_answers_waiting", "Answers not yet logged.", registry=own, multiprocess_mode="livesum"
        )
        if folder := os.environ.get(SHARED_FOLDER):
            _forget_dead_workers(Path(folder))
            multiprocess.MultiProcessCollector(everybody := CollectorRegistry())
            self._registry = everybody

    def count_events(self, counts: Mapping[str, int]) -> None:
        for kind, count in counts.items():
            self.events.labels(kind).inc(count)

    def exposition(self) -> bytes:
        return generate_latest(self._registry)


def _forget_dead_workers(folder: Path) -> None:
    """A worker that takes another's place drops that one's gauges. Its counts stay."""
    for pid in {int(file.stem.rpartition("_")[2]) for file in folder.glob("gauge_live*.db")}:
        try:
            os.getpgid(pid)
        except ProcessLookupError:
            multiprocess.mark_process_dead(pid)


class RequestTimer:
    """Middleware that counts and times every request, by the pattern of its route."""

    def __init__(self, app: ASGIApp, metrics: ServerMetrics) -> None:
        self.app, self.metrics = app, metrics
        self._series: dict[tuple[str, int], tuple[Counter, Histogram]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.perf_counter()

        async def send_counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path_format", "other")
                self._count(route, message["status"], time.perf_counter() - start)
            await send(message)

        await self.app(scope, receive, send_counted)

    def _count(self, route: str, status: int, seconds: float) -> None:
        if (series := self._series.get((route, status))) is None:
            series = self.metrics.requests.labels(route, status), self.metrics.seconds.labels(route)
            self._series[route, status] = series
        series[0].inc()
        series[1].observe(seconds)
