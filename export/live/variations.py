"""Made-up variations of real rows. Each changes only what must not change the verdict.

Recorded captures are short, and few of them hold two things at once. Left to them alone, a model learns accidents: that
a long-running host is odd, that sweeps go unanswered, or that a scan never shares its target with a busy client.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from export.live.columns import named
from export.live.labels import SHOWS, Mask, flood_strength
from export.live.manifest import LABELS
from export.table import Indices, Table
from sensor.detect.bundle import Matrix
from sensor.flows import terms
from sensor.flows.catalogue import COLUMNS, KDD_FEATURES
from sensor.flows.terms import DATAGRAM, FILLER, FULL_SYN, HALF_OPEN, SERVED, TCP, UDP, UNANSWERED, UNUSED

NORMAL, PROBE, DOS, R2L = range(len(LABELS))
COPIES = 2
WINDOWS = [feature.name for feature in KDD_FEATURES[COLUMNS["count"] :]]
RATES = ["target_connections", "target_waste", "target_waste_bytes", "target_dead"]
LOAD = [*RATES, "target_sources"]
PORTS = ["ports_tried", "ports_unused", "ports_dead"]
HOSTS = ["hosts_tried", "hosts_unused", "hosts_dead", "hosts_adjacent"]
#: What a connection's own packets were like.
PACKETS = ["protocol_type", "opening", "outcome", "overdue", "from_server", "src_bytes", "packet_bytes"]


class Variations:
    def __init__(self, real: Matrix, labels: Indices, random: np.random.Generator) -> None:
        self.real, self.labels, self.random = real, labels, random
        self.rows = real.copy()
        self.row = named(self.rows)
        self.is_normal = labels == NORMAL

    def vary(self) -> Matrix:
        self.other_scans()
        self.other_floods()
        self.other_sessions()
        self.other_malformed_packets()
        for label in (PROBE, DOS, R2L):  # an attack that no longer shows goes back to what it was
            is_spoilt = (self.labels == label) & ~SHOWS[LABELS[label]](self.row)
            self.rows[is_spoilt] = self.real[is_spoilt]
        self.other_stacks()
        self.other_sizes()
        self.longer_running()
        self.heavier_loads()
        self.distant_clients()
        self.distant_servers()
        self.multicast()
        self.peer_to_peer()
        self.one_direction_only()
        self.busy_attacker()
        self.busy_target()
        return self.rows

    def other_scans(self) -> None:
        """Any kind of probe, at any width and speed, on hosts that answer or not."""
        row, is_probe = self.row, self.labels == PROBE
        is_scan = is_probe & (row.ports_dead >= 12)
        is_sweep = is_probe & ~is_scan
        self.borrow(self.some(is_probe, 0.4), is_probe & (row.protocol_type <= UDP), PACKETS)
        for among, names, count in ((is_scan, PORTS, "ports_dead"), (is_sweep, HOSTS, "hosts_unused")):
            self.scale_to(self.some(among, 0.3), names, count, 12, 40)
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
        self.borrow(self.some(is_flood, 0.4), is_flood, PACKETS)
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
            chosen = self.some(is_flood & (strength > 0), share)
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
        """One is enough, whatever else it looks like."""
        row, is_dos = self.row, self.labels == DOS
        is_unanswered = self.is_normal & (row.outcome < HALF_OPEN)
        is_land, is_broken = self.some(is_dos & (row.land > 0), 0.6), self.some(is_dos & (row.wrong_fragment > 0), 0.6)
        names = [*PACKETS, *LOAD, *PORTS, *HOSTS, "source_waste", "visits"]
        self.borrow(is_land, is_unanswered & (row.opening <= terms.BARE_SYN), names)
        self.borrow(is_broken, is_unanswered, names)
        row.opening[self.some(is_land, 0.5)] = terms.BARE_SYN
        row.wrong_fragment[self.some(is_broken, 0.5)] = 1

    def other_stacks(self) -> None:
        """TCP options, filler and the transport say something only about floods, and little at low rates."""
        row = self.row
        is_calm = (self.labels == PROBE) | (self.is_normal & ((row.target_waste < 80) | (row.outcome >= SERVED)))
        is_syn = self.some(is_calm & (row.opening <= terms.BARE_SYN), 0.3)
        row.opening[is_syn] = FULL_SYN + terms.BARE_SYN - row.opening[is_syn]
        is_stream = self.is_normal & (row.unanswered_packets > 4) & (row.target_waste < 400)
        row.opening[self.some((is_calm | is_stream) & (row.opening == DATAGRAM), 0.2)] = FILLER
        row.protocol_type[self.some((row.protocol_type == UDP) & (row.from_server == 0), 0.05)] = terms.OTHER
        # A datagram socket on loopback may talk to itself.
        row.land[self.some(self.is_normal & (row.protocol_type == UDP) & is_calm, 0.02)] = 1

    def other_sizes(self) -> None:
        is_served = self.row.outcome == SERVED
        self.scale(self.some(is_served, 0.5), ["src_bytes", "packet_bytes"], 0.2, 20)
        self.scale(self.some(is_served, 0.5), ["dst_bytes"], 0.2, 20)
        self.scale(self.some(self.labels != DOS, 0.3), ["duration", "unanswered_packets", "src_bytes"], 1, 100)
        self.scale(self.some(self.labels != DOS, 0.3), ["trickles"], 1, 100)

    def longer_running(self) -> None:
        """Slow counts take minutes to level off, which is longer than most captures last."""
        row, is_normal = self.row, self.is_normal
        self.scale(self.some((row.visits > 2.5) & (self.labels != PROBE), 0.6), ["visits", "target_dead"], 1, 30)
        is_crawling = (
            is_normal & (row.hosts_unused < 0.6 * row.hosts_tried) & (row.hosts_adjacent < 0.3 * row.hosts_tried)
        )
        self.scale(self.some(is_crawling & (row.hosts_tried > 8), 0.6), HOSTS, 1, 50)
        is_fetching = is_normal & (row.ports_unused < 0.1 * row.ports_tried) & (row.ports_tried > 8)
        self.scale(self.some(is_fetching, 0.6), ["ports_tried"], 1, 100)
        # A monitoring server goes round the same hosts again and again, however many there are.
        self.scale(self.some(is_normal & (row.visits > 3.5) & (row.hosts_tried > 4), 0.4), HOSTS, 1, 50)
        self.scale(self.some(is_normal & (row.failed_login_rate < 0.6), 0.5), ["failed_logins"], 1, 100)
        self.scale(self.some(is_normal, 0.3), ["open_connections"], 1, 30)
        # A service that worked a minute ago can be down now.
        was_served = self.some(is_normal & (row.outcome <= UNUSED) & (row.visits > 3), 0.2)
        row.served_rate[was_served] = self.random.random(was_served.sum())

    def heavier_loads(self) -> None:
        """Retries and one-way streams at any rate short of a flood."""
        strength = flood_strength(self.row)
        chosen = self.some(self.is_normal & (strength > 0.01) & (strength < 0.7) & (self.row.ports_dead < 3), 0.5)
        self.speed_up(chosen, np.maximum(1, self.factors(chosen, 0.2, 0.75) / strength[chosen]))

    def distant_clients(self) -> None:
        """Their connections look dead for a round trip, however many there are, but are served in the end."""
        row = self.row
        is_waiting = self.is_normal & (row.protocol_type <= UDP) & (row.outcome <= UNUSED) & (row.target_waste < 200)
        one = self.some(is_waiting, 0.1)
        many = self.some(is_waiting & ~one & (row.opening == FULL_SYN) & (row.outcome == HALF_OPEN), 0.3)
        for chosen in (one, many):
            row.target_waste[chosen] = row.target_dead[chosen] = self.factors(chosen, 20, 5000)
            row.target_connections[chosen] = row.target_waste[chosen] * self.factors(chosen, 1.7, 20)
        row.target_sources[many] = row.target_waste[many]
        row.source_waste[one] = row.target_waste[one]
        row.visits[one] = row.target_connections[one] * self.factors(one, 1, 300)
        row.served_rate[one] = self.random.uniform(0.4, 1, one.sum())

    def distant_servers(self) -> None:
        """Many at once look silent for a round trip. Among those that a busy client uses, some really are."""
        row = self.row
        is_try = self.is_normal & np.isin(row.opening, (DATAGRAM, FULL_SYN, terms.QUERY)) & (row.target_waste < 20)
        is_burst = self.some(is_try & (row.outcome == UNANSWERED), 0.15)
        is_among_many = self.some(is_try & (row.outcome < HALF_OPEN) & ~is_burst, 0.15)
        row.overdue[is_burst] = 0
        for chosen, most, least_tried in ((is_burst, 110, 1), (is_among_many, 1000, 2.6)):
            row.hosts_dead[chosen] = row.hosts_unused[chosen] = self.factors(chosen, 8, most)
            row.hosts_tried[chosen] = row.hosts_dead[chosen] * self.factors(chosen, least_tried, 3 * least_tried)
            row.hosts_adjacent[chosen] = row.hosts_tried[chosen] * self.random.random(chosen.sum()) ** 0.5

    def multicast(self) -> None:
        """Nobody answers, whatever the rate or the number of groups."""
        row = self.row
        is_datagram = self.is_normal & (row.opening == DATAGRAM) & (row.outcome == UNANSWERED) & (row.from_server == 0)
        row.to_group[self.some(is_datagram, 0.1)] = 1
        is_cast = self.is_normal & (row.to_group > 0)
        is_fast = self.some(is_cast & is_datagram & (row.source_waste > 10), 0.5)
        self.speed_up(is_fast, self.factors(is_fast, 1, 200))
        is_wide = self.some(is_cast, 0.2)
        groups = self.factors(is_wide, 5, 500)
        for name in HOSTS:
            row[name][is_wide] = groups

    def peer_to_peer(self) -> None:
        """Scores of scattered peers, most of them gone."""
        row = self.row
        is_try = (row.outcome < HALF_OPEN) & np.isin(row.opening, (DATAGRAM, FULL_SYN)) & (row.visits < 4)
        chosen = self.some(self.is_normal & is_try & (row.target_waste < 20), 0.3)
        dead = self.factors(chosen, 8, 80)
        row.hosts_dead[chosen] = row.hosts_unused[chosen] = dead
        row.hosts_tried[chosen] = dead * self.factors(chosen, 1, 1.6)
        row.hosts_adjacent[chosen] = dead * self.factors(chosen, 0.005, 0.3)
        row.overdue[self.some(chosen & (row.outcome == UNANSWERED), 0.5)] = 1

    def one_direction_only(self) -> None:
        """Where requests take another route, or were evicted in a flood, a server's answers look unasked for."""
        row = self.row
        chosen = self.some(self.is_normal & (row.protocol_type <= UDP) & (row.target_waste < 20), 0.03)
        openings = self.random.choice([terms.LONE_ACK, terms.DATA, terms.SYN_ACK], chosen.sum())
        row.opening[chosen] = np.where(row.protocol_type[chosen] == TCP, openings, DATAGRAM)
        row.from_server[chosen], row.outcome[chosen], row.served_rate[chosen] = 1, UNANSWERED, 0
        count = np.where(row.opening[chosen] == terms.SYN_ACK, 0, self.factors(chosen, 1, 3000))
        for name in PORTS:
            row[name][chosen] = count

    def busy_attacker(self) -> None:
        """A host that attacks goes on with its ordinary work, and that work stays ordinary."""
        for name in ("ports_tried", "hosts_tried"):
            self.scale(self.some(~self.is_normal, 0.15), [name], 1, 1.8)
        is_work = self.some(self.is_normal & (self.row.outcome == SERVED), 0.1)
        self.borrow(is_work, self.labels == PROBE, PORTS + HOSTS, on_top=True)

    def busy_target(self) -> None:
        """KDD's windows, and a target's load, are shared with everyone else who talks to it."""
        row, real = self.row, named(self.real)
        anyone = np.ones(len(self.rows), np.bool_)
        self.borrow(self.some(anyone, 0.7), anyone, WINDOWS)
        self.borrow(self.some(anyone, 0.2), self.is_normal & (real.target_waste < 20), LOAD, on_top=True)
        self.borrow(self.some(self.labels != DOS, 0.15), ~self.is_normal & (real.target_sources < 8), LOAD, on_top=True)
        is_distinct = (self.labels == PROBE) | (self.labels == R2L) | (self.is_normal & (row.outcome > UNUSED))
        self.borrow(self.some(is_distinct, 0.2), self.labels == DOS, LOAD, on_top=True)
        is_unstalled = (row.stalled_connections == 0) & (self.labels != DOS)
        self.borrow(self.some(is_unstalled, 0.05), real.target_stalled > 0, ["target_stalled"], on_top=True)
        is_shared = self.some(
            (self.labels == DOS) & (row.target_stalled >= 60), 0.15
        )  # slow requests from many sources
        for name in ("stalled_connections", "open_connections", "visits"):
            row[name][is_shared] = np.ceil(row[name][is_shared] / row.target_stalled[is_shared] * 4)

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


def with_variations(table: Table, seed: int) -> Table:
    """The table, which has all the catalogue's features, and COPIES times as many variations, each in its row's group.

    Rows are drawn by their weight, so an attack of a single packet is seen in many settings.
    """
    random = np.random.default_rng(seed)
    drawn = random.choice(len(table), COPIES * len(table), p=table.weights / table.weights.sum())
    varied = Variations(table.rows[drawn], table.labels[drawn], random).vary()
    both = table.take(np.concatenate([np.arange(len(table)), drawn]))
    weights = np.concatenate([table.weights / table.weights.mean(), np.ones(len(drawn))])
    return replace(both, rows=np.vstack([table.rows, varied]), weights=weights)
