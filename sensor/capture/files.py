"""Streams a capture file, or standard input, as blocks of packets."""

import io
import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import numpy as np
from xopen import xopen

from sensor.capture.block import MAX_RECORD_BYTES, Block
from sensor.capture.formats import Format, FormatError, recognise
from sensor.capture.links import DECODED
from sensor.errors import InputError

log = logging.getLogger(__name__)

#: Small enough to stay in the processor's cache between the read and the decoding.
READ_BYTES = 256 << 10


def read_capture(path: str | Path) -> Iterator[Block]:
    """The packets of a pcap or pcapng file, compressed or not; `-` is standard input.

    A file that is cut off gives all that it holds and a warning. A damaged one gives all before the damage and then
    raises InputError.
    """
    name = "standard input" if path == "-" else str(path)
    try:
        raw = sys.stdin.buffer if path == "-" else Path(path).open("rb")  # noqa: SIM115 - closed just below
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from error
    # Given a descriptor and no name, xopen goes by the content alone.
    with raw, open(raw.fileno(), "rb", closefd=False) as nameless, xopen(nameless, "rb", threads=0) as stream:
        yield from _Reader(cast(io.BufferedIOBase, stream), name).blocks()


class _Reader:
    def __init__(self, stream: io.BufferedIOBase, name: str) -> None:
        self.stream = stream
        self.name = name
        # Pages that no record ever reaches cost no memory.
        self.buffer = np.empty(MAX_RECORD_BYTES + 2 * READ_BYTES, np.uint8).data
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
            count = self.stream.readinto1(self.buffer[self.end : self.end + READ_BYTES])
        except EOFError:
            self.cut_off = True
            return False
        except Exception as error:  # each decompressor has an exception class of its own
            raise InputError(f"{self.name}: cannot be read: {error}") from error
        self.end += count
        return count > 0

    def split(self, layout: Format) -> Iterator[Block]:
        while True:
            self.block.clear()
            try:
                layout.split(self.end)
            except FormatError as error:
                yield self.block
                raise InputError(f"{self.name}: damaged at byte {self.discarded_bytes + layout.at}: {error}") from error
            if self.block.size == 0:
                return
            yield self.block

    def discard(self, layout: Format) -> None:
        """Moves the unfinished record to the front of the buffer."""
        if layout.at:
            self.buffer[: self.end - layout.at] = self.buffer[layout.at : self.end]
            self.discarded_bytes += layout.at
            self.end -= layout.at
            layout.at = 0
