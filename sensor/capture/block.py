"""A block of packets: a buffer, and where each frame lies in it. Every source of packets makes these."""

from typing import Any

import numpy as np

MAX_FRAMES = 8192
#: The largest packet, or other record in a capture file, that is read.
MAX_RECORD_BYTES = 16 << 20
#: A frame that claims more is corrupt; offload makes none beyond half a megabyte.
MAX_WIRE_BYTES = 1 << 24
#: The year 2200. Later times are corrupt, and would overflow both our arithmetic and `datetime`.
LAST_TIME = 7_258_118_400_000_000
FRAME = np.dtype(
    [("time", "i8"), ("offset", "u4"), ("captured", "u4"), ("length", "u4"), ("link", "u2"), ("interface", "u2")],
    align=True,
)


class Block:
    """Valid until its source makes the next one, since the buffer is reused."""

    def __init__(self, data: Any, big_endian: bool = False) -> None:
        self.data = data
        self.big_endian = big_endian  # of the headers between the frames
        self.frames = np.recarray(MAX_FRAMES, FRAME)
        self.clear()

    def clear(self) -> None:
        self.size = 0
        self.wire_bytes = self.last_time = 0

    def is_full(self) -> bool:
        return self.size == len(self.frames)

    def add(self, time: int, offset: int, captured: int, length: int, link: int, interface: int) -> None:
        """Notes a frame that had `length` bytes on the wire, of which the first `captured` are in the buffer."""
        frame = self.frames[self.size]
        frame.time = min(max(time, 0), LAST_TIME)
        frame.offset = offset
        frame.captured = captured
        frame.length = max(min(length, MAX_WIRE_BYTES), captured)
        frame.link = link
        frame.interface = interface
        self.frames[self.size] = frame
        self.size += 1
        self.wire_bytes += frame.length
        self.last_time = frame.time

    def u16(self, at: int) -> int:
        first: int = self.data[at]
        second: int = self.data[at + 1]
        return first << 8 | second if self.big_endian else second << 8 | first

    def u32(self, at: int) -> int:
        first, second = self.u16(at), self.u16(at + 2)
        return first << 16 | second if self.big_endian else second << 16 | first
