"""Converts between `ipaddress` objects and the two 64-bit halves that rows hold."""

from ipaddress import IPv4Address, IPv6Address

from sensor.flows.terms import IPV4_MAPPED

Address = IPv4Address | IPv6Address


def to_address(high: int, low: int) -> Address:
    address = IPv6Address(int(high) << 64 | int(low))
    return address.ipv4_mapped or address


def to_halves(address: Address) -> tuple[int, int]:
    return divmod(int(address) | (IPV4_MAPPED if address.version == 4 else 0), 1 << 64)
