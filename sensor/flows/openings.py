"""What a connection's first packet tells: what kind of start it is, which end is the client, and the service.

ICMP numbers are from RFC 792 and RFC 4443.
"""

from sensor.flows.packet import Packet
from sensor.flows.services import (
    ECHO,
    ECHO_REPLY,
    FTP_DATA_PORT,
    HOST_UNREACHABLE,
    OTHER_ICMP,
    PORT_UNREACHABLE,
    PORTS,
    REDIRECT,
    TIME_EXCEEDED,
    WELL_KNOWN,
    port_ranks,
)
from sensor.flows.terms import (
    ACK,
    ANSWER,
    BARE_SYN,
    DATA,
    DATAGRAM,
    FILLER,
    FIN,
    FULL_SYN,
    ICMP,
    IP_ICMP,
    LONE_ACK,
    NOTICE,
    ODD_FLAGS,
    ON_THE_WAY,
    OTHER,
    QUERY,
    REQUEST,
    RESET,
    RST,
    SOURCE,
    SYN,
    SYN_ACK,
    TARGET,
    TCP,
    UDP,
    UNREACHABLE,
    UNRELATED,
)

#: IANA's traceroute port, and the 255 probes that count up from it.
FIRST_TRACEROUTE_PORT, LAST_TRACEROUTE_PORT = 33434, 33689
FILLER_BYTES = 32


class Openings:
    def __init__(self) -> None:
        self.ranks = port_ranks()

    def opening(self, packet: Packet) -> int:
        if packet.protocol == ICMP:
            return QUERY if self.icmp_role(packet) == REQUEST else NOTICE
        if packet.protocol != TCP:
            return FILLER if self.is_filler(packet) else DATAGRAM
        flags = packet.tcp_flags & (FIN | SYN | RST | ACK)
        if flags == SYN:
            return FULL_SYN if packet.has_options else BARE_SYN
        if flags == SYN | ACK:
            return SYN_ACK
        if flags & ~ACK == RST:
            return RESET
        if flags & ~FIN == ACK:
            return DATA if packet.payload_bytes else LONE_ACK
        return ODD_FLAGS

    def is_filler(self, packet: Packet) -> bool:
        """Whether the payload says nothing: it is empty, or begins with one byte over and over."""
        captured = min(packet.captured_payload(), FILLER_BYTES)
        for index in range(1, captured):
            if packet.data[packet.payload_at + index] != packet.data[packet.payload_at]:
                return False
        return packet.payload_bytes == 0 or captured >= min(max(packet.payload_bytes, 4), FILLER_BYTES // 2)

    def client(self, packet: Packet, opening: int) -> int:
        """The side that opened the connection. Where the packet does not say, the ports decide."""
        if opening == SYN_ACK:
            return TARGET
        source, target = packet.source_port, packet.target_port
        if packet.protocol == UDP:  # its clients use any port, so only a sure sign counts
            is_reply = self.ranks[source] == WELL_KNOWN and source != target and opening == DATAGRAM
            return TARGET if is_reply and not packet.to_group else SOURCE
        if opening in (LONE_ACK, DATA, RESET):
            return TARGET if self.ranks[source] > self.ranks[target] else SOURCE
        return SOURCE

    def service(self, packet: Packet, side: int) -> int:
        """A number for the protocol and the given side's port, or for what stands in for a port."""
        if packet.protocol == ICMP:
            port = self.icmp_kind(packet)
        elif packet.protocol == OTHER:
            port = packet.ip_protocol
        else:
            port = packet.target_port if side == TARGET else packet.source_port
        return packet.protocol * PORTS + port

    def tried_service(self, packet: Packet) -> int:
        """The target's service. The ports of a traceroute are one service, not a scan."""
        if packet.protocol == UDP and FIRST_TRACEROUTE_PORT <= packet.target_port <= LAST_TRACEROUTE_PORT:
            return UDP * PORTS + FIRST_TRACEROUTE_PORT
        return self.service(packet, TARGET)

    def kdd_service(self, packet: Packet, client: int) -> int:
        """The server's service; but KDD knows FTP's data connections by port 20 at either end."""
        if packet.protocol == TCP and FTP_DATA_PORT in (packet.source_port, packet.target_port):
            return TCP * PORTS + FTP_DATA_PORT
        return self.service(packet, 1 - client)

    def icmp_role(self, packet: Packet) -> int:
        kind = packet.source_port
        if packet.ip_protocol == IP_ICMP:
            if kind in (8, 13, 15, 17):
                return REQUEST
            if kind in (0, 14, 16, 18):
                return ANSWER
            if kind == 3 and packet.target_port != 4:  # code 4 only asks for smaller packets
                return UNREACHABLE
            return ON_THE_WAY if kind in (3, 4, 5, 11, 12) else UNRELATED
        if kind in (128, 129):
            return REQUEST if kind == 128 else ANSWER
        return UNREACHABLE if kind == 1 else ON_THE_WAY if kind in (2, 3, 4) else UNRELATED

    def icmp_kind(self, packet: Packet) -> int:
        kind, code, is_v4 = packet.source_port, packet.target_port, packet.ip_protocol == IP_ICMP
        if kind == (8 if is_v4 else 128):
            return ECHO
        if kind == (0 if is_v4 else 129):
            return ECHO_REPLY
        if kind == (3 if is_v4 else 1) and code == (3 if is_v4 else 4):
            return PORT_UNREACHABLE
        if kind == (3 if is_v4 else 1) and code == (1 if is_v4 else 3):
            return HOST_UNREACHABLE
        if kind == (5 if is_v4 else 137):
            return REDIRECT
        return TIME_EXCEEDED if kind == (11 if is_v4 else 3) else OTHER_ICMP
