"""The same traffic at other sites: busier, longer running, further away, and beside other traffic."""

import numpy as np

from export.live.columns import named
from export.live.labels import flood_strength
from export.live.variations.editor import DOS, HOSTS, LOAD, PORTS, PROBE, PROTOCOL_OF, R2L, WINDOWS, Editor
from sensor.flows import terms
from sensor.flows.terms import DATAGRAM, FILLER, FULL_SYN, HALF_OPEN, SERVED, TCP, UDP, UNANSWERED, UNUSED


class OtherSites(Editor):
    def vary(self) -> None:
        self.other_stacks()
        self.other_sizes()
        self.longer_running()
        self.heavier_loads()
        self.distant_clients()
        self.distant_servers()
        self.few_or_slow()
        self.multicast()
        self.peer_to_peer()
        self.one_direction_only()
        self.busy_attacker()
        self.busy_target()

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
        is_streaming = self.some(is_normal & (row.outcome == SERVED) & (row.protocol_type == TCP), 0.03)
        row.stalled_connections[is_streaming] = self.factors(is_streaming, 1, 16)  # a few one-way streams, as of logs
        row.open_connections[is_streaming] += row.stalled_connections[is_streaming]
        row.trickles[is_streaming], row.dst_bytes[is_streaming] = self.factors(is_streaming, 1, 100), 0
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

    def few_or_slow(self) -> None:
        """Packets of any kind are harmless at a low rate, to a handful of ports or hosts."""
        row = self.row
        is_quiet = self.is_normal & (row.outcome <= UNUSED) & (row.target_waste < 20) & (row.hosts_unused < 3)
        chosen = self.some(is_quiet & (row.ports_unused < 3), 0.3)
        self.repacket(chosen, range(len(PROTOCOL_OF)), 1400)
        is_round = self.some(chosen, 0.5)
        for names, most in ((PORTS, 10), (HOSTS, 15)):
            count = self.random.uniform(1, most, is_round.sum())
            for name in names:
                row[name][is_round] = count
        strength = flood_strength(row)
        is_brisk = chosen & ~is_round & (strength > 0.001)
        self.speed_up(is_brisk, np.maximum(1, self.factors(is_brisk, 0.1, 0.7) / strength[is_brisk]))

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
