"""Replays labelled captures through the whole pipeline, and counts false alarms and misses."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from ipaddress import ip_address

from export.live.manifest import Capture
from sensor.config import Config
from sensor.detect.bundle import NORMAL
from sensor.output.ecs import Alert
from sensor.pipeline import Pipeline
from sensor.replay import replay


@dataclass(frozen=True)
class Verdict:
    capture: Capture
    connections: int
    alerts: list[Alert]

    def hits(self) -> list[Alert]:
        """The alerts that name an attacker, or name the victim and blame nobody."""
        return [alert for alert in self.alerts if self._is_about_the_attack(alert)]

    def false_incidents(self) -> int:
        hits = self.hits()
        return len({alert["flowhawk"]["incident"] for alert in self.alerts if alert not in hits})

    def has_right_class(self) -> bool:
        return any(alert["flowhawk"]["class"] == self.capture.label for alert in self.hits()[-1:])

    def _is_about_the_attack(self, alert: Alert) -> bool:
        if source := alert["source"].get("ip"):
            return ip_address(source) in self.capture.attackers
        return ip_address(alert["destination"]["ip"]) in self.capture.victims


def judge(capture: Capture, model: str) -> Verdict:
    alerts: list[Alert] = []
    pipeline = Pipeline(Config(model=model), "replay", lambda alert, _: alerts.append(alert))
    replay([capture.path], pipeline)
    return Verdict(capture, pipeline.tracker.opened, alerts)


@dataclass(frozen=True)
class Tally:
    normal: int
    alarming: int
    connections: int
    false_incidents: int
    attacks: int
    caught: int
    right_class: int
    blaming_others: int
    most_alerts: int


def count(verdicts: Iterable[Verdict]) -> Tally:
    verdicts = list(verdicts)
    normal = [verdict for verdict in verdicts if verdict.capture.label == NORMAL]
    attacks = [verdict for verdict in verdicts if verdict.capture.label != NORMAL]
    return Tally(
        normal=len(normal),
        alarming=sum(bool(verdict.alerts) for verdict in normal),
        connections=sum(verdict.connections for verdict in normal),
        false_incidents=sum(verdict.false_incidents() for verdict in normal),
        attacks=len(attacks),
        caught=sum(bool(verdict.hits()) for verdict in attacks),
        right_class=sum(verdict.has_right_class() for verdict in attacks),
        blaming_others=sum(verdict.false_incidents() > 0 for verdict in attacks),
        most_alerts=max((len(verdict.hits()) for verdict in attacks), default=0),
    )


def count_by(verdicts: Sequence[Verdict], key: Callable[[Capture], str]) -> dict[str, Tally]:
    parts = defaultdict(list)
    for verdict in verdicts:
        parts[key(verdict.capture)].append(verdict)
    return {name: count(part) for name, part in sorted(parts.items())}
