"""Writes feature rows as CSV. Every cell is a number, an address or one of our own words, so none needs quoting."""

from socket import AF_INET6, inet_ntop
from typing import Any, BinaryIO

import numpy as np
from cython.cimports.sensor.flows.packet import is_ipv4

from sensor.clock import SECOND
from sensor.flows.catalogue import COLUMNS, FEATURES
from sensor.flows.rows import BATCH_ROWS, Rows

HEADER = ("ts", "src_ip", "src_port", "dst_ip", "dst_port", *FEATURES)
SRC_BYTES, DST_BYTES, FROM_SERVER = COLUMNS["src_bytes"], COLUMNS["dst_bytes"], COLUMNS["from_server"]
COMMA, NEWLINE, POINT, ZERO = b",\n.0"
MAX_CELL_BYTES = 48


class CsvWriter:
    """`src` is the client and `dst` the server, as in KDD. For ICMP, the ports are the type and the code."""

    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream
        self.levels = [[word.encode() for word in feature.levels] for feature in FEATURES.values()]
        self.text = np.empty(BATCH_ROWS * len(HEADER) * MAX_CELL_BYTES, np.uint8)
        self.size = 0
        self.word(",".join(HEADER).encode() + b"\n")  # sent with the first rows, so an unreadable file gets none

    def write(self, rows: Rows) -> None:
        for index in range(rows.size):
            facts = rows.about[index]
            flipped = rows.values[index, FROM_SERVER] != 0
            self.ends(facts, flipped)
            for column in range(rows.values.shape[1]):
                self.put(COMMA)
                words = self.levels[column]
                if words:
                    self.word(words[int(rows.values[index, column])])
                elif column in (SRC_BYTES, DST_BYTES):  # a float32 is exact only up to 16 MB
                    self.integer(facts.target_bytes if flipped == (column == SRC_BYTES) else facts.source_bytes, 1)
                else:
                    self.number(rows.values[index, column])
            self.put(NEWLINE)
        self.flush()

    def flush(self) -> None:
        self.stream.write(np.asarray(self.text[: self.size]).data)
        self.stream.flush()
        self.size = 0

    def ends(self, facts: Any, flipped: bool) -> None:
        self.integer(facts.start // SECOND, 1)
        self.put(POINT)
        self.integer(facts.start % SECOND, 6)
        if flipped:
            self.end(facts.target_high, facts.target_low, facts.target_port)
        self.end(facts.source_high, facts.source_low, facts.source_port)
        if not flipped:
            self.end(facts.target_high, facts.target_low, facts.target_port)

    def end(self, high: int, low: int, port: int) -> None:
        self.put(COMMA)
        if is_ipv4(high, low):
            for shift in range(24, -8, -8):
                self.integer(low >> shift & 0xFF, 1)
                self.put(POINT if shift else COMMA)
        else:
            self.word(inet_ntop(AF_INET6, int.to_bytes(high, 8) + int.to_bytes(low, 8)).encode())
            self.put(COMMA)
        self.integer(port, 1)

    def number(self, value: float) -> None:
        """To two decimals, or none if it is whole."""
        hundredths = int(value * 100 + 0.5)
        self.integer(hundredths // 100, 1)
        if hundredths % 100:
            self.put(POINT)
            self.integer(hundredths % 100, 2)

    def integer(self, value: int, width: int) -> None:
        digits, rest = 1, value // 10
        while rest or digits < width:
            digits, rest = digits + 1, rest // 10
        for index in range(digits - 1, -1, -1):
            self.text[self.size + index] = ZERO + value % 10
            value //= 10
        self.size += digits

    def word(self, word: bytes) -> None:
        for byte in word:
            self.put(byte)

    def put(self, byte: int) -> None:
        self.text[self.size] = byte
        self.size += 1
