"""Streams a capture file, or standard input, as blocks of packets."""

import bz2
import io
import logging
import lzma
import select
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sensor.capture.block import MAX_RECORD_BYTES, Block
from sensor.capture.formats import Format, FormatError, recognise
from sensor.capture.gzip_stream import GzipStream
from sensor.capture.links import DECODED
from sensor.errors import InputError

log = logging.getLogger(__name__)

#: Small enough to stay in the processor's cache between the read and the decoding.
READ_BYTES = 256 << 10
#: By a file's first byte, which no capture has.
DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {b"\x1f": GzipStream, b"\xfd": lzma.open, b"B": bz2.open}
PAUSE_S = 0.05


def read_capture(
    path: str | Path, read_bytes: int = READ_BYTES, on_pause: Callable[[], None] = lambda: None
) -> Iterator[Block]:
    """The packets of a pcap or pcapng file, compressed or not; `-` is standard input.

    A file that is cut off gives all that it holds and a warning. A damaged one gives all before the damage and then
    raises InputError. `on_pause` is called whenever a pipe has had nothing to read for PAUSE_S.
    """
    name = "standard input" if path == "-" else str(path)
    try:
        raw = open(0 if path == "-" else path, "rb", closefd=path != "-")  # noqa: SIM115 - closed just below
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from error
    with raw:
        poller = select.poll()
        poller.register(raw, select.POLLIN)
        for block in read_stream(raw, name, read_bytes):
            if block.size:
                yield block
            if not poller.poll(PAUSE_S * 1000):
                on_pause()


def read_stream(raw: io.BufferedReader, name: str, read_bytes: int = READ_BYTES) -> Iterator[Block]:
    decompress = DECOMPRESSORS.get(raw.peek(1)[:1])
    return _Reader(decompress(raw) if decompress else raw, name, read_bytes).blocks()


class _Reader:
    def __init__(self, stream: io.BufferedIOBase, name: str, read_bytes: int) -> None:
        self.read_bytes = read_bytes
        self.stream = stream
        self.name = name
        # Pages that no record ever reaches cost no memory.
        self.buffer = np.empty(MAX_RECORD_BYTES + 2 * read_bytes, np.uint8).data
        self.block = Block(self.buffer)
        self.end = 0
        self.discarded_bytes = 0
        self.cut_off = False

    def blocks(self) -> Iterator[Block]:
        layout = self.recognise()
        while True:
            yield from self.split(layout)
            self.discard(layout)
            if not self.fill():
                break
        if self.end or self.cut_off:
            log.warning("%s: cut off at byte %d; the packets before that were read", self.name, self.discarded_bytes)
        for link in sorted(layout.links - DECODED):
            log.warning("%s: link type %d is not supported; its packets were skipped", self.name, link)

    def recognise(self) -> Format:
        while self.end < 4 and self.fill():
            pass
        layout = recognise(self.block) if self.end >= 4 else None
        if layout is None:
            raise InputError(f"{self.name}: {'not a pcap or pcapng capture' if self.end else 'holds no data'}")
        return layout

    def fill(self) -> bool:
        """Reads whatever has arrived, so that a pipe is followed without delay. False at the end of the input."""
        try:
            count = self.stream.readinto1(self.buffer[self.end : self.end + self.read_bytes])
        except EOFError:
            self.cut_off = True
            return False
        except (OSError, lzma.LZMAError, zlib.error) as error:
            raise InputError(f"{self.name}: cannot be read as a capture: {error}") from error
        self.end += count
        return count > 0

    def split(self, layout: Format) -> Iterator[Block]:
        """At least one block, which may be empty."""
        while True:
            self.block.clear()
            try:
                layout.split(self.end)
            except FormatError as error:
                yield self.block
                raise InputError(f"{self.name}: damaged at byte {self.discarded_bytes + layout.at}: {error}") from error
            yield self.block
            if not self.block.is_full():
                return

    def discard(self, layout: Format) -> None:
        """Moves the unfinished record to the front of the buffer."""
        if layout.at:
            self.buffer[: self.end - layout.at] = self.buffer[layout.at : self.end]
            self.discarded_bytes += layout.at
            self.end -= layout.at
            layout.at = 0
