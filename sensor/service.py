"""What the daemon tells systemd: sd_notify(3)."""

import os
import time
from collections.abc import Callable

from sensor.errors import InputError


class Supervisor:
    """The service manager, if one started us and waits to hear from us. Otherwise it is told nothing."""

    def __init__(self) -> None:
        self.is_present = "NOTIFY_SOCKET" in os.environ
        self._notify = _import_notify() if self.is_present else None

    def ready(self, status: str) -> None:
        self._tell("READY=1", f"STATUS={status}")

    def alive(self, status: str) -> None:
        self._tell("WATCHDOG=1", f"STATUS={status}")

    def reloading(self) -> None:
        self._tell("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")

    def stopping(self) -> None:
        self._tell("STOPPING=1")

    def _tell(self, *assignments: str) -> None:
        if self._notify:
            self._notify("\n".join(assignments))


def _import_notify() -> Callable[[str], object]:
    """systemd-python is optional, because it builds only where libsystemd's headers are."""
    try:
        from systemd.daemon import notify  # type: ignore[import-untyped, import-not-found, unused-ignore]
    except ImportError as error:
        raise InputError(
            f"running as a systemd service needs systemd-python ({error}): install flowhawk from its Debian package, "
            "with `sudo make install`, or with its `systemd` extra"
        ) from error
    return notify  # type: ignore[no-any-return]
