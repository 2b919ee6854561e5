"""A bounded queue and a thread for each output, so that a slow or absent receiver never stalls capture."""

import json
import logging
import threading
import time
import zlib
from collections import deque
from typing import Protocol

from sensor.health import OutputHealth
from sensor.output.ecs import Alert, to_json

log = logging.getLogger(__name__)

FIRST_RETRY_S, MAX_RETRY_S = 0.1, 2.0
#: How often an idle output is checked, so that its health is known before an alert needs it.
CHECK_INTERVAL_S = 5.0
#: A sink that has not returned for this long counts as down.
STALLED_S = 3.0


class Sink(Protocol):
    """Somewhere to put alerts. Its methods may block, and raise OSError while the receiver is away."""

    def check(self) -> None:
        """Makes sure that the receiver is there, connecting if need be."""

    def send(self, alert: Alert) -> None: ...

    def close(self) -> None:
        """Lets go of the receiver. A later `check` connects again."""


def pack(alert: Alert) -> bytes:
    """An alert as it waits in queues, in a sixth of the memory."""
    return zlib.compress(to_json(alert).encode())


class Outbox:
    """Delivers alerts in order, and tries each until it is delivered. When the queue is full, the oldest is lost."""

    def __init__(self, name: str, description: str, sink: Sink, capacity: int) -> None:
        self.name = name  # a metric label, so it holds no address
        self.description = description
        self.capacity = capacity
        self.sent = self.lost = 0
        self._failure: str | None = None
        self._busy_since: float | None = None
        self._wanted = self._sink = sink  # the thread goes over to the wanted one when it can
        self._queue: deque[bytes] = deque()
        self._in_hand: bytes | None = None
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._deliver, name=name, daemon=True)
        self._thread.start()

    @property
    def waiting(self) -> int:
        return len(self._queue) + (self._in_hand is not None)

    @property
    def problem(self) -> str | None:
        since = self._busy_since
        return self._failure or ("it does not respond" if since and time.monotonic() - since > STALLED_S else None)

    def put(self, packed: bytes) -> None:
        with self._changed:
            while len(self._queue) >= self.capacity:
                self._queue.popleft()
                self.lost += 1
                if self.lost.bit_count() == 1:  # ever more rarely
                    log.error("%s: the queue is full; %d alerts lost so far", self.description, self.lost)
            self._queue.append(packed)
            self._changed.notify()

    def change(self, description: str, sink: Sink, capacity: int) -> None:
        """The alerts that wait go to the new sink, once the old one has returned from what it is doing."""
        with self._changed:
            self.description, self._wanted, self.capacity = description, sink, capacity
            self._changed.notify()

    def sinks(self) -> set[Sink]:
        return {self._sink, self._wanted}

    def health(self) -> OutputHealth:
        return OutputHealth(self.name, self.description, self.problem, self.sent, self.waiting, self.lost)

    def is_alive(self) -> bool:
        return self._thread.is_alive()

    def begin_closing(self) -> None:
        self._closing.set()
        with self._changed:
            self._changed.notify()

    def close(self, deadline: float) -> None:
        """Delivers what it can until the deadline, by the monotonic clock. The rest stays in `waiting`."""
        self.begin_closing()
        self._thread.join(max(0.0, deadline - time.monotonic()))

    def _deliver(self) -> None:
        retry_s = FIRST_RETRY_S
        while True:
            is_last_try = self._closing.is_set()
            if self._attempt():
                retry_s = FIRST_RETRY_S
                if not self._take_next():
                    break
            elif is_last_try:
                break
            else:
                self._closing.wait(retry_s)
                retry_s = min(2 * retry_s, MAX_RETRY_S)
        self._sink.close()

    def _take_next(self) -> bool:
        """Waits for an alert or the next check. False once the outbox is closing and empty."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._queue or self._closing.is_set() or self._wanted is not self._sink, CHECK_INTERVAL_S
            )
            self._in_hand = self._queue.popleft() if self._queue else None
            return self._in_hand is not None or not self._closing.is_set()

    def _attempt(self) -> bool:
        self._busy_since = time.monotonic()
        if self._sink is not self._wanted:
            self._sink.close()
            self._sink = self._wanted
        try:
            self._sink.check()
            if self._in_hand is not None:
                self._sink.send(json.loads(zlib.decompress(self._in_hand)))
                self.sent += 1
                self._in_hand = None
        except OSError as error:
            self._sink.close()
            if self._failure is None:
                log.warning("%s: %s; alerts will wait for it", self.description, error.strerror or error)
            self._failure = str(error.strerror or error)
            return False
        finally:
            self._busy_since = None
        if self._failure is not None:
            log.info("%s: working again", self.description)
            self._failure = None
        return True
