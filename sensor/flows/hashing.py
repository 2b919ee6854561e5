"""Keyed hashing, and the one hash map that every table is built on. Arithmetic here wraps at 64 bits."""

import os

import cython
import numpy as np

GOLDEN, MIXER = 0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93
FIRST_BITS = 3


def random_key() -> int:
    return int.from_bytes(os.urandom(8)) | 1


def mix(value: int) -> int:
    """A one-to-one scramble in which every bit of the result depends on every bit of the value."""
    value = (value ^ value >> 32) * MIXER
    value = (value ^ value >> 32) * MIXER
    return value ^ value >> 32


class Hasher:
    """Makes 64-bit fingerprints, which tables use in place of addresses and ports.

    The keys are secret, so traffic cannot be built to collide. Two of a million fingerprints collide by chance once in
    37 million tries, so results do not depend on the keys either.
    """

    def __init__(self, secret: bool = True) -> None:
        self.first_key, self.second_key, self.third_key = [random_key() if secret else GOLDEN for _ in range(3)]

    def address(self, high: int, low: int) -> int:
        return mix(mix(high ^ self.first_key) + (low ^ self.second_key) * self.third_key)

    def join(self, first: int, second: int) -> int:
        """One fingerprint from a fingerprint and any number. Their order matters."""
        return mix(first * self.third_key + second)


class IntMap:
    """Maps 64-bit keys to positive numbers, by linear probing.

    It doubles to stay under half full, so a quiet table fits the processor's cache. Its owner bounds the keys.
    """

    def __init__(self) -> None:
        self.multiplier = random_key()
        self.cells = np.zeros(0, np.uint64)
        self.size = 0
        self.resize(FIRST_BITS)

    def resize(self, bits: int) -> None:
        old = self.cells
        self.cells = np.zeros(2 << bits, np.uint64)  # a key, then its value; a value of 0 marks a free pair
        self.mask = (2 << bits) - 2
        self.shift = 63 - bits
        for index in range(0, len(old), 2):
            if old[index + 1] != 0:
                at = self.locate(old[index])
                self.cells[at], self.cells[at + 1] = old[index], old[index + 1]

    def expect(self, key: int) -> None:
        """Has the processor fetch the key's cell meanwhile, since a full table is larger than its cache."""
        prefetch(cython.address(self.cells[self.home(key)]))  # type: ignore[name-defined]  # noqa: F821 - in the .pxd

    def get(self, key: int) -> int:
        """The key's value, or 0."""
        value: int = self.cells[self.locate(key) + 1]
        return value

    def add(self, key: int, amount: int) -> int:
        """Adds to the key's value and returns the sum. A key whose value reaches 0 is removed."""
        at = self.locate(key)
        before: int = self.cells[at + 1]
        value = before + amount
        self.cells[at] = key
        self.cells[at + 1] = value
        self.size += (value != 0) - (before != 0)
        if value == 0:
            self.close_gap(at)
        elif 4 * self.size > len(self.cells):
            self.resize(64 - self.shift)
        return value

    def home(self, key: int) -> int:
        key *= self.multiplier
        return ((key ^ key >> 32) * GOLDEN >> self.shift) & self.mask

    def locate(self, key: int) -> int:
        at = self.home(key)
        while self.cells[at + 1] != 0 and self.cells[at] != key:
            at = (at + 2) & self.mask
        return at

    def close_gap(self, gap: int) -> None:
        """Moves back the keys that had probed past a pair that is now free."""
        at = (gap + 2) & self.mask
        while self.cells[at + 1] != 0:
            if (at - self.home(self.cells[at])) & self.mask >= (at - gap) & self.mask:
                self.cells[gap] = self.cells[at]
                self.cells[gap + 1] = self.cells[at + 1]
                self.cells[at + 1] = 0
                gap = at
            at = (at + 2) & self.mask
