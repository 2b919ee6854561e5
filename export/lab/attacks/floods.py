"""Floods from a test host's own address, bounded in packets and in time."""

import asyncio
import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from ipaddress import ip_address
from random import Random

from export.lab import servers
from export.lab.attacks.setting import add_bystanders, attacker_and_victim, surround
from export.lab.dice import Dice
from export.lab.host import Host
from export.lab.listeners import udp_sink
from export.lab.loads import Action
from export.lab.packets import ACK, ECHO_REQUEST, SYN, SYN_OPTIONS, Route, Segment
from export.lab.scene import Attack, Scenario, Scene

MOST_PACKETS = 60_000
LONGEST_S = 8
FASTEST_DELAYED = 4000
FASTEST_HPING_TIMER = 40_000
BATCH_PACKETS = 200
HPING_MODES = {"syn": "-S", "ack": "-A", "udp": "--udp", "icmp": "--icmp"}
PAYLOAD_BYTES = {
    "syn": (0, 0, 0, 0, 120, 1200),
    "ack": (0, 0, 0, 120, 1400),
    "udp": (0, 0, 18, 64, 512, 1024, 1400, 4000),
    "icmp": (0, 56, 56, 1000, 1400, 4000),
}


@dataclass(frozen=True)
class Flood:
    """The shape of a flood, whether it is sent or forged. A port of zero changes with each packet."""

    kind: str
    rate: float
    count: int
    payload: bytes
    options: bytes
    window: int
    source_port: int
    port: int

    def ports(self, random: Random) -> tuple[int, int]:
        return self.source_port or random.randrange(1024, 65536), self.port or random.randrange(1, 65536)

    def segment(self, route: Route, ports: tuple[int, int], sequence: int) -> Segment:
        if self.kind == "icmp":
            return route.icmp(ECHO_REQUEST, self.payload, self.window, sequence)
        if self.kind == "udp":
            return route.udp(ports, self.payload)
        flags, acknowledged = (SYN, 0) if self.kind == "syn" else (ACK, sequence * 69069)
        return route.tcp(ports, flags, sequence, acknowledged, self.window, self.options, self.payload)


def draw_volume(dice: Dice, fragments: int = 1, fastest: float = 200_000) -> tuple[float, int]:
    """Messages a second, and messages in all."""
    rate = dice.number("packets_per_s", 500, fastest)
    return rate, int(min(MOST_PACKETS / fragments, rate * dice.number("flood_s", 1.5, 6)))


def draw_flood(dice: Dice, kind: str, port: int, one_flow: bool = False) -> Flood:
    size = dice.pick("payload_bytes", PAYLOAD_BYTES[kind])
    rate, count = draw_volume(dice, 1 + size // 1448)
    options = SYN_OPTIONS[dice.pick("options", ("none", "none", *SYN_OPTIONS))] if kind == "syn" else b""
    payload = dice.random.choice((b"X" * size, bytes(size), dice.random.randbytes(size)))
    window = dice.random.choice((512, 1024, 8192, 29200, 64240, 65535))
    source_port = dice.random.randrange(1024, 65536) if one_flow else 0
    if kind == "udp" and not one_flow and dice.chance("random_ports", 0.2):
        port = 0
    return Flood(kind, rate, count, payload, options, window, source_port, port)


async def send(flood: Flood, attacker: Host, victim: str, random: Random) -> None:
    """The kernel writes the IP header, so the source can only be the host's own."""
    route = Route(ip_address(attacker.address).packed, ip_address(victim).packed)
    with attacker.open_socket(socket.SOCK_RAW, flood.segment(route, (1, 1), 0).protocol) as raw:
        raw.bind((attacker.address, 0))
        began = time.monotonic()
        for index in range(flood.count):
            elapsed_s = time.monotonic() - began
            if elapsed_s > LONGEST_S:
                return
            if index / flood.rate > elapsed_s or index % BATCH_PACKETS == 0:
                await asyncio.sleep(index / flood.rate - elapsed_s)
            sequence = index if flood.kind == "icmp" else random.getrandbits(32)
            with suppress(BlockingIOError):
                raw.sendto(flood.segment(route, flood.ports(random), sequence).data, (victim, 0))


def _hping(flood: Flood, attacker: Host, victim: str) -> list[object]:
    command: list[object] = ["hping3", "-n", "-q", HPING_MODES[flood.kind]]
    if flood.rate < FASTEST_HPING_TIMER:
        command += ["-c", flood.count, "-i", f"u{1e6 / flood.rate:.0f}"]
    else:
        # --flood ignores -c, but hping3 ends at the first packet that the firewall refuses.
        attacker.filter("output", f"IP daddr {victim} numgen inc mod {2**30} >= {MOST_PACKETS} drop")
        command.append("--flood")
    if flood.kind != "icmp":
        command += ["-p", flood.port or "++1", *(["-s", flood.source_port, "--keep"] if flood.source_port else [])]
    return [*command, "-d", len(flood.payload), victim]


def flood_scene(scene: Scene, dice: Dice, kind: str, one_flow: bool = False) -> None:
    fast = draw_volume(dice)[0] > FASTEST_DELAYED
    attacker, victim = attacker_and_victim(scene, dice, most_ms=0 if fast else 400)
    accompanied = surround(scene, dice)
    site = servers.nginx(victim, dice)
    if accompanied:
        add_bystanders(scene, dice, site)
    state = dice.pick("target", ("open", "open", "open", "closed", "closed", "firewalled"))
    port = site.port
    if kind == "udp" or state == "closed":
        port = victim.claim_port(dice, *((53, 80, 123, 443, 27015) if kind == "udp" else (22, 25, 80, 443, 3389)))
    if kind == "udp" and state == "open":
        udp_sink(scene, victim, port)
    if state == "firewalled":
        victim.filter("input", f"IP saddr {attacker.address} drop")
    if kind == "syn" and not dice.chance("sender_resets", 0.5):
        attacker.filter("input", f"IP saddr {victim.address} meta l4proto tcp drop")
    flood = draw_flood(dice, kind, port, one_flow)
    run: Action = partial(send, flood, attacker, victim.address, dice.random)
    # hping3 has no IPv6, nor a real stack's options.
    if attacker.version == 4 and not flood.options and dice.chance("hping3", 0.75):
        # It exits with 1 when nothing answered.
        run = partial(attacker.run, _hping(flood, attacker, victim.address), (0, 1), LONGEST_S)
    scene.attack = Attack(attacker.address, [victim.address], run, least_packets=min(flood.count // 2, 3000))


SCENARIOS = [
    *(
        Scenario(f"flood-{kind}", "dos", f"{kind}-flood", takes, partial(flood_scene, kind=kind))
        for kind, takes in {"syn": 9, "ack": 4, "udp": 6, "icmp": 5}.items()
    ),
    *(
        Scenario(
            f"flood-{kind}-one-flow", "dos", f"{kind}-flood", takes, partial(flood_scene, kind=kind, one_flow=True)
        )
        for kind, takes in {"syn": 3, "ack": 2, "udp": 4}.items()
    ),
]
