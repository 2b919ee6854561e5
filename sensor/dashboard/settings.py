"""The `dashboard` section of the configuration."""

from typing import Annotated

import msgspec

from sensor.endpoints import split_address

HostName = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9._-]{1,253}\Z")]


class DashboardSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    address: str = "127.0.0.1:10947"
    #: Its first line is the password. Needed on any address but loopback.
    password_file: Annotated[str, msgspec.Meta(pattern=r"^[^\x00]+\Z")] | None = None
    #: Further names by which browsers reach it.
    hosts: tuple[HostName, ...] = ()

    def __post_init__(self) -> None:
        split_address("address", self.address)
