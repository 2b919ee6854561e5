"""Groups flagged rows into incidents, and decides when one starts, is updated and ends.

The model alone decides what is hostile; this only waits for enough of it. Time is that of the rows, so the result does
not depend on where batches are cut.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensor.clock import NEVER, SECOND
from sensor.detect.classes import ATTACK, DOS, HARMLESS, Phase
from sensor.detect.incident import Incident
from sensor.flows.hashing import Hasher
from sensor.flows.limits import Limits
from sensor.flows.rows import Rows
from sensor.flows.table import Table
from sensor.flows.terms import NO_SLOT, TCP, UDP

#: The queues: one flagged row so far, too little evidence, enough evidence, announced.
NEW, WEAK, GATHERING, ACTIVE = range(4)
#: An incident is announced this long after its evidence is in, so that the first alert knows who takes part.
GATHER = SECOND // 20
#: It ends after this long without a flagged row, which is longer than an open connection goes unscored.
QUIET = 90 * SECOND
#: Updates come at intervals that grow fourfold.
FIRST_UPDATE, MAX_UPDATE_INTERVAL = 60 * SECOND, 3600 * SECOND
#: Fewer flagged connections than this, beside a far larger incident between the same hosts, belong to that one.
#: So do any number that began in the same second as it did.
SIDE_EFFECT_FLOWS = 15


class Incidents:
    """Calls `on_report` with an incident, its phase and the time by the tracker's clock."""

    def __init__(self, limits: Limits, on_report: Callable[[Incident, Phase, int], None]) -> None:
        self.table = Table(limits.incidents, 4)
        self.records: list[Incident] = []
        self.on_report = on_report
        self.needed_evidence = 1.0
        self.hasher = Hasher()
        self.public_hasher = Hasher(secret=False)  # for estimates, which should be the same in every run
        self.counted = np.zeros(limits.connections, np.int64)  # for each connection slot, the serial last counted
        self.next_due = NEVER

    def add_rows(self, rows: Rows, scores: NDArray[np.float32], classes: NDArray[np.int8]) -> None:
        for index in range(rows.size):
            if classes[index] != HARMLESS:
                self.advance(rows.about[index].time)
                self.add(rows.rows[index], rows.about[index], scores[index], classes[index])

    def add(self, features: Any, facts: Any, score: float, kind: int) -> None:
        by_target = kind == DOS or (kind == ATTACK and features.target_sources > 2 * features.source_waste)
        hasher = self.public_hasher
        if by_target:
            peer = hasher.address(facts.source_high, facts.source_low)
        else:
            peer = hasher.address(facts.target_high, facts.target_low)
        port = hasher.address(facts.ip_protocol, facts.target_port if facts.protocol in (TCP, UDP) else 0)
        key = self.key(facts, kind, by_target)
        slot = self.table.find(key)
        if slot == NO_SLOT:
            slot = self.open(key, facts.time)
            self.get(slot).begin(kind, by_target, facts, peer, port)
        incident = self.get(slot)
        incident.add(features, facts, score, peer, port)
        if self.counted[facts.slot] != facts.serial or incident.flows == 0:
            self.counted[facts.slot] = facts.serial
            incident.flows += 1
        self.progress(incident, slot, features, facts)

    def open(self, key: int, now: int) -> int:
        if self.table.is_full():
            # Newcomers keep a quarter of the table, or none could gather its evidence.
            queue = NEW if self.table.length(NEW) > self.table.capacity // 4 else WEAK
            while not self.table.length(queue):
                queue += 1
            slot = self.table.first(queue)
            if queue == GATHERING:
                self.announce(slot, now)
            self.close(slot, now)
            self.table.evictions += 1
        slot = self.table.claim(key, NEW, now + QUIET)
        if slot == len(self.records):
            self.records.append(Incident())
        return slot

    def progress(self, incident: Incident, slot: int, features: Any, facts: Any) -> None:
        queue, now = self.table.queue_of(slot), facts.time
        if queue == ACTIVE:
            self.schedule(slot, ACTIVE, now + QUIET)
            if now >= incident.next_update:
                incident.update_interval = min(4 * incident.update_interval, MAX_UPDATE_INTERVAL)
                incident.next_update = now + incident.update_interval
                self.on_report(incident, "update", now)
                incident.score = 0
        elif queue != GATHERING:
            # A packet that no working network stack sends needs no second witness.
            if incident.evidence >= self.needed_evidence or features.land or features.wrong_fragment:
                incident.decided_at = facts.last
                self.schedule(slot, GATHERING, now + GATHER)
            else:
                self.schedule(slot, WEAK if incident.flows > 1 else NEW, now + QUIET)

    def advance(self, now: int) -> None:
        while self.next_due <= now:
            slot = self.table.soonest()
            self.next_due = self.table.due(slot)
            if self.next_due > now:
                break
            if self.table.queue_of(slot) == GATHERING:
                self.announce(slot, self.next_due)
            else:
                self.close(slot, self.next_due)

    def finish(self, now: int) -> None:
        """Announces what has its evidence, and ends everything."""
        while self.table.length(GATHERING):
            self.announce(self.table.first(GATHERING), now)
        while self.table.size:
            self.close(self.table.soonest(), now)

    def announce(self, slot: int, now: int) -> None:
        incident = self.get(slot)
        if self.is_side_effect(incident):
            self.schedule(slot, WEAK, now + QUIET)
        else:
            self.schedule(slot, ACTIVE, now + QUIET)
            incident.update_interval = FIRST_UPDATE
            incident.next_update = now + FIRST_UPDATE
            self.on_report(incident, "start", now)
            incident.score = 0

    def is_side_effect(self, incident: Incident) -> bool:
        """Whether this is the few connections of one attack that the model gave another class."""
        facts = incident.facts
        if facts.failed_logins:  # no scan or flood has that side effect
            return False
        for kind in range(ATTACK):
            slot = self.table.find(self.key(facts, kind, kind == DOS))
            if kind == incident.kind or slot == NO_SLOT or self.table.queue_of(slot) < GATHERING:
                continue
            other = self.get(slot)
            has_same_ends = self.key(other.facts, 0, False) == self.key(facts, 0, False)
            has_same_ends &= self.key(other.facts, 0, True) == self.key(facts, 0, True)
            is_part = incident.flows < SIDE_EFFECT_FLOWS or -SECOND < incident.resumed_at - other.resumed_at < SECOND
            if has_same_ends and is_part and other.evidence > 2 * incident.evidence:
                return True
        return False

    def close(self, slot: int, now: int) -> None:
        if self.table.queue_of(slot) == ACTIVE:
            self.on_report(self.get(slot), "end", now)
        self.table.release(slot)

    def key(self, facts: Any, kind: int, by_target: bool) -> int:
        if by_target:
            return self.hasher.address(facts.target_high, facts.target_low) - 1 - kind
        return self.hasher.address(facts.source_high, facts.source_low) + kind

    def get(self, slot: int) -> Incident:
        return self.records[slot]

    def schedule(self, slot: int, queue: int, due: int) -> None:
        self.table.move(slot, queue, due)
        self.next_due = min(self.next_due, due)

    def active(self) -> int:
        return self.table.length(ACTIVE)
