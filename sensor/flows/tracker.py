"""Blocks of packets and the time go in; batches of feature rows come out. No I/O is done and no clock is read."""

from collections.abc import Callable

import numpy as np

from sensor.capture.block import Block
from sensor.clock import NEVER, SECOND
from sensor.flows.connections import Connections
from sensor.flows.fragments import Fragments
from sensor.flows.hashing import Hasher
from sensor.flows.limits import Limits
from sensor.flows.logins import Logins
from sensor.flows.openings import Openings
from sensor.flows.packet import Packet
from sensor.flows.rows import Rows
from sensor.flows.table import Table
from sensor.flows.terms import (
    ANSWER,
    DECODED,
    FRAGMENT,
    ICMP,
    NO_SLOT,
    REFUSED,
    REPLY,
    REQUEST,
    SOURCE,
    TCP,
    UDP,
    UNREACHABLE,
    UNRELATED,
    UNUSED,
    VERDICTS,
)

#: A packet from further back than this means that the clock was set back; a nearer one is merely out of order.
MAX_DISORDER = 5 * SECOND
#: Everything times out in this long, so the tracker's clock need not follow a longer leap, and cannot overflow.
MAX_LEAP = 3600 * SECOND


class Tracker:
    """Calls `on_rows` with each full batch, and on `flush`. The batch is reused after the call.

    It makes a row each time that a connection is due for scoring or, with `final_only`, one when it is over.
    Its clock, `now`, follows the packets' timestamps but never runs backwards.
    """

    def __init__(self, limits: Limits, on_rows: Callable[[Rows], None], final_only: bool = False) -> None:
        self.hasher = Hasher()
        self.connections = Connections(limits, self.hasher, on_rows, final_only)
        self.fragments = Fragments(limits.fragments, self.hasher)
        self.fragments_due = NEVER
        self.former_skew = 0
        self.openings = Openings()
        self.logins = Logins()
        self.packet, self.quote = Packet(), Packet()
        self.verdicts = np.zeros(len(VERDICTS), np.int64)

    @property
    def now(self) -> int:
        return self.connections.now

    @property
    def time(self) -> int:
        """`now`, by the packets' own clock."""
        return self.connections.now - self.connections.skew

    @property
    def opened(self) -> int:
        """How many connections there have been."""
        return self.connections.opened

    def time_to_next_timer(self) -> int:
        return min(self.connections.next_due, self.fragments_due) - self.connections.now

    def packet_counts(self) -> dict[str, int]:
        return dict(zip(VERDICTS, np.asarray(self.verdicts).tolist(), strict=True))

    def tables(self) -> dict[str, Table]:
        behaviour = self.connections.behaviour
        return {
            "connections": self.connections.table,
            "fragments": self.fragments.table,
            "hosts": self.connections.windows.hosts.table,
            "visits": behaviour.visits.cache.table,
            "pairs": behaviour.pairs.cache.table,
            "sweeps": behaviour.sweeps.cache.table,
            "targets": behaviour.targets.cache.table,
        }

    def feed(self, block: Block) -> None:
        packet = self.packet
        packet.data = block.data
        packet.pieces, packet.bad_fragments = 1, 0
        for index in range(block.size):
            frame = block.frames[index]
            verdict = packet.decode(frame.link, frame.offset, frame.captured, frame.length)
            self.verdicts[verdict] += 1
            if verdict == DECODED:
                self.identify(packet)
            self.advance(frame.time)  # meanwhile, the processor fetches what `track` will look up
            if verdict == DECODED:
                self.track(packet, frame.interface)
            elif verdict == FRAGMENT:
                self.add_fragment(frame.interface)
        packet.data = self.quote.data = b""  # a ring cannot be closed while we hold it

    def advance(self, time: int) -> None:
        """Tells the time, by the packets' clock. The skew stays in whole seconds, since KDD's window counts those."""
        connections = self.connections
        step = time + connections.skew - connections.now
        if not -MAX_DISORDER <= step <= MAX_DISORDER and self.is_former_clock(time):
            connections.skew, self.former_skew = self.former_skew, connections.skew
            step = time + connections.skew - connections.now
        if step > MAX_LEAP:
            self.run_until(connections.now + MAX_LEAP + step % SECOND)
            self.former_skew, connections.skew = connections.skew, connections.now - time
        elif step > 0:
            self.run_until(connections.now + step)
        elif step < -MAX_DISORDER:
            self.former_skew = connections.skew
            connections.skew += -step // SECOND * SECOND

    def is_former_clock(self, time: int) -> bool:
        """Whether the last step was only a stray timestamp, or the packets come from two clocks."""
        return -MAX_DISORDER <= time + self.former_skew - self.connections.now <= MAX_DISORDER

    def flush(self) -> None:
        """Hands over the rows that have not filled a batch."""
        self.connections.behaviour.expire(self.connections.now)
        self.connections.deliver()

    def finish(self) -> None:
        """Ends every connection and flushes."""
        while self.fragments.table.size:
            self.take_datagram(self.fragments.table.first(0))
        self.connections.finish_all()
        self.flush()

    def run_until(self, now: int) -> None:
        while self.fragments_due <= now:
            self.connections.run_timers(self.fragments_due)
            self.take_datagram(self.fragments.table.first(0))
        if self.connections.next_due <= now:
            self.connections.run_timers(now)
        self.connections.now = now

    def add_fragment(self, interface: int) -> None:
        table = self.fragments.table
        key = self.fragments.key(self.packet)
        if table.is_full() and table.find(key) == NO_SLOT:
            table.evictions += 1
            self.take_datagram(table.first(0))
        slot = self.fragments.add(self.packet, key, interface, self.connections.now)
        self.fragments_due = table.due(table.first(0))
        if slot != NO_SLOT:
            self.take_datagram(slot)

    def take_datagram(self, slot: int) -> None:
        self.fragments.take(slot)
        self.fragments_due = self.fragments.table.due(self.fragments.table.first(0))
        self.identify(self.fragments.packet)
        self.track(self.fragments.packet, self.fragments.interface)

    def identify(self, packet: Packet) -> None:
        packet.source_id = self.hasher.address(packet.source_high, packet.source_low)
        packet.target_id = self.hasher.address(packet.target_high, packet.target_low)
        packet.key = self.key(packet, packet.source_id, packet.target_id)
        self.connections.table.expect(packet.key)

    def track(self, packet: Packet, interface: int) -> None:
        connections = self.connections
        slot = connections.table.find(packet.key)
        side = SOURCE
        if slot != NO_SLOT:
            connection = connections.get(slot)
            side = connection.side_of(packet)
            if connection.is_replaced_by(packet, side, connections.now) or connections.has_timed_out(connection):
                connections.retire(connection, slot)
                slot, side = NO_SLOT, SOURCE
        if slot == NO_SLOT:
            slot = self.open(packet, interface)
            connection = connections.get(slot)
        answers = connection.client_waits
        if connection.add(packet, side, connections.now):
            self.logins.observe(connection, packet, side == connection.client, answers)
        connections.follow(connection, slot)

    def key(self, packet: Packet, source: int, target: int) -> int:
        """The same for both directions of a connection. An ICMP message has only one."""
        if packet.protocol == ICMP:
            is_query = self.openings.icmp_role(packet) == REQUEST
            return self.hasher.join(self.hasher.join(source, target), packet.seq) + is_query
        ends = self.hasher.join(source, packet.source_port) + self.hasher.join(target, packet.target_port)
        return ends + packet.ip_protocol

    def open(self, packet: Packet, interface: int) -> int:
        is_reply = packet.protocol == ICMP and self.answers_something(packet)
        opening = self.openings.opening(packet)
        client = self.openings.client(packet, opening)
        slot = self.connections.open(packet.key)
        connection = self.connections.get(slot)
        connection.begin(packet, opening, client, self.connections.now)
        connection.source_id, connection.target_id = packet.source_id, packet.target_id
        connection.service = self.openings.kdd_service(packet, client)
        connection.target_service = self.openings.tried_service(packet)
        connection.interface = interface
        if packet.protocol in (TCP, UDP):
            connection.is_land = packet.source_id == packet.target_id and packet.source_port == packet.target_port
        if is_reply:
            connection.outcome = connection.counted_outcome = REPLY
        return slot

    def answers_something(self, message: Packet) -> bool:
        """If an ICMP message responds to a connection that we know, credits it to that connection."""
        role = self.openings.icmp_role(message)
        if role in (REQUEST, UNRELATED) or (role != ANSWER and self.quote.decode_quote(message) != DECODED):
            return False
        # It goes back to whoever sent the packet, even where a NAT has left another source in the quote.
        sender = message.target_id
        if role == ANSWER:  # a request's key is one more than that of any other message with its addresses and numbers
            key = self.key(message, sender, message.source_id) + 1
        else:
            key = self.key(self.quote, sender, self.hasher.address(self.quote.target_high, self.quote.target_low))
        slot = self.connections.table.find(key)
        if slot == NO_SLOT:
            return False
        connection = self.connections.get(slot)
        connection.reach(REFUSED if role == UNREACHABLE else UNUSED)
        self.connections.follow(connection, slot)
        return True
