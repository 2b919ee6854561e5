"""What the daemon tells systemd: sd_notify(3)."""

import importlib
import os
import time
from types import ModuleType

from sensor.errors import InputError


def import_systemd(module: str, purpose: str) -> ModuleType:
    """A part of systemd-python, which is optional because it builds only where libsystemd's headers are."""
    try:
        return importlib.import_module(f"systemd.{module}")
    except ImportError as error:
        raise InputError(
            f"{purpose} needs systemd-python ({error}): install flowhawk from its Debian package, "
            "with `sudo make install`, or with its `systemd` extra"
        ) from error


class Supervisor:
    """The service manager, if one started us and waits to hear from us. Otherwise it is told nothing."""

    def __init__(self) -> None:
        self.is_present = "NOTIFY_SOCKET" in os.environ
        self._daemon = import_systemd("daemon", "running as a systemd service") if self.is_present else None

    def ready(self, status: str) -> None:
        self._tell("READY=1", f"STATUS={status}")

    def alive(self, status: str) -> None:
        self._tell("WATCHDOG=1", f"STATUS={status}")

    def reloading(self) -> None:
        self._tell("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")

    def stopping(self) -> None:
        self._tell("STOPPING=1")

    def _tell(self, *assignments: str) -> None:
        if self._daemon:
            self._daemon.notify("\n".join(assignments))
