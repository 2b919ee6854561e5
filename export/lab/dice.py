"""Named settings drawn from a seed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random
from typing import TypeVar

from export.lab.errors import LabError

T = TypeVar("T")
HARDEST_SHARE = 0.1


@dataclass(frozen=True)
class Dice:
    """Draws the settings of one take.

    A value depends on its name, never on the order of draws. Each range is cut into as many strata as the scenario
    has takes, and each take gets its own (a Latin hypercube), so that a few takes cover both ends.
    """

    key: str
    take: int = 0
    takes: int = 1
    pinned: Mapping[str, str] = field(default_factory=dict)
    intensity: float = 1.0
    prefix: str = ""
    drawn: dict[str, str] = field(default_factory=dict)

    @cached_property
    def random(self) -> Random:
        """For detail that is not worth a name: addresses, gaps, single requests."""
        return Random(f"{self.key}/{self.prefix}/{self.take}")

    def child(self, name: str) -> "Dice":
        return replace(self, prefix=f"{self.prefix}{name}.")

    def background(self, name: str, intensity: float) -> "Dice":
        """A child whose loads keep to the lower part of their ranges, and whose draws stay out of the note."""
        return replace(self.child(name), intensity=intensity, drawn={})

    def number(self, name: str, low: float, high: float) -> float:
        """On a log scale."""
        return self._number(name, low * (high / low) ** self._unit(name))

    def count(self, name: str, low: int, high: int) -> int:
        return int(self._number(name, int(low * ((high + 1) / low) ** self._unit(name))))

    def load(self, name: str, low: float, high: float) -> float:
        """A number that costs CPU, so that `intensity` limits it. At full intensity one take gets the hardest case."""
        unit = self._unit(name)
        if self.intensity == 1 and self.takes > 1:
            last = 1 - 1 / self.takes
            unit = 1 - (1 - unit) * self.takes * HARDEST_SHARE if unit >= last else unit / last * (1 - HARDEST_SHARE)
        return self._number(name, low * (high / low) ** (unit * self.intensity))

    def pick(self, name: str, options: Sequence[T]) -> T:
        choice = options[int(self._unit(name) * len(options))]
        if (wanted := self.pinned.get(self.prefix + name)) is not None:
            by_text = {str(option): option for option in options}
            if wanted not in by_text:
                raise LabError(f"{self.prefix}{name} is {wanted!r}, but must be one of: {', '.join(by_text)}")
            choice = by_text[wanted]
        self.note(name, choice)
        return choice

    def chance(self, name: str, probability: float) -> bool:
        yes = round(probability * 60)
        return self.pick(name, ["yes"] * yes + ["no"] * (60 - yes)) == "yes"

    def note(self, name: str, value: object) -> None:
        self.drawn[self.prefix + name] = str(value)

    def _number(self, name: str, value: float) -> float:
        if (wanted := self.pinned.get(self.prefix + name)) is not None:
            try:
                value = float(wanted)
            except ValueError:
                raise LabError(f"{self.prefix}{name} is {wanted!r}, but must be a number") from None
        self.note(name, round(value) if value >= 100 else f"{value:.3g}")
        return value

    def _unit(self, name: str) -> float:
        setting = f"{self.key}/{self.prefix}{name}"
        strata = Random(setting).sample(range(self.takes), self.takes)
        return (strata[self.take] + Random(f"{setting}/{self.take}").random()) / self.takes
