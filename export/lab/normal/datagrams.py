"""DNS, one-way UDP and large packets."""

from functools import cache

from export.lab import servers
from export.lab.clients import ask_datagram, datagram_socket, dns_query
from export.lab.dice import Dice
from export.lab.host import Host, Service
from export.lab.listeners import udp_sink
from export.lab.sandbox import new_folder
from export.lab.scene import Scene

RECORD_TYPES = (1, 1, 28, 16)


def _lookups(scene: Scene, dice: Dice, client: Host, resolver: Service, rate: float, zones: int = 50) -> None:
    """A new socket for each query, as stub resolvers use."""

    async def look_up() -> None:
        name = f"host{dice.random.randrange(5000)}.zone{dice.random.randrange(zones)}.test"
        query = dns_query(name, dice.random.getrandbits(16), dice.random.choice(RECORD_TYPES))
        await ask_datagram(client, resolver, query, dice.random.choice(client.addresses))

    scene.loads.repeat("DNS lookups", rate, look_up)


def dns_server(scene: Scene, dice: Dice) -> None:
    """Many stub clients, and a forwarder that sends everything over a few sockets."""
    service = servers.unbound(scene.monitored, dice)
    crowd = scene.peer(dice, dice.count("clients", 3, 300))
    _lookups(scene, dice, crowd, service, dice.load("queries_per_s", 20, 1200))
    if dice.chance("forwarder", 0.5):
        forwarder, names = scene.neighbour(), new_folder("dnsperf") / "names"
        names.write_text("".join(f"host{index}.{'test' if index % 5 else 'invalid'} A\n" for index in range(500)))
        command = ["dnsperf", "-s", service.address, "-p", service.port, "-d", names, "-l", 10, "-c", 4]
        command += ["-Q", round(dice.load("forwarded_per_s", 20, 1500))]
        scene.loads.loop("dnsperf", 0.2, lambda: forwarder.run(command))


def dns_client(scene: Scene, dice: Dice) -> None:
    resolver = servers.unbound(scene.peer(dice), dice)
    _lookups(scene, dice, scene.monitored, resolver, dice.load("queries_per_s", 3, 600))


def resolver(scene: Scene, dice: Dice) -> None:
    """unbound asks scattered servers, each time from a new port, and some of them are dead."""
    internet = scene.strangers(dice, dice.count("servers", 30, 500), least_ms=30, most_ms=400)
    authority = servers.unbound(internet, dice.child("authority"))
    internet.silence(internet.addresses[: int(len(internet.addresses) * dice.number("dead_share", 0.03, 0.25))])
    service = servers.unbound(scene.monitored, dice, [authority.at(address) for address in internet.addresses])
    clients = scene.neighbour(dice.count("clients", 1, 30)) if dice.chance("serves_others", 0.6) else scene.monitored
    _lookups(scene, dice, clients, service, dice.load("queries_per_s", 10, 500), len(internet.addresses))


def _one_way(
    scene: Scene,
    dice: Dice,
    ports: tuple[int, ...],
    sizes: tuple[int, int],
    rate: float,
    peers: int,
    closed: bool = False,
    new_sockets: bool = False,
    header: bytes = b"",
) -> None:
    client, server = scene.client_and_server(dice, peers, most_ms=60)
    port = server.claim_port(dice, *ports)
    if not closed:
        udp_sink(scene, server, port)
    kept_socket = cache(datagram_socket)
    content = header + dice.random.randbytes(sizes[1])

    async def send() -> None:
        source, message = dice.random.choice(client.addresses), content[: dice.random.randint(*sizes)]
        if new_sockets:
            with datagram_socket(client, source) as sender:
                sender.sendto(message, (server.address, port))
        else:
            kept_socket(client, source).sendto(message, (server.address, port))

    scene.loads.repeat("datagrams", rate, send, steady=sizes[0] == sizes[1])


def telemetry(scene: Scene, dice: Dice, closed: bool = False, new_sockets: bool = False) -> None:
    """syslog, statsd or flow records, which nothing answers."""
    kinds = {"syslog": ((514,), (70, 400)), "statsd": ((8125,), (15, 70)), "netflow": ((2055, 6343), (300, 1400))}
    ports, sizes = kinds[dice.pick("kind", ("syslog", "statsd", "statsd", "syslog", "netflow"))]
    rate = dice.load("packets_per_s", 30, 1500 if new_sockets else 3500)
    peers = dice.count("peers", 1, 200 if new_sockets else 20)
    _one_way(scene, dice, ports, sizes, rate, peers, closed, new_sockets)


def media(scene: Scene, dice: Dice) -> None:
    """RTP at a constant rate and size: voice, or video."""
    rate = dice.load("packets_per_s", 50, 3500)
    size = 172 if rate < 150 else dice.pick("bytes", (1200, 1328, 1400))
    closed = dice.chance("closed", 0.2)
    _one_way(scene, dice, (5004, 1234, 16384), (size, size), rate, dice.count("peers", 1, 2), closed, header=b"\x80!")


def fragmented_udp(scene: Scene, dice: Dice) -> None:
    most_bytes = dice.count("bytes", 2000, 32000)
    rate = dice.load("packets_per_s", 3, 2_000_000 / most_bytes)
    _one_way(scene, dice, (2049, 12201, 4500), (1600, most_bytes), rate, dice.count("peers", 1, 4))


def large_pings(scene: Scene, dice: Dice) -> None:
    """Testing a path, up to the largest legal size."""
    client, server = scene.client_and_server(dice)
    size = dice.pick("bytes", (1472, 2000, 8972, 30000, 65507))
    interval_s = dice.pick("interval_s", (1, 1, 0.2))
    command = ["ping", "-nq", "-c", 20, "-i", interval_s, "-s", size, server.address]
    scene.loads.loop("large pings", 2, lambda: client.run(command, accept=(0, 1)))
