"""Binary Harris Hawks optimisation (Heidari and others, 2019).

A hawk is a point in the unit cube, and selects the features whose coordinate is over one half. The best point so far
is the rabbit. All hawks move at once, so that their fitness can be measured in parallel.
"""

import math
from collections.abc import Callable, Sequence
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from export.progress import progress
from export.table import Floats

Mask = NDArray[np.bool_]
#: The cost of each mask; lower is better.
Costs = Callable[[Sequence[Mask]], Sequence[float]]

LEVY_BETA = 1.5
#: Mantegna's scale for Lévy flights.
LEVY_SIGMA = (
    math.gamma(1 + LEVY_BETA)
    * math.sin(math.pi * LEVY_BETA / 2)
    / (math.gamma((1 + LEVY_BETA) / 2) * LEVY_BETA * 2 ** ((LEVY_BETA - 1) / 2))
) ** (1 / LEVY_BETA)
LEVY_STEP = 0.25  # the original's 0.01 would hardly ever carry a coordinate across one half


class Tactic(Enum):
    EXPLORE = auto()
    SOFT_BESIEGE = auto()
    HARD_BESIEGE = auto()
    SOFT_DIVE = auto()
    HARD_DIVE = auto()


DIVES = (Tactic.SOFT_DIVE, Tactic.HARD_DIVE)


def choose_tactic(energy: float, escapes: bool) -> Tactic:
    if abs(energy) >= 1:
        return Tactic.EXPLORE
    if abs(energy) >= 0.5:
        return Tactic.SOFT_DIVE if escapes else Tactic.SOFT_BESIEGE
    return Tactic.HARD_DIVE if escapes else Tactic.HARD_BESIEGE


def hunt(costs: Costs, features: int, hawks: int, iterations: int, start: float, seed: int) -> tuple[Mask, list[float]]:
    """The masks that were tried, best first, and the lowest cost at the start and after each iteration.

    `start` is the chance that a hawk begins with any one feature.
    """
    flock = _Flock(costs, features, hawks, start, seed)
    history = [flock.rabbit_cost]
    for iteration in progress("Harris Hawks", range(iterations)):
        flock.advance(stamina=2 * (1 - iteration / iterations))
        history.append(flock.rabbit_cost)
    return flock.ranking(), history


class _Flock:
    def __init__(self, costs: Costs, features: int, hawks: int, start: float, seed: int) -> None:
        self._costs = costs
        self._random = np.random.default_rng(seed)
        self._known = {np.zeros(features, bool).tobytes(): math.inf}
        chosen = self._random.random((hawks, features)) < start
        chosen[0] = True  # so that the result never costs more than keeping everything
        self._points = (chosen + self._random.random(chosen.shape)) / 2
        self.rabbit, self.rabbit_cost = self._points[0].copy(), math.inf
        self._point_costs = self._measure(self._points)

    def advance(self, stamina: float) -> None:
        energies = stamina * self._random.uniform(-1, 1, len(self._points))
        tactics = [choose_tactic(energy, self._random.random() < 0.5) for energy in energies]
        moves = np.clip([self._move(*each) for each in zip(self._points, tactics, energies, strict=True)], 0, 1)
        costs = self._measure(moves)
        # A dive counts only if it gains. One that fails gets a second, erratic try.
        failed = np.array([tactic in DIVES for tactic in tactics]) & (costs >= self._point_costs)
        moves[failed] = np.clip(moves[failed] + self._levy_flight(moves[failed].shape), 0, 1)
        costs[failed] = self._measure(moves[failed])
        moved = ~failed | (costs < self._point_costs)
        self._points[moved], self._point_costs[moved] = moves[moved], costs[moved]

    def ranking(self) -> Mask:
        return np.array([np.frombuffer(mask, bool) for mask in sorted(self._known, key=self._known.__getitem__)])

    def _move(self, hawk: Floats, tactic: Tactic, energy: float) -> Floats:
        random, rabbit, centre = self._random, self.rabbit, self._points.mean(axis=0)
        jump = 2 * (1 - random.random())
        first, second = random.random((2, len(hawk)))
        move: Floats
        match tactic:
            case Tactic.EXPLORE if random.random() < 0.5:
                other = random.choice(self._points)
                move = other - first * np.abs(other - 2 * second * hawk)
            case Tactic.EXPLORE:
                move = rabbit - centre - first * second
            case Tactic.SOFT_BESIEGE:
                move = rabbit - hawk - energy * np.abs(jump * rabbit - hawk)
            case Tactic.HARD_BESIEGE:
                move = rabbit - energy * np.abs(rabbit - hawk)
            case Tactic.SOFT_DIVE:
                move = rabbit - energy * np.abs(jump * rabbit - hawk)
            case Tactic.HARD_DIVE:
                move = rabbit - energy * np.abs(jump * rabbit - centre)
        # Some of these equations give a step rather than a place, mostly below zero. Clipped, it would select nothing.
        place: Floats = move % 1 if tactic in (Tactic.EXPLORE, Tactic.SOFT_BESIEGE) else move
        return place

    def _levy_flight(self, shape: tuple[int, ...]) -> Floats:
        u, v = self._random.normal(size=(2, *shape))
        flight: Floats = self._random.random(shape) * LEVY_STEP * LEVY_SIGMA * u / np.abs(v) ** (1 / LEVY_BETA)
        return flight

    def _measure(self, points: Floats) -> Floats:
        """The points' costs. Each mask is tried once, and the best point becomes the rabbit."""
        masks = points > 0.5
        new = {mask.tobytes(): mask for mask in masks if mask.tobytes() not in self._known}
        self._known.update(zip(new, self._costs(list(new.values())), strict=True))
        costs = np.array([self._known[mask.tobytes()] for mask in masks], np.float64)
        if len(costs) and costs.min() < self.rabbit_cost:
            self.rabbit, self.rabbit_cost = points[costs.argmin()].copy(), float(costs.min())
        return costs
