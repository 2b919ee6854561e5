"""Why a row got its score: exact Shapley values of the whole stack, over groups of related features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from math import comb, log1p

import numpy as np
from numpy.typing import NDArray

from sensor.detect.bundle import Bundle, Matrix
from sensor.flows.catalogue import FEATURES

#: The graph's working memory grows with its batch, and is never given back.
CHUNK_ROWS = 1024


@dataclass(frozen=True)
class Reason:
    """A group's share of the score, shown by the group's most unusual feature."""

    feature: str
    value: float | str
    usual: float | str
    shap: float


@dataclass(frozen=True)
class Explanation:
    """`base`, the mean score of the background, and all the reasons add up to `score`."""

    score: float
    base: float
    reasons: list[Reason]  # the strongest first
    votes: dict[str, float]  # each base learner's own score


def explain(bundle: Bundle, row: Matrix) -> Explanation:
    """Explains one row of the bundle's inputs."""
    description = bundle.description
    groups = feature_groups(description.features)
    background = np.array(description.background, np.float32)
    base, values = shapley_values(lambda rows: bundle.scores(bundle.probabilities(rows)), row, background, groups)
    reasons = [_reason(bundle, row, group, float(value)) for group, value in zip(groups, values, strict=True)]
    votes = {name: float(bundle.scores(bundle.probabilities(row[None], name))[0]) for name in description.learners}
    return Explanation(base + float(values.sum()), base, sorted(reasons, key=lambda reason: -reason.shap), votes)


def feature_groups(features: Sequence[str]) -> list[list[int]]:
    """The columns of each of the catalogue's groups that has any."""
    groups: dict[str, list[int]] = {}
    for column, name in enumerate(features):
        groups.setdefault(FEATURES[name].group, []).append(column)
    return list(groups.values())


def shapley_values(
    score: Callable[[Matrix], Matrix], row: Matrix, background: Matrix, groups: Sequence[Sequence[int]]
) -> tuple[float, NDArray[np.float64]]:
    """The background's mean score, and each group's Shapley value. A group that is left out takes background values."""
    members, weights = _coalitions(len(groups))
    group_of = np.zeros(len(row), np.intp)
    for index, columns in enumerate(groups):
        group_of[list(columns)] = index
    step = max(1, CHUNK_ROWS // len(background))
    worth = np.empty(len(members))
    for first in range(0, len(members), step):
        rows = np.where(members[first : first + step, None, group_of], row, background)
        worth[first : first + step] = score(rows.reshape(-1, len(row))).reshape(-1, len(background)).mean(axis=1)
    return float(worth[0]), (weights * worth[:, None]).sum(axis=0)


@cache
def _coalitions(players: int) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """Who is in each coalition, and what its worth counts towards each player's value."""
    members = (np.arange(1 << players)[:, None] >> np.arange(players) & 1).astype(np.bool_)
    sizes = members.sum(axis=1, keepdims=True)
    # The chance that a player finds exactly a given set of others before it; the last entry is never used.
    chance = np.array([1 / (players * comb(players - 1, size)) for size in range(players)] + [0])
    return members, np.where(members, chance[sizes - 1], -chance[sizes])


def _reason(bundle: Bundle, row: Matrix, columns: Sequence[int], shap: float) -> Reason:
    description = bundle.description
    names = description.features

    def oddness(at: int) -> float:
        # Where a whole group is usual, its value comes from the features in which some of the background differs.
        differing = sum(other[at] != row[at] for other in description.background)
        return _oddness(names[at], float(row[at]), description.percentiles[names[at]]) + differing * 1e-3

    column = max(columns, key=oddness)
    name, value = names[column], float(row[column])
    usual = description.percentiles[name][10]
    if levels := description.levels.get(name):
        words = [levels[int(code)] if 0 <= code < len(levels) else "other" for code in (value, usual)]
        return Reason(name, words[0], words[1], shap)
    return Reason(name, value, usual, shap)


def _oddness(name: str, value: float, percentiles: Sequence[float]) -> float:
    """How far a value is from the median of normal traffic, against the spread on its side of the median."""
    median = percentiles[10]
    if FEATURES[name].levels:
        return 1.5 * (value != median)
    edge = percentiles[18] if value > median else percentiles[2]
    value, median, edge = (log1p(max(0, number)) for number in (value, median, edge))
    return abs(value - median) / (abs(edge - median) + 0.5)
