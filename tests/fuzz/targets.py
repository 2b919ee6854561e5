"""What the fuzzer calls. Any exception but a refusal of the file is a failure."""

import io
import logging
import sys
from functools import cache
from types import SimpleNamespace

import atheris
import numpy as np

from sensor.capture import files as reader
from sensor.capture.block import Block
from sensor.capture.links import DECODED
from sensor.errors import InputError
from sensor.flows.limits import Limits
from sensor.flows.tracker import Tracker
from sensor.output.csv_rows import CsvWriter

LINKS = sorted(DECODED)


class Discard(io.RawIOBase):
    def write(self, data):
        return len(data)


# One tracker for the whole run, with small tables, so that inputs meet each other's connections and evict them.
tracker = Tracker(Limits(16, 16, 16, 16, 16), CsvWriter(Discard()).write)
block = Block(b"")
now = 0
# One buffer too, since the sanitizer would spend most of its time on making 16 MB ready for each input.
reader.np = SimpleNamespace(empty=cache(np.empty), uint8=np.uint8)


def packets(data):
    """A run of frames. Before each come four bytes: link type, pause, captured length, and bytes not captured."""
    global now
    while len(data) > 4:
        link, pause, captured, missing = data[:4]
        frame, data = data[4 : 4 + captured], data[4 + captured :]
        now += pause**3
        block.data = frame  # alone in its buffer, so that a read past its end is caught
        block.clear()
        block.add(now, 0, len(frame), len(frame) + missing**2, LINKS[link % len(LINKS)], 0)
        tracker.feed(block)


def files(data):
    try:
        for each in reader.read_stream(io.BufferedReader(io.BytesIO(data)), "input"):
            tracker.feed(each)
    except InputError:
        pass


if __name__ == "__main__":
    logging.disable()
    atheris.Setup([sys.argv[0], *sys.argv[2:]], {"packets": packets, "files": files}[sys.argv[1]])
    atheris.Fuzz()
