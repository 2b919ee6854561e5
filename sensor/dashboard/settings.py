"""The `dashboard` section of the configuration."""

import msgspec


class DashboardSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    address: str = "127.0.0.1:10947"
