"""/metrics, in Prometheus's format. No label takes its value from a request."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Histogram,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stillroom.http.health import Health, Reading


class Metrics:
    def __init__(self, health: Health) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._health, self._registry = health, CollectorRegistry()
        self._requests = Counter(
            "stillroom_http_requests", "Requests answered.", ["route", "status"], registry=self._registry
        )
        self._latency = Histogram(
            "stillroom_http_request_seconds", "Time until a reply begins.", ["route"], registry=self._registry
        )

    def routes(self) -> APIRouter:
        router = APIRouter(tags=["running"])

        @router.get("/metrics", response_model=None, responses={200: {"content": {"text/plain": {}}}})
        async def metrics() -> PlainTextResponse:
            """Report requests, the queue and the palace's size to Prometheus."""
            text = generate_latest(self._registry) + generate_latest(_Gauges(await self._health.read()))
            return PlainTextResponse(text, media_type=CONTENT_TYPE_LATEST)

        return router

    def counting(self, app: ASGIApp) -> ASGIApp:
        async def counted(scope: Scope, receive: Receive, send: Send) -> None:
            began = time.perf_counter()

            async def note(message: Message) -> None:
                if message["type"] == "http.response.start":
                    # A request that was refused before routing has none.
                    route = (
                        "/mcp" if scope["path"] == "/mcp" else getattr(scope.get("route"), "path", "other")
                    )
                    self._requests.labels(route, message["status"]).inc()
                    self._latency.labels(route).observe(time.perf_counter() - began)
                await send(message)

            await app(scope, receive, note)

        return counted


@dataclass
class _Gauges:
    reading: Reading

    def collect(self) -> Iterator[GaugeMetricFamily]:
        gauges = [("up", "Whether /health passes.", float(self.reading.fault is None))]
        if state := self.reading.state:
            gauges += [
                ("drawers", "Drawers in the palace.", state["drawers"]),
                ("vectors_pending", "Drawers that wait for a vector.", state["vectors_pending"]),
                ("queue_pending", "Jobs that wait or run.", state["queue"]["pending"]),
                ("queue_oldest_seconds", "The age of the oldest job.", state["queue"]["oldest_s"]),
                ("dead_letters", "Jobs that failed for good.", state["queue"]["dead"]),
            ]
        for name, meaning, value in gauges:
            yield GaugeMetricFamily(f"stillroom_{name}", meaning, value)
