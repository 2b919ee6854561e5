"""The daemon's own log, on standard error. A thread writes it, so that a stalled reader never stalls capture."""

import logging
import os
import queue
import threading
from contextlib import suppress

STDERR = 2
MAX_LINES = 1000
FLUSH_S = 1.0
#: The prefixes by which the journal learns a line's priority: sd-daemon(3).
PRIORITIES = {logging.INFO: "<6>", logging.WARNING: "<4>", logging.ERROR: "<3>"}


def printable(text: str) -> str:
    """Spells out line breaks and terminal controls, so that text from outside stays text."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def write_all(descriptor: int, data: bytes) -> None:
    """Bypasses `sys.stdout` and `sys.stderr`, whose locks a stalled pipe would hold at exit."""
    while data:
        data = data[os.write(descriptor, data) :]


class BackgroundLog(logging.Handler):
    """Lines past MAX_LINES that the reader has not taken are dropped."""

    def __init__(self) -> None:
        super().__init__()
        stream = os.fstat(STDERR)
        self._to_journal = os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"
        self._lines: queue.Queue[str | threading.Event] = queue.Queue(MAX_LINES)
        threading.Thread(target=self._write, name="log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        prefix = PRIORITIES.get(record.levelno, "") if self._to_journal else "flowhawk: "
        with suppress(queue.Full):
            self._lines.put_nowait(f"{prefix}{printable(record.getMessage())}\n")

    def flush(self) -> None:
        written = threading.Event()
        with suppress(queue.Full):
            self._lines.put_nowait(written)
            written.wait(FLUSH_S)

    def _write(self) -> None:
        while True:
            line = self._lines.get()
            if isinstance(line, threading.Event):
                line.set()
            else:
                with suppress(OSError):
                    write_all(STDERR, line.encode())


def log_in_background() -> None:
    # A closed standard stream would give its number to our next socket, which would then get the alerts or the log.
    while (spare := os.open(os.devnull, os.O_RDONLY)) <= STDERR:
        pass
    os.close(spare)
    logging.basicConfig(level=logging.INFO, handlers=[BackgroundLog()], force=True)
