"""The same attacks, by other means and at other sizes."""

import numpy as np

from export.live.labels import SHOWS, flood_strength
from export.live.manifest import LABELS
from export.live.variations.editor import (
    DOS,
    HOSTS,
    LOAD,
    PACKETS,
    PORTS,
    PROBE,
    PROBES,
    PROTOCOL_OF,
    R2L,
    RATES,
    Editor,
)
from sensor.flows import terms
from sensor.flows.terms import DATAGRAM, FILLER, HALF_OPEN, SERVED, UDP, UNANSWERED, UNUSED


class OtherAttacks(Editor):
    def vary(self) -> None:
        self.other_scans()
        self.other_floods()
        self.other_sessions()
        self.other_malformed_packets()
        for label in (PROBE, DOS, R2L):  # an attack that no longer shows goes back to what it was
            is_spoilt = (self.labels == label) & ~SHOWS[LABELS[label]](self.row)
            self.rows[is_spoilt] = self.real[is_spoilt]

    def other_scans(self) -> None:
        """Any kind of probe, at any width and speed, on hosts that answer or not."""
        row, is_probe = self.row, self.labels == PROBE
        is_scan = is_probe & (row.ports_dead >= 12)
        is_sweep = is_probe & ~is_scan
        self.repacket(self.some(is_scan, 0.4), PROBES, 150)
        self.repacket(self.some(is_sweep, 0.5), [*PROBES, terms.QUERY], 150)
        for among, names, count in ((is_scan, PORTS, "ports_dead"), (is_sweep, HOSTS, "hosts_unused")):
            self.scale_to(self.some(among, 0.4), names, count, 12, 40)
            self.scale_to(self.some(among, 0.3), names, count, 40, 60_000)
        are_up = self.some(is_sweep, 0.25)
        row.outcome[are_up], row.overdue[are_up] = UNUSED, 0
        row.hosts_dead[are_up] *= self.random.random(are_up.sum()) ** 4
        are_scattered = self.some(is_sweep & (row.hosts_dead > np.maximum(150, 0.9 * row.hosts_tried)), 0.4)
        self.scale(are_scattered, ["hosts_adjacent"], 0.0001, 0.3)
        self.scale(self.some(is_probe, 0.3), ["source_waste", *RATES], 0.01, 30)
        self.scale(self.some(is_scan & (row.ports_dead > 40), 0.2), ["visits"], 1, 6)

    def other_floods(self) -> None:
        """Any kind of packet, at any rate, in many connections or in one."""
        row = self.row
        is_flood = (self.labels == DOS) & (flood_strength(row) >= 1)
        is_single = row.source_waste > row.target_waste / 20
        self.repacket(self.some(is_flood, 0.5), range(len(PROTOCOL_OF)), 1400)
        row.from_server[self.some(is_flood & ~is_single & (row.opening == DATAGRAM), 0.4)] = 1
        self.scale(self.some(is_flood, 0.4), ["src_bytes", "packet_bytes", "target_waste_bytes"], 0.05, 3)
        is_answered = self.some(is_flood & (row.opening == FILLER), 0.2)
        row.outcome[is_answered], row.overdue[is_answered] = UNUSED, 0
        in_one = self.some(is_flood & is_single & (row.opening > terms.BARE_SYN) & (row.protocol_type <= UDP), 0.3)
        row.unanswered_packets[in_one] = row.source_waste[in_one] * self.factors(in_one, 1, 100)
        row.src_bytes[in_one] = row.unanswered_packets[in_one] * row.packet_bytes[in_one]
        row.duration[in_one] = row.unanswered_packets[in_one] // row.source_waste[in_one] - 1
        row.overdue[in_one] = (row.outcome[in_one] == UNANSWERED) & (row.duration[in_one] > 0)
        row.visits[in_one] = row.target_connections[in_one] = row.target_dead[in_one] = 1
        for share, low, high in ((0.3, 1.1, 3), (0.3, 3, 1000)):
            strength = flood_strength(row)
            chosen = self.some(is_flood & (strength > 0.001), share)
            self.speed_up(chosen, self.factors(chosen, low, high) / strength[chosen])
        self.scale(self.some(is_flood & ~in_one, 0.3), ["target_dead", "visits"], 1, 300)
        self.scale(self.some(is_flood & ~in_one & ~is_single, 0.2), ["target_sources"], 0.02, 1)
        self.scale(self.some(is_flood & (row.packet_bytes >= 200) & is_single, 0.2), PORTS, 1, 60_000)

    def other_sessions(self) -> None:
        row = self.row
        is_guess, is_slow = self.labels == R2L, (self.labels == DOS) & (row.stalled_connections >= 25)
        self.scale_to(self.some(is_guess, 0.5), ["failed_logins", "visits"], "failed_logins", 8, 3000)
        names = ["stalled_connections", "open_connections", "target_stalled", "visits"]
        self.scale_to(self.some(is_slow, 0.5), names, "stalled_connections", 25, 5000)
        self.borrow(
            self.some(is_guess | is_slow, 0.3),
            self.is_normal & (row.outcome == SERVED),
            ["src_bytes", "dst_bytes", "duration"],
        )

    def other_malformed_packets(self) -> None:
        """One is enough, of either kind, whatever else it looks like."""
        row, is_dos = self.row, self.labels == DOS
        is_unanswered = self.is_normal & (row.outcome < HALF_OPEN)
        chosen = self.some(is_dos & (row.land + row.wrong_fragment > 0), 0.7)
        is_land = self.some(chosen, 0.5)
        is_broken = chosen & ~is_land
        row.land[chosen] = is_land[chosen]
        row.wrong_fragment[chosen] = np.where(is_land, 0, np.maximum(1, row.wrong_fragment))[chosen]
        names = [*PACKETS, *LOAD, *PORTS, *HOSTS, "source_waste", "visits"]
        self.borrow(is_land, is_unanswered & (row.opening <= terms.BARE_SYN), names)
        self.borrow(is_broken, is_unanswered, names)
        row.opening[self.some(is_land, 0.5)] = terms.BARE_SYN
        row.wrong_fragment[self.some(is_broken, 0.5)] = 1
