"""Alerts and summaries for people to read."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from sensor.detect.classes import SEVERITIES

if TYPE_CHECKING:  # commands that only print alerts need not load the model's libraries
    from sensor.output.ecs import Alert
    from sensor.pipeline import Pipeline

COLOURS = {"low": "cyan", "medium": "yellow", "high": "red", "critical": "magenta"}


def show_alert(alert: Alert) -> str:
    ours = alert["flowhawk"]
    severity = SEVERITIES[alert["event"]["severity"]]
    label = click.style(f"{severity.upper():8}", fg=COLOURS[severity], bold=True)
    title = f"{alert['@timestamp'][11:23]}  {label}  {click.style(alert['message'], bold=ours['phase'] == 'start')}"
    if ours["phase"] != "start":
        return f"{title}, after {_count(ours['flows'], 'flagged connection')}"
    indent = " " * 24
    lines = [title, f"{indent}score {ours['score']:.2f}, against {ours['shap_base']:.2f} for normal traffic, because:"]
    for reason, words in zip(ours["reasons"].values(), alert["event"]["reason"].split("; "), strict=False):
        lines.append(f"{indent}{reason['shap']:+.2f}  {words}")
    return "\n".join(lines)


def summarise(pipeline: Pipeline) -> str:
    counts = pipeline.tracker.packet_counts()
    skipped = {"not IP": counts["not_ip"], "malformed": counts["malformed"], "truncated": counts["truncated"]}
    held_back = {"more allowed": int(pipeline.policy.allow_list.hits.sum())}
    parts = [
        _count(sum(counts.values()), "packet") + _aside(skipped),
        _count(pipeline.tracker.opened, "connection")
        + _aside({"evicted": pipeline.tracker.tables()["connections"].evictions}),
        f"{pipeline.flagged:,} of {_count(pipeline.scored, 'scoring')} flagged{_aside(held_back)}",
        _count(pipeline.alerts.total(), "alert") + _aside({"more suppressed": pipeline.suppressed}),
    ]
    return f"{', '.join(parts)}; model {pipeline.policy.scorer.bundle.id}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _aside(counts: dict[str, int]) -> str:
    listed = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    return f" ({listed})" if listed else ""
