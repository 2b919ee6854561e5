"""Carries the sensor's counters from its working loop to the thread that writes the history."""

import threading
from collections.abc import Callable, Mapping

import msgspec

from sensor import __version__
from sensor.health import Health
from sensor.history.records import SAMPLE_S, Condition, Counts, Mode, Model, SensorState
from sensor.pipeline import Pipeline

#: While the history cannot be written, an hour of samples waits for it.
MAX_WAITING = 3600 // SAMPLE_S


class Gauge:
    """It outlives reloads. Since the working loop feeds it, a sensor that hangs shows as one that has stopped."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._samples: dict[int, Counts] = {}
        self._state: SensorState | None = None
        self._is_fresh = False
        self._totals = Counts()

    def read(self, now_s: float, pipeline: Pipeline, health: Health | Condition, mode: Mode = "running") -> None:
        """Notes what has happened since the last call, which should be about a second ago."""
        previous, scorer = self._state, pipeline.policy.scorer
        condition = msgspec.convert(health, Condition, from_attributes=True)
        totals = Counts(
            seconds=now_s,
            packets=sum(interface.packets for interface in condition.interfaces),
            dropped=sum(interface.dropped for interface in condition.interfaces),
            scored=pipeline.scored,
            flagged=pipeline.flagged,
        )
        # A total falls when a reload replaces a capture, and the clock can be set either way.
        counts = Counts._make(max(0, new - old) for new, old in zip(totals, self._totals, strict=True))
        counts, self._totals = counts._replace(seconds=min(counts.seconds, SAMPLE_S) if previous else 0), totals
        state = SensorState(
            mode=mode,
            time_s=now_s,
            started_s=min(previous.started_s, now_s) if previous else now_s,
            host=pipeline.writer.host,
            version=__version__,
            model=Model(scorer.bundle.id, float(scorer.threshold), scorer.bundle.description.importance),
            condition=condition,
        )
        with self._lock:
            self._state, self._is_fresh = state, True
            self._add(int(now_s) // SAMPLE_S * SAMPLE_S, counts)

    def drain(self, write: Callable[[Mapping[int, Counts], SensorState], None]) -> None:
        """Hands over what is new, if anything is. If `write` raises, it is kept for the next try."""
        with self._lock:
            if self._state is None or not self._is_fresh:
                return
            samples, state = self._samples, self._state
            self._samples, self._is_fresh = {}, False
        try:
            write(samples, state)
        except BaseException:
            with self._lock:
                newer, self._samples, self._is_fresh = self._samples, samples, True
                for time_s, counts in newer.items():
                    self._add(time_s, counts)
            raise

    def _add(self, time_s: int, counts: Counts) -> None:
        self._samples[time_s] = self._samples.get(time_s, Counts()).plus(counts)
        if len(self._samples) > MAX_WAITING:
            del self._samples[next(iter(self._samples))]
