"""Addresses for test hosts, all from ranges that are not routed on the internet."""

from ipaddress import ip_address, ip_network
from random import Random

# RFC 1918, 6598 and 2544; RFC 4193 and 3849.
SITE_RANGES = {4: ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"), 6: ("fd00::/8", "2001:db8::/32")}
DISTANT_RANGES = {4: ("100.64.0.0/10", "100.64.0.0/10", "198.18.0.0/15", "10.0.0.0/8"), 6: ("2001:db8::/32",)}
HOST_BITS = {4: 8, 6: 64}


class AddressPlan:
    """Hands out each address once."""

    def __init__(self, version: int, random: Random) -> None:
        self._version = version
        self._random = random
        self._subnets: set[int] = set()
        self._site = self._subnet(SITE_RANGES)
        self._free: list[str] = []
        self.gateway = str(ip_address(self._site + 1))

    def local(self, count: int) -> list[str]:
        """In the monitored host's subnet, and in further ones of the site once that is full."""
        while len(self._free) < count:
            subnet = self._subnet(SITE_RANGES) if self._site == 0 else self._site
            self._site = 0
            self._free += [self._member(subnet, number) for number in self._random.sample(range(2, 255), 253)]
        taken, self._free = self._free[:count], self._free[count:]
        return taken

    def scattered(self, count: int) -> list[str]:
        """Each in a distant subnet of its own."""
        return [self._member(self._subnet(DISTANT_RANGES), self._random.randrange(1, 255)) for _ in range(count)]

    def block(self, count: int, distant: bool) -> list[str]:
        """Consecutive, in a new subnet."""
        first = self._subnet(DISTANT_RANGES if distant else SITE_RANGES) + 1
        return [str(ip_address(first + offset)) for offset in range(count)]

    def _member(self, subnet: int, number: int) -> str:
        if self._version == 6 and self._random.random() < 0.5:
            number = self._random.getrandbits(63) | 1 << 32
        return str(ip_address(subnet + number))

    def _subnet(self, ranges: dict[int, tuple[str, ...]]) -> int:
        host_bits = HOST_BITS[self._version]
        while True:
            network = ip_network(self._random.choice(ranges[self._version]))
            index = self._random.randrange(network.num_addresses >> host_bits)
            subnet = int(network.network_address) + (index << host_bits)
            if subnet not in self._subnets:
                self._subnets.add(subnet)
                return subnet


def bracketed(address: str) -> str:
    """The address as it is written before a port (RFC 3986)."""
    return f"[{address}]" if ":" in address else address
