"""Questions to a history. Reading needs no right to write anywhere."""

import grp
import logging
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec

from sensor.detect.rules import Network
from sensor.errors import InputError
from sensor.history import database
from sensor.history.database import SUMS, address_key
from sensor.history.records import Counts, Entry, SensorState

log = logging.getLogger(__name__)

Row = TypeVar("Row")
Count = Annotated[int, msgspec.Meta(ge=0)]

#: Alerts are fetched in short transactions, so that a slow consumer such as a pager never holds up the writer.
PAGE_ROWS = 500
RETRIES, RETRY_S = 20, 0.05
#: Sorts after any character of an id.
LAST_CHARACTER = "\U0010ffff"
RECENT = "is_last AND (time_s >= ? OR is_open AND time_s >= ?)"


class NoHistoryError(InputError):
    """Nothing has been written yet."""


class Stored(NamedTuple):
    entry: Entry
    #: The alert as it was sent.
    body: str
    #: Whether its incident was still going on when the sensor last wrote of it.
    is_open: bool


@dataclass(frozen=True)
class Filter:
    """An alert must meet every condition that is given, and any one item of a list."""

    since_s: float | None = None
    until_s: float | None = None
    networks: Sequence[Network] = ()
    classes: Sequence[str] = ()
    min_severity: int = 0

    def to_sql(self) -> tuple[str, list[Any]]:
        conditions = ["severity >= ?"]
        values: list[Any] = [self.min_severity]
        for condition, limit in (("time_s >= ?", self.since_s), ("time_s <= ?", self.until_s)):
            if limit is not None:
                conditions.append(condition)
                values.append(limit)
        if self.classes:
            conditions.append(" OR ".join(["class = ?"] * len(self.classes)))
            values += self.classes
        if self.networks:
            conditions.append(
                " OR ".join(["source BETWEEN ? AND ? OR destination BETWEEN ? AND ?"] * len(self.networks))
            )
            for network in self.networks:
                values += [address_key(network.network_address), address_key(network.broadcast_address)] * 2
        return " AND ".join(f"({condition})" for condition in conditions), values


class History:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def state(self) -> SensorState | None:
        rows = self._rows(tuple[str], "SELECT state FROM sensor")
        return msgspec.json.decode(rows[0][0], type=SensorState) if rows else None

    def first_sample_s(self) -> int | None:
        rows = self._rows(tuple[int], "SELECT time_s FROM samples ORDER BY time_s LIMIT 1")
        return rows[0][0] if rows else None

    def samples(self, since_s: int, until_s: int, span_s: int) -> dict[int, Counts]:
        """The counts in each span in which the sensor ran, by the span's start."""
        query = f"SELECT time_s / ? * ?, {SUMS} FROM samples WHERE time_s >= ? AND time_s < ? GROUP BY 1"
        rows = self._rows(tuple[int, float, Count, Count, Count, Count], query, span_s, span_s, since_s, until_s)
        return {row[0]: Counts(*row[1:]) for row in rows}

    def matching(self, wanted: Filter) -> list[int]:
        """The numbers of the alerts that match, the oldest first."""
        conditions, values = wanted.to_sql()
        return sorted(self._numbers(f"INDEXED BY alerts_by_time WHERE {conditions}", *values))

    def fetch(self, numbers: Sequence[int]) -> Iterator[Stored]:
        """In the order given, without those that are damaged or have just been removed to make room."""
        for first in range(0, len(numbers), PAGE_ROWS):
            page = numbers[first : first + PAGE_ROWS]
            marks = ", ".join("?" * len(page))
            query = f"SELECT number, CAST(body AS BLOB), is_open FROM alerts WHERE number IN ({marks})"
            found = {row[0]: row for row in self._rows(tuple[int, bytes, int], query, *page)}
            for number, body, is_open in (found[number] for number in page if number in found):
                try:
                    stored = Stored(msgspec.json.decode(body, type=Entry), body.decode(), bool(is_open))
                except (msgspec.DecodeError, UnicodeDecodeError):
                    _warn_once(number)
                else:
                    yield stored

    def with_id(self, prefix: str) -> list[Stored]:
        """Two alerts at most whose ids begin so."""
        return list(self.fetch(self._numbers("WHERE id >= ? AND id < ? LIMIT 2", prefix, prefix + LAST_CHARACTER)))

    def last_of_incident(self, incident: str) -> Stored | None:
        return next(self.fetch(self._numbers("WHERE incident = ? ORDER BY number DESC LIMIT 1", incident)), None)

    def count_incidents(self, since_s: float, open_since_s: float) -> list[tuple[int, int, int]]:
        """For each severity: how many incidents have an alert since the first time or are open, and how many are open.

        One counts as open only if it has an alert since the second time, since a killed sensor ends none.
        """
        return self._rows(
            tuple[int, int, int],
            f"SELECT severity, count(*), sum(is_open AND time_s >= ?) FROM alerts WHERE {RECENT} GROUP BY severity",
            open_since_s,
            since_s,
            open_since_s,
        )

    def incidents(self, since_s: float, open_since_s: float, severity: int, skip: int, limit: int) -> list[Stored]:
        """The last alerts of those same incidents, the gravest and then the newest first. Severity 0 means any."""
        clauses = f"WHERE {RECENT} AND ? IN (0, severity) ORDER BY severity DESC, time_s DESC LIMIT ? OFFSET ?"
        return list(self.fetch(self._numbers(clauses, since_s, open_since_s, severity, limit, skip)))

    def _numbers(self, clauses: str, *values: object) -> list[int]:
        return [number for (number,) in self._rows(tuple[int], f"SELECT number FROM alerts {clauses}", *values)]

    def _rows(self, kind: type[Row], query: str, *values: object) -> list[Row]:
        """SQLite has no checksums, so a damaged page can yield values of any type."""
        rows = _patiently(lambda: self._connection.execute(query, values).fetchall())
        return msgspec.convert(rows, list[kind])  # type: ignore[valid-type]


@lru_cache(maxsize=1024)
def _warn_once(number: int) -> None:
    log.warning("alert number %d in the history is damaged, and is left out", number)


@contextmanager
def open_history(path: Path) -> Iterator[History]:
    """Whatever is wrong with the file, now or while it is read, is raised as InputError."""
    try:
        _check_access(path)
        with closing(database.connect_read_only(path)) as connection:
            if not _patiently(lambda: database.has_schema(connection)):
                raise NoHistoryError(f"{path}: the sensor has written nothing yet")
            yield History(connection)
    except database.ForeignFileError as error:
        raise InputError(f"{path}: {error}") from error
    except (*database.ERRORS, msgspec.DecodeError) as error:
        raise InputError(f"{path}: {'damaged: ' if database.is_damage(error) else ''}{error}") from error


def _patiently(read: Callable[[], Row]) -> Row:
    """While a starting sensor rebuilds the index of its log, SQLite turns away readers that may not help with that."""
    for _ in range(RETRIES):
        try:
            return read()
        except sqlite3.OperationalError as error:
            if not getattr(error, "sqlite_errorname", "").startswith("SQLITE_READONLY"):
                raise
        time.sleep(RETRY_S)
    return read()


def _check_access(path: Path) -> None:
    """SQLite says only that it cannot open a file, and never why."""
    try:
        path.stat()
        if not path.is_file():
            raise InputError(f"{path}: not a regular file")
        if not os.access(path, os.R_OK, effective_ids=True):
            raise PermissionError
    except FileNotFoundError as error:
        raise NoHistoryError(f"{path}: no history yet; start the flowhawk service, or check `history.path`") from error
    except PermissionError as error:
        advice = "use sudo"
        with suppress(OSError, KeyError):
            if group := path.parent.stat().st_gid:
                advice += f", or join the group {grp.getgrgid(group).gr_name}"
        raise InputError(f"{path}: permission denied; {advice}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
