"""Shapley values of single features, and of pairs.

An alert's exact values over groups come from sensor/detect/explain.py. With a player for every feature there are too
many coalitions for that, so orders of arrival are sampled. The values still add up to the score.
"""

from collections.abc import Callable
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import NDArray

from export.table import Floats, Indices
from sensor.detect.bundle import Matrix

Score = Callable[[Matrix], Matrix]


def _worth(score: Score, row: Matrix, background: Matrix, members: NDArray[np.bool_]) -> Floats:
    """Each coalition's mean score, when the columns that it lacks take background values."""
    rows = np.where(members[:, None, :], row, background).reshape(-1, len(row))
    worth: Floats = score(rows).reshape(len(members), -1).mean(axis=1, dtype=np.float64)
    return worth


def sampled_values(score: Score, row: Matrix, background: Matrix, orders: int, seed: int = 0) -> Floats:
    """Each feature's mean gain over `orders` random orders and their reverses."""
    width = len(row)
    arrivals = np.random.default_rng(seed).permuted(np.tile(np.arange(width), (orders, 1)), axis=1)
    arrivals = np.vstack([arrivals, width - 1 - arrivals])
    members = arrivals[:, None, :] < np.arange(width + 1)[:, None]
    gains = np.diff(_worth(score, row, background, members.reshape(-1, width)).reshape(-1, width + 1))
    values: Floats = np.take_along_axis(gains, arrivals, axis=1).mean(axis=0)
    return values


def interaction_values(score: Score, row: Matrix, background: Matrix, player_of: Indices) -> Floats:
    """Exact SHAP interaction values for a few players, with zeros on the diagonal. Each column belongs to a player."""
    players = int(player_of.max()) + 1
    coalitions = np.arange(1 << players)
    worth = _worth(score, row, background, (coalitions[:, None] >> player_of & 1).astype(np.bool_))
    values = np.zeros((players, players))
    for first, second in combinations(range(players), 2):
        one, other = 1 << first, 1 << second
        without = coalitions[coalitions & (one | other) == 0]
        joint = worth[without | one | other] - worth[without | one] - worth[without | other] + worth[without]
        chances = [1 / ((players - 1) * comb(players - 2, int(coalition).bit_count())) for coalition in without]
        values[first, second] = values[second, first] = joint @ chances / 2
    return values
