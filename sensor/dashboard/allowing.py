"""The allow rule that would have silenced an incident, and no more than that."""

from dataclasses import dataclass
from datetime import date, timedelta
from textwrap import indent

import yaml

from sensor.detect.classes import ATTACK_CLASSES
from sensor.history.records import Entry

LIFETIME = timedelta(days=90)


@dataclass(frozen=True)
class Suggestion:
    #: An item for the `allow` list. None if any rule would cover more than the incident.
    text: str | None
    note: str


def suggest_rule(entry: Entry, today: date) -> Suggestion:
    finding, source, target = entry.finding, entry.source.address(), entry.destination.address()
    if finding.test or finding.attack_class not in ATTACK_CLASSES:
        return Suggestion(None, "There is nothing to allow: no traffic caused this alert.")
    if source is None:
        return Suggestion(
            None, "No rule is offered: the sources are many or forged, so it would have to let anyone do this."
        )
    if target is None:
        return Suggestion(
            None,
            f"No rule is offered: the targets are too many to name. If {source} may do this, write a rule with it as "
            f"source, class {finding.attack_class}, and the network that it may reach as destination.",
        )
    is_port_scan = finding.attack_class == "probe" and finding.ports > 1
    if entry.destination.port is None and not is_port_scan:
        return Suggestion(
            None,
            "No rule is offered: this traffic has no port, and a rule without one would also cover every TCP and UDP "
            "port between these hosts.",
        )
    rule = {
        "source": str(source),
        "destination": str(target),
        "port": None if is_port_scan else entry.destination.port,
        "class": finding.attack_class,
        "expires": today + LIFETIME,
        "comment": f"incident {finding.incident}",
    }
    text = yaml.safe_dump([{key: value for key, value in rule.items() if value is not None}], sort_keys=False)
    text = indent(text, "  ")  # as the items in flowhawk.yaml are
    if is_port_scan:
        note = "It allows scans between these two hosts, of any ports."
    elif finding.ports > 1:
        note = f"It covers one of the {finding.ports:,} ports in this incident."
    else:
        note = ""
    return Suggestion(text, note)
