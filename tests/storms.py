"""Hostile traffic by the million, built with numpy, for files and for the pipeline. None of it is ever sent."""

import numpy as np
from scapy.layers.inet import TCP

from sensor.capture.block import Block
from sensor.capture.formats import recognise
from tests.traffic import ETHER, ip, microseconds, pcap

FRAME = bytes(ETHER / ip() / TCP(sport=40000, dport=80, flags="S") / bytes(4))
FIELDS = {
    "seconds": ("<u4", 0),
    "microseconds": ("<u4", 4),
    "ident": (">u2", 34),
    "fragment": (">u2", 36),
    "source": (">u4", 42),
    "target": (">u4", 46),
    "sport": (">u2", 50),
    "dport": (">u2", 52),
    "seq": (">u4", 54),
    "ack": (">u4", 58),
    "flags": ("u1", 63),
}
RECORD = np.dtype(
    {
        "names": list(FIELDS),
        "formats": [kind for kind, _ in FIELDS.values()],
        "offsets": [offset for _, offset in FIELDS.values()],
        "itemsize": 16 + len(FRAME),
    }
)


def storm(count, times=None, **fields):
    """pcap records, 50,000 a second unless `times` says otherwise, of a SYN whose other fields are as given."""
    records = np.frombuffer(bytearray(pcap([(0, FRAME)])[24:] * count), RECORD)
    records["seconds"], records["microseconds"] = divmod(
        microseconds(0) + (np.arange(count) * 20 if times is None else times), 10**6
    )
    for name, values in fields.items():
        records[name] = values
    return records


def addresses(count, dice):
    return dice.integers(1 << 24, 224 << 24, count)


STORMS = {
    "sources": lambda count, dice: storm(count, source=addresses(count, dice)),
    "targets": lambda count, dice: storm(count, target=addresses(count, dice)),
    "both": lambda count, dice: storm(count, source=addresses(count, dice), target=addresses(count, dice)),
    "ports": lambda count, dice: storm(
        count, sport=dice.integers(65536, size=count), dport=dice.integers(65536, size=count)
    ),
    "fragments": lambda count, dice: storm(
        count,
        source=addresses(count, dice),
        ident=dice.integers(65536, size=count),
        fragment=0x2000 | dice.integers(8192, size=count),
    ),
    "scanners": lambda count, _: storm(count, source=(10 << 24) + np.arange(count) // 40, dport=np.arange(count) % 40),
    "wrapping": lambda count, dice: storm(
        count, flags=0x18, seq=np.arange(count) * 3_000_000, ack=dice.integers(1 << 32, size=count)
    ),
    "flags": lambda count, dice: storm(
        count, sport=dice.integers(64, size=count), flags=dice.integers(256, size=count)
    ),
    "time jumps": lambda count, dice: storm(count, dice.integers(-(10**15), 10**15, count), sport=np.arange(count)),
    "time backwards": lambda count, _: storm(count, -np.arange(count) * 20, sport=np.arange(count)),
}


def fill_every_table(dice, count=400_000):
    """Storms in a row. The second gives 1,024 hosts many ports each, and the fourth is 8,000 scanners."""
    number = np.arange(count)
    parts = [
        STORMS["both"](count, dice),
        storm(count, source=addresses(count, dice), target=(10 << 24) + number % 1024, sport=number, dport=number // 7),
        STORMS["fragments"](count, dice),
        storm(count, source=(11 << 24) + number // 50, target=(12 << 24) + number % 2, dport=number % 50),
        STORMS["both"](count, dice),
    ]
    for index, records in enumerate(parts):
        records["seconds"] += index * count // 50_000
    return parts


def feed_storm(consumer, records):
    content = pcap([]) + records.tobytes()
    block = Block(content)
    layout = recognise(block)
    while layout.at < len(content):
        block.clear()
        layout.split(len(content))
        consumer.feed(block)
    consumer.flush()
