"""Crafted packets, judged by scapy's decoder."""

from collections import Counter
from ipaddress import ip_address

import pytest
from scapy.layers.inet import ICMP, IP, TCP, UDP, defragment
from scapy.layers.inet6 import ICMPv6EchoRequest, IPv6, IPv6ExtHdrFragment, defragment6
from scapy.utils import rdpcap

from export.lab import pcap
from export.lab.attacks import crafting
from export.lab.attacks.forged import CRAFTS, frames
from export.lab.dice import Dice
from export.lab.packets import ECHO_REQUEST, LINUX_OPTIONS, SYN, Route

VICTIMS = {4: "10.0.0.2", 6: "fd00::2"}
SOURCES = {4: "10.9.9.9", 6: "fd00::9"}
LAYERS = {4: IP, 6: IPv6}
SMALL = {"packets_per_s": "100", "flood_s": "1", "reflectors": "30", "single": "no", "messages": "3"}
both_versions = pytest.mark.parametrize("version", [4, 6])


def route(version):
    return Route(ip_address(SOURCES[version]).packed, ip_address(VICTIMS[version]).packed)


def target(version):
    return crafting.Target(ip_address(VICTIMS[version]).packed, 80, frozenset())


def crafted(craft, version, *arguments, **pinned):
    timed = craft(target(version), Dice("1", pinned=SMALL | pinned), *arguments)
    return [(time_s, LAYERS[version](packet)) for time_s, packet in timed]


def fragment_span(packet):
    if IPv6ExtHdrFragment in packet:
        start, length = packet[IPv6ExtHdrFragment].offset * 8, packet.plen - 8
    else:
        start, length = packet.frag * 8, packet.len - 20
    return start, start + length


@both_versions
def test_checksums_agree_with_scapy(version):
    path = route(version)
    segments = {
        TCP: path.tcp((4000, 80), SYN, 7, options=LINUX_OPTIONS, payload=b"odd"),
        UDP: path.udp((4000, 4001), b"odd"),
        ICMP if version == 4 else ICMPv6EchoRequest: path.icmp(ECHO_REQUEST, b"odd", 1, 2),
    }
    for layer, segment in segments.items():
        (built,) = path.packets(segment, ident=5)
        packet = LAYERS[version](built)
        delattr(packet[layer], "cksum" if layer is ICMPv6EchoRequest else "chksum")
        if version == 4:
            del packet.chksum
        assert bytes(packet) == built


@both_versions
def test_a_large_datagram_is_cut_into_fragments_that_reassemble(version):
    payload = bytes(range(256)) * 16
    pieces = route(version).packets(route(version).udp((4000, 4001), payload), ident=5)
    assert len(pieces) == 3 and max(map(len, pieces)) <= 1500
    decoded = [LAYERS[version](piece) for piece in pieces]
    whole = defragment(decoded)[0] if version == 4 else defragment6(decoded)
    assert bytes(whole[UDP].payload) == payload


@both_versions
@pytest.mark.parametrize("craft", [pytest.param(craft, id=name) for name, _, _, craft in CRAFTS])
def test_every_forgery_reads_back_as_traffic_of_the_victim(craft, version, tmp_path):
    made = frames(craft(target(version), Dice("1", pinned=SMALL)), target(version).address)
    (tmp_path / "forged.pcap").write_bytes(content := pcap.encode(made))
    assert list(pcap.decode(content)) == made
    packets = rdpcap(str(tmp_path / "forged.pcap"), count=20)
    assert packets[0].payload.dst == VICTIMS[version]
    assert all(VICTIMS[version] in (packet.payload.src, packet.payload.dst) for packet in packets)
    assert max(len(frame.data) for frame in made) <= 256


def test_a_forged_source_is_never_an_honest_host():
    taken = target(4).stranger(Dice("1").random).source
    careful = crafting.Target(target(4).address, 80, frozenset([taken]))
    assert careful.stranger(Dice("1").random).source != taken


def test_the_victim_of_a_syn_flood_repeats_its_answers_as_linux_does():
    packets = crafted(crafting.spoofed_flood, 4, "syn", replies="yes", open="yes", source_pool="no")
    assert Counter(str(packet[TCP].flags) for _, packet in packets) == {"S": 100, "SA": 500}
    first = packets[0][1]
    answers = [(round(time_s), packet[TCP].ack) for time_s, packet in packets if packet.dst == first.src]
    assert answers == [(time_s, first[TCP].seq + 1) for time_s in (0, 1, 3, 7, 15)]


def test_a_silent_victim_sends_nothing():
    assert {packet.dst for _, packet in crafted(crafting.synack_reflection, 4, replies="no")} == {VICTIMS[4]}


@both_versions
def test_land_comes_from_the_socket_that_it_goes_to(version):
    packets = crafted(crafting.land, version)
    assert {(packet.src, packet.sport, packet.dport) for _, packet in packets} == {(VICTIMS[version], 80, 80)}


@both_versions
def test_teardrop_puts_one_fragment_inside_another(version):
    outer, inner = (fragment_span(packet) for _, packet in crafted(crafting.teardrop, version)[:2])
    assert outer[0] < inner[0] < inner[1] < outer[1]


@both_versions
def test_ping_of_death_ends_beyond_the_largest_packet(version):
    assert max(fragment_span(packet)[1] for _, packet in crafted(crafting.ping_of_death, version)) > 65535
