"""What an alert says about an incident, apart from its format: the parties, the direction and the severity."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace

from sensor.detect.classes import ATTACK_CLASSES, SEVERITY_OF, AttackClass, Phase
from sensor.detect.incident import Incident
from sensor.detect.rules import Network
from sensor.flows.addresses import Address, to_address
from sensor.flows.terms import UNUSED

DIRECTIONS = {(False, True): "ingress", (True, False): "egress", (True, True): "internal", (False, False): "external"}
#: From this many fruitless packets a second, a source that sends under half of them is only one of a crowd.
CROWD_PACKETS = 50


@dataclass(frozen=True)
class Report:
    attack_class: AttackClass
    phase: Phase
    time: int
    first: int
    last: int
    decided_at: int
    flows: int
    #: None where there are many, or where the address cannot be the real one.
    source: Address | None
    target: Address | None
    sources: int
    targets: int
    ports: int
    direction: str | None
    severity: int
    #: The example connection: the fields of ROW and of FACTS.
    features: SimpleNamespace
    facts: SimpleNamespace


def describe(incident: Incident, phase: Phase, time: int, local_networks: Sequence[Network]) -> Report:
    features, facts = SimpleNamespace(**incident.features), SimpleNamespace(**incident.facts)
    source = to_address(facts.source_high, facts.source_low)
    target = to_address(facts.target_high, facts.target_low)
    names_source = names_target = True
    sources = targets = 1
    if not incident.by_target:
        targets, names_target = min(incident.peers.count(), incident.flows), incident.has_main_peer()
    elif _is_one_of_a_crowd(features):
        sources, names_source = max(2, incident.peers.count(), round(features.target_sources)), False
    else:
        sources = min(incident.peers.count(), incident.flows)
        # Packets that are built to break a host, or to draw a crowd's replies, need no answer and so no true source.
        # A server that answers what it was asked, perhaps by a forger, is not to blame either.
        is_doubtful = features.land or features.wrong_fragment or features.to_group or features.from_server
        names_source = incident.has_main_peer() and not is_doubtful

    ports = min(incident.ports.count(), incident.flows)
    if ATTACK_CLASSES[incident.kind] == "probe":  # the first tries were not flagged, but the tallies have them
        ports = max(ports, round(features.ports_unused)) if ports > 1 else 1
        targets = max(targets, round(features.hosts_unused)) if not names_target else targets

    is_ours = [any(address in network for network in local_networks) for address in (source, target)]
    from_us = is_ours[0] and not features.from_server and (names_source or not is_ours[1])
    attack_class = ATTACK_CLASSES[incident.kind]
    return Report(
        attack_class=attack_class,
        phase=phase,
        time=time,
        first=incident.first,
        last=incident.last,
        decided_at=incident.decided_at,
        flows=incident.flows,
        source=source if names_source else None,
        target=target if names_target else None,
        sources=sources,
        targets=targets,
        ports=ports,
        direction=DIRECTIONS[from_us, is_ours[1]] if local_networks else None,
        severity=SEVERITY_OF[attack_class][from_us],
        features=features,
        facts=facts,
    )


def _is_one_of_a_crowd(features: SimpleNamespace) -> bool:
    is_flood = features.outcome <= UNUSED and features.target_waste >= CROWD_PACKETS
    return bool(is_flood and features.source_waste < features.target_waste / 2)
