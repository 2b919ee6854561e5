"""A bounded queue and a thread for each output, so that a slow or absent receiver never stalls capture."""

import logging
import threading
import time
from collections import deque
from typing import Protocol

from sensor.output.ecs import Alert

log = logging.getLogger(__name__)

FIRST_RETRY_S, MAX_RETRY_S = 0.1, 2.0
#: How often an idle output is checked, so that its health is known before an alert needs it.
CHECK_INTERVAL_S = 5.0


class Sink(Protocol):
    """Somewhere to put alerts. Its methods may block, and raise OSError while the receiver is away."""

    def check(self) -> None:
        """Makes sure that the receiver is there, connecting if need be."""

    def send(self, alert: Alert) -> None: ...

    def close(self) -> None:
        """Lets go of the receiver. A later `check` connects again."""


class Outbox:
    """Delivers alerts in order, and tries each until it is delivered. When the queue is full, the oldest is lost."""

    def __init__(self, name: str, description: str, sink: Sink, capacity: int) -> None:
        self.name = name  # a metric label, so it holds no address
        self.description = description
        self.capacity = capacity
        self.sent = self.lost = 0
        self.problem: str | None = None
        self._sink = sink
        self._queue: deque[Alert] = deque()
        self._in_hand: Alert | None = None
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._deliver, name=name, daemon=True)
        self._thread.start()

    @property
    def waiting(self) -> int:
        return len(self._queue) + (self._in_hand is not None)

    def put(self, alert: Alert) -> None:
        with self._changed:
            if len(self._queue) >= self.capacity:
                self._queue.popleft()
                self.lost += 1
                if self.lost.bit_count() == 1:  # ever more rarely
                    log.error("%s: the queue is full; %d alerts lost so far", self.description, self.lost)
            self._queue.append(alert)
            self._changed.notify()

    def is_alive(self) -> bool:
        return self._thread.is_alive()

    def begin_closing(self) -> None:
        self._closing.set()
        with self._changed:
            self._changed.notify()

    def close(self, deadline: float) -> list[Alert]:
        """Delivers what it can until the deadline, by the monotonic clock, and returns the rest."""
        self.begin_closing()
        self._thread.join(max(0.0, deadline - time.monotonic()))
        with self._changed:
            left = [alert for alert in (self._in_hand, *self._queue) if alert is not None]
            self._queue.clear()
        return left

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
            self._changed.wait_for(lambda: self._queue or self._closing.is_set(), CHECK_INTERVAL_S)
            self._in_hand = self._queue.popleft() if self._queue else None
            return self._in_hand is not None or not self._closing.is_set()

    def _attempt(self) -> bool:
        try:
            self._sink.check()
            if self._in_hand is not None:
                self._sink.send(self._in_hand)
                self.sent += 1
                self._in_hand = None
        except OSError as error:
            self._sink.close()
            if self.problem is None:
                log.warning("%s: %s; alerts will wait for it", self.description, error.strerror or error)
            self.problem = str(error.strerror or error)
            return False
        if self.problem is not None:
            log.info("%s: working again", self.description)
            self.problem = None
        return True
