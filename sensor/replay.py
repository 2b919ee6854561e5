"""Feeds capture files to a tracker or a whole pipeline."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from sensor.capture.block import Block
from sensor.capture.files import read_capture
from sensor.errors import InputError

#: Batches are handed on when they are full, when a pipe pauses, and after this long when it trickles.
FLUSH_S = 0.1


class Consumer(Protocol):
    def feed(self, block: Block) -> None: ...

    def flush(self) -> None: ...

    def finish(self) -> None: ...


def replay(paths: Iterable[str | Path], consumer: Consumer) -> None:
    """The files count as one stream, as a rotated capture is. A bad one ends it, but what came before is not lost."""
    flush_at = time.monotonic() + FLUSH_S
    try:
        for path in paths:
            for block in read_capture(path, on_pause=consumer.flush):
                consumer.feed(block)
                if time.monotonic() >= flush_at:
                    consumer.flush()
                    flush_at = time.monotonic() + FLUSH_S
    except (InputError, KeyboardInterrupt):
        consumer.finish()
        raise
    consumer.finish()
