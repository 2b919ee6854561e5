"""The sizes of the tables, which fix the sensor's memory."""

from typing import Annotated

import msgspec

Size = Annotated[int, msgspec.Meta(ge=16, le=1 << 24)]


class Limits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    connections: Size = 65536
    tallies: Size = 32768
    hosts: Size = 1024
    fragments: Size = 4096
    incidents: Size = 4096
