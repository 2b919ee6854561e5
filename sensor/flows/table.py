"""Tables of a fixed size. They hand out slot numbers, and their owners keep the record for each slot."""

import numpy as np

from sensor.clock import NEVER
from sensor.flows.hashing import IntMap
from sensor.flows.terms import NO_SLOT

SEEN_ONCE, SEEN_AGAIN = 0, 1
LINK = np.dtype([("key", "u8"), ("due", "i8"), ("before", "i4"), ("after", "i4"), ("queue", "i4"), ("findable", "i4")])


class Table:
    """Slots that are found by key and wait in queues. Each operation takes constant time.

    A queue is first in, first out. Owners give each queue one fixed delay, so its first slot is also the first due.
    Slots are numbered from 0 and reused before new ones are handed out, so a quiet table touches little memory.
    """

    def __init__(self, capacity: int, queues: int) -> None:
        self.capacity = capacity
        self.queues = queues
        self.size = 0
        self.evictions = 0
        self.index = IntMap()
        # Each queue is a ring, closed by a link of its own after those of the slots.
        self.links = np.zeros(capacity + queues, LINK).view(np.recarray)
        for ring in range(capacity, capacity + queues):
            self.links[ring].before = self.links[ring].after = ring
            self.links[ring].due = NEVER
        self.lengths = np.zeros(queues, np.int32)
        self.unused = 0
        self.free = NO_SLOT

    def is_full(self) -> bool:
        return self.size == self.capacity

    def find(self, key: int) -> int:
        return self.index.get(key) - 1

    def claim(self, key: int, queue: int, due: int) -> int:
        """A slot for a key that has none. The table must not be full."""
        slot = self.free
        if slot == NO_SLOT:
            slot = self.unused
            self.unused += 1
        else:
            self.free = self.links[slot].after
        self.size += 1
        self.index.add(key, slot + 1)
        self.links[slot].key = key
        self.links[slot].findable = True
        self.append(slot, queue, due)
        return slot

    def move(self, slot: int, queue: int, due: int) -> None:
        self.unlink(slot)
        self.append(slot, queue, due)

    def hide(self, slot: int) -> None:
        """Frees the slot's key for another, while the slot waits on in its queue."""
        if self.links[slot].findable:
            self.index.add(self.links[slot].key, -(slot + 1))
            self.links[slot].findable = False

    def release(self, slot: int) -> None:
        self.hide(slot)
        self.unlink(slot)
        self.index.expect(self.links[self.links[slot].after].key)  # the next in its queue is likely the next to go
        self.links[slot].after = self.free
        self.free = slot
        self.size -= 1

    def first(self, queue: int) -> int:
        slot: int = self.links[self.capacity + queue].after
        return slot if slot < self.capacity else NO_SLOT

    def queue_of(self, slot: int) -> int:
        queue: int = self.links[slot].queue
        return queue

    def length(self, queue: int) -> int:
        length: int = self.lengths[queue]
        return length

    def due(self, slot: int) -> int:
        due: int = NEVER if slot == NO_SLOT else self.links[slot].due
        return due

    def soonest(self) -> int:
        """The slot that is due first, of all the queues."""
        soonest, due = NO_SLOT, NEVER
        for ring in range(self.capacity, self.capacity + self.queues):
            slot = self.links[ring].after
            if self.links[slot].due < due:
                soonest, due = slot, self.links[slot].due
        return soonest

    def append(self, slot: int, queue: int, due: int) -> None:
        ring = self.capacity + queue
        last = self.links[ring].before
        self.links[slot].before = last
        self.links[slot].after = ring
        self.links[slot].queue = queue
        self.links[slot].due = due
        self.links[last].after = slot
        self.links[ring].before = slot
        self.lengths[queue] += 1

    def unlink(self, slot: int) -> None:
        link = self.links[slot]
        self.links[link.before].after = link.after
        self.links[link.after].before = link.before
        self.lengths[link.queue] -= 1


class Cache:
    """A table that makes room by itself. Keys seen only once go first, so a flood of them leaves the regulars alone."""

    def __init__(self, capacity: int, lifetime: int) -> None:
        self.table = Table(capacity, 2)
        self.lifetime = lifetime
        self.is_new = False

    def use(self, key: int, now: int, again: bool) -> int:
        """The key's slot. If it had none, `is_new` is set. `again` says that this is a fresh sighting of the key."""
        table = self.table
        slot = table.find(key)
        self.is_new = slot == NO_SLOT
        if not self.is_new:
            table.move(slot, SEEN_AGAIN if again else table.queue_of(slot), now + self.lifetime)
            return slot
        if table.is_full():
            # Newcomers keep a quarter of the table, or none would stay long enough to be seen again.
            table.release(table.first(SEEN_ONCE if table.length(SEEN_ONCE) > table.capacity // 4 else SEEN_AGAIN))
            table.evictions += 1
        return table.claim(key, SEEN_ONCE, now + self.lifetime)

    def expire(self, now: int) -> None:
        slot = self.table.soonest()
        while self.table.due(slot) <= now:
            self.table.release(slot)
            slot = self.table.soonest()
