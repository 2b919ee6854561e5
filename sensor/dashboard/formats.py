"""Numbers, times and features as the page writes them."""

from collections.abc import Callable
from datetime import UTC, datetime

from sensor.flows.catalogue import FEATURES
from sensor.history.records import Counts, Entry
from sensor.output.wording import PHASE_WORDS

PLACEHOLDERS = {"share": "N%", "count": "N", "bytes": "N bytes", "seconds": "N s", "yes/no": "yes or no"}


def number(value: float) -> str:
    for size, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M")):
        if value >= size:
            return f"{value / size:.1f} {suffix}"
    return f"{value:.1f}" if 0 < value < 10 and value % 1 else f"{value:,.0f}"


def share(counts: Counts) -> str:
    """Never rounds some to none, nor most to all."""
    if not counts.scored:
        return "—"
    percent = 100 * counts.flagged / counts.scored
    if 0 < percent < 0.1:
        return "<0.1%"
    if 99 < percent < 100:
        return ">99%"
    return f"{percent:.1f}%" if 0 < percent < 10 else f"{percent:.0f}%"


def duration(seconds: float) -> str:
    for size, unit in ((86400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def when(time: float | datetime, layout: str = "%-d %b %H:%M:%S") -> str:
    return (time.astimezone(UTC) if isinstance(time, datetime) else datetime.fromtimestamp(time, UTC)).strftime(layout)


def feature_words(name: str) -> str:
    """Such as `N failed logins`."""
    feature = FEATURES.get(name)
    if feature is None:
        return name
    if feature.unit == "word":  # its wording says nothing without a value
        return feature.meaning.partition(";")[0]
    return feature.wording.format(PLACEHOLDERS[feature.unit], s="s")


def headline(entry: Entry) -> str:
    """Names the incident, whatever phase its last alert was of."""
    return entry.message.removesuffix(PHASE_WORDS[entry.finding.phase])


def sentence(words: str) -> str:
    return words[:1].upper() + words[1:]


def percent(fraction: float) -> str:
    """A position or a length in a chart."""
    return f"{100 * fraction:.3f}%"


FILTERS: dict[str, Callable[..., str]] = {
    each.__name__: each for each in (number, share, duration, when, feature_words, headline, sentence, percent)
}
