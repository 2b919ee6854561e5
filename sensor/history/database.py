"""The history file: its schema, and how to look at it without changing it."""

import sqlite3
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path

VERSION = 1
APPLICATION_ID = int.from_bytes(b"FHWK")
BUSY_TIMEOUT_S = 2.0

SCHEMA = f"""
CREATE TABLE alerts (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    incident TEXT NOT NULL,
    time_s REAL NOT NULL,
    class TEXT NOT NULL,
    severity INTEGER NOT NULL,
    source BLOB,
    destination BLOB,
    is_last INTEGER NOT NULL,  -- no later alert belongs to its incident
    is_open INTEGER NOT NULL,  -- a later one is expected
    body TEXT NOT NULL
);
CREATE INDEX alerts_by_time ON alerts (time_s, class, severity, source, destination);
CREATE INDEX alerts_by_incident ON alerts (incident);
CREATE INDEX incidents_by_severity ON alerts (severity, time_s, is_open, is_last) WHERE is_last;
CREATE TABLE samples (
    time_s INTEGER PRIMARY KEY,
    seconds REAL NOT NULL,
    packets INTEGER NOT NULL,
    dropped INTEGER NOT NULL,
    scored INTEGER NOT NULL,
    flagged INTEGER NOT NULL
);
CREATE TABLE sensor (one INTEGER PRIMARY KEY, state TEXT NOT NULL);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
"""
SUMS = "total(seconds), sum(packets), sum(dropped), sum(scored), sum(flagged)"

#: SQLite's messages quote a damaged schema, and Python fails to decode those that are not UTF-8.
ERRORS = (sqlite3.Error, UnicodeDecodeError)


class ForeignFileError(OSError):
    """A sound database that this version must not touch."""


def companion(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def address_key(address: IPv4Address | IPv6Address | None) -> bytes | None:
    """Sorts so that every network is one range, and no IPv6 network holds an IPv4 address."""
    return None if address is None else bytes([address.version]) + address.packed


def connect_read_only(path: Path) -> sqlite3.Connection:
    """Works without the right to write to the folder, whether the sensor runs, has stopped or was killed."""
    path = path.resolve()
    # A file without its log is a copy that nothing writes to, and SQLite would insist on creating the log.
    has_log = companion(path, "-wal").exists() and companion(path, "-shm").exists()
    options = "mode=ro" if has_log else "mode=ro&immutable=1"
    return sqlite3.connect(f"{path.as_uri()}?{options}", BUSY_TIMEOUT_S, isolation_level=None, uri=True)


def has_schema(connection: sqlite3.Connection) -> bool:
    """False for a blank database. Raises ForeignFileError unless it is that or a history of this version."""
    application, version = (
        connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
    )
    if application == APPLICATION_ID:
        if version != VERSION:
            raise ForeignFileError(
                f"has schema version {version}, and this flowhawk knows version {VERSION}; "
                "upgrade flowhawk or move the file away"
            )
        return True
    if application or version or connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
        raise ForeignFileError("is another program's database, not a flowhawk history")
    return False


def is_damage(error: Exception) -> bool:
    """Whether the file is at fault, and not the disk, a lock or a permission."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    # The plain SQLITE_ERROR is a missing table or column.
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)
