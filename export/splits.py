"""Dividing and thinning a table, class by class, without parting the rows of a group."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from export.table import Floats, Indices, Table


def _positions(table: Table, seed: int) -> Floats:
    """Lines up each class's groups at random along [0, 1), each as wide as its rows, and gives every row its place.

    scikit-learn's StratifiedGroupKFold loops over groups in Python, and nearly every row here is a group.
    """
    _, group_of_row, sizes = np.unique(table.groups, return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(-table.counts(), kind="stable"))
    stratum = np.zeros(len(sizes), np.intp)
    np.maximum.at(stratum, group_of_row, rarity[table.labels])  # a mixed group counts as its rarest class
    random = np.random.default_rng(seed)
    positions = np.zeros(len(sizes))
    for value in np.unique(stratum):
        line = random.permutation(np.flatnonzero(stratum == value))
        ends = np.cumsum(sizes[line])
        positions[line[1:]] = ((ends - sizes[line] / 2) / ends[-1])[1:]  # the first stays at 0: it always trains
    return positions[group_of_row]


def split_rows(table: Table, share: float, seed: int) -> tuple[Indices, Indices]:
    """The row numbers to train on, and about `share` of each class held out."""
    held = _positions(table, seed) > 1 - share
    return np.flatnonzero(~held), np.flatnonzero(held)


def split(table: Table, share: float, seed: int) -> tuple[Table, Table]:
    training, held = split_rows(table, share, seed)
    return table.take(training), table.take(held)


def folds(table: Table, count: int, seed: int) -> Iterator[tuple[Indices, Indices]]:
    """Stratified folds: the row numbers to train on, and those held out."""
    fold = (_positions(table, seed) * count).astype(np.intp)
    for number in np.unique(fold):
        yield np.flatnonzero(fold != number), np.flatnonzero(fold == number)


def thin(table: Table, limit: int, seed: int, *, reweigh: bool = False) -> Table:
    """About `limit` rows at most, taken from the largest classes first, so that rare ones stay whole.

    With `reweigh`, each class keeps its share of the total weight.
    """
    if len(table) <= limit:
        return table
    counts = table.counts()
    ascending = np.sort(counts)
    left = limit - (np.cumsum(ascending) - ascending)
    cap = max(int((left // np.arange(len(counts), 0, -1)).max()), 1)
    random = np.random.default_rng(seed)
    chosen = [random.permutation(np.flatnonzero(table.labels == label))[:cap] for label in range(len(counts))]
    thinned = table.take(np.sort(np.concatenate(chosen)))
    if not reweigh:
        return thinned
    weights = thinned.weights * np.maximum(counts / cap, 1)[thinned.labels]
    return replace(thinned, weights=weights / weights.mean())


def draw(table: Table, limit: int, seed: int) -> Table:
    """A plain random sample of at most `limit` rows."""
    return table.take(np.random.default_rng(seed).permutation(len(table))[:limit])
