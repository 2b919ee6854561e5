"""Keeps the sensor from alerting on itself: on its calls to syslog receivers, and on the scrapes of its metrics."""

from collections.abc import Collection, Sequence
from ipaddress import IPv6Address, ip_address

from sensor.detect.allow import AllowList
from sensor.detect.rules import AllowRule, Network
from sensor.pipeline import Policy

#: Bounds the work that strangers can cause where the metrics are open to the network.
MAX_SCRAPERS = 64

Peer = tuple[str, int]


class OwnTraffic:
    """Makes allow rules of its own, as narrow as it can, and files them after the configured ones."""

    def __init__(self) -> None:
        self.configured: Sequence[AllowRule] = ()
        self._scrapers: set[Peer] = set()
        self._filed: tuple[Policy, list[AllowRule]] | None = None

    def note_scraper(self, address: str, our_port: int) -> None:
        """Only a client that has fetched the metrics is excused, so a flood of their port is still seen."""
        if len(self._scrapers) < MAX_SCRAPERS:
            self._scrapers.add((address, our_port))

    def excuse(
        self, policy: Policy, configured: Sequence[AllowRule], ours: Sequence[Network], receivers: Collection[Peer]
    ) -> None:
        self.configured = configured
        rules = [AllowRule(source=_plain(address), port=port) for address, port in sorted(self._scrapers.copy())]
        for address, port in sorted(receivers):
            receiver = ip_address(_plain(address))
            if sources := [str(network) for network in ours if network.version == receiver.version]:
                rules.append(AllowRule(sources, str(receiver), port))
        if self._filed != (policy, rules):
            self._filed = (policy, rules)
            old_hits, policy.allow_list = policy.allow_list.hits, AllowList([*configured, *rules])
            policy.allow_list.hits[: len(configured)] = old_hits[: len(configured)]
            if rules:
                policy.allow_list.hits[-1] = old_hits[len(configured) :].sum()


def _plain(text: str) -> str:
    """The address as it appears in packets, where a socket may add a zone or map IPv4 into IPv6."""
    address = ip_address(text.partition("%")[0])
    return str((isinstance(address, IPv6Address) and address.ipv4_mapped) or address)
