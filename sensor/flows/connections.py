"""The connection table: when a connection is counted, scored and forgotten.

Each connection waits in the queue of its stage, and each stage has a fixed delay:

    HELD     new. After the hold most are answered, and it enters the windows and tallies, in the order of its start
    OPEN...  in use. It is scored at the end of each stage in which it has news, and each stage is twice as long
    QUIET    scored and silent, and not an open TCP connection. It waits for its timeout
    CLOSED   scored. It lingers to absorb its last packets
"""

from collections.abc import Callable

import numpy as np

from sensor.clock import NEVER, SECOND
from sensor.flows.behaviour import Behaviour
from sensor.flows.connection import Connection
from sensor.flows.hashing import Hasher
from sensor.flows.limits import Limits
from sensor.flows.rows import Rows
from sensor.flows.table import Table
from sensor.flows.terms import TCP, UNANSWERED, UNUSED, WASTE_BATCH
from sensor.flows.windows import Windows

HOLD, LINGER = SECOND // 5, 5 * SECOND
#: Silence after which a connection is over: an established TCP one, and any other. Both are Zeek's.
TCP_TIMEOUT, TIMEOUT = 300 * SECOND, 60 * SECOND
HELD, CLOSED, QUIET, OPEN = range(4)
DELAYS = (HOLD, LINGER, TIMEOUT, *(SECOND << step for step in range(7)))
LAST_OPEN = len(DELAYS) - 1
#: A busy connection is also scored at this many packets, and then each time that it has half as many again.
FIRST_REVIEW_PACKETS, MAX_REVIEW_STRIDE = 256, 16384
FEW_HOSTS, MANY_HOSTS = 5, 200


class Connections:
    def __init__(self, limits: Limits, hasher: Hasher, on_rows: Callable[[Rows], None], final_only: bool) -> None:
        self.table = Table(limits.connections, len(DELAYS))
        self.records: list[Connection] = []
        self.windows = Windows(limits.hosts)
        self.behaviour = Behaviour(limits.tallies, hasher)
        self.rows = Rows(limits.connections if final_only else 0)
        self.on_rows = on_rows
        self.final_only = final_only
        self.delays = np.array(DELAYS, np.int64)
        self.opened = self.now = self.skew = 0
        self.next_due = NEVER

    def get(self, slot: int) -> Connection:
        return self.records[slot]

    def open(self, key: int) -> int:
        """The slot of a new connection, which the caller must `begin`."""
        if self.table.is_full():
            self.evict()
        slot = self.table.claim(key, HELD, self.now + HOLD)
        self.next_due = min(self.next_due, self.now + HOLD)
        if slot == len(self.records):
            self.records.append(Connection())
        connection = self.get(slot)
        self.opened += 1
        connection.serial = self.opened
        connection.skew = self.skew
        connection.stage = HELD
        connection.review_packets = FIRST_REVIEW_PACKETS
        return slot

    def follow(self, connection: Connection, slot: int) -> None:
        """Acts on whatever a packet has just changed."""
        if connection.stage == HELD:
            return
        has_closed = connection.is_closed and connection.stage != CLOSED
        has_stalled = not connection.counted_stalled and connection.is_stalled()
        has_failed = connection.settled_failures() > connection.counted_failed
        if has_closed or has_stalled or has_failed or connection.total_packets() >= connection.review_packets:
            self.settle(connection)
            self.score(connection, slot)
        elif connection.outcome != connection.counted_outcome or connection.waste_packets >= WASTE_BATCH:
            self.settle(connection)
        if has_closed or connection.stage == QUIET:
            self.schedule(connection, slot, CLOSED if has_closed else OPEN)

    def retire(self, connection: Connection, slot: int) -> None:
        """Ends a connection whose addresses and ports a new one needs."""
        self.table.hide(slot)
        connection.is_closed = connection.is_over = True
        self.follow(connection, slot)

    def has_timed_out(self, connection: Connection) -> bool:
        is_established = connection.protocol == TCP and connection.outcome >= UNUSED
        return self.now - connection.last >= (TCP_TIMEOUT if is_established else TIMEOUT)

    def run_timers(self, until: int) -> None:
        """Moves the clock on, stopping at each connection that is due."""
        slot = self.table.soonest()
        while self.table.due(slot) <= until:
            self.now = self.table.due(slot)
            connection = self.get(slot)
            if connection.stage == HELD:
                self.admit(connection, slot)
            elif connection.stage >= OPEN and not self.has_timed_out(connection):
                self.review(connection, slot)
            elif connection.stage == CLOSED and self.now - connection.last < LINGER - SECOND:
                self.schedule(connection, slot, CLOSED)
            else:
                self.finish(connection, slot)
            slot = self.table.soonest()
        self.now = until
        self.next_due = self.table.due(slot)

    def admit(self, connection: Connection, slot: int) -> None:
        self.table.expect_next(slot, self.records)
        self.windows.enter(connection, self.now)
        self.behaviour.enter(connection, self.now)
        if connection.is_open():
            self.schedule(connection, slot, OPEN)
        else:
            self.score(connection, slot)
            # Silence from some dozens of hosts is a sweep, or only a slow link. A second look tells which.
            if connection.outcome == UNANSWERED and FEW_HOSTS <= self.behaviour.sweep.dead < MANY_HOSTS:
                connection.scored_packets = 0
                self.schedule(connection, slot, OPEN)
            else:
                self.schedule(connection, slot, CLOSED if connection.is_closed else QUIET)
        if self.table.length(HELD):
            self.behaviour.expect(self.get(self.table.first(HELD)))

    def review(self, connection: Connection, slot: int) -> None:
        has_news = connection.total_packets() != connection.scored_packets
        if has_news:
            self.settle(connection)
            self.score(connection, slot)
        if has_news or (connection.protocol == TCP and connection.outcome >= UNUSED):
            self.schedule(connection, slot, min(connection.stage + 1, LAST_OPEN))
        else:
            self.schedule(connection, slot, QUIET)

    def evict(self) -> None:
        """Frees the slot that matters least, so that a flood of new connections leaves those in use alone."""
        stage = CLOSED if self.table.length(CLOSED) else QUIET
        if not self.table.length(stage):
            stage = HELD if self.table.length(HELD) > self.table.capacity // 4 else LAST_OPEN
            while not self.table.length(stage):
                stage -= 1
        slot = self.table.first(stage)
        connection = self.get(slot)
        if stage == HELD:
            self.admit(connection, slot)
        self.table.evictions += stage != CLOSED
        self.finish(connection, slot)

    def finish(self, connection: Connection, slot: int) -> None:
        self.table.expect_next(slot, self.records)
        connection.is_over = True
        has_news = connection.stage != CLOSED and connection.total_packets() != connection.scored_packets
        has_news |= connection.settled_failures() > connection.counted_failed
        if has_news or connection.counted_open or connection.counted_stalled:
            self.settle(connection)
        if has_news:
            self.score(connection, slot)
        self.windows.amend(connection)
        if self.final_only:
            self.rows.add_final(connection, slot, self.now, self.skew)
            if self.rows.is_full():
                self.deliver()
        connection.serial = 0
        self.table.release(slot)

    def finish_all(self) -> None:
        """Ends every connection, in the order of their starts."""
        self.run_timers(self.now + HOLD + self.delays[OPEN])
        serials = np.zeros(len(self.records), np.int64)
        for slot in range(len(self.records)):
            serials[slot] = self.get(slot).serial
        for slot in np.argsort(serials)[len(self.records) - self.table.size :]:  # free slots have serial 0
            self.finish(self.get(slot), slot)

    def settle(self, connection: Connection) -> None:
        self.windows.amend(connection)
        self.behaviour.update(connection, self.now)

    def score(self, connection: Connection, slot: int) -> None:
        """Makes a row of a connection that was just admitted or settled."""
        packets = connection.total_packets()
        connection.scored_packets = packets
        if packets >= connection.review_packets:
            connection.review_packets = packets + min(packets // 2, MAX_REVIEW_STRIDE)
        if self.final_only:
            self.rows.remember(connection, slot, self.behaviour, self.now)
        else:
            self.rows.add(connection, slot, self.behaviour, self.now, self.skew)
            if self.rows.is_full():
                self.deliver()

    def schedule(self, connection: Connection, slot: int, stage: int) -> None:
        due = self.now + self.delays[stage]
        connection.stage = stage
        self.table.move(slot, stage, due)
        self.next_due = min(self.next_due, due)

    def deliver(self) -> None:
        if self.rows.size:
            self.on_rows(self.rows)
            self.rows.clear()
