"""Prometheus metrics. No label holds an address or a port, so no traffic can add a series."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, disable_created_metrics
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from sensor import __version__
from sensor.capture.captures import Captures
from sensor.capture.live import Capture
from sensor.clock import SECOND
from sensor.detect.classes import SEVERITIES, SEVERITY_OF
from sensor.output.outbox import Outbox
from sensor.output.outputs import Outputs
from sensor.own_traffic import OwnTraffic
from sensor.pipeline import Pipeline

LATENCY_BUCKETS_S = (0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 2.5, 5, 10)
#: Allow rules past this many share one series.
MAX_RULE_SERIES = 100

Samples = float | Mapping[str, float] | Mapping[tuple[str, str], float]


class Metrics(Collector):
    """Reads the sensor's own counters at each scrape, in the server's thread."""

    def __init__(self, pipeline: Pipeline, captures: Captures, outputs: Outputs, own_traffic: OwnTraffic) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._pipeline = pipeline
        self._captures = captures
        self._outputs = outputs
        self._own_traffic = own_traffic
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        self.latency = Histogram(
            "flowhawk_detection_latency_seconds",
            "Time from the packet that completed an incident's evidence to its first alert.",
            buckets=LATENCY_BUCKETS_S,
            registry=self.registry,
        )
        self.reload_error: str | None = None

    def collect(self) -> Iterable[Metric]:
        yield _family("build_info", "The version of flowhawk.", {__version__: 1}, "version")
        yield _family("reload_failed", "1 if the last reload was refused.", bool(self.reload_error))
        yield from self._capture()
        yield from self._tables()
        yield from self._detection()
        yield from self._delivery()

    def _capture(self) -> Iterator[Metric]:
        def each(name: str, text: str, read: Callable[[Capture], float]) -> Metric:
            return _family(name, text, {capture.name: read(capture) for capture in self._captures}, "interface")

        yield each("packets_total", "Packets read.", lambda capture: capture.packets)
        yield each("bytes_total", "Their size on the wire.", lambda capture: capture.bytes)
        yield each("packets_dropped_total", "Packets lost to a full ring.", lambda capture: capture.dropped)
        yield each("interface_up", "1 while packets can arrive.", lambda capture: capture.is_up)
        yield each("blind_seconds_total", "Time with the interface down or absent.", lambda capture: capture.blind_s)
        yield each(
            "last_packet_timestamp_seconds",
            "When the last packet arrived; 0 if none has.",
            lambda capture: capture.last_packet_time / SECOND,
        )
        counts = self._pipeline.tracker.packet_counts()
        yield _family("packets_malformed_total", "Packets skipped for impossible headers.", counts["malformed"])
        yield _family("packets_truncated_total", "Packets skipped for headers not captured.", counts["truncated"])
        yield _family("packets_not_ip_total", "Packets skipped for not being IP, such as ARP.", counts["not_ip"])

    def _tables(self) -> Iterator[Metric]:
        tables = (self._pipeline.tracker.tables() | {"incidents": self._pipeline.incidents.table}).items()
        yield _family("table_entries", "Entries in use.", {name: table.size for name, table in tables}, "table")
        yield _family("table_limit", "Entries that fit.", {name: table.capacity for name, table in tables}, "table")
        evictions = {name: table.evictions for name, table in tables}
        yield _family("table_evictions_total", "Entries ended early to make room.", evictions, "table")

    def _detection(self) -> Iterator[Metric]:
        pipeline = self._pipeline
        bundle = pipeline.policy.scorer.bundle
        yield _family("model_info", "The model in use.", {(bundle.description.name, bundle.id): 1}, "name", "id")
        yield _family("connections_total", "Connections seen.", pipeline.tracker.opened)
        yield _family("connections_scored_total", "Scorings; a long connection has several.", pipeline.scored)
        yield _family(
            "connections_flagged_total", "Scorings that reached the threshold and no allow rule.", pipeline.flagged
        )
        yield _family("incidents_active", "Incidents that have started and not ended.", pipeline.incidents.active())
        every, configured = pipeline.policy.allow_list.hits, len(self._own_traffic.configured)
        hits = every[:configured]
        by_rule = {str(number): count for number, count in enumerate(hits[:MAX_RULE_SERIES].tolist(), 1)}
        if len(hits) > MAX_RULE_SERIES:
            by_rule["rest"] = int(hits[MAX_RULE_SERIES:].sum())
        by_rule["own"] = int(every[configured:].sum())
        yield _family("allow_hits_total", "Flagged scorings that an allow rule cleared, by its place.", by_rule, "rule")
        alerts: dict[tuple[str, str], float] = {
            (name, SEVERITIES[severity]): pipeline.alerts[name, severity]
            for name, severities in SEVERITY_OF.items()
            for severity in severities
        }
        yield _family("alerts_total", "Alerts raised.", alerts, "class", "severity")
        yield _family("alerts_suppressed_total", "Alerts held back by `alerts_per_minute`.", pipeline.suppressed)

    def _delivery(self) -> Iterator[Metric]:
        def each(name: str, text: str, read: Callable[[Outbox], float]) -> Metric:
            return _family(name, text, {outbox.name: read(outbox) for outbox in self._outputs.outboxes}, "output")

        yield each("alerts_sent_total", "Alerts delivered.", lambda outbox: outbox.sent)
        yield each("alerts_lost_total", "Alerts lost to a full queue.", lambda outbox: outbox.lost)
        yield each("alerts_queued", "Alerts that wait.", lambda outbox: outbox.waiting)
        yield each("output_up", "1 while the receiver is there.", lambda outbox: not outbox.problem)


def _family(name: str, text: str, samples: Samples, *labels: str) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"flowhawk_{name}", text, labels=labels)
    for values, value in samples.items() if isinstance(samples, Mapping) else [((), samples)]:
        family.add_metric([values] if isinstance(values, str) else values, value)
    return family
