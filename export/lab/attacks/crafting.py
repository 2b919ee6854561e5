"""The packets of attacks that need forged addresses. They become frames in a file, and never reach a socket."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from random import Random
from socket import IPPROTO_UDP

from export.lab.attacks.floods import draw_flood, draw_volume
from export.lab.dice import Dice
from export.lab.packets import (
    ACK,
    ECHO_REPLY,
    ECHO_REQUEST,
    FRAGMENT_BYTES,
    MSS_OPTION,
    PORT_UNREACHABLE,
    RST,
    SYN,
    SYN_OPTIONS,
    Route,
    Segment,
)

# Seconds from the attack's start, and an IP packet.
Timed = tuple[float, bytes]
# Linux's defaults: the back-off of tcp_synack_retries, and icmp_msgs_per_sec.
SYNACK_RETRIES_S = (1, 3, 7, 15)
ICMP_ERROR_GAP_S = 0.001
# Source port, the start of a reply, and its range of sizes.
AMPLIFIERS = {
    "dns": (53, bytes.fromhex("1a2b81800001001c00000001"), (1500, 4096)),
    "dns-small": (53, bytes.fromhex("1a2b81800001000800000001"), (500, 1400)),
    "ntp": (123, bytes.fromhex("d700032a00060048"), (440, 440)),
    "ssdp": (1900, b"HTTP/1.1 200 OK\r\nST: upnp:rootdevice\r\n", (250, 400)),
    "memcached": (11211, bytes.fromhex("0001000000400000") + b"VALUE ", (1400, 1400)),
    "cldap": (389, bytes.fromhex("308400000b"), (2600, 3100)),
}


@dataclass(frozen=True)
class Target:
    """The victim, a port that it serves, and the addresses that a forgery must leave to honest hosts."""

    address: bytes
    port: int
    honest: frozenset[bytes]

    def stranger(self, random: Random) -> Route:
        """From a random unicast address."""
        while True:
            if len(self.address) == 4:
                source = bytes([random.randrange(11, 224)]) + random.randbytes(3)
            else:
                source = bytes([random.choice((0x20, 0x24, 0x26, 0x28, 0x2A))]) + random.randbytes(15)
            if source not in self.honest and source[0] != 127:
                return Route(source, self.address, random.choice((64, 128, 255)) - random.randrange(5, 25))

    def strangers(self, random: Random, count: int) -> list[Route]:
        return [self.stranger(random) for _ in range(count)]


Craft = Callable[[Target, Dice], Iterable[Timed]]


def _at(time_s: float, route: Route, segment: Segment, random: Random) -> list[Timed]:
    packets = route.packets(segment, random.getrandbits(16))
    return [(time_s + index * 2e-6, packet) for index, packet in enumerate(packets)]


def _arrivals(rate: float, count: int, random: Random) -> Iterator[tuple[int, float]]:
    time_s = 0.0
    for index in range(count):
        yield index, time_s
        time_s += random.expovariate(rate)


class Victim:
    """Answers as Linux does, or not at all."""

    def __init__(self, dice: Dice) -> None:
        self._answers = dice.chance("replies", 0.6)
        self._random = dice.random
        self._next_error_s = 0.0

    def reply(self, time_s: float, route: Route, segment: Segment) -> list[Timed]:
        return _at(time_s + 3e-5, route.back(), segment, self._random) if self._answers else []

    def unreachable(self, time_s: float, route: Route, packet: bytes) -> list[Timed]:
        if time_s < self._next_error_s:
            return []
        self._next_error_s = time_s + ICMP_ERROR_GAP_S
        return self.reply(time_s, route, route.back().icmp(PORT_UNREACHABLE, packet[:548]))

    def reset(self, time_s: float, route: Route, ports: tuple[int, int], flags: int, number: int) -> list[Timed]:
        numbers = (0, number) if flags & ACK else (number % 2**32, 0)
        return self.reply(time_s, route, route.back().tcp(ports[::-1], flags, *numbers, window=0))


def spoofed_flood(target: Target, dice: Dice, kind: str) -> Iterator[Timed]:
    flood = draw_flood(dice, kind, target.port)
    random, victim = dice.random, Victim(dice)
    pool = target.strangers(random, dice.count("sources", 20, 5000)) if dice.chance("source_pool", 0.35) else []
    is_open = kind in ("syn", "udp") and dice.chance("open", 0.65)
    # Beyond its backlog the victim sends SYN cookies, which it does not repeat.
    backlog = random.choice((128, 511, 4096))
    for index, time_s in _arrivals(flood.rate, flood.count, random):
        route = random.choice(pool) if pool else target.stranger(random)
        ports, sequence = flood.ports(random), random.getrandbits(32)
        packets = _at(time_s, route, flood.segment(route, ports, sequence), random)
        yield from packets
        time_s = packets[-1][0]
        if kind == "icmp":
            yield from victim.reply(time_s, route, route.back().icmp(ECHO_REPLY, flood.payload, flood.window, sequence))
        elif kind == "ack":
            yield from victim.reset(time_s, route, ports, RST, sequence * 69069)
        elif kind == "syn" and is_open:
            options = flood.options or MSS_OPTION
            answer = route.back().tcp(ports[::-1], SYN | ACK, random.getrandbits(32), sequence + 1, options=options)
            for wait_s in (0, *SYNACK_RETRIES_S) if index < backlog else (0,):
                yield from victim.reply(time_s + wait_s, route, answer)
        elif kind == "syn":
            yield from victim.reset(time_s, route, ports, RST | ACK, sequence + 1 + len(flood.payload))
        elif not is_open:
            yield from victim.unreachable(time_s, route, packets[0][1])


def synack_reflection(target: Target, dice: Dice) -> Iterator[Timed]:
    random, victim = dice.random, Victim(dice)
    reflectors = target.strangers(random, dice.count("reflectors", 20, 5000))
    port = target.port if dice.chance("fixed_port", 0.4) else 0
    for _, time_s in _arrivals(*draw_volume(dice, fastest=60_000), random):
        route, acknowledged = random.choice(reflectors), random.getrandbits(32)
        ports = (80, 443, 443, 22)[route.source[-1] % 4], port or random.randrange(1024, 65536)
        options = SYN_OPTIONS[("mss", "mss", "linux")[route.source[-2] % 3]]
        segment = route.tcp(ports, SYN | ACK, random.getrandbits(32), acknowledged, options=options)
        yield from _at(time_s, route, segment, random)
        yield from victim.reset(time_s, route, ports, RST, acknowledged)


def udp_reflection(target: Target, dice: Dice) -> Iterator[Timed]:
    random, victim = dice.random, Victim(dice)
    source_port, start, sizes = AMPLIFIERS[dice.pick("service", list(AMPLIFIERS))]
    reflectors = target.strangers(random, dice.count("reflectors", 20, 5000))
    port = target.port if dice.chance("fixed_port", 0.5) else 0
    content = start + random.randbytes(sizes[1])
    for _, time_s in _arrivals(*draw_volume(dice, 1 + sizes[1] // 1448, 60_000), random):
        route = random.choice(reflectors)
        segment = route.udp((source_port, port or random.randrange(1024, 65536)), content[: random.randint(*sizes)])
        packets = _at(time_s, route, segment, random)
        yield from packets
        yield from victim.unreachable(packets[-1][0], route, packets[0][1])


def smurf(target: Target, dice: Dice) -> Iterator[Timed]:
    """Whole subnets answer pings that the victim never sent."""
    random = dice.random
    members = random.sample(range(1, 255), dice.count("hosts_per_subnet", 15, 250))
    subnets = target.strangers(random, dice.count("subnets", 1, 8))
    routes = [
        Route(net.source[:-1] + bytes([last]), target.address, net.hop_limit) for net in subnets for last in members
    ]
    routes = [route for route in routes if route.source not in target.honest]
    payload, ident = bytes(dice.pick("payload_bytes", (8, 56, 512, 1024))), random.getrandbits(16)
    for index, time_s in _arrivals(*draw_volume(dice, fastest=60_000), random):
        round_number, member = divmod(index, len(routes))
        yield from _at(time_s, routes[member], routes[member].icmp(ECHO_REPLY, payload, ident, round_number), random)


def _few(dice: Dice, most: int) -> Iterator[tuple[int, float]]:
    """One malformed message can be the whole attack."""
    count = 1 if dice.chance("single", 0.25) else dice.count("messages", 2, most)
    return _arrivals(dice.number("messages_per_s", max(1, count / 6), 1000), count, dice.random)


def land(target: Target, dice: Dice) -> Iterator[Timed]:
    route = Route(target.address, target.address, dice.random.choice((64, 255)))
    for _, time_s in _few(dice, 2000):
        segment = route.tcp((target.port, target.port), SYN, dice.random.getrandbits(32), window=2048)
        yield from _at(time_s, route, segment, dice.random)


def teardrop(target: Target, dice: Dice) -> Iterator[Timed]:
    """The second fragment lies inside the first."""
    random, route = dice.random, target.stranger(dice.random)
    first_bytes = dice.pick("first_bytes", (36, 40, 56, 512))
    ports = random.randrange(1024, 65536), target.port
    for _, time_s in _few(dice, 500):
        ident, first = random.getrandbits(16), route.udp(ports, bytes(first_bytes - 8)).data
        yield time_s, route.fragment(IPPROTO_UDP, first, ident, 0, more=True)
        yield time_s + 2e-5, route.fragment(IPPROTO_UDP, bytes(4), ident, 24, more=False)


def ping_of_death(target: Target, dice: Dice) -> Iterator[Timed]:
    """The fragments add up to more than 65,535 bytes."""
    random, route = dice.random, target.stranger(dice.random)
    step = FRAGMENT_BYTES[route.version]
    size = random.randrange(65_540, (65_528 // step + 1) * step) - 8
    for index, time_s in _few(dice, 100):
        yield from _at(time_s, route, route.icmp(ECHO_REQUEST, bytes(size), 1, index), random)
