"""Small conversations built with scapy, and ways to run them through the sensor."""

import csv
import io
import struct

from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Ether

from sensor.capture.block import Block
from sensor.config import Config
from sensor.flows.limits import Limits
from sensor.flows.tracker import Tracker
from sensor.output.csv_rows import CsvWriter
from sensor.pipeline import Pipeline
from sensor.replay import replay

START_S = 1_700_000_000
CLIENT, SERVER = "198.51.100.7", "192.0.2.10"
ETHER = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
OPTIONS = [("MSS", 1460)]


def ip(source=CLIENT, target=SERVER, **fields):
    return (IPv6 if ":" in source else IP)(src=source, dst=target, **fields)


def udp(payload=b"query", sport=40000, dport=53, source=CLIENT, target=SERVER):
    return ETHER / ip(source, target) / UDP(sport=sport, dport=dport) / payload


class Talk:
    """A TCP connection, told as Zeek's history is: the client's packets in capitals, the server's in lower case."""

    FLAGS = {"s": "S", "h": "SA", "a": "A", "d": "PA", "f": "FA", "r": "R"}  # noqa: RUF012

    def __init__(self, at=0.0, sport=40000, dport=80, client=CLIENT, server=SERVER, first_seq=1000):
        self.at = at
        self.ends = {True: (client, server, sport, dport), False: (server, client, dport, sport)}
        self.seq = {True: first_seq, False: 77000}
        self.packets = []

    def tell(self, history, data=b"0123456789", pause=0.001, **fields):
        for letter in history:
            is_client, kind = letter.isupper(), letter.lower()
            source, target, sport, dport = self.ends[is_client]
            payload = data if kind == "d" else b""
            header = TCP(sport=sport, dport=dport, flags=self.FLAGS[kind], **fields)
            header.seq, header.ack = self.seq[is_client] % 2**32, self.seq[not is_client] % 2**32
            header.options = OPTIONS if kind in "sh" else []
            self.at += pause
            self.packets.append((self.at, ETHER / ip(source, target) / header / payload))
            self.seq[is_client] += len(payload) + (kind in "shf")
        return self

    def __iter__(self):
        return iter(self.packets)


def knocks(times, ports, source=CLIENT, target=SERVER, refused=True):
    """A SYN to each port, made quickly from one template."""
    at = 14 + (40 if ":" in source else 20)
    syn, reset = (bytes(packet) for _, packet in Talk(client=source, server=target).tell("Sr"))
    for number, (time, port) in enumerate(zip(times, ports, strict=False)):
        sport = 32768 + number % 28000
        yield time, syn[:at] + struct.pack("!HH", sport, port) + syn[at + 4 :]
        if refused:
            yield time + 1e-5, reset[:at] + struct.pack("!HH", port, sport) + reset[at + 4 :]


def scan(ports=300, at=0.0, gap=0.002, **ends):
    return list(knocks((at + step * gap for step in range(ports)), range(1, ports + 1), **ends))


def forged_flood(count, at=0.0, gap=0.0001):
    """SYNs to one port, each from another address in 198.18.0.0/15."""
    for number, (time, frame) in enumerate(
        knocks((at + step * gap for step in range(count)), [80] * count, refused=False)
    ):
        yield time, frame[:26] + (0xC6120000 + number * 7919 % 0x20000).to_bytes(4) + frame[30:]


def merged(*streams):
    return sorted((packet for stream in streams for packet in stream), key=lambda packet: packet[0])


def microseconds(time):
    return START_S * 10**6 + round(time * 1e6)


def pcap(packets, link=1, snap=1 << 18):
    records = [struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, snap, link)]
    for time, packet in packets:
        frame = bytes(packet)
        records.append(struct.pack("<IIII", *divmod(microseconds(time), 10**6), len(frame[:snap]), len(frame)))
        records.append(frame[:snap])
    return b"".join(records)


def feed(consumer, packets, link=1, snap=1 << 18, per_block=1000):
    packets = list(packets)
    for first in range(0, len(packets), per_block):
        frames = [(time, bytes(packet)) for time, packet in packets[first : first + per_block]]
        block, offset = Block(b"".join(frame[:snap] for _, frame in frames)), 0
        for time, frame in frames:
            block.add(microseconds(time), offset, len(frame[:snap]), len(frame), link, 0)
            offset += len(frame[:snap])
        consumer.feed(block)
        consumer.flush()


class Flows:
    """A tracker whose rows can be read back as `flowhawk flows` prints them."""

    def __init__(self, scored=False, **limits):
        self.text = io.BytesIO()
        self.writer = CsvWriter(self.text)
        self.tracker = Tracker(Limits(**limits), self.writer.write, final_only=not scored)

    def rows(self):
        self.writer.flush()
        rows = csv.DictReader(io.StringIO(self.text.getvalue().decode()))
        return [{name: _number(value) for name, value in row.items()} for row in rows]

    def of(self, packets, **options):
        feed(self.tracker, packets, **options)
        self.tracker.finish()
        return self.rows()

    def of_file(self, path):
        replay([path], self.tracker)
        return self.rows()


def flows(packets, **options):
    return sorted(Flows().of(packets, **options), key=lambda row: row["ts"])


def scorings(packets):
    return Flows(scored=True).of(packets)


def pick(row, names):
    return tuple(row[name] for name in names.split())


def run(packets, per_block=1000, **settings):
    """The pipeline after the packets, and its alerts."""
    alerts = []
    pipeline = Pipeline(Config(**settings), "web1", lambda alert, _: alerts.append(alert))
    feed(pipeline, packets, per_block=per_block)
    pipeline.finish()
    return pipeline, alerts


def alerts(packets, **settings):
    return run(packets, **settings)[1]


def _number(text):
    try:
        return float(text)
    except ValueError:
        return text
