"""The classes of attack that an alert can name, and the phases of an incident."""

from typing import Literal, get_args

AttackClass = Literal["probe", "dos", "r2l", "u2r", "attack"]
ATTACK_CLASSES: tuple[AttackClass, ...] = get_args(AttackClass)
PROBE, DOS, R2L, U2R, ATTACK = range(len(ATTACK_CLASSES))
#: In place of a class, for a row that is not flagged.
HARMLESS = -1

Phase = Literal["start", "update", "end"]
