"""Writes the fuzzer's first inputs, from the packets and files of the ordinary tests."""

import gzip
import lzma
import random
import sys
from pathlib import Path

from scapy.layers.inet import ICMP, IP

from sensor.capture.links import DECODED
from tests.capture.test_files import block, enhanced, interface, section
from tests.flows.test_packet import LINKS, pieces, random_packet
from tests.traffic import CLIENT, ETHER, SERVER, Talk, ip, pcap, udp

TALKS = [
    Talk().tell("ShAD", b"GET / HTTP/1.1\r\nAuthorization: x\r\n\r\n").tell("d", b"HTTP/1.1 401 No").tell("FfA"),
    Talk().tell("ShAdD", b"SSH-2.0").tell("D", b"\0\0\0\x0c\x0a\x15").tell("DdDdDdR"),
    [(0, udp()), (0, ETHER / ip(SERVER, CLIENT) / ICMP(type=3, code=3) / udp()[IP]), (0, ETHER / ip() / ICMP())],
    *([(0, ETHER / part) for part in pieces(version, 1500)] for version in (4, 6)),
]


def framed(link, frames):
    return b"".join(
        bytes([sorted(DECODED).index(link), 9, len(frame[:255]), 38 * (len(frame) > 255)]) + frame[:255]
        for frame in frames
    )


def packets():
    dice = random.Random(1)
    for link, wrap in LINKS.values():
        yield framed(link, [bytes(wrap(random_packet(dice))) for _ in range(4)])
    for talk in TALKS:
        yield framed(1, [bytes(packet) for _, packet in talk])


def files():
    for talk in TALKS:
        yield from (pack(pcap(talk)) for pack in (bytes, gzip.compress, lzma.compress))
    for order in "<>":
        yield (
            section(order)
            + interface(1, 9, 5, order)
            + enhanced(7, order=order)
            + block(3, bytes(40), order)
            + block(2, bytes(40), order)
        )


if __name__ == "__main__":
    for number, seed in enumerate({"packets": packets, "files": files}[sys.argv[1]]()):
        Path(sys.argv[2], f"seed-{number}").write_bytes(seed)
