"""Writes the capture that `flowhawk demo` replays: `python -m export.demo`.

It is seven made-up minutes in the life of a web server, with documentation addresses. No model is trained on it.
"""

import lzma
import random
from collections.abc import Iterator, Sequence
from ipaddress import ip_address
from pathlib import Path

import sensor
from export.lab.packets import ACK, LINUX_OPTIONS, MSS_OPTION, PSH, RST, SYN, Route, Segment
from export.lab.pcap import ETHERTYPES, SNAP_BYTES, Frame, encode

PATH = Path(sensor.__file__).with_name("demo.pcap.xz")
START_S = 1_798_884_000  # 2027-01-02 10:00 UTC
LENGTH_S = 420
FIN = 0x01
MACS = bytes.fromhex("020000000001020000000002")
HOST, HOST6, RESOLVER = "192.0.2.10", "2001:db8::10", "192.0.2.53"

#: A pause in seconds, whether the client speaks, and what is said.
Turn = tuple[float, bool, bytes]


def route(source: str, target: str) -> Route:
    return Route(ip_address(source).packed, ip_address(target).packed)


def frame(at_s: float, way: Route, segment: Segment) -> Frame:
    data = MACS + ETHERTYPES[way.version] + way.packets(segment, 1)[0]
    return Frame(START_S * 1_000_000 + round(at_s * 1e6), len(data), data[:SNAP_BYTES])


def session(at_s: float, way: Route, ports: tuple[int, int], turns: Sequence[Turn]) -> Iterator[Frame]:
    """A whole TCP connection."""
    steps = [(0.0, True, SYN, b""), (0.0002, False, SYN | ACK, b""), (0.02, True, ACK, b"")]
    steps += [(pause_s, is_client, PSH | ACK, data) for pause_s, is_client, data in turns]
    steps += [(0.02, True, FIN | ACK, b""), (0.0002, False, FIN | ACK, b""), (0.02, True, ACK, b"")]
    sent = {True: 1000, False: 5000}
    for pause_s, is_client, flags, data in steps:
        at_s += pause_s
        sender, (first, second) = (way, ports) if is_client else (way.back(), ports[::-1])
        options = LINUX_OPTIONS if flags & SYN else b""
        acknowledged = sent[not is_client] if flags & ACK else 0
        segment = sender.tcp((first, second), flags, sent[is_client], acknowledged, options=options, payload=data)
        yield frame(at_s, sender, segment)
        sent[is_client] += len(data) + bool(flags & (SYN | FIN))


def ordinary(dice: random.Random) -> Iterator[Frame]:
    at_s, port = 0.0, 32768
    while (at_s := at_s + dice.expovariate(3)) < LENGTH_S:
        port += 1
        visitor = dice.randrange(100, 160)
        if dice.random() < 0.2:
            way = route(HOST, RESOLVER)
            yield frame(at_s, way, way.udp((port, 53), bytes(34)))
            yield frame(at_s + 0.004, way.back(), way.back().udp((53, port), bytes(90)))
        else:
            way = route(f"2001:db8:1::{visitor}", HOST6) if visitor > 145 else route(f"198.51.100.{visitor}", HOST)
            page = b"HTTP/1.1 200 OK\r\n\r\n".ljust(dice.choice([320, 750, 1400]))
            yield from session(at_s, way, (port, 80), [(0.001, True, b"GET / HTTP/1.1\r\n\r\n"), (0.003, False, page)])


def knock(at_s: float, way: Route, ports: tuple[int, int], answer: int) -> Iterator[Frame]:
    """A lone SYN, and its answer if `answer` holds any flags."""
    yield frame(at_s, way, way.tcp(ports, SYN, 1000, options=MSS_OPTION))
    if answer:
        yield frame(at_s + 0.0002, way.back(), way.back().tcp((ports[1], ports[0]), answer, 5000, 1001))


def attacks(dice: random.Random) -> Iterator[Frame]:
    for step, port in enumerate(dice.sample(range(1, 1025), 400)):
        answer = SYN | ACK if port in (21, 80) else RST | ACK
        yield from knock(40 + step * 0.004, route("203.0.113.7", HOST), (47001, port), answer)

    login = [(0.002, False, b"220 Ready\r\n"), (0.02, True, b"USER admin\r\n"), (0.001, False, b"331 Password?\r\n")]
    login += [(0.02, True, b"PASS secret\r\n"), (1.0, False, b"530 Login incorrect\r\n")]
    for step in range(90):
        yield from session(100 + step * 0.5, route("203.0.113.66", HOST), (50000 + step, 21), login)

    for step in range(3000):
        forged = f"198.18.{dice.randrange(256)}.{dice.randrange(1, 255)}"
        yield from knock(190 + step / 2000, route(forged, HOST), (1024 + step, 80), SYN | ACK)

    request = [(0.001, True, b"GET / HTTP/1.1\r\n"), *[(10.0, True, b"X-Wait: 1\r\n")] * 3]
    for step in range(150):
        yield from session(240 + step * 0.02, route("2001:db8:bad::1", HOST6), (40000 + step, 80), request)

    for step in range(20, 220):
        answer = RST | ACK if step % 9 == 0 else 0
        yield from knock(310 + step * 0.05, route(HOST, f"192.0.2.{step}"), (20000 + step, 445), answer)


def main() -> None:
    dice = random.Random(1)
    PATH.write_bytes(lzma.compress(encode(sorted([*ordinary(dice), *attacks(dice)])), preset=9))


if __name__ == "__main__":
    main()
