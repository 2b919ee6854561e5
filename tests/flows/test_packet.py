import random
from collections import Counter

import pytest
from scapy.contrib.mpls import MPLS
from scapy.layers.inet import ICMP, IP, TCP, UDP, IPOption_Router_Alert, fragment
from scapy.layers.inet6 import (
    ICMPv6EchoRequest,
    IPv6,
    IPv6ExtHdrDestOpt,
    IPv6ExtHdrFragment,
    IPv6ExtHdrHopByHop,
    IPv6ExtHdrRouting,
    fragment6,
)
from scapy.layers.l2 import ARP, GRE, LLC, SNAP, CookedLinux, CookedLinuxV2, Dot1AD, Dot1Q, Dot3, Loopback
from scapy.layers.ppp import PPP, PPPoE
from scapy.layers.vxlan import VXLAN
from scapy.utils import rdpcap

from tests.traffic import CLIENT, ETHER, SERVER, Flows, Talk, feed, flows, ip, pick, udp

LINKS = {
    "ethernet": (1, lambda packet: ETHER / packet),
    "padded": (1, lambda packet: bytes(ETHER / packet) + bytes(9)),
    "vlan": (1, lambda packet: ETHER / Dot1Q(vlan=7) / packet),
    "qinq": (1, lambda packet: ETHER / Dot1AD() / Dot1Q() / packet),
    "mpls": (1, lambda packet: ETHER / MPLS(s=0) / MPLS(s=1) / packet),
    "mpls in vlan": (1, lambda packet: ETHER / Dot1Q() / MPLS(s=1) / packet),
    "pppoe": (1, lambda packet: ETHER / Dot1Q() / PPPoE() / PPP() / packet),
    "snap": (1, lambda packet: Dot3(src=ETHER.src, dst=ETHER.dst) / LLC() / SNAP() / packet),
    "cooked": (113, lambda packet: CookedLinux() / packet),
    "cooked v2": (276, lambda packet: CookedLinuxV2() / packet),
    "raw": (101, lambda packet: packet),
    "null": (0, lambda packet: Loopback() / packet),
    "ppp": (9, lambda packet: b"\xff\x03" + bytes(PPP() / packet)),
}
SIX = IPv6(src="2001:db8::7", dst="2001:db8::10")


def random_packet(dice):
    if dice.random() < 0.5:
        network = IP(src=f"198.51.100.{dice.randrange(255)}", dst=SERVER)
        network.options = [IPOption_Router_Alert()] * dice.randrange(3)
    else:
        network = IPv6(src=f"2001:db8::{dice.randrange(1, 65536):x}", dst="2001:db8::10")
        extensions = [IPv6ExtHdrHopByHop(), IPv6ExtHdrRouting(), IPv6ExtHdrFragment(), IPv6ExtHdrDestOpt()]
        for extension in extensions:
            network = network / extension if dice.random() < 0.4 else network
    ports = {"sport": dice.randrange(32768, 65536), "dport": dice.randrange(65536)}
    transport = dice.choice([TCP(**ports, flags="S", options=[("NOP", None)] * dice.randrange(9)), UDP(**ports)])
    return network / transport / dice.randbytes(dice.randrange(1, 300))


@pytest.mark.parametrize("link", LINKS)
def test_the_decoder_reads_what_scapy_wrote(link):
    number, wrap = LINKS[link]
    dice = random.Random(link)
    packets = [random_packet(dice) for _ in range(25)]
    rows = flows([(index, wrap(packet)) for index, packet in enumerate(packets)], link=number)
    assert [pick(row, "src_ip src_port dst_ip dst_port protocol_type src_bytes") for row in rows] == [
        (each.src, each.sport, each.dst, each.dport, "tcp" if TCP in each else "udp", len(each.load))
        for each in packets
    ]


def test_the_decoder_finds_the_ends_that_scapy_finds_in_public_captures(shared):
    compared = 0
    for path in sorted((shared / "captures/formats").glob("*/*")):
        theirs = set()
        for packet in rdpcap(str(path)):
            layer = next((each for each in packet.iterpayloads() if type(each) in (IP, IPv6)), None)
            if layer and type(layer.payload) in (TCP, UDP) and not getattr(layer, "frag", 0):
                theirs.add(frozenset([(layer.src, layer.payload.sport), (layer.dst, layer.payload.dport)]))
        ours = {
            frozenset([pick(row, "src_ip src_port"), pick(row, "dst_ip dst_port")]) for row in Flows().of_file(path)
        }
        assert theirs <= ours, path
        compared += len(theirs)
    assert compared > 250


@pytest.mark.parametrize(
    ("packet", "expected"),
    [
        (ip() / ICMP() / bytes(56), ("icmp", "eco_i", 64)),
        (SIX / ICMPv6EchoRequest(data=bytes(56)), ("icmp", "eco_i", 64)),
        (ip() / GRE() / IP(src="10.0.0.1", dst="10.0.0.2") / TCP(), ("other", "other", 44)),
        (ip() / SIX / UDP(), ("other", "other", 48)),
        (ip() / UDP(sport=50000, dport=4789) / VXLAN() / udp(b""), ("udp", "other", 50)),
    ],
)
def test_icmp_counts_its_header_and_a_tunnel_is_its_outer_flow(packet, expected):
    (row,) = flows([(0, ETHER / packet)])
    assert pick(row, "protocol_type service src_bytes") == expected


@pytest.mark.parametrize("network", [ip(len=0, chksum=0), IPv6(src=SIX.src, dst=SIX.dst, plen=0)])
@pytest.mark.parametrize("size", [65_000, 180_000])
def test_an_offloaded_frame_counts_all_its_payload(network, size):
    frame = bytes(ETHER / network / TCP(sport=40000, flags="PA", chksum=1)) + bytes(size)
    assert flows([(0, frame)], snap=128)[0]["src_bytes"] == size


@pytest.mark.parametrize(("client", "server", "snap"), [(CLIENT, SERVER, 54), (SIX.src, SIX.dst, 68)])
def test_a_short_snap_length_changes_no_state_or_size(client, server, snap):
    talk = Talk(client=client, server=server).tell("ShADdFfA", data=bytes(900))
    assert pick(flows(talk, snap=snap)[0], "flag src_bytes dst_bytes") == ("SF", 900, 900)


@pytest.mark.parametrize(
    ("frame", "snap", "verdict"),
    [
        (ETHER / ARP(), 99, "not_ip"),
        (b"short", 99, "malformed"),
        (ETHER / ip(ihl=3) / UDP(), 99, "malformed"),
        (ETHER / ip(len=900) / UDP(), 99, "malformed"),
        (ETHER / ip(version=5) / UDP(), 99, "malformed"),
        (ETHER / ip() / TCP(dataofs=2), 99, "malformed"),
        (ETHER / ip() / TCP(dataofs=15), 99, "malformed"),
        (ETHER / ip(proto=17) / b"abc", 99, "malformed"),
        (ETHER / SIX / IPv6ExtHdrDestOpt(len=200) / UDP(), 99, "malformed"),
        (bytes(ETHER)[:12] + b"\x81\x00\x00\x01" * 99, 999, "malformed"),
        (ETHER / IPv6(src="::ffff:192.0.2.1", dst="::1") / UDP(), 99, "malformed"),
        (ETHER / ip() / TCP(), 40, "truncated"),
    ],
)
def test_a_packet_that_cannot_be_used_is_counted_and_skipped(frame, snap, verdict):
    tracked = Flows()
    assert len(tracked.of([(0, frame), (1, udp())], snap=snap)) == 1
    assert +Counter(tracked.tracker.packet_counts()) == {verdict: 1, "decoded": 1}


@pytest.mark.parametrize("link", LINKS)
def test_no_damage_or_cut_makes_the_decoder_read_past_its_frame(link):
    """Each frame is alone in its buffer, so that reading past it raises."""
    number, wrap = LINKS[link]
    dice, tracked = random.Random(link), Flows(fragments=16, connections=64)
    error = ip(SERVER, CLIENT) / ICMP(type=3, code=3) / udp()[IP]
    packets = [*(random_packet(dice) for _ in range(6)), error, *fragment(ip() / TCP() / bytes(30), 8)]
    originals = [bytes(wrap(packet)) for packet in packets]
    for _ in range(3000):
        frame = bytearray(dice.choice(originals))
        for _ in range(dice.randrange(4)):
            frame[dice.randrange(min(80, len(frame)))] = dice.randrange(256)
        feed(tracked.tracker, [(0, frame)], link=number, snap=dice.randrange(1, 140))
    counts = tracked.tracker.packet_counts()
    assert sum(counts.values()) == 3000
    assert min(counts["decoded"], counts["truncated"], counts["malformed"]) > 0


def pieces(version, size=4000):
    transport = UDP(sport=40000, dport=53) / bytes(size)
    if version == 4:
        return fragment(ip(id=9) / transport, 1480)
    return fragment6(SIX / IPv6ExtHdrFragment(id=9) / transport, 1500)


@pytest.mark.parametrize("version", [4, 6])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0), (0, 0, 1, 1, 2, 2)])
def test_fragments_make_one_datagram_in_any_order(version, order):
    parts = pieces(version)
    (row,) = flows([(0, parts[index]) for index in order], link=101, snap=200)
    assert pick(row, "dst_port src_bytes wrong_fragment") == (53, 4000, 0)


def test_a_full_table_makes_room_only_for_a_new_datagram():
    datagrams = [fragment(ip(id=number) / UDP(sport=40000, dport=53) / bytes(2000), 1480) for number in range(16)]
    tracked = Flows(fragments=16)
    (row,) = tracked.of([(0, parts[index]) for index in (0, 1) for parts in datagrams], link=101)
    assert row["src_bytes"] == 16 * 2000
    assert tracked.tracker.tables()["fragments"].evictions == 0


@pytest.mark.parametrize("step", [1, -1])
def test_a_tcp_header_in_tiny_fragments_is_still_read(step):
    parts = fragment(ip() / TCP(sport=40000, dport=22, flags="S"), 8)[::step]
    assert pick(flows([(0, part) for part in parts], link=101)[0], "dst_port flag") == (22, "S0")


def test_a_datagram_counts_without_a_lost_fragment_even_the_first():
    parts = pieces(4)
    assert pick(flows([(0, parts[0]), (0, parts[2])], link=101)[0], "dst_port wrong_fragment") == (53, 0)
    assert pick(flows([(0, parts[1])], link=101)[0], "protocol_type src_bytes") == ("other", 1480)


@pytest.mark.parametrize(
    "parts",
    [
        [ip(flags="MF") / UDP(dport=53) / bytes(32), ip(proto=17, frag=3) / bytes(4)],
        [ip(flags="MF") / ICMP() / bytes(1472), ip(proto=1, frag=8189) / bytes(1000)],
    ],
    ids=["teardrop", "ping of death"],
)
def test_overlapping_and_oversized_fragments_are_wrong(parts):
    assert [row["wrong_fragment"] for row in flows([(0, part) for part in parts], link=101)] == [1]


def test_the_largest_ipv6_datagram_is_not_wrong():
    (row,) = flows([(0, part) for part in pieces(6, 65519)], link=101)
    assert pick(row, "src_bytes wrong_fragment") == (65519, 0)
