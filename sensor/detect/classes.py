"""The classes of attack that an alert can name, their severities, and the phases of an incident."""

from typing import Literal, get_args

AttackClass = Literal["probe", "dos", "r2l", "u2r", "attack"]
ATTACK_CLASSES: tuple[AttackClass, ...] = get_args(AttackClass)
PROBE, DOS, R2L, U2R, ATTACK = range(len(ATTACK_CLASSES))
#: In place of a class, for a row that is not flagged.
HARMLESS = -1

Phase = Literal["start", "update", "end"]

#: Impact, on Elastic's scale.
SEVERITIES = {21: "low", 47: "medium", 73: "high", 99: "critical"}
#: For each class: when the source is someone else, and when it is one of our hosts, which may be taken over.
SEVERITY_OF: dict[AttackClass, tuple[int, int]] = {
    "probe": (21, 73),
    "dos": (73, 99),
    "r2l": (73, 99),
    "u2r": (99, 99),
    "attack": (47, 73),
}
