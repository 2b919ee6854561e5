"""Writes a history, and keeps its files within their size.

The database is in write-ahead mode, where readers never block the writer and a killed writer leaves nothing that a
reader would have to repair.
"""

import errno
import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from sensor.history import database
from sensor.history.database import SUMS, address_key, companion
from sensor.history.records import Counts, Entry, SensorState
from sensor.history.settings import HistorySettings

PAGE_BYTES = 4096
#: The log's part of the size cap. No transaction starts once half of it is used, and none writes as much as the rest.
LOG_BYTES = 1_000_000
#: Pages kept free for the next transaction, and the alerts or pages that one transaction removes.
SPARE_PAGES, BATCH = 32, 16
#: Samples older than the first number of seconds are merged into spans of the second.
MERGES = ((2 * 3600, 300), (48 * 3600, 3600))
#: Enough for over 30 days. Samples go by count and not by age, so that a wrong clock cannot erase them all.
MAX_SAMPLES = 3000
MERGE_INTERVAL_S = 600


class Store:
    """Its methods raise OSError, or one of `database.ERRORS`."""

    def __init__(self, path: Path, max_mb: int) -> None:
        self._path = path
        self._log = companion(path.resolve(), "-wal")
        self._max_pages = (max_mb * 1_000_000 - LOG_BYTES) // PAGE_BYTES
        self._merged_s = 0.0
        self._connection = sqlite3.connect(path, database.BUSY_TIMEOUT_S, isolation_level=None)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def add_alert(self, alert: Mapping[str, Any]) -> None:
        """An alert that is already there is ignored, so a retry is harmless."""
        entry = msgspec.convert(alert, Entry)
        finding = entry.finding
        row = (
            entry.event.id,
            finding.incident,
            entry.time.timestamp(),
            finding.attack_class,
            entry.event.severity,
            address_key(entry.source.address()),
            address_key(entry.destination.address()),
            finding.phase != "end" and not finding.test,
            json.dumps(alert, separators=(",", ":")),
        )
        self._make_room()
        with self._transaction() as connection:
            added = connection.execute(
                "INSERT INTO alerts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 1, ?, ?) ON CONFLICT (id) DO NOTHING", row
            )
            if added.rowcount and finding.phase != "start":
                connection.execute(
                    "UPDATE alerts SET is_last = 0, is_open = 0"
                    " WHERE number = (SELECT max(number) FROM alerts WHERE incident = ? AND number < ?)",
                    (finding.incident, added.lastrowid),
                )

    def add_samples(self, samples: Mapping[int, Counts], state: SensorState) -> None:
        """Adds the counts to any that are stored for the same times."""
        additions = ", ".join(f"{name} = {name} + excluded.{name}" for name in Counts._fields)
        merge_is_due = abs(state.time_s - self._merged_s) >= MERGE_INTERVAL_S
        self._make_room()
        with self._transaction() as connection:
            connection.executemany(
                f"INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (time_s) DO UPDATE SET {additions}",
                [(time_s, *counts) for time_s, counts in samples.items()],
            )
            connection.execute("REPLACE INTO sensor VALUES (1, ?)", (msgspec.json.encode(state).decode(),))
            if merge_is_due:
                self._merge_samples(int(state.time_s))
        if merge_is_due:
            self._merged_s = state.time_s

    def close(self) -> None:
        """Empties the log but leaves its files, by which readers and the next writer keep out of each other's way.

        SQLite removes them with the last connection, unless that one is read-only.
        """
        with ExitStack() as last, closing(self._connection), suppress(*database.ERRORS):
            self._connection.executescript("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)")
            last.enter_context(closing(database.connect_read_only(self._path))).execute("PRAGMA user_version")

    def _prepare(self) -> None:
        is_blank = not database.has_schema(self._connection)
        if is_blank:
            self._connection.executescript(f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL")
        self._connection.executescript(
            f"""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            PRAGMA wal_autocheckpoint = {LOG_BYTES // 3 // PAGE_BYTES};
            PRAGMA cache_size = -256;
            PRAGMA temp_store = MEMORY;
            """
        )
        if is_blank:
            self._connection.executescript(f"BEGIN; {database.SCHEMA} COMMIT")
        if self._pages("page_count") > self._max_pages:
            self._shrink()
        self._connection.execute(f"PRAGMA max_page_count = {self._max_pages}")

    def _pages(self, counter: str) -> int:
        return int(self._connection.execute(f"PRAGMA {counter}").fetchone()[0])

    def _make_room(self) -> None:
        """Removes the oldest alerts. Their pages are used again."""
        while self._pages("page_count") - self._pages("freelist_count") > self._max_pages - SPARE_PAGES:
            with self._transaction() as connection:
                oldest = "SELECT number FROM alerts ORDER BY number LIMIT ?"
                if not connection.execute(f"DELETE FROM alerts WHERE number IN ({oldest})", (BATCH,)).rowcount:
                    return

    def _shrink(self) -> None:
        """Gives pages back to the file system, after `max_mb` was lowered."""
        self._make_room()
        for _ in range(0, self._pages("freelist_count"), BATCH):
            self._limit_log()
            self._connection.executescript(f"PRAGMA incremental_vacuum({BATCH})")
        self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _merge_samples(self, now_s: int) -> None:
        for age_s, span_s in MERGES:
            values = {"span": span_s, "before": (now_s - age_s) // span_s * span_s}
            self._connection.execute(
                f"REPLACE INTO samples SELECT time_s / :span * :span, {SUMS} FROM samples WHERE time_s < :before"
                " GROUP BY 1 HAVING max(time_s % :span)",
                values,
            )
            self._connection.execute("DELETE FROM samples WHERE time_s < :before AND time_s % :span", values)
        self._connection.execute(
            "DELETE FROM samples WHERE time_s <= (SELECT time_s FROM samples ORDER BY time_s DESC LIMIT 1 OFFSET ?)",
            (MAX_SAMPLES,),
        )

    def _limit_log(self) -> None:
        """The log cannot start over while a reader is in it. Writes wait for that reader rather than fill the disk."""
        if self._log.stat().st_size > LOG_BYTES // 2:
            is_busy = self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            if is_busy:
                raise OSError("another program is holding it open in a transaction")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self._limit_log()
        with self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection


def add_as_guest(settings: HistorySettings, alert: Mapping[str, Any]) -> str | None:
    """Adds an alert to the history that a sensor keeps, if there is one, and says how that went."""
    path = Path(settings.path)
    try:
        if not (settings.path and path.is_file()):
            return None
        if not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, "that needs sudo")
        inspect(path, thoroughly=False)
        with closing(Store(path, settings.max_mb)) as store:
            store.add_alert(alert)
    except (OSError, *database.ERRORS) as error:
        return f"history at {path}: not written: {getattr(error, 'strerror', None) or error}"
    return f"history at {path}: 1 sent"


def inspect(path: Path, thoroughly: bool) -> None:
    """Raises if the file is foreign or damaged. It only reads, since even closing a writer changes the file."""
    with closing(database.connect_read_only(path)) as connection:
        if database.has_schema(connection) and thoroughly:
            connection.execute("PRAGMA cache_size = -256")
            if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("it fails SQLite's integrity check")
