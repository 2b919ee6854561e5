"""An alert in plain words."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

from sensor.flows.catalogue import FEATURES, Feature
from sensor.flows.terms import TCP, UDP

if TYPE_CHECKING:  # the dashboard words alerts without loading the model's libraries
    from sensor.detect.explain import Reason
    from sensor.detect.report import Report

RULE_NAMES = {
    "probe": "Network scan",
    "dos": "Denial of service",
    "r2l": "Password guessing or break-in",
    "u2r": "Privilege escalation",
    "attack": "Hostile traffic",
}
#: A reason that adds less than this to the score is left out of the sentence.
NEGLIGIBLE = 0.005
PHASE_WORDS = {"start": "", "update": " continues", "end": " has ended"}


def headline(report: Report) -> str:
    """Such as `Port scan from 203.0.113.7 to 192.0.2.10`."""
    what = RULE_NAMES[report.attack_class]
    if report.attack_class == "probe" and report.targets != report.ports:
        what = "Host sweep" if report.targets > report.ports else "Port scan"
    elif report.attack_class == "r2l" and report.features.failed_logins >= 1:
        what = "Password guessing"
    source = report.source or (
        f"{report.sources:,} addresses" if report.sources > 1 else "an address that may be forged"
    )
    port = report.facts.target_port if report.ports == 1 and report.facts.protocol in (TCP, UDP) else None
    if report.target is None:
        target = f"{report.targets:,} hosts" + ("" if port is None else f" on port {port}")
    elif port is None:
        target = str(report.target)
    else:
        target = f"{report.target}:{port}" if report.target.version == 4 else f"[{report.target}]:{port}"
    return f"{what} from {source} to {target}{PHASE_WORDS[report.phase]}"


def phrase(reason: Reason) -> str:
    """Such as `212 failed logins (usual: 0)`."""
    feature = FEATURES[reason.feature]
    value, usual = _spell(feature, reason.value), _spell(feature, reason.usual)
    usual += ", but not always" if usual == value else ""  # it counts against the normal traffic that differs
    return f"{feature.wording.format(value, s='' if value == '1' else 's')} (usual: {usual})"


def sentence(reasons: Sequence[Reason]) -> str:
    """The first reason, and those after it for as long as they matter."""
    telling = [reasons[0], *takewhile(lambda reason: reason.shap >= NEGLIGIBLE, reasons[1:])]
    return "; ".join(map(phrase, telling))


def _spell(feature: Feature, value: float | str) -> str:
    if isinstance(value, str):
        return (feature.phrases or {}).get(value, value)
    match feature.unit:
        case "yes/no":
            return "yes" if value else "no"
        case "share":
            return f"{value:.0%}"
        case "seconds":
            return f"{value:,.0f} s"
        case "bytes" if value >= 10_000:
            return f"{value / 1e6:,.1f} MB" if value >= 1e6 else f"{value / 1e3:.0f} kB"
        case "bytes":
            return f"{value:,.0f} bytes"
    return f"{value:,.0f}"
