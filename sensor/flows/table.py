"""Tables of a fixed size. They hand out slot numbers, and their owners keep the record for each slot."""

from typing import Any

import cython
import numpy as np

from sensor.clock import NEVER
from sensor.flows.hashing import random_key
from sensor.flows.terms import NO_SLOT

SEEN_ONCE, SEEN_AGAIN = 0, 1
LINK = np.dtype([("key", "u8"), ("due", "i8"), ("before", "i4"), ("after", "i4"), ("queue", "i4"), ("findable", "i4")])
#: With this many cells for each slot, most searches end at the first.
CELLS_PER_SLOT = 4
CACHE_LINE_BYTES = 64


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
        # The index, by linear probing. A cell holds a key's tag plus its slot plus 1, or 0 if it is free.
        self.multiplier = random_key()
        bits = (CELLS_PER_SLOT * capacity - 1).bit_length()
        self.mask, self.shift = (1 << bits) - 1, 64 - bits
        self.cells = np.zeros(1 << bits, np.uint64)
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
        tag = self.tag(key)
        at = tag >> self.shift
        while self.cells[at] != 0:
            slot: int = self.cells[at] - tag - 1
            if 0 <= slot < self.capacity and self.links[slot].key == key:
                return slot
            at = (at + 1) & self.mask
        return NO_SLOT

    def expect(self, key: int) -> None:
        """Has the processor fetch the key's cell meanwhile, since a full table is larger than its cache."""
        # The .pxd file declares the C names here and in `expect_next`.
        prefetch(cython.address(self.cells[self.tag(key) >> self.shift]))  # type: ignore[name-defined]  # noqa: F821

    def expect_next(self, slot: int, records: list[Any]) -> None:
        """Likewise for the link and the owner's record of the slot that waits behind this one."""
        slot = self.links[slot].after
        if slot < len(records):
            prefetch(cython.address(self.links[slot]))  # type: ignore[name-defined]  # noqa: F821
            record = cython.cast(cython.p_char, PyList_GET_ITEM(records, slot))  # type: ignore[name-defined]  # noqa: F821
            size = Py_TYPE(records[0]).tp_basicsize  # type: ignore[name-defined]  # noqa: F821
            for line in range(size // CACHE_LINE_BYTES + 1):
                prefetch(record + line * CACHE_LINE_BYTES)  # type: ignore[name-defined]  # noqa: F821

    def claim(self, key: int, queue: int, due: int) -> int:
        """A slot for a key that has none. The table must not be full."""
        slot = self.free
        if slot == NO_SLOT:
            slot = self.unused
            self.unused += 1
        else:
            self.free = self.links[slot].after
        self.size += 1
        tag = self.tag(key)
        self.cells[self.locate(tag, 0)] = tag + slot + 1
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
            tag = self.tag(self.links[slot].key)
            self.close_gap(self.locate(tag, tag + slot + 1))
            self.links[slot].findable = False

    def release(self, slot: int) -> None:
        self.hide(slot)
        self.unlink(slot)
        self.expect(self.links[self.links[slot].after].key)  # the next in its queue is likely the next to go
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

    def tag(self, key: int) -> int:
        """A hash in the upper 32 bits. Its topmost bits number the cell where a search for the key begins."""
        key *= self.multiplier
        return (key ^ key >> 32) * self.multiplier >> 32 << 32

    def locate(self, tag: int, cell: int) -> int:
        at = tag >> self.shift
        while self.cells[at] != cell:
            at = (at + 1) & self.mask
        return at

    def close_gap(self, gap: int) -> None:
        """Frees a cell, and moves back those that had probed past it."""
        at = (gap + 1) & self.mask
        while self.cells[at] != 0:
            if (at - (self.cells[at] >> self.shift)) & self.mask >= (at - gap) & self.mask:
                self.cells[gap] = self.cells[at]
                gap = at
            at = (at + 1) & self.mask
        self.cells[gap] = 0


class IntMap:
    """Maps 64-bit keys to positive numbers. Its owner sees to it that there are at most `capacity` keys."""

    def __init__(self, capacity: int) -> None:
        self.table = Table(capacity, 1)
        self.values = np.zeros(capacity, np.int64)

    def get(self, key: int) -> int:
        """The key's value, or 0."""
        slot = self.table.find(key)
        value: int = 0 if slot == NO_SLOT else self.values[slot]
        return value

    def add(self, key: int, amount: int) -> int:
        """Adds to the key's value and returns the sum. A key whose value reaches 0 is removed."""
        slot = self.table.find(key)
        if slot == NO_SLOT:
            slot = self.table.claim(key, 0, NEVER)
        value: int = self.values[slot] + amount
        self.values[slot] = value
        if value == 0:
            self.table.release(slot)
        return value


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

    def expect_eviction(self, records: list[Any]) -> None:
        """To be called after a new key, since in a flood more follow."""
        self.table.expect_next(self.table.first(SEEN_ONCE), records)

    def expire(self, now: int) -> None:
        slot = self.table.soonest()
        while self.table.due(slot) <= now:
            self.table.release(slot)
            slot = self.table.soonest()
