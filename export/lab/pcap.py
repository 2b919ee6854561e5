"""Classic pcap files of Ethernet frames, in this machine's byte order, as tcpdump writes them."""

import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

SNAP_BYTES = 256
FILE_HEADER = struct.pack("=IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, SNAP_BYTES, 1)
RECORD_HEADER = struct.Struct("=IIII")
ETHERTYPES = {4: b"\x08\x00", 6: b"\x86\xdd"}


class Frame(NamedTuple):
    time_us: int
    wire_bytes: int
    data: bytes

    @property
    def addresses(self) -> tuple[bytes, bytes]:
        """Source and destination, both empty if the frame is not IP."""
        if self.data[12:14] == ETHERTYPES[4]:
            return self.data[26:30], self.data[30:34]
        if self.data[12:14] == ETHERTYPES[6]:
            return self.data[22:38], self.data[38:54]
        return b"", b""


def decode(content: bytes) -> Iterator[Frame]:
    offset = len(FILE_HEADER)
    while offset < len(content):
        seconds, microseconds, kept_bytes, wire_bytes = RECORD_HEADER.unpack_from(content, offset)
        offset += RECORD_HEADER.size + kept_bytes
        yield Frame(seconds * 1_000_000 + microseconds, wire_bytes, content[offset - kept_bytes : offset])


def encode(frames: Iterable[Frame]) -> bytes:
    records = (
        RECORD_HEADER.pack(*divmod(time_us, 1_000_000), len(data), wire_bytes) + data
        for time_us, wire_bytes, data in frames
    )
    return FILE_HEADER + b"".join(records)
