"""Times inside the sensor are whole microseconds since 1970."""

from datetime import UTC, datetime, timedelta

SECOND = 1_000_000
NEVER = 1 << 62
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_datetime(time: int) -> datetime:
    return EPOCH + timedelta(microseconds=time)


def to_text(time: int) -> str:
    """RFC 3339 in UTC, to the millisecond."""
    return to_datetime(time).isoformat(timespec="milliseconds").replace("+00:00", "Z")
