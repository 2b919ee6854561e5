"""Packets built from bytes, some fifty times faster than scapy builds them. Addresses are packed."""

import struct
from dataclasses import dataclass
from socket import IPPROTO_FRAGMENT, IPPROTO_ICMP, IPPROTO_ICMPV6, IPPROTO_TCP, IPPROTO_UDP

# RFC 9293
SYN, RST, PSH, ACK = 0x02, 0x04, 0x08, 0x10
MSS_OPTION = bytes.fromhex("020405b4")
LINUX_OPTIONS = MSS_OPTION + bytes.fromhex("0402080a0012d6870000000001030307")
WINDOWS_OPTIONS = MSS_OPTION + bytes.fromhex("0103030801010402")
SYN_OPTIONS = {"none": b"", "mss": MSS_OPTION, "linux": LINUX_OPTIONS, "windows": WINDOWS_OPTIONS}

# Type and code by IP version: RFC 792 and RFC 4443.
ECHO_REQUEST = {4: (8, 0), 6: (128, 0)}
ECHO_REPLY = {4: (0, 0), 6: (129, 0)}
PORT_UNREACHABLE = {4: (3, 3), 6: (1, 4)}
ICMP_PROTOCOL = {4: IPPROTO_ICMP, 6: IPPROTO_ICMPV6}
MTU_BYTES = 1500
FRAGMENT_BYTES = {4: 1480, 6: 1448}


def checksum(data: bytes) -> bytes:
    """RFC 1071: the one's complement sum of 16-bit words is the whole number modulo 65535."""
    total = int.from_bytes(data + b"\0" * (len(data) % 2)) % 0xFFFF
    return (0xFFFF - (total or 0xFFFF)).to_bytes(2)


@dataclass(frozen=True, slots=True)
class Segment:
    """What IP carries."""

    protocol: int
    data: bytes


@dataclass(frozen=True, slots=True)
class Route:
    """Builds the packets that go from one address to another."""

    source: bytes
    destination: bytes
    hop_limit: int = 64

    @property
    def version(self) -> int:
        return 4 if len(self.source) == 4 else 6

    def back(self) -> "Route":
        return Route(self.destination, self.source)

    def tcp(
        self,
        ports: tuple[int, int],
        flags: int,
        sequence: int,
        acknowledged: int = 0,
        window: int = 64240,
        options: bytes = b"",
        payload: bytes = b"",
    ) -> Segment:
        words = 5 + len(options) // 4
        header = struct.pack("!HHIIBBH4x", *ports, sequence, acknowledged % 2**32, words << 4, flags, window)
        return self._summed(IPPROTO_TCP, header + options + payload, 16)

    def udp(self, ports: tuple[int, int], payload: bytes) -> Segment:
        return self._summed(IPPROTO_UDP, struct.pack("!HHH2x", *ports, 8 + len(payload)) + payload, 6)

    def icmp(self, kind: dict[int, tuple[int, int]], payload: bytes, ident: int = 0, sequence: int = 0) -> Segment:
        header = struct.pack("!BB2xHH", *kind[self.version], ident, sequence % 65536)
        return self._summed(ICMP_PROTOCOL[self.version], header + payload, 2)

    def packets(self, segment: Segment, ident: int) -> list[bytes]:
        """One packet, or its fragments if it exceeds the MTU."""
        data, step = segment.data, FRAGMENT_BYTES[self.version]
        if len(data) <= MTU_BYTES - (20 if self.version == 4 else 40):
            return [self._packet(segment.protocol, data, ident, 0)]
        return [
            self.fragment(segment.protocol, data[offset : offset + step], ident, offset, offset + step < len(data))
            for offset in range(0, len(data), step)
        ]

    def fragment(self, protocol: int, data: bytes, ident: int, offset_bytes: int, more: bool) -> bytes:
        if self.version == 4:
            return self._packet(protocol, data, ident, more << 13 | offset_bytes // 8)
        return self._packet(IPPROTO_FRAGMENT, struct.pack("!BxHI", protocol, offset_bytes | more, ident) + data, 0, 0)

    def _packet(self, protocol: int, data: bytes, ident: int, fragment_field: int) -> bytes:
        addresses = self.source + self.destination
        if self.version == 6:
            return struct.pack("!IHBB", 6 << 28, len(data), protocol, self.hop_limit) + addresses + data
        start = struct.pack("!BxHHHBB", 0x45, 20 + len(data), ident, fragment_field, self.hop_limit, protocol)
        return start + checksum(start + addresses) + addresses + data

    def _summed(self, protocol: int, data: bytes, offset: int) -> Segment:
        pseudo_header = self.source + self.destination + struct.pack("!II", protocol, len(data))
        total = checksum(data if protocol == IPPROTO_ICMP else pseudo_header + data)
        return Segment(protocol, data[:offset] + total + data[offset + 2 :])
