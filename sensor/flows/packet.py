"""Decodes a frame's headers, down to the transport layer.

Every read is checked against the frame's end here, and against the buffer's end by the compiler. Checksums are
ignored, since offload leaves those of outgoing packets unfinished. A tunnel is not opened.
"""

from typing import Any

from sensor.capture.links import LINK_COOKED, LINK_COOKED2, LINK_ETHERNET, LINK_NULL, LINK_PPP, LINK_RAW
from sensor.flows.terms import (
    DECODED,
    FRAGMENT,
    ICMP,
    IP_ICMP,
    IP_ICMPV6,
    IP_TCP,
    IP_UDP,
    IPV4_MAPPED,
    MALFORMED,
    NOT_IP,
    OTHER,
    TCP,
    TRUNCATED,
    UDP,
)

# EtherTypes (IEEE); a value up to MAX_8023 is a length instead.
TYPE_IPV4, TYPE_IPV6, TYPE_VLAN, TYPE_QINQ, TYPE_OLD_QINQ = 0x0800, 0x86DD, 0x8100, 0x88A8, 0x9100
TYPE_MPLS, TYPE_MPLS_MULTICAST, TYPE_PPPOE, MAX_8023 = 0x8847, 0x8848, 0x8864, 1500
# IPv6 extension headers (RFC 8200).
HOP_BY_HOP, ROUTING, FRAGMENT_HEADER, AUTHENTICATION, DESTINATION_OPTIONS = 0, 43, 44, 51, 60
#: The most tags, labels or extension headers in a row.
MAX_HEADERS = 64
#: A quote does not say how long its packet was on the wire, so any length that the header can state is sound.
LONGEST_QUOTED_BYTES = 40 + 65535


def is_ipv4(high: int, low: int) -> bool:
    return high == 0 and low >> 32 == IPV4_MAPPED >> 32


class Packet:
    """The fields of the frame that was decoded last. For ICMP, the two ports are the type and the code."""

    def __init__(self, data: Any = b"") -> None:
        self.data = data
        self.end = self.wire_end = 0  # in `data`: where the captured bytes end, and where the whole frame would
        self.source_high = self.source_low = self.target_high = self.target_low = 0
        self.source_id = self.target_id = self.key = 0  # fingerprints, which the tracker fills in
        self.to_group = False
        self.ip_protocol = self.protocol = self.source_port = self.target_port = 0
        self.tcp_flags = self.seq = self.ack = self.window = 0  # for ICMP, `seq` holds identifier and sequence number
        self.has_options = False
        self.payload_at = self.payload_bytes = 0
        self.fragment_id = self.fragment_offset = 0
        self.more_fragments = False
        self.pieces = 1  # more after reassembly
        self.bad_fragments = 0

    def decode(self, link: int, at: int, captured: int, length: int) -> int:
        """Fills in the fields from the frame that starts at `at` in `data`, and returns a verdict."""
        self.end = at + captured
        self.wire_end = at + length
        self.to_group = False
        if link == LINK_ETHERNET:
            return self.lacks(at + 14) or self.ethernet(at)
        if link == LINK_RAW:
            return self.ip(at)
        if link == LINK_NULL:  # its address family differs between systems, so the IP version decides
            return self.ip(at + 4)
        if link == LINK_COOKED:
            return self.lacks(at + 16) or self.cooked(self.u16(at + 14), self.u16(at), at + 16)
        if link == LINK_COOKED2:
            return self.lacks(at + 20) or self.cooked(self.u16(at), self.u8(at + 10), at + 20)
        if link == LINK_PPP:
            return self.lacks(at + 2) or self.ppp(at + 2 if self.u16(at) == 0xFF03 else at)
        return NOT_IP

    def decode_quote(self, error: "Packet") -> int:
        """Decodes the packet that an ICMP error quotes. Of its transport header, only the first 8 bytes are sure."""
        self.data = error.data
        self.source_port = -1
        self.decode(LINK_RAW, error.payload_at, error.captured_payload(), LONGEST_QUOTED_BYTES)
        return DECODED if self.source_port >= 0 else TRUNCATED

    def is_ipv4(self) -> bool:
        return is_ipv4(self.source_high, self.source_low)

    def captured_payload(self) -> int:
        return max(0, min(self.payload_bytes, self.end - self.payload_at))

    def ethernet(self, at: int) -> int:
        self.to_group = self.u8(at) & 1 != 0
        return self.network(self.u16(at + 12), at + 14)

    def cooked(self, kind: int, packet_type: int, at: int) -> int:
        self.to_group = 1 <= packet_type <= 2  # PACKET_BROADCAST and PACKET_MULTICAST
        return self.network(kind, at)

    def network(self, kind: int, at: int) -> int:
        for _ in range(MAX_HEADERS):
            if kind in (TYPE_IPV4, TYPE_IPV6):
                verdict = self.ip(at)
                return MALFORMED if verdict == NOT_IP else verdict
            if kind in (TYPE_MPLS, TYPE_MPLS_MULTICAST):
                return self.mpls(at)
            if kind == TYPE_PPPOE:
                return self.ppp(at + 6)
            if kind in (TYPE_VLAN, TYPE_QINQ, TYPE_OLD_QINQ):
                at += 4
            elif kind <= MAX_8023 and at + 8 <= self.end and self.u16(at) == 0xAAAA:  # LLC with SNAP (RFC 1042)
                at += 8
            else:
                return NOT_IP
            if at > self.end:
                return self.lacks(at)
            kind = self.u16(at - 2)
        return MALFORMED

    def mpls(self, at: int) -> int:
        for _ in range(MAX_HEADERS):
            at += 4
            if at > self.end:
                return self.lacks(at)
            if self.u8(at - 2) & 1:  # the bottom of the stack
                return self.ip(at)
        return MALFORMED

    def ppp(self, at: int) -> int:
        if at + 2 > self.end:
            return self.lacks(at + 2)
        size = 1 if self.u8(at) & 1 else 2  # the protocol field may be compressed (RFC 1661)
        kind = self.u8(at) if size == 1 else self.u16(at)
        return self.ip(at + size) if kind in (0x21, 0x57) else NOT_IP

    def ip(self, at: int) -> int:
        if at >= self.end:
            return self.lacks(at + 1)
        version = self.u8(at) >> 4
        if version == 4:
            return self.lacks(at + 20) or self.ipv4(at)
        if version == 6:
            return self.lacks(at + 40) or self.ipv6(at)
        return NOT_IP

    def ipv4(self, at: int) -> int:
        header = (self.u8(at) & 0x0F) * 4
        length = self.u16(at + 2) or self.wire_end - at  # segmentation offload leaves it 0
        if header < 20 or length < header or at + length > self.wire_end:
            return MALFORMED
        self.ip_protocol = self.u8(at + 9)
        self.source_high = self.target_high = 0
        self.source_low = IPV4_MAPPED | self.u32(at + 12)
        self.target_low = IPV4_MAPPED | self.u32(at + 16)
        self.to_group |= self.u8(at + 16) >> 4 == 0xE or self.u16(at + 16) & self.u16(at + 18) == 0xFFFF
        fragment = self.u16(at + 6) & 0x3FFF
        if fragment == 0:
            return self.decode_transport(at + header, length - header)
        self.fragment_id = self.u16(at + 4) << 8 | self.ip_protocol
        self.fragment_offset = (fragment & 0x1FFF) * 8
        self.more_fragments = fragment & 0x2000 != 0
        return self.fragment(at + header, length - header)

    def ipv6(self, at: int) -> int:
        length = self.u16(at + 4) or self.wire_end - at - 40  # 0 in a jumbogram, and after offload
        if at + 40 + length > self.wire_end:
            return MALFORMED
        self.ip_protocol = self.u8(at + 6)
        self.source_high, self.source_low = self.u64(at + 8), self.u64(at + 16)
        self.target_high, self.target_low = self.u64(at + 24), self.u64(at + 32)
        if self.is_ipv4():  # such a source would pass for an IPv4 host (RFC 4942)
            return MALFORMED
        self.to_group |= self.u8(at + 24) == 0xFF
        return self.ipv6_headers(at + 40, at + 40 + length)

    def ipv6_headers(self, at: int, stop: int) -> int:
        """Walks the extension headers of the datagram that ends at `stop`. `ip_protocol` names the first."""
        for _ in range(MAX_HEADERS):
            kind = self.ip_protocol
            if kind not in (HOP_BY_HOP, ROUTING, FRAGMENT_HEADER, AUTHENTICATION, DESTINATION_OPTIONS):
                return self.decode_transport(at, stop - at)
            if at + 8 > stop:
                return MALFORMED
            if at + 8 > self.end:
                return TRUNCATED
            self.ip_protocol = self.u8(at)
            if kind == AUTHENTICATION:
                at += (self.u8(at + 1) + 2) * 4
            elif kind != FRAGMENT_HEADER:
                at += (self.u8(at + 1) + 1) * 8
            elif self.u16(at + 2) & 0xFFF9 == 0:  # an atomic fragment is a whole datagram (RFC 6946)
                at += 8
            else:
                self.fragment_id = self.u32(at + 4)
                self.fragment_offset = self.u16(at + 2) & 0xFFF8
                self.more_fragments = self.u8(at + 3) & 1 != 0
                return self.fragment(at + 8, stop - at - 8)
            if at > stop:
                return MALFORMED
        return MALFORMED

    def fragment(self, at: int, length: int) -> int:
        self.payload_at = at
        self.payload_bytes = length
        return FRAGMENT

    def decode_transport(self, at: int, length: int) -> int:
        """Decodes the header of `ip_protocol` at `at`. `length` counts that header and its payload."""
        if self.ip_protocol == IP_TCP:
            return MALFORMED if length < 20 else self.lacks(at + 4) or self.tcp(at, length)
        if self.ip_protocol == IP_UDP:
            return MALFORMED if length < 8 else self.lacks(at + 4) or self.udp(at, length)
        if self.ip_protocol in (IP_ICMP, IP_ICMPV6):
            return MALFORMED if length < 4 else self.lacks(at + 2) or self.icmp(at, length)
        self.protocol = OTHER
        self.source_port = self.target_port = 0
        self.payload_at = at
        self.payload_bytes = length
        return DECODED

    def tcp(self, at: int, length: int) -> int:
        self.protocol = TCP
        self.source_port, self.target_port = self.u16(at), self.u16(at + 2)
        if at + 14 > self.end:  # up to the flags is enough, and a snap length of 68 leaves IPv6 no more
            return TRUNCATED
        header = (self.u8(at + 12) >> 4) * 4
        if header < 20 or header > length:
            return MALFORMED
        self.seq, self.ack = self.u32(at + 4), self.u32(at + 8)
        self.tcp_flags = self.u8(at + 13)
        self.window = self.u16(at + 14) if at + 16 <= self.end else 1
        self.has_options = header > 20
        self.payload_at = at + header
        self.payload_bytes = length - header
        return DECODED

    def udp(self, at: int, length: int) -> int:
        self.protocol = UDP
        self.source_port, self.target_port = self.u16(at), self.u16(at + 2)
        self.payload_at = at + 8
        self.payload_bytes = length - 8
        return DECODED

    def icmp(self, at: int, length: int) -> int:
        self.protocol = ICMP
        self.source_port, self.target_port = self.u8(at), self.u8(at + 1)
        self.seq = self.u32(at + 4) if length >= 8 and at + 8 <= self.end else 0
        self.payload_at = at + 8
        self.payload_bytes = length  # KDD counts the header too
        return DECODED

    def lacks(self, needed: int) -> int:
        """DECODED, which is false, if the captured bytes reach `needed`; otherwise the verdict that says why not."""
        if needed <= self.end:
            return DECODED
        return TRUNCATED if needed <= self.wire_end else MALFORMED

    def u8(self, at: int) -> int:
        value: int = self.data[at]
        return value

    def u16(self, at: int) -> int:
        return self.u8(at) << 8 | self.u8(at + 1)

    def u32(self, at: int) -> int:
        high = self.u16(at)
        return high << 16 | self.u16(at + 2)

    def u64(self, at: int) -> int:
        high = self.u32(at)
        return high << 32 | self.u32(at + 4)
