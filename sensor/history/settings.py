"""The `history` section of the configuration."""

import msgspec


class HistorySettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    path: str = "/var/lib/flowhawk/history.db"
