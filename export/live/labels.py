"""Which rows of an attack capture teach what.

A manifest says who attacks whom. But the first probe of a scan is like any lone connection, and a model that is told
otherwise learns to flag lone connections. So an attacker's row is labelled an attack only once the attack *shows* in
it, and normal while it is still *faint*. Rows between the two are left out, and the model draws its line there.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from export.live.columns import named
from export.live.manifest import LABELS, Capture
from sensor.detect.bundle import NORMAL, Matrix
from sensor.flows.addresses import Address, to_halves
from sensor.flows.terms import DATA, DATAGRAM, FILLER, FULL_SYN, LONE_ACK, RESET, SYN_ACK, UNANSWERED, UNUSED

Mask = NDArray[np.bool_]
LEFT_OUT = -1


def label_rows(capture: Capture, rows: Matrix, facts: Any) -> NDArray[np.intp]:
    """Each row's index in LABELS, or LEFT_OUT."""
    labels = np.zeros(len(rows), np.intp)
    if capture.label == NORMAL:
        return labels
    if capture.attackers:
        from_attacker = _among(facts, "source", capture.attackers)
    else:
        from_attacker = ~_among(facts, "source", capture.bystanders)
    at_victim = _among(facts, "target", capture.victims) if capture.victims else from_attacker
    row = named(rows)
    labels[from_attacker & at_victim & ~is_faint(row)] = LEFT_OUT
    labels[from_attacker & at_victim & SHOWS[capture.label](row)] = LABELS.index(capture.label)
    if not capture.bystanders:  # nobody vouches for the rest of this capture
        labels[(labels == 0) & ~is_faint(row)] = LEFT_OUT
    # A flood on random ports from one source is also a scan, and nothing in its rows tells the two apart.
    labels[(labels == LABELS.index("dos")) & shows_probe(row) & ~_is_malformed(row)] = LEFT_OUT
    return labels


def shows_probe(row: Any) -> Mask:
    is_attempt = (row.outcome <= UNUSED) & (row.opening < SYN_ACK) & (row.from_server == 0) & (row.to_group == 0)
    is_attempt &= row.packet_bytes < 200  # a probe is small; large packets to random ports are a flood
    # Monitoring checks a dozen ports or neighbours, and peer-to-peer programs try scores of distant hosts.
    is_nearby = row.hosts_adjacent >= 0.6 * row.hosts_unused
    is_sweep = np.where(is_nearby, row.hosts_unused >= 17, row.hosts_dead >= 120)
    is_sweep &= (row.hosts_unused >= 0.5 * row.hosts_tried) & (row.served_rate < 0.3)
    is_sweep &= (row.outcome != UNANSWERED) | (row.overdue > 0) | (row.hosts_dead >= 190)
    return np.asarray(is_attempt & ((row.ports_dead >= 12) | is_sweep))


def shows_dos(row: Any) -> Mask:
    return np.asarray((flood_strength(row) >= 1) | (row.stalled_connections >= 25) | _is_malformed(row))


def flood_strength(row: Any) -> NDArray[np.float64]:
    """The target's fruitless packets a second, over the most that ordinary traffic of this row's kind reaches."""
    # A distant client's connections look dead for a moment, but its earlier ones were served.
    is_main_source = (row.source_waste > row.target_waste / 20) & (row.served_rate < 0.3)
    is_crowd = ~is_main_source & (row.target_sources >= 15) & (row.served_rate < 0.3)
    is_crowd &= (row.opening != FULL_SYN) | (row.target_dead > 0.7 * row.target_connections)
    is_reflected = is_crowd & ((row.from_server > 0) | (row.packet_bytes > 1500))
    # One client that retries a dead service, or streams datagrams, looks like a flood except for its rate.
    cases = [
        (3500, (row.opening == DATAGRAM) & is_main_source),
        (2000, (row.opening == FILLER) & (row.outcome == UNUSED)),
        (1500, (row.opening == DATAGRAM) & ~is_reflected),
        (1000, (row.opening == FULL_SYN) & (row.outcome == UNUSED)),
        (550, (row.opening == FILLER) & (row.packet_bytes > 0) & is_main_source & (row.unanswered_packets > 4)),
        (500, (row.opening == FULL_SYN) & is_main_source),
        (600, np.isin(row.opening, (LONE_ACK, DATA)) & (row.outcome == UNANSWERED) & is_main_source),
        (300, np.isin(row.opening, (FULL_SYN, LONE_ACK, DATA, RESET))),
    ]
    rate = np.select([condition for _, condition in cases], [rate for rate, _ in cases], 150)
    is_stream = (row.to_group > 0) & (row.opening == DATAGRAM)  # multicast video has any rate
    return np.asarray(row.target_waste / rate * (~is_stream & (row.outcome <= UNUSED) & (is_main_source | is_crowd)))


def shows_guessing(row: Any) -> Mask:
    return np.asarray(row.failed_logins >= 8)


def is_faint(row: Any) -> Mask:
    is_narrow = (row.ports_unused < 9) & (row.hosts_unused < 10)
    is_light = (row.target_waste < 60) & (row.stalled_connections < 12) & ~_is_malformed(row)
    return np.asarray(is_narrow & is_light & (row.failed_logins < 4.5))


SHOWS = {"probe": shows_probe, "dos": shows_dos, "r2l": shows_guessing}


def _is_malformed(row: Any) -> Mask:
    return np.asarray((row.land > 0) | (row.wrong_fragment > 0))


def _among(facts: Any, side: str, addresses: Collection[Address]) -> Mask:
    halves = np.array([to_halves(address) for address in addresses], np.uint64).reshape(-1, 2)
    ends = np.column_stack([facts[f"{side}_high"], facts[f"{side}_low"]])
    return np.isin(ends.view("V16")[:, 0], halves.view("V16")[:, 0])
