"""Puts IP fragments together again, as far as the sensor needs: the datagram's first bytes, and its size."""

import numpy as np

from sensor.clock import SECOND
from sensor.flows.hashing import Hasher
from sensor.flows.packet import Packet
from sensor.flows.table import Table
from sensor.flows.terms import DECODED, NO_SLOT, OTHER

#: Enough for a transport header with options, even if it comes in 8-byte fragments.
HEAD_BYTES = 128
MAX_BYTES, IPV4_HEADER_BYTES = 65535, 20
#: How long a datagram waits for missing fragments before it counts with what it has.
PATIENCE = SECOND


class Datagram:
    def begin(self, fragment: Packet, interface: int) -> None:
        self.source_high, self.source_low = fragment.source_high, fragment.source_low
        self.target_high, self.target_low = fragment.target_high, fragment.target_low
        self.to_group = fragment.to_group
        self.ip_protocol = fragment.ip_protocol
        self.interface = interface
        self.pieces = self.bad = self.received = self.reach = self.head_reach = 0
        self.head_units = 0  # a bit for each 8 bytes of the head that have arrived
        self.total = self.last_start = self.last_stop = -1

    def add(self, fragment: Packet) -> bool:
        """Counts the fragment. False if it repeats the one before, as on a mirror port."""
        start = fragment.fragment_offset
        stop = start + fragment.payload_bytes
        if start == self.last_start and stop == self.last_stop:
            return False
        overlaps = start < self.last_stop and stop > self.last_start
        misaligned = fragment.more_fragments and fragment.payload_bytes % 8 != 0
        oversized = stop > MAX_BYTES - (IPV4_HEADER_BYTES if fragment.is_ipv4() else 0)
        self.bad += overlaps or misaligned or oversized
        self.last_start, self.last_stop = start, stop
        self.pieces += 1
        self.received += fragment.payload_bytes
        self.reach = max(self.reach, stop)
        if not fragment.more_fragments:
            self.total = stop
        return True

    def is_ready(self) -> bool:
        return 0 <= self.total <= self.received

    def head_bytes(self) -> int:
        """How much of the head is there without a gap."""
        units = 0
        while self.head_units >> units & 1:
            units += 1
        return min(units * 8, self.head_reach)


class Fragments:
    def __init__(self, capacity: int, hasher: Hasher) -> None:
        self.table = Table(capacity, 1)
        self.hasher = hasher
        self.datagrams: list[Datagram] = []
        self.heads = np.zeros(capacity * HEAD_BYTES, np.uint8)
        self.packet = Packet(self.heads)
        self.interface = 0
        self.last_piece = 0  # the fragment that has just completed a datagram, which a mirror port may repeat

    def key(self, fragment: Packet) -> int:
        source = self.hasher.address(fragment.source_high, fragment.source_low)
        target = self.hasher.address(fragment.target_high, fragment.target_low)
        return self.hasher.join(self.hasher.join(source, target), fragment.fragment_id)

    def add(self, fragment: Packet, key: int, interface: int, now: int) -> int:
        """Returns the datagram's slot once it is ready to take. The table must have the key, or room for it."""
        piece = self.hasher.join(key, fragment.fragment_offset)
        is_echo, self.last_piece = piece == self.last_piece, 0
        if is_echo:
            return NO_SLOT
        slot = self.table.find(key)
        is_new = slot == NO_SLOT
        if is_new:
            slot = self.table.claim(key, 0, now + PATIENCE)
            if slot == len(self.datagrams):
                self.datagrams.append(Datagram())
        datagram = self.datagrams[slot]
        if is_new:
            datagram.begin(fragment, interface)
        if datagram.add(fragment):
            self.keep_head(slot, datagram, fragment)
        if not datagram.is_ready():
            return NO_SLOT
        self.last_piece = piece if datagram.pieces > 1 else 0
        return slot

    def keep_head(self, slot: int, datagram: Datagram, fragment: Packet) -> None:
        start = fragment.fragment_offset
        count = min(fragment.captured_payload(), HEAD_BYTES - start)
        for index in range(count):
            self.heads[slot * HEAD_BYTES + start + index] = fragment.data[fragment.payload_at + index]
        if start == 0:
            datagram.ip_protocol = fragment.ip_protocol  # in IPv6 only the first fragment's counts
        if count > 0:
            datagram.head_units |= ((1 << (count + 7) // 8) - 1) << start // 8
            datagram.head_reach = max(datagram.head_reach, start + count)

    def take(self, slot: int) -> None:
        """Frees the slot and decodes its datagram into `packet`."""
        datagram = self.datagrams[slot]
        self.table.release(slot)
        self.interface = datagram.interface
        packet = self.packet
        packet.source_high, packet.source_low = datagram.source_high, datagram.source_low
        packet.target_high, packet.target_low = datagram.target_high, datagram.target_low
        packet.to_group = datagram.to_group
        packet.ip_protocol = datagram.ip_protocol
        packet.pieces = datagram.pieces
        packet.bad_fragments = datagram.bad
        at = slot * HEAD_BYTES
        length = min(datagram.received, datagram.reach)
        packet.end = at + datagram.head_bytes()
        packet.wire_end = at + length
        verdict = packet.decode_transport(at, length) if packet.is_ipv4() else packet.ipv6_headers(at, at + length)
        if verdict != DECODED:
            # Without a sound first fragment there are no ports, but a flood of such datagrams must still count.
            packet.protocol = OTHER
            packet.source_port = packet.target_port = 0
            packet.payload_at = packet.end
            packet.payload_bytes = length
