"""The whole sensor without its I/O: blocks of packets and the time go in, alerts come out.

Live capture and replay both run this, and training rows come from its first half, the tracker.
"""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from sensor.capture.block import Block
from sensor.config import Config
from sensor.detect.allow import AllowList
from sensor.detect.bundle import load_bundle
from sensor.detect.classes import HARMLESS, AttackClass, Phase
from sensor.detect.explain import explain
from sensor.detect.incident import Incident
from sensor.detect.incidents import Incidents
from sensor.detect.report import describe
from sensor.detect.rules import Network, parse_networks
from sensor.detect.scorer import Scorer
from sensor.detect.throttle import Throttle
from sensor.flows.catalogue import FEATURES
from sensor.flows.rows import Rows
from sensor.flows.tracker import Tracker
from sensor.output.ecs import Alert, AlertWriter


class Policy:
    """The part of the configuration that can change while connections are kept. Building it checks the model."""

    def __init__(self, config: Config) -> None:
        self.scorer = Scorer(load_bundle(config.model), config.threshold)
        self.allow_list = AllowList(config.allow)
        self.local_networks = parse_networks("local_networks", config.local_networks)
        self.alerts_per_minute = config.alerts_per_minute


class Pipeline:
    """Calls `on_alert` with each alert and, for a `start`, the time of the packet that completed its evidence."""

    def __init__(self, config: Config, host: str, on_alert: Callable[[Alert, int | None], None]) -> None:
        self.tracker = Tracker(config.limits, self._judge)
        self.incidents = Incidents(config.limits, self._report)
        self.writer = AlertWriter(host)
        #: Used for direction and severity if the configuration names no local networks.
        self.own_networks: Sequence[Network] = ()
        #: Whether an incident ends by the present clock. In files it ends by its own, since the next may be years on.
        self.is_live = False
        self.scored = self.flagged = self.suppressed = 0
        self.alerts: Counter[tuple[AttackClass, int]] = Counter()
        self._on_alert = on_alert
        self._throttle = Throttle(config.alerts_per_minute)
        self.apply(Policy(config))

    def apply(self, policy: Policy) -> None:
        self.policy = policy
        self.incidents.needed_evidence = policy.scorer.bundle.description.evidence
        self._throttle.per_minute = policy.alerts_per_minute

    def feed(self, block: Block) -> None:
        self.tracker.feed(block)

    def advance(self, time: int) -> None:
        """Tells the time when no packet does."""
        self.tracker.advance(time)

    def flush(self) -> None:
        """Scores the rows that are waiting for their batch to fill, and sends the alerts that are due."""
        self.tracker.flush()
        self.incidents.advance(self.tracker.now)

    def finish(self) -> None:
        """Ends every connection and every incident."""
        self.tracker.finish()
        self.flush()
        self.incidents.finish(self.tracker.now)

    def time_to_next_timer(self) -> int:
        return min(self.tracker.time_to_next_timer(), self.incidents.next_due - self.tracker.now)

    def _judge(self, rows: Rows) -> None:
        scores, classes = self.policy.scorer.classify(rows.features[: rows.size])
        self.scored += rows.size
        if classes.max() != HARMLESS:
            self.policy.allow_list.clear_allowed(rows, classes)
            self.flagged += int(np.count_nonzero(classes != HARMLESS))
            self.incidents.add_rows(rows, scores, classes)

    def _report(self, incident: Incident, phase: Phase, now: int) -> None:
        if phase == "update" and not incident.id:
            phase = "start"  # its first was held back
        time = self.tracker.time if self.is_live and phase == "end" else now - incident.facts["skew"]
        report = describe(incident, phase, time, self.policy.local_networks or self.own_networks)
        # An incident that was announced always gets its end, and one that was not gets none.
        if not (incident.id if phase == "end" else self._throttle.admits(report.severity, now)):
            self.suppressed += 1
            return
        incident.id = incident.id or self.writer.incident_id(report)
        scorer = self.policy.scorer
        row = scorer.inputs(np.array([[incident.features[name] for name in FEATURES]], np.float32))[0]
        alert = self.writer.write(report, incident.id, explain(scorer.bundle, row), scorer)
        self.alerts[report.attack_class, report.severity] += 1
        self._on_alert(alert, report.decided_at if phase == "start" else None)
