"""Community ID version 1, seed 0: the flow hash that joins an alert to Zeek's and Suricata's records."""

import base64
import hashlib
import struct

from sensor.flows.addresses import Address
from sensor.flows.terms import IP_ICMP, IP_ICMPV6, IP_TCP, IP_UDP

#: ICMP requests and their replies. Each stands in for the other's port; any other type is one-way, with its code.
ICMP_PAIRS = {
    IP_ICMP: ((8, 0), (13, 14), (15, 16), (10, 9), (17, 18)),
    IP_ICMPV6: ((128, 129), (130, 131), (133, 134), (135, 136), (139, 140), (144, 145)),
}
IP_SCTP = 132


def community_id(protocol: int, source: Address, target: Address, source_port: int, target_port: int) -> str | None:
    """None for SCTP, whose hash needs ports that the sensor does not read. ICMP's ports are its type and code."""
    if protocol == IP_SCTP:
        return None
    is_one_way = False
    if protocol in ICMP_PAIRS:
        partner = next((sum(pair) - source_port for pair in ICMP_PAIRS[protocol] if source_port in pair), None)
        is_one_way = partner is None
        target_port = target_port if partner is None else partner
    ends = [(source.packed, source_port), (target.packed, target_port)]
    (low, low_port), (high, high_port) = ends if is_one_way else sorted(ends)
    data = b"\0\0" + low + high + bytes([protocol, 0])
    if protocol in (IP_TCP, IP_UDP, IP_ICMP, IP_ICMPV6):
        data += struct.pack("!HH", low_port, high_port)
    return "1:" + base64.b64encode(hashlib.sha1(data, usedforsecurity=False).digest()).decode()
