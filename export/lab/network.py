"""The topology: a star of test hosts around one router, which has routes to them and to nothing else."""

import os
from collections.abc import Sequence
from itertools import count

from export.lab import kernel
from export.lab.addresses import AddressPlan
from export.lab.delay import DelayLine
from export.lab.dice import Dice
from export.lab.host import INTERFACE, Host

HOST_MAC = "02:00:00:00:00:02"
ROUTER_MAC = "02:00:00:00:00:01"
HOST_LINK_LOCAL = "fe80::2"
ROUTER_LINK_LOCAL = "fe80::1"
FIRST_LINK = 100

HOST_SYSCTLS = {
    "ipv4/conf/all/rp_filter": 0,
    "ipv4/conf/default/rp_filter": 0,
    "ipv6/conf/default/accept_dad": 0,
    "ipv6/conf/default/addr_gen_mode": 1,
    "ipv6/conf/default/router_solicitations": 0,
}
ROUTER_SYSCTLS = {"ipv4/ip_forward": 1, "ipv6/conf/all/forwarding": 1}


class Network:
    """The monitored host takes over the sandbox's own namespace, so that a sensor can join it from outside."""

    def __init__(self, dice: Dice) -> None:
        self.version = 6 if dice.chance("ipv6", 1 / 3) else 4
        self.plan = AddressPlan(self.version, dice.child("addresses").random)
        self.hosts: list[Host] = []
        self.delay_lines: list[DelayLine] = []
        self._links = count(FIRST_LINK)
        self._home = kernel.current_network()
        self._router = self._new_host([self.plan.gateway])
        self._router.set_sysctls(ROUTER_SYSCTLS)
        self._router.configure(["link set lo up", f"address add {self.plan.gateway} dev lo"])
        self.monitored = self._new_host(self.plan.local(1), self._home)
        self._monitored_link = self._attach(self.monitored, self._router)
        if not dice.chance("offload", 0.5):
            for host, device in ((self.monitored, INTERFACE), (self._router, self._monitored_link)):
                host.call(["ethtool", "-K", device, "tx", "off", "tso", "off", "gso", "off", "gro", "off"])

    @property
    def addresses(self) -> list[str]:
        """Every address that normal traffic can come from."""
        link_local = [ROUTER_LINK_LOCAL, HOST_LINK_LOCAL] if self.version == 6 else []
        return [address for host in self.hosts for address in host.addresses] + link_local

    def add_host(self, addresses: list[str], round_trip_ms: float = 0, loss: float = 0, hops: int = 0) -> Host:
        """A host behind `hops` further routers. `loss` is the share of packets lost in each direction."""
        path = [self._new_host([address]) for address in self.plan.scattered(hops)] + [self._new_host(addresses)]
        links = []
        for index, parent in enumerate([self._router, *path[:-1]]):
            parent.set_sysctls(ROUTER_SYSCTLS)
            beyond = [address for host in path[index + 1 :] for address in host.addresses]
            links.append(self._attach(path[index], parent, beyond))
        if round_trip_ms:
            self._delay(links[0], round_trip_ms, varied=len(addresses) > 1)
        if loss:
            drop = f"numgen random mod 10000 < {max(1, round(loss * 10000))} drop"
            self._router.filter("prerouting", f"iifname {links[0]} meta l4proto != ipv6-icmp {drop}")
            self._router.filter("forward", f"oifname {links[0]} {drop}")
        return path[-1]

    def add_monitored_addresses(self, addresses: list[str]) -> None:
        """They answer, but take no part in normal traffic."""
        self.monitored.configure(f"address add {address} dev lo" for address in addresses)
        self._router.configure(self._routes(addresses, self.monitored, self._monitored_link))

    def _new_host(self, addresses: list[str], namespace: int | None = None) -> Host:
        host = Host(addresses, self._home, namespace)
        host.set_sysctls(HOST_SYSCTLS)
        self.hosts.append(host)
        return host

    def _attach(self, host: Host, parent: Host, beyond: Sequence[str] = ()) -> str:
        link = f"link{next(self._links)}"
        peer = f"name {INTERFACE} address {HOST_MAC} netns /proc/{os.getpid()}/fd/{host.namespace}"
        outer = [f"link add {link} address {ROUTER_MAC} type veth peer {peer}", f"link set {link} up"]
        inner = ["link set lo up", f"link set {INTERFACE} up", f"address add {host.address} dev {INTERFACE}"]
        inner += [f"address add {address} dev lo" for address in host.addresses[1:]]
        gateway = parent.address
        if self.version == 6:
            outer.append(f"address add {ROUTER_LINK_LOCAL}/64 dev {link}")
            inner.append(f"address add {HOST_LINK_LOCAL}/64 dev {INTERFACE}")
            gateway = ROUTER_LINK_LOCAL
        parent.configure(outer + self._routes([*host.addresses, *beyond], host, link))
        host.configure([*inner, f"route add default via {gateway} dev {INTERFACE} onlink"])
        return link

    def _routes(self, addresses: list[str], host: Host, link: str) -> list[str]:
        next_hop = HOST_LINK_LOCAL if self.version == 6 else host.address
        return [f"route add {address} via {next_hop} dev {link} onlink" for address in addresses]

    def _delay(self, link: str, round_trip_ms: float, varied: bool) -> None:
        table = 1000 + next(self._links)
        device = f"delay{table}"
        self.delay_lines.append(DelayLine(self._router, device, round_trip_ms / 1000, varied))
        self._router.configure(
            [
                f"link set {device} txqueuelen 20000 up",
                f"route add default dev {device} table {table}",
                f"rule add iif {link} table {table}",
            ]
        )
