"""What this host's network looks like."""

import socket
from ipaddress import ip_network
from pathlib import Path

import psutil

from sensor.detect.rules import Network

RTF_UP, RTF_REJECT = 0x0001, 0x0200


def interface_names() -> list[str]:
    return [name for _, name in socket.if_nameindex()]


def default_interface() -> str | None:
    """The interface of the IPv4 default route with the lowest metric, or else of the IPv6 one."""
    routes = [
        (4, int(fields[6]), fields[0], int(fields[3], 16))
        for fields in _read_table("route")
        if fields[1] == fields[7] == "00000000"
    ] + [
        (6, int(fields[5], 16), fields[9], int(fields[8], 16))
        for fields in _read_table("ipv6_route")
        if fields[1] == "00" and len(fields) > 9
    ]
    usable = [name for _, _, name, flags in sorted(routes) if flags & (RTF_UP | RTF_REJECT) == RTF_UP and name != "*"]
    return usable[0] if usable else None


def own_networks() -> list[Network]:
    """Each address of this host, as a network of one."""
    return [
        ip_network(address.address.partition("%")[0])
        for addresses in psutil.net_if_addrs().values()
        for address in addresses
        if address.family in (socket.AF_INET, socket.AF_INET6)
    ]


def _read_table(name: str) -> list[list[str]]:
    path = Path("/proc/net", name)
    return [line.split() for line in path.read_text().splitlines()] if path.exists() else []
