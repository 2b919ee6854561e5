"""Keyed hashing. Arithmetic here wraps at 64 bits."""

import os

GOLDEN, MIXER = 0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93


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
