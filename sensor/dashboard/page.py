"""Everything that the page shows, read from the history."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import reduce
from math import ceil, inf

from sensor.dashboard.charts import Timeline, timeline
from sensor.dashboard.health import Status, judge
from sensor.history.reader import History, Stored
from sensor.history.records import SAMPLE_S, Counts, SensorState
from sensor.history.words import SEVERITY_NUMBERS

MINUTE, HOUR, DAY = 60, 3600, 86400
#: What "now" means for a share or a rate.
NOW_S = MINUTE
PAGE_INCIDENTS, MAX_PAGE = 7, 1_000_000


@dataclass(frozen=True)
class Period:
    label: str
    words: str
    length_s: int
    #: A multiple of the span of the samples that are this old.
    column_s: int
    tick_s: int
    tick_layout: str


PERIODS = {
    "10m": Period("10 min", "10 minutes", 10 * MINUTE, SAMPLE_S, 2 * MINUTE, "%H:%M"),
    "1h": Period("1 h", "hour", HOUR, 30, 15 * MINUTE, "%H:%M"),
    "24h": Period("24 h", "24 hours", DAY, 15 * MINUTE, 6 * HOUR, "%H:%M"),
    "7d": Period("7 d", "7 days", 7 * DAY, 2 * HOUR, 2 * DAY, "%-d %b"),
    "30d": Period("30 d", "30 days", 30 * DAY, 6 * HOUR, 7 * DAY, "%-d %b"),
}


@dataclass(frozen=True)
class Choice:
    """What the visitor has asked for."""

    period: Period | None = None
    severity: int = 0
    page: int = 1
    incident: str = ""
    #: The incident that is on the screen already.
    keep: str = ""


@dataclass(frozen=True)
class Incidents:
    #: By the severity's name, the gravest first.
    counts: dict[str, int]
    ongoing: int
    severity: int
    page: int
    pages: int
    listed: list[Stored]
    selected: Stored | None
    #: Whether the one that was asked for has left the history.
    is_missing: bool
    open_since_s: float

    def is_ongoing(self, stored: Stored) -> bool:
        return stored.is_open and stored.entry.time.timestamp() >= self.open_since_s


@dataclass(frozen=True)
class Page:
    state: SensorState
    status: Status
    is_current: bool
    today: date
    period: Period
    recent: Counts
    total: Counts
    timeline: Timeline
    incidents: Incidents
    #: The weightiest feature first.
    importance: list[tuple[str, float]]


def build_page(history: History, choice: Choice, now_s: float) -> Page | None:
    state = history.state()
    if state is None:
        return None
    today = datetime.fromtimestamp(now_s, UTC).date()
    is_current = state.mode != "stopped" and not state.is_stale(now_s)
    # A sensor that reports is a few seconds behind, and those should not look like a gap.
    end_s = int(state.time_s if is_current else now_s)
    first_s = min(history.first_sample_s() or end_s, end_s)
    period = choice.period or _fitting_period(end_s - first_s, end_s - state.time_s)
    stop_s = (end_s // period.column_s + 1) * period.column_s
    times = range(stop_s - period.length_s, stop_s, period.column_s)
    if state.mode == "recording" and choice.period is None:
        times = times[max(0, (first_s - times.start) // times.step) :]
    samples = history.samples(times.start, stop_s, times.step)
    recent = _sum(history.samples(end_s - NOW_S, stop_s, NOW_S).values() if is_current else ())
    return Page(
        state=state,
        status=judge(state, now_s),
        is_current=is_current,
        today=today,
        period=period,
        recent=recent,
        total=_sum(samples.values()),
        timeline=timeline(samples, times, period.tick_s),
        incidents=_incidents(history, choice, times.start, state.started_s if is_current else inf),
        importance=sorted(state.model.importance.items(), key=lambda item: -item[1]),
    )


def _fitting_period(age_s: float, silence_s: float) -> Period:
    """The shortest that holds the whole history, but no more than a day unless the sensor has been silent longer."""
    wanted_s = min(age_s, DAY) if silence_s < DAY else silence_s
    return next((period for period in PERIODS.values() if period.length_s >= wanted_s), PERIODS["30d"])


def _sum(samples: Iterable[Counts]) -> Counts:
    return reduce(Counts.plus, samples, Counts())


def _incidents(history: History, choice: Choice, since_s: float, open_since_s: float) -> Incidents:
    rows = history.count_incidents(since_s, open_since_s)
    counts = {severity: count for severity, count, _ in rows}
    pages = max(1, ceil((counts.get(choice.severity, 0) if choice.severity else sum(counts.values())) / PAGE_INCIDENTS))
    page = min(choice.page, pages)
    listed = history.incidents(since_s, open_since_s, choice.severity, (page - 1) * PAGE_INCIDENTS, PAGE_INCIDENTS)
    asked_for = history.last_of_incident(choice.incident) if choice.incident else None
    kept = history.last_of_incident(choice.keep) if choice.keep else None
    return Incidents(
        counts={name: counts.get(number, 0) for name, number in reversed(SEVERITY_NUMBERS.items())},
        ongoing=sum(ongoing for *_, ongoing in rows),
        severity=choice.severity,
        page=page,
        pages=pages,
        listed=listed,
        selected=asked_for or kept or next(iter(listed), None),
        is_missing=bool(choice.incident) and asked_for is None,
        open_since_s=open_since_s,
    )
