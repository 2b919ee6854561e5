"""Stored alerts as text for a terminal."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

import click

from sensor.diagnostics import printable
from sensor.history.records import Entry, Finding, Party
from sensor.history.words import counted, learner_name, severity_name
from sensor.output.terminal import COLOURS

ID_LENGTH = 8
COLUMNS = f"{'ID':{ID_LENGTH}}  {'TIME (UTC)':19}  {'SEVERITY':8}  {'CLASS':6}  SCORE  {'FLOWS':>9}  WHAT"


def table(entries: Iterable[Entry]) -> Iterator[str]:
    yield click.style(COLUMNS, bold=True)
    for entry in entries:
        finding = entry.finding
        yield (
            f"{printable(entry.event.id[:ID_LENGTH]):{ID_LENGTH}}  {moment(entry.time)}  {_severity(entry, 8)}  "
            f"{printable(finding.attack_class):6}  {finding.score:5.2f}  {finding.flows:9,}  {_title(entry)}"
        )


def in_full(entry: Entry) -> Iterator[str]:
    event, finding, network = entry.event, entry.finding, entry.network
    yield click.style(_title(entry), bold=True)
    yield ""
    yield f"{'Severity':14}{_severity(entry, 0)}"
    facts = {
        "Class": finding.attack_class,
        "Sent": f"{moment(entry.time)} UTC",
        "Traffic": event.start and event.end and f"{moment(event.start)} to {moment(event.end)} UTC",
        "Extent": _extent(finding),
        "Example": f"{_party(entry.source)} to {_party(entry.destination)}"
        + "".join(f", {word}" for word in (network.transport, network.direction) if word),
        "Community ID": network.community_id,
        "Alert": event.id,
        "Incident": f"{finding.incident} ({finding.phase})",
        "Model": finding.model,
        "Votes": ", ".join(f"{learner_name(name)} {vote:.2f}" for name, vote in finding.votes.items()),
    }
    yield from (f"{label:14}{printable(text)}" for label, text in facts.items() if text)
    yield ""
    if finding.test:
        yield printable(event.reason)
    else:
        yield f"  {finding.shap_base:5.2f}  the score of normal traffic"
        yield from (f"  {shap:+z5.2f}  {printable(words)}" for words, shap in entry.contributions())
        yield click.style(f"= {finding.score:5.2f}  flagged from {finding.threshold:.2f} up", bold=True)


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S}"


def _title(entry: Entry) -> str:
    return ("[test] " if entry.finding.test else "") + printable(entry.message)


def _severity(entry: Entry, width: int) -> str:
    name = severity_name(entry.event.severity)
    return click.style(name.ljust(width), fg=COLOURS[name])


def _extent(finding: Finding) -> str:
    counts = {"flagged connection": finding.flows, "source": finding.sources, "target": finding.targets}
    return ", ".join(counted(number, noun) for noun, number in (counts | {"port": finding.ports}).items())


def _party(party: Party) -> str:
    return (party.ip or "an unnamed address") + ("" if party.port is None else f" port {party.port}")
