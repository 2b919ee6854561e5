"""Finds the frames in a buffer of pcap or pcapng bytes (draft-ietf-opsawg-pcap and -pcapng)."""

import struct

from sensor.capture.block import MAX_RECORD_BYTES, Block
from sensor.capture.links import ALIASES
from sensor.clock import SECOND

MAX_SECONDS = 1 << 40
MAX_INTERFACES = 65536

#: For each pcap magic number: clock ticks in a microsecond, and the size of a record's header.
PCAP_MAGIC = {0xA1B2C3D4: (1, 16), 0xA1B23C4D: (1000, 16), 0xA1B2CD34: (1, 24)}
SECTION, INTERFACE, OLD_PACKET, SIMPLE_PACKET, ENHANCED_PACKET = 0x0A0D0D0A, 1, 2, 3, 6
BYTE_ORDER_MAGIC = 0x1A2B3C4D
OPTION_RESOLUTION, OPTION_OFFSET = 9, 14


class FormatError(Exception):
    """The record at `Format.at` cannot be read, nor can any after it."""


class Format:
    """A file format: a run of records, some of which hold a frame."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.links: set[int] = set()
        self.at = 0

    def split(self, end: int) -> None:
        """Adds the whole records between `at` and `end` to the block, as far as they fit, and moves `at` past them."""
        while not self.block.is_full():
            size = self.record(self.at, end - self.at)
            if size == 0:
                break
            self.at += size

    def record(self, at: int, available: int) -> int:
        """Reads one record and returns its size, or 0 if it has not all arrived."""
        raise NotImplementedError

    def note_link(self, number: int) -> int:
        link = ALIASES.get(number, number)
        self.links.add(link)
        return link


class Pcap(Format):
    def __init__(self, block: Block) -> None:
        super().__init__(block)
        self.header_bytes = 0

    def record(self, at: int, available: int) -> int:
        block = self.block
        if self.header_bytes == 0:
            return self.file_header(at) if available >= 24 else 0
        if available < self.header_bytes:
            return 0
        captured = block.u32(at + 8)
        if captured > MAX_RECORD_BYTES:
            raise FormatError(f"a packet claims {captured:,} bytes, and the limit is {MAX_RECORD_BYTES >> 20} MB")
        if available < self.header_bytes + captured:
            return 0
        time = block.u32(at) * SECOND + block.u32(at + 4) // self.ticks_per_microsecond
        block.add(time, at + self.header_bytes, captured, block.u32(at + 12), self.link, 0)
        return self.header_bytes + captured

    def file_header(self, at: int) -> int:
        self.ticks_per_microsecond, self.header_bytes = PCAP_MAGIC[self.block.u32(at)]
        self.link = self.note_link(self.block.u32(at + 20) & 0xFFFF)  # the high bits describe the frame checksum
        return 24


class Interface:
    """What a pcapng interface description says about the packets that refer to it."""

    def __init__(self, link: int, snap_length: int, ticks_per_s: int, offset_s: int) -> None:
        self.link = link
        self.snap_length = snap_length or MAX_RECORD_BYTES
        self.ticks_per_s = ticks_per_s
        self.offset_s = min(max(offset_s, -MAX_SECONDS), MAX_SECONDS)

    def time(self, ticks: int) -> int:
        seconds = ticks // self.ticks_per_s
        fraction = int(ticks % self.ticks_per_s * 1e6 / self.ticks_per_s)
        return (seconds + self.offset_s) * SECOND + fraction if 0 <= seconds < MAX_SECONDS else 0


class Pcapng(Format):
    def __init__(self, block: Block) -> None:
        super().__init__(block)
        self.interfaces: list[Interface] = []
        self.time = 0

    def record(self, at: int, available: int) -> int:
        block = self.block
        if available < 12:
            return 0
        kind = block.u32(at)
        if kind == SECTION:
            self.section(at)
        size = block.u32(at + 4)
        if size < 12 or size % 4 or size > MAX_RECORD_BYTES:
            limit = MAX_RECORD_BYTES >> 20
            raise FormatError(f"a block claims {size:,} bytes, not a multiple of 4 from 12 bytes to {limit} MB")
        if available < size:
            return 0
        if block.u32(at + size - 4) != size:
            raise FormatError("a block's two lengths differ")
        if kind == ENHANCED_PACKET:
            self.packet(at, size, block.u32(at + 8))
        elif kind == OLD_PACKET:
            self.packet(at, size, block.u16(at + 8))
        elif kind == SIMPLE_PACKET:
            self.simple_packet(at, size)
        elif kind == INTERFACE:
            self.describe_interface(at, size)
        return size

    def section(self, at: int) -> None:
        if self.block.u32(at + 8) != BYTE_ORDER_MAGIC:
            self.block.big_endian = not self.block.big_endian
        if self.block.u32(at + 8) != BYTE_ORDER_MAGIC:
            raise FormatError("a section header has no byte-order mark")
        self.interfaces.clear()

    def packet(self, at: int, size: int, number: int) -> None:
        block = self.block
        if size < 32 or block.u32(at + 20) > size - 32:
            raise FormatError("a packet is longer than its block")
        interface = self.interface(number)
        ticks = block.u32(at + 12)
        self.time = interface.time(ticks << 32 | block.u32(at + 16))
        block.add(self.time, at + 28, block.u32(at + 20), block.u32(at + 24), interface.link, 0)

    def simple_packet(self, at: int, size: int) -> None:
        """This kind has no timestamp, so it gets that of the packet before."""
        if size < 16:
            raise FormatError("a packet is longer than its block")
        interface = self.interface(0)
        length = self.block.u32(at + 8)
        self.block.add(self.time, at + 12, min(length, interface.snap_length, size - 16), length, interface.link, 0)

    def interface(self, number: int) -> Interface:
        if number >= len(self.interfaces):
            raise FormatError(f"a packet refers to interface {number}, which is not described")
        return self.interfaces[number]

    def describe_interface(self, at: int, size: int) -> None:
        if size < 20 or len(self.interfaces) == MAX_INTERFACES:
            raise FormatError(f"an interface description is too short, or past the limit of {MAX_INTERFACES:,}")
        order = ">" if self.block.big_endian else "<"
        body = bytes(self.block.data[at + 8 : at + size - 4])
        link, _, snap_length = struct.unpack_from(order + "HHI", body)
        ticks_per_s, offset_s = 10**6, 0
        for code, value in read_options(body, 8, order):
            if code == OPTION_RESOLUTION and len(value) == 1:
                ticks_per_s = read_resolution(value[0])
            elif code == OPTION_OFFSET and len(value) == 8:
                (offset_s,) = struct.unpack(order + "q", value)
        self.interfaces.append(Interface(self.note_link(link), snap_length, ticks_per_s, offset_s))


def read_options(body: bytes, at: int, order: str) -> list[tuple[int, bytes]]:
    options = []
    while at + 4 <= len(body):
        code, length = struct.unpack_from(order + "HH", body, at)
        if code == 0:
            break
        options.append((code, body[at + 4 : at + 4 + length]))
        at += 4 + (length + 3) // 4 * 4
    return options


def read_resolution(code: int) -> int:
    """Ticks in a second: a power of two if the top bit is set, and otherwise of ten."""
    ticks_per_s: int = 1 << (code & 0x7F) if code & 0x80 else 10**code
    if ticks_per_s >= 1 << 64:
        raise FormatError("an interface's timestamp resolution does not fit 64 bits")
    return ticks_per_s


def recognise(block: Block) -> Format | None:
    """The format that the buffer's first four bytes announce."""
    for big_endian in (False, True):
        block.big_endian = big_endian
        if block.u32(0) in PCAP_MAGIC:
            return Pcap(block)
    return Pcapng(block) if block.u32(0) == SECTION else None
