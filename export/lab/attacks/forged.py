"""Scenarios whose attack is crafted into the file, alone or on top of recorded normal traffic."""

from collections.abc import Iterable
from functools import partial
from ipaddress import ip_address

from export.lab import servers
from export.lab.attacks import crafting
from export.lab.attacks.crafting import Craft, Target, Timed
from export.lab.attacks.setting import add_bystanders, surround
from export.lab.dice import Dice
from export.lab.network import HOST_MAC, ROUTER_MAC
from export.lab.pcap import ETHERTYPES, SNAP_BYTES, Frame
from export.lab.scene import Forgery, Scenario, Scene

INWARD = bytes.fromhex((HOST_MAC + ROUTER_MAC).replace(":", ""))
OUTWARD = INWARD[6:] + INWARD[:6]


def frames(packets: Iterable[Timed], victim: bytes) -> list[Frame]:
    """The packets as the victim's interface would show them."""
    ethertype, destination = (ETHERTYPES[4], slice(16, 20)) if len(victim) == 4 else (ETHERTYPES[6], slice(24, 40))
    framed = []
    for time_s, packet in packets:
        data = (INWARD if packet[destination] == victim else OUTWARD) + ethertype + packet
        framed.append(Frame(round(time_s * 1e6), len(data), data[:SNAP_BYTES]))
    return framed


def forged(scene: Scene, dice: Dice, craft: Craft) -> None:
    if surround(scene, dice):
        site = servers.nginx(scene.monitored, dice)
        add_bystanders(scene, dice, site)
        port = site.port
    else:
        scene.seconds = 0
        port = scene.monitored.claim_port(dice, 22, 53, 80, 139, 443)
    victim = ip_address(scene.monitored.address).packed
    honest = frozenset(ip_address(address).packed for address in scene.network.addresses)
    scene.attack = Forgery(frames(craft(Target(victim, port, honest), dice), victim))


CRAFTS: list[tuple[str, str, int, Craft]] = [
    *(
        (f"forged-{kind}-flood", f"spoofed-{kind}-flood", takes, partial(crafting.spoofed_flood, kind=kind))
        for kind, takes in {"syn": 6, "udp": 3, "ack": 3, "icmp": 3}.items()
    ),
    ("forged-synack", "synack-reflection", 3, crafting.synack_reflection),
    ("forged-amplification", "udp-amplification", 6, crafting.udp_reflection),
    ("forged-smurf", "smurf", 3, crafting.smurf),
    ("forged-land", "land", 4, crafting.land),
    ("forged-teardrop", "teardrop", 4, crafting.teardrop),
    ("forged-ping-of-death", "ping-of-death", 4, crafting.ping_of_death),
]
SCENARIOS = [
    Scenario(name, "dos", technique, takes, partial(forged, craft=craft)) for name, technique, takes, craft in CRAFTS
]
