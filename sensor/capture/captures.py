"""All the interfaces that the sensor watches."""

from collections.abc import Iterator

from sensor.capture.live import Capture, CaptureSettings
from sensor.config import Config


class Captures:
    def __init__(self, config: Config) -> None:
        #: The interfaces' names by the numbers that frames carry. A connection can outlive its capture.
        self.names: list[str] = []
        self._captures: list[Capture] = []
        self.apply(config)

    def __iter__(self) -> Iterator[Capture]:
        return iter(self._captures)

    def apply(self, config: Config) -> None:
        """Keeps the captures whose settings are the same. If a new one cannot be opened, nothing changes."""
        old = {capture.settings: capture for capture in self._captures}
        captures = []
        names: list[str | None] = [*dict.fromkeys(config.interfaces)] or [None]
        for name in names:
            settings = CaptureSettings(name, config.promiscuous, config.filter, config.ring_mb)
            if settings in old:
                captures.append(old.pop(settings))
            else:
                captures.append(Capture(settings, len(self.names)))
                self.names.append("")
        self._captures = captures
        for capture in old.values():
            capture.close()

    def check(self, elapsed_s: float) -> None:
        for capture in self._captures:
            capture.check()
            capture.keep_time(elapsed_s)
            self.names[capture.number] = capture.name

    def longest_waiting(self) -> Capture | None:
        """The capture whose waiting block is the oldest, if any has one."""
        waiting = {since: capture for capture in self if (since := capture.ring.waiting_since()) is not None}
        return waiting[min(waiting)] if waiting else None
