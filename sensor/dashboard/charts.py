"""The geometry of the charts, in fractions of their width and height."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import sqrt

from sensor.history.records import Counts, Entry

#: The tops that the axis of shares can have. Even the lowest keeps a stray connection from looking like a spike.
CEILINGS = (0.02, 0.1, 0.2, 0.5, 1.0)
#: So that one flagged connection in a million still shows.
MIN_HEIGHT = 0.015


@dataclass(frozen=True)
class Column:
    time_s: int
    left: float
    #: None where the sensor was not running.
    counts: Counts | None
    share_height: float
    volume_height: float


@dataclass(frozen=True)
class Timeline:
    times: range
    columns: list[Column]
    width: float
    ceiling: float
    #: The most connections a second in any column.
    peak_rate: float
    ticks: list[tuple[float, int]]

    def stretch(self, entry: Entry) -> tuple[float, float] | None:
        """The left edge and the width of the columns that an incident's traffic lies in."""
        if entry.finding.test or not (entry.event.start and entry.event.end):
            return None
        first, last = (
            (time.timestamp() - self.times.start) // self.times.step for time in (entry.event.start, entry.event.end)
        )
        first, last = max(first, 0), min(last, len(self.times) - 1)
        return (first * self.width, (last - first + 1) * self.width) if first <= last else None


def timeline(samples: Mapping[int, Counts], times: range, tick_s: int) -> Timeline:
    shares = {time_s: counts.flagged / counts.scored for time_s, counts in samples.items() if counts.scored}
    highest = max((shares.get(time_s, 0) for time_s in times), default=0)
    ceiling = next((top for top in CEILINGS if highest <= top), 1.0)
    most = max((samples[time_s].scored for time_s in times if time_s in samples), default=0)
    columns = []
    for index, time_s in enumerate(times):
        counts = samples.get(time_s)
        volume = sqrt(counts.scored / most) if counts and most else 0  # or one flood would flatten the rest
        heights = (height and max(height, MIN_HEIGHT) for height in (shares.get(time_s, 0) / ceiling, volume))
        columns.append(Column(time_s, index / len(times), counts, *heights))
    ticks = [(column.left, column.time_s) for column in columns if column.time_s % tick_s == 0]
    inner = [tick for tick in ticks if 0.04 < tick[0] < 0.96]
    return Timeline(times, columns, 1 / len(times), ceiling, most / times.step, inner)


@dataclass(frozen=True)
class Step:
    words: str
    usual: str
    value: float
    left: float
    width: float


@dataclass(frozen=True)
class Waterfall:
    base: Step
    steps: list[Step]
    total: Step
    threshold: float


def waterfall(entry: Entry) -> Waterfall:
    """The axis runs from 0 to 1, or further if a partial sum does."""
    finding = entry.finding
    contributions = entry.contributions()
    levels = [finding.shap_base]
    for _, shap in contributions:
        levels.append(levels[-1] + shap)
    low, high = min(0, *levels), max(1, *levels)

    def step(phrase: str, start: float, end: float) -> Step:
        words, _, usual = phrase.partition(" (usual: ")
        left, width = (min(start, end) - low) / (high - low), abs(end - start) / (high - low)
        return Step(words, usual.removesuffix(")"), end - start, left, width)

    return Waterfall(
        base=step("normal traffic scores", 0, finding.shap_base),
        steps=[step(words, start, start + shap) for (words, shap), start in zip(contributions, levels, strict=False)],
        total=step("this connection's score", 0, finding.score),
        threshold=(finding.threshold - low) / (high - low),
    )
