"""Unpacks gzip with ISA-L, which is faster than zlib."""

import gzip
import io
from typing import Any

from isal import igzip, isal_zlib


class GzipStream:
    """ISA-L waits for a full buffer, and loses it at a cut or at damage. So pipes and such ends are left to zlib."""

    def __init__(self, packed: io.BufferedReader) -> None:
        self._packed = packed
        self._start = packed.tell() if packed.seekable() else None
        self._stream: gzip.GzipFile = (gzip.GzipFile if self._start is None else igzip.IGzipFile)(fileobj=packed)
        self._given = 0

    def readinto1(self, buffer: Any) -> int:
        try:
            count = self._stream.readinto1(buffer)
        except (EOFError, OSError, isal_zlib.error):  # type: ignore[misc]  # its stub is wrong
            if self._start is None:
                raise
            self._packed.seek(self._start)
            self._stream, self._start = gzip.GzipFile(fileobj=self._packed), None
            self._stream.seek(self._given)
            count = self._stream.readinto1(buffer)
        self._given += count
        return count
