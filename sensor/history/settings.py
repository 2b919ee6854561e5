"""The `history` section of the configuration."""

from typing import Annotated

import msgspec

DEFAULT_PATH = "/var/lib/flowhawk/history.db"


class HistorySettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    #: Empty for no history.
    path: Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*\Z")] = DEFAULT_PATH
    #: For the database and its write-ahead log together.
    max_mb: Annotated[int, msgspec.Meta(ge=2, le=1024)] = 64
