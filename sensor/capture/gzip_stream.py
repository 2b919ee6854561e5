"""Unpacks gzip with ISA-L, several times faster than zlib."""

import io
from typing import Any

from isal import igzip_lib

READ_BYTES = 64 << 10


class GzipStream:
    """isal's own file object would wait on a pipe to fill its buffer, and lose that buffer if a file is cut off."""

    def __init__(self, packed: io.BufferedReader) -> None:
        self._packed = packed
        self._member = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP)

    def readinto1(self, buffer: Any) -> int:
        unpacked = b""
        while not unpacked:
            more = b""
            if self._member.eof:
                if not (more := self._next_member()):
                    return 0
                self._member = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP)
            elif self._member.needs_input and not (more := self._packed.read1(READ_BYTES)):
                raise EOFError
            try:
                unpacked = self._member.decompress(more, len(buffer))
            except igzip_lib.IsalError as error:  # type: ignore[misc]  # its stub is wrong
                raise OSError(error) from error
        buffer[: len(unpacked)] = unpacked
        return len(unpacked)

    def _next_member(self) -> bytes:
        """The start of another file that was joined on, after any padding."""
        more = self._member.unused_data
        while not more.lstrip(b"\0") and (more := self._packed.read1(READ_BYTES)):
            pass
        return more.lstrip(b"\0")
