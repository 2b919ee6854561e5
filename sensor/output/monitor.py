"""What the sensor tells others about itself: Prometheus metrics at /metrics, and its health at /status."""

import time
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

import msgspec
from prometheus_client import make_wsgi_app

from sensor import __version__
from sensor.capture.captures import Captures
from sensor.health import Health, find_problems
from sensor.output.endpoint import Endpoint
from sensor.output.metrics import Metrics
from sensor.output.outputs import Outputs
from sensor.own_traffic import OwnTraffic
from sensor.pipeline import Pipeline


class Monitor:
    def __init__(self, pipeline: Pipeline, captures: Captures, outputs: Outputs, own_traffic: OwnTraffic) -> None:
        self.metrics = Metrics(pipeline, captures, outputs, own_traffic)
        self._pipeline = pipeline
        self._captures = captures
        self._outputs = outputs
        self._own_traffic = own_traffic
        self._scrape = make_wsgi_app(self.metrics.registry)
        self._endpoint: Endpoint | None = None
        self._started_at = self._heard_at = time.monotonic()

    def serve(self, address: str) -> None:
        """Listens on the address, or nowhere if it is empty. Each call shows that the working loop is alive."""
        self._heard_at = time.monotonic()
        if self._endpoint and self._endpoint.address != address:
            self._endpoint.close()
            self._endpoint = None
        if address and not self._endpoint:
            self._endpoint = Endpoint(address, self._respond)

    def health(self) -> Health:
        now, pipeline = time.monotonic(), self._pipeline
        interfaces = [capture.health() for capture in self._captures]
        outputs = [outbox.health() for outbox in self._outputs.outboxes]
        problems = find_problems(interfaces, outputs, self.metrics.reload_error, now - self._heard_at)
        connections = pipeline.tracker.tables()["connections"]
        return Health(
            healthy=not problems,
            problems=problems,
            version=__version__,
            model=pipeline.policy.scorer.bundle.id,
            uptime_seconds=round(now - self._started_at, 1),
            interfaces=interfaces,
            outputs=outputs,
            connections=connections.size,
            connection_limit=connections.capacity,
            active_incidents=pipeline.incidents.active(),
            alerts=pipeline.alerts.total(),
        )

    def _respond(self, request: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        self._own_traffic.note_scraper(request["REMOTE_ADDR"], int(request["SERVER_PORT"]))
        if request["PATH_INFO"] != "/status":
            body: Iterable[bytes] = self._scrape(request, start_response)
            return body
        start_response("200 OK", [("Content-Type", "application/json")])
        return [msgspec.json.encode(self.health())]
