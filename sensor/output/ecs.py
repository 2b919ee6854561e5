"""An alert as an Elastic Common Schema object. alert.schema.json describes it."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from sensor import __version__
from sensor.clock import to_text
from sensor.detect.explain import Explanation, Reason
from sensor.detect.report import Report
from sensor.detect.scorer import Scorer
from sensor.flows.addresses import Address, to_address
from sensor.flows.terms import IP_ICMP, IP_ICMPV6, IP_TCP, IP_UDP, TCP, UDP
from sensor.output.community_id import community_id
from sensor.output.wording import RULE_NAMES, headline, sentence

Alert = dict[str, Any]

ECS_VERSION, SCHEMA_VERSION = "9.4.0", 1
EVENT = {"kind": "alert", "category": ["intrusion_detection", "network"], "type": ["info"], "dataset": "flowhawk.alert"}
REASONS = 3
#: Leaves room for a syslog header within the 2,048 bytes that RFC 5424 asks receivers to accept.
MAX_JSON_BYTES = 1900
TRANSPORTS = {IP_TCP: "tcp", IP_UDP: "udp", IP_ICMP: "icmp", IP_ICMPV6: "ipv6-icmp"}
#: MITRE ATT&CK: Active Scanning, Network Service Discovery, Network Denial of Service, Endpoint DoS, Brute Force.
SCANNING, DISCOVERY, FLOOD, EXHAUSTION, BRUTE_FORCE = "T1595", "T1046", "T1498", "T1499", "T1110"


def to_json(alert: Alert) -> str:
    return json.dumps(alert, separators=(",", ":"), allow_nan=False)


class AlertWriter:
    """Makes one sensor's alerts, and numbers them."""

    def __init__(self, host: str) -> None:
        self.host = host
        self.interfaces: Sequence[str] = ()  # by the number that frames carry
        self.sequence = 0

    def incident_id(self, report: Report) -> str:
        return self._digest(4, report.attack_class, report.source, report.target, report.first, self.sequence)

    def write(self, report: Report, incident_id: str, explanation: Explanation, scorer: Scorer) -> Alert:
        self.sequence += 1
        facts = report.facts
        alert = {
            "@timestamp": to_text(report.time),
            "message": headline(report),
            "ecs": {"version": ECS_VERSION},
            "event": {
                **EVENT,
                "id": self._digest(8, incident_id, report.time, self.sequence),
                "sequence": self.sequence,
                "severity": report.severity,
                "start": to_text(report.first),
                "end": to_text(report.last),
            },
            "rule": {"id": report.attack_class, "name": RULE_NAMES[report.attack_class]},
            "threat": _threat(report),
            "source": _end(report.source, vars(facts), "source"),
            "destination": _end(report.target, vars(facts), "target"),
            "network": _network(report),
            "host": {"name": self.host},
            "observer": self._observer(facts.interface),
            "flowhawk": {
                "schema": SCHEMA_VERSION,
                "class": report.attack_class,
                "incident": incident_id,
                "phase": report.phase,
                "score": round(explanation.score, 6),
                "threshold": round(scorer.threshold, 6),
                "flows": report.flows,
                "sources": report.sources,
                "targets": report.targets,
                "ports": report.ports,
                "model": scorer.bundle.id,
                "votes": {name: round(vote, 3) for name, vote in explanation.votes.items()},
                "shap_base": round(explanation.base, 6),
            },
        }
        alert = _without_unknowns(alert)
        for count in range(REASONS, 0, -1):
            _give_reasons(alert, explanation.reasons[:count])
            if len(to_json(alert)) <= MAX_JSON_BYTES:
                break
        return alert

    def _observer(self, interface: int) -> Alert:
        ingress = {"interface": {"name": self.interfaces[interface]}} if interface < len(self.interfaces) else None
        return {"type": "ids", "product": "flowhawk", "version": __version__, "ingress": ingress}

    def _digest(self, size: int, *parts: object) -> str:
        return hashlib.blake2s(repr((self.host, *parts)).encode(), digest_size=size).hexdigest()


def _end(address: Address | None, facts: dict[str, int], side: str) -> Alert:
    return {
        "ip": address and str(address),
        "port": facts[f"{side}_port"] if facts["protocol"] in (TCP, UDP) else None,
        "packets": facts[f"{side}_packets"],
        "bytes": facts[f"{side}_bytes"],
    }


def _network(report: Report) -> Alert:
    facts = report.facts
    protocol = facts.ip_protocol
    source = to_address(facts.source_high, facts.source_low)
    target = to_address(facts.target_high, facts.target_low)
    return {
        "transport": TRANSPORTS.get(protocol),
        "iana_number": None if protocol in TRANSPORTS else str(protocol),
        "direction": report.direction,
        "community_id": community_id(protocol, source, target, facts.source_port, facts.target_port),
    }


def _threat(report: Report) -> Alert | None:
    """Names a technique only where the example connection bears it out."""
    features = report.features
    if report.attack_class == "probe":
        technique = DISCOVERY if report.direction in ("egress", "internal") else SCANNING
    elif report.attack_class == "dos":
        technique = EXHAUSTION if features.stalled_connections or features.land or features.wrong_fragment else FLOOD
    elif report.attack_class == "r2l" and features.failed_logins >= 1:
        technique = BRUTE_FORCE
    else:
        return None
    return {"framework": "MITRE ATT&CK", "technique": {"id": [technique]}}


def _give_reasons(alert: Alert, reasons: Sequence[Reason]) -> None:
    ours = alert["flowhawk"]
    ours["shap_other"] = round(ours["score"] - ours["shap_base"] - sum(round(reason.shap, 6) for reason in reasons), 6)
    ours["reasons"] = {f"r{rank}": _reason(reason) for rank, reason in enumerate(reasons, 1)}
    alert["event"]["reason"] = sentence(reasons)


def _reason(reason: Reason) -> Alert:
    """A field's type never changes, so a word is given as `flag=REJ`, with 1 for yes and 0 for no."""
    if isinstance(reason.value, str) or isinstance(reason.usual, str):
        feature, value, usual = f"{reason.feature}={reason.value}", 1.0, float(reason.value == reason.usual)
    else:
        feature, value, usual = reason.feature, round(reason.value, 2), round(reason.usual, 2)
    return {"feature": feature, "value": value, "usual": usual, "shap": round(reason.shap, 6)}


def _without_unknowns(fields: Alert) -> Alert:
    known = {key: value for key, value in fields.items() if value is not None}
    return {key: _without_unknowns(value) if isinstance(value, dict) else value for key, value in known.items()}
