"""Traffic that resembles probing: monitoring, retries of dead services, traceroute."""

import asyncio
from contextlib import suppress
from functools import partial

from export.lab import servers
from export.lab.clients import ask_datagram, connect, dns_query
from export.lab.dice import Dice
from export.lab.errors import LabError
from export.lab.host import Host, Service
from export.lab.listeners import BANNERS, TCP_PORTS, open_port
from export.lab.scene import Scene

CHECK_STYLES = ("connect", "reset", "banner")


async def _check(client: Host, service: Service, style: str, source: str | None = None) -> None:
    async with connect(client, service, source, timeout_s=2.5, reset=style == "reset") as connection:
        if style == "http":
            await connection.http("/health", "Connection: close\r\n")
        elif style == "banner" and service.port in BANNERS:
            await connection.ask(b"", b"\n")


def health_checks(scene: Scene, dice: Dice) -> None:
    """Load balancers and their backends, seen from either side."""
    client, server = scene.client_and_server(dice, dice.count("peers", 1, 12), most_ms=80)
    site = servers.nginx(server, dice)
    style = dice.pick("style", ("connect", "reset", "http"))
    rate = dice.load("checks_per_s", 0.3, 10)
    for source in client.addresses:
        for address in server.addresses:
            check = partial(_check, client, site.at(address), style, source)
            scene.loads.repeat("health checks", rate, check, steady=True)


def _monitor(scene: Scene, dice: Dice, client: Host, server: Host, addresses: list[str], dead: list[str]) -> None:
    """Rounds of checks on every port of every address, all at once or spread over the interval."""
    site = servers.nginx(server, dice)
    free = [port for port in TCP_PORTS if port not in server.ports]
    ports = dice.random.sample(free, min(len(free), 10 - dice.count("fewer_ports", 1, 9)))
    stopped = dice.pick("stopped_services", (0, 0, 1, 2)) if len(ports) > 4 else 0
    server.ports.update(ports)
    style = dice.pick("style", CHECK_STYLES)
    checks = [(site, "http")] + [(open_port(scene, server, port), style) for port in ports[stopped:]]
    checks += [(Service(server, server.address, port), style) for port in ports[:stopped]]
    interval_s = dice.number("interval_s", 2, 10) / dice.intensity**2
    spread_s = interval_s * dice.pick("spread", (0, 0.1, 1))
    server.silence(dead)

    async def check(service: Service, style: str, wait_s: float) -> None:
        await asyncio.sleep(wait_s)
        await _check(client, service, style)

    timetable = [(service.at(at), how, dice.random.random() * spread_s) for at in addresses for service, how in checks]

    async def check_all() -> None:
        outcomes = await asyncio.gather(*(check(*entry) for entry in timetable), return_exceptions=True)
        if all(outcomes):
            raise LabError(f"every check failed: {outcomes[0]!r}")

    scene.loads.repeat("service checks", 1 / interval_s, check_all, steady=True)
    if dice.chance("pings", 0.7):
        _ping_rounds(scene, client, addresses, interval_s, dice.random.choice((1, 3, 5)))


def _ping_rounds(scene: Scene, client: Host, addresses: list[str], interval_s: float, count: int) -> None:
    command = ["fping", "-q", "-c", count, "-p", 300, *addresses]
    scene.loads.repeat("pings", 1 / interval_s, lambda: client.run(command, accept=(0, 1)), steady=True)


def _fleet(scene: Scene, dice: Dice) -> tuple[Host, list[str]]:
    """A host with up to 15 addresses, and the few of them that are to be dead."""
    fleet = scene.peer(dice, 16 - dice.count("fewer_hosts", 1, 13), most_ms=80)
    return fleet, fleet.addresses[1 : 1 + min(dice.pick("dead", (0, 1, 2, 3)), len(fleet.addresses) // 3)]


def monitoring(scene: Scene, dice: Dice) -> None:
    fleet, dead = _fleet(scene, dice)
    _monitor(scene, dice, scene.monitored, fleet, fleet.addresses, dead)


def being_monitored(scene: Scene, dice: Dice) -> None:
    _monitor(scene, dice, scene.peer(dice), scene.monitored, [scene.monitored.address], [])


def ping_monitoring(scene: Scene, dice: Dice) -> None:
    fleet, dead = _fleet(scene, dice)
    fleet.silence(dead)
    _ping_rounds(scene, scene.monitored, fleet.addresses, dice.number("interval_s", 1, 8), dice.count("pings", 1, 5))


def dead_service(scene: Scene, dice: Dice, protocol: str, dropped: bool) -> None:
    """Clients that retry without backing off, against one server or each member of a cluster."""
    client, server = scene.client_and_server(dice, dice.count("peers", 1, 4), most_ms=100)
    usual = (5432, 6379, 3306, 443, 9200, 5672, 80) if protocol == "tcp" else (53, 123, 161, 1812)
    service = Service(server, server.address, server.claim_port(dice, *usual))
    if dropped:
        server.filter("input", f"{protocol} dport {service.port} drop")
    timeout_s = dice.number("timeout_s", 0.3, 5)

    async def retry() -> None:
        source, target = dice.random.choice(client.addresses), service.at(dice.random.choice(server.addresses))
        with suppress(ConnectionRefusedError, TimeoutError):
            if protocol == "udp":
                await ask_datagram(client, target, dns_query("db.test", dice.random.getrandbits(16)), source, timeout_s)
            else:
                async with connect(client, target, source, timeout_s):
                    pass
            raise LabError("the dead service answered")

    scene.loads.repeat("retries", dice.load("retries_per_s", 1, 350), retry, steady=dice.chance("steady", 0.5))


def traceroute(scene: Scene, dice: Dice) -> None:
    addresses = scene.network.plan.scattered(dice.count("targets", 1, 3))
    far = scene.network.add_host(addresses, dice.number("round_trip_ms", 10, 200), hops=dice.count("hops", 3, 12))
    if dice.chance("silent_target", 0.4):
        far.silence(addresses[:1])
    method = dice.pick("method", ("default", "default", "icmp", "tcp"))

    async def trace() -> None:
        await scene.monitored.run(["traceroute", "-n", "-w", 2, "-M", method, dice.random.choice(addresses)])

    scene.loads.loop("traceroutes", dice.number("pause_s", 6, 20) / dice.intensity**2, trace)
