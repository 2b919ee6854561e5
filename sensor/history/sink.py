"""The history as one of the daemon's outputs. Whatever goes wrong with the file, the other outputs go on."""

import fcntl
import logging
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from sensor.history import database
from sensor.history.database import companion
from sensor.history.gauge import Gauge
from sensor.history.settings import DEFAULT_PATH, HistorySettings
from sensor.history.store import Store, inspect
from sensor.output.ecs import Alert
from sensor.output.outputs import Destination

log = logging.getLogger(__name__)

DAMAGED, KEEP_DAMAGED = ".damaged-", 3


def plan_history(settings: HistorySettings, gauge: Gauge) -> list[Destination]:
    """The daemon's output to the history, if it is to keep one. Opens nothing."""
    if not settings.path:
        return []
    if settings.path == DEFAULT_PATH and (obstacle := _obstacle(Path(settings.path).parent)):
        log.info("keeping no history, since %s; set `history.path` to keep one", obstacle)
        return []
    return [Destination("history", f"history at {settings.path}", HistorySink(settings, gauge))]


def _obstacle(folder: Path) -> str | None:
    """The default folder is made by the service for itself. A sensor started by hand neither makes nor borrows it."""
    if not os.access(folder, os.F_OK):
        return f"{folder} does not exist"
    if not os.access(folder, os.W_OK) or (os.geteuid() == 0 and folder.stat().st_uid != 0):
        return f"{folder} is read-only or another user's"
    return None


class HistorySink:
    """A `Sink` whose regular `check` also writes the gauge's samples."""

    def __init__(self, settings: HistorySettings, gauge: Gauge) -> None:
        self._path = Path(settings.path)
        self._max_mb = settings.max_mb
        self._gauge = gauge
        self._store: Store | None = None
        self._inode = 0
        self._is_verified = False
        self._opened = ExitStack()

    def check(self) -> None:
        self._write(lambda store: self._gauge.drain(store.add_samples))

    def send(self, alert: Alert) -> None:
        self._write(lambda store: store.add_alert(alert))

    def close(self) -> None:
        if self._store:
            with suppress(OSError):
                self.check()  # the last sample says that the sensor has stopped
        self._release()

    def _release(self) -> None:
        self._store = None
        self._opened.close()

    def _write(self, action: Callable[[Store], None], may_start_over: bool = True) -> None:
        try:
            action(self._open())
        except database.ERRORS as error:
            self._release()
            if not (may_start_over and database.is_damage(error)):
                raise OSError(str(error)) from error
            self._set_aside(error)
            self._write(action, may_start_over=False)

    def _open(self) -> Store:
        if self._store and self._path.exists() and self._path.stat().st_ino == self._inode:
            return self._store
        self._release()
        self._lock()
        _create(self._path, 0o640)  # SQLite gives its log the same owner and mode
        if not self._path.is_file():
            raise OSError("not a regular file")
        inspect(self._path, thoroughly=not self._is_verified)
        self._is_verified = True
        self._store = Store(self._path, self._max_mb)
        self._opened.callback(self._store.close)
        self._inode = self._path.stat().st_ino
        return self._store

    def _lock(self) -> None:
        """Not on the database itself: closing any descriptor of that file would drop SQLite's own locks."""
        path = companion(self._path, ".lock")
        _create(path, 0o600)
        descriptor = os.open(path, os.O_RDWR | os.O_NOFOLLOW)
        self._opened.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise OSError("another flowhawk is writing it; give each its own `history.path`") from error

    def _set_aside(self, error: Exception) -> None:
        self._lock()
        path = self._path.resolve()
        stem = path.name + DAMAGED
        numbers = [each.name.removeprefix(stem) for each in path.parent.iterdir() if each.name.startswith(stem)]
        earlier = sorted(int(number) for number in numbers if number.isdecimal())
        aside = path.with_name(f"{stem}{max(earlier, default=0) + 1}")
        for suffix in ("-wal", "-shm", ""):
            with suppress(FileNotFoundError):
                companion(path, suffix).rename(companion(aside, suffix))
            for number in earlier[: 1 - KEEP_DAMAGED]:
                path.with_name(f"{stem}{number}{suffix}").unlink(missing_ok=True)
        log.error("%s is damaged (%s); it is kept as %s, and a new history begins", self._path, error, aside.name)


def _create(path: Path, mode: int) -> None:
    """Makes an empty file unless there is one. Root gives it to the folder's owner, who may have to take over."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    except FileExistsError:
        return
    try:
        with suppress(PermissionError):  # some file systems have no modes, and a container's root may not give
            os.fchmod(descriptor, mode)  # whatever the umask
            if os.geteuid() == 0 and (folder := path.parent.stat()).st_uid != 0:
                os.fchown(descriptor, folder.st_uid, folder.st_gid)
    finally:
        os.close(descriptor)
