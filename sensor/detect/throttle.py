"""Caps the rate of alerts."""

from sensor.clock import SECOND


class Throttle:
    """A token bucket for each severity, so that a storm of minor alerts cannot crowd out a grave one."""

    def __init__(self, per_minute: int) -> None:
        self.per_minute = per_minute
        self._buckets: dict[int, tuple[float, int]] = {}

    def admits(self, severity: int, now: int) -> bool:
        tokens, then = self._buckets.get(severity, (self.per_minute, now))
        tokens = min(self.per_minute, tokens + (now - then) / (60 * SECOND) * self.per_minute)
        self._buckets[severity] = (tokens - 1 if tokens >= 1 else tokens, now)
        return tokens >= 1
