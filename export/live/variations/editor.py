"""The few operations from which variations are made."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from export.live.columns import named
from export.live.labels import Mask
from export.live.manifest import LABELS
from export.table import Indices
from sensor.detect.bundle import Matrix
from sensor.flows import terms
from sensor.flows.catalogue import COLUMNS, KDD_FEATURES
from sensor.flows.terms import DATAGRAM, FILLER, FULL_SYN, HALF_OPEN, TCP, UDP, UNANSWERED

NORMAL, PROBE, DOS, R2L = range(len(LABELS))
WINDOWS = [feature.name for feature in KDD_FEATURES[COLUMNS["count"] :]]
RATES = ["target_connections", "target_waste", "target_waste_bytes", "target_dead"]
LOAD = [*RATES, "target_sources"]
PORTS = ["ports_tried", "ports_unused", "ports_dead"]
HOSTS = ["hosts_tried", "hosts_unused", "hosts_dead", "hosts_adjacent"]
#: The protocol of each kind of opening, and the kinds that a port scan can use.
PROTOCOL_OF = (*[TCP] * 5, UDP, UDP, terms.ICMP, TCP, TCP, terms.ICMP)
PROBES = [FULL_SYN, terms.BARE_SYN, terms.ODD_FLAGS, terms.LONE_ACK, DATAGRAM, FILLER]
#: What a connection's own packets were like.
PACKETS = ["protocol_type", "opening", "outcome", "overdue", "from_server", "src_bytes", "packet_bytes"]


class Editor:
    """Changes `rows`, a copy of `real`, in place."""

    def __init__(self, rows: Matrix, real: Matrix, labels: Indices, random: np.random.Generator) -> None:
        self.rows, self.real, self.labels, self.random = rows, real, labels, random
        self.row = named(rows)
        self.is_normal = labels == NORMAL

    def some(self, among: Any, share: float) -> Mask:
        return np.asarray(among & (self.random.random(len(self.rows)) < share))

    def factors(self, chosen: Mask, low: float, high: float) -> NDArray[np.float64]:
        return np.exp(self.random.uniform(np.log(low), np.log(high), int(chosen.sum())))

    def scale(self, chosen: Mask, names: list[str], low: float, high: float) -> None:
        self.multiply(chosen, names, self.factors(chosen, low, high))

    def scale_to(self, chosen: Mask, names: list[str], leading: str, low: float, high: float) -> None:
        """Scales the features together, so that the leading one lands in the range."""
        self.multiply(chosen, names, self.factors(chosen, low, high) / np.maximum(1, self.row[leading][chosen]))

    def multiply(self, chosen: Mask, names: list[str], factors: NDArray[np.float64]) -> None:
        for name in names:
            self.row[name][chosen] *= factors

    def borrow(self, chosen: Mask, lenders: Any, names: list[str], *, on_top: bool = False) -> None:
        """Takes these features from other real rows, in place of a row's own or on top of them."""
        if lenders.any():
            borrowed = named(self.real[self.random.choice(np.flatnonzero(lenders), chosen.sum())])
            for name in names:
                self.row[name][chosen] = borrowed[name] + self.row[name][chosen] * on_top

    def repacket(self, chosen: Mask, openings: Sequence[int], most_bytes: int) -> None:
        """Gives rows another kind of first packet, and a fate that such a packet can have."""
        row, count = self.row, int(chosen.sum())
        opening = self.random.choice(openings, count)
        protocol = np.array(PROTOCOL_OF)[opening]
        outcome = self.random.choice([UNANSWERED, UNANSWERED, terms.REFUSED, HALF_OPEN], count)
        outcome[(outcome == HALF_OPEN) & (opening > terms.BARE_SYN)] = UNANSWERED
        outcome[opening > terms.SYN_ACK] = UNANSWERED
        has_payload = (protocol != TCP) | (opening == terms.DATA)
        size = self.factors(chosen, 8, most_bytes).round() * has_payload
        size[(opening == FILLER) & (self.random.random(count) < 0.5)] = 0
        row.opening[chosen], row.protocol_type[chosen], row.outcome[chosen] = opening, protocol, outcome
        row.overdue[chosen] = (outcome == UNANSWERED) & (self.random.random(count) < 0.5)
        row.from_server[chosen] = opening == terms.SYN_ACK
        row.src_bytes[chosen] = row.packet_bytes[chosen] = size
        row.target_waste_bytes[chosen] = row.target_waste[chosen] * size

    def speed_up(self, chosen: Mask, factors: NDArray[np.float64]) -> None:
        """Multiplies the load on the target: a main source sends faster, and a crowd grows."""
        row = self.row
        is_single = row.source_waste[chosen] > row.target_waste[chosen] / 20
        in_one = row.unanswered_packets[chosen] > 30
        for name, grows in (
            *((name, True) for name in ("target_waste", "target_waste_bytes")),
            *((name, ~in_one) for name in ("target_connections", "target_dead")),
            ("unanswered_packets", in_one),
            ("source_waste", is_single),
            ("visits", is_single & ~in_one),
            ("target_sources", ~is_single),
        ):
            row[name][chosen] *= np.where(grows, factors, 1)
