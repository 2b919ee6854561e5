"""Makes the history that a sensor would have written while the demo's capture was taken."""

import lzma
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path

from scapy.utils import RawPcapReader

from sensor.capture.block import Block
from sensor.clock import SECOND
from sensor.history.gauge import Gauge
from sensor.history.records import Condition, Interface
from sensor.history.settings import HistorySettings
from sensor.history.store import Store
from sensor.output.ecs import Alert
from sensor.pipeline import Pipeline


def record(capture: Path, pipeline: Pipeline, alerts: list[Alert], history: Path) -> None:
    """Replays a pcap.xz file. `alerts` is the list to which the pipeline adds its alerts."""
    gauge, packets = Gauge(), 0
    with closing(Store(history, HistorySettings().max_mb)) as store:
        for block in _by_the_second(capture):
            pipeline.feed(block)
            pipeline.flush()
            packets += block.size
            condition = Condition(interfaces=[Interface(capture.name, None, packets, 0)])
            gauge.read(block.last_time / SECOND, pipeline, condition, "recording")
        pipeline.finish()
        gauge.read(block.last_time / SECOND, pipeline, condition, "recording")
        gauge.drain(store.add_samples)
        for alert in alerts:
            store.add_alert(alert)


def _by_the_second(capture: Path) -> Iterator[Block]:
    """Our own reader cuts blocks by size, and one of those can span a minute of quiet traffic."""
    with lzma.open(capture) as stream:
        reader = RawPcapReader(stream)  # type: ignore[arg-type]
        for _, packets in groupby(reader, lambda packet: packet[1].sec):
            data = bytearray()
            block = Block(b"")
            for frame, header in packets:
                block.add(header.sec * SECOND + header.usec, len(data), len(frame), header.wirelen, reader.linktype, 0)
                data += frame
            block.data = data
            yield block
