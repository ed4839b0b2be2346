"""Health, and metrics for Prometheus."""

import time
from collections.abc import Iterator

from fastapi import APIRouter, Request, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from everask.server.access import Asker, Current
from everask.server.served import Served

router = APIRouter(tags=["monitoring"])


class Metrics(Collector):
    def __init__(self, served: Served) -> None:
        self._served, self.registry = served, CollectorRegistry()
        self.requests = Histogram(
            "everask_request_seconds", "Time to respond.", ["route", "status"], registry=self.registry
        )
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def collect(self) -> Iterator[Metric]:
        workspace = self._served.latest
        asked, confident = workspace.journal.questions.totals()
        gauges = {
            "questions": ("Questions asked, by any process.", asked),
            "confident_replies": ("Those that got a confident reply.", confident),
            "lessons": ("Lessons in force.", len(workspace.answerer.memory.digests)),
            "facts": ("Triples in the data.", workspace.answerer.graph.store.triples),
        }
        for name, (meaning, value) in gauges.items():
            yield GaugeMetricFamily(f"everask_{name}", meaning, value)


class Timer:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                # The route's name, since a label for each path would let callers fill the memory.
                route = getattr(scope.get("endpoint"), "__name__", "other")
                self._metrics.requests.labels(route, message["status"]).observe(time.perf_counter() - began)
            await send(message)

        await self._app(scope, receive, timed)


@router.get("/health")
def health(workspace: Current) -> dict[str, str]:
    """200 if the data and the journal can be read. It needs no token."""
    workspace.journal.position()
    return {"status": "ok"}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(caller: Asker, workspace: Current, request: Request) -> Response:
    """In Prometheus's text format."""
    workspace.teacher.learner.catch_up()
    return Response(generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST)
