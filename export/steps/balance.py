"""SMOTE: new rows of a rare class, each between one of its rows and a near neighbour."""

from dataclasses import replace

import numpy as np
from imblearn.over_sampling import SMOTE

from export.settings import Settings
from export.table import Table
from sensor.detect.bundle import Matrix

NEIGHBOURS = 5


def oversample(table: Table, settings: Settings) -> Table:
    """For rows that are about to train a learner, and no others. The real rows come first."""
    counts = table.counts()
    goal = {"none": 0, "cap": min(settings.smote_cap, counts.max()), "full": counts.max()}[settings.smote]
    rare = np.flatnonzero((counts > 0) & (counts < goal))
    if not len(rare):
        return table
    lacking = goal - counts[rare]
    members = [table.take(table.labels == label) for label in rare]
    made = [_synthesise(part.rows, count, settings.seed) for part, count in zip(members, lacking, strict=True)]
    return replace(
        table,
        rows=np.vstack([table.rows, *made]),
        labels=np.append(table.labels, np.repeat(rare, lacking)),
        weights=np.append(table.weights, np.repeat([part.weights.mean() for part in members], lacking)),
        groups=np.append(table.groups, np.full(lacking.sum(), -1)),
    )


def _synthesise(rows: Matrix, count: int, seed: int) -> Matrix:
    """Class by class, since imbalanced-learn has one number of neighbours for all, and a tiny class has too few."""
    if len(rows) == 1:
        return np.repeat(rows, count, axis=0)
    smote = SMOTE(
        sampling_strategy={0: len(rows) + count}, k_neighbors=min(NEIGHBOURS, len(rows) - 1), random_state=seed
    )
    # It insists on a second class, which it leaves alone.
    resampled: Matrix = smote.fit_resample(np.vstack([rows, rows[:1]]), np.append(np.zeros(len(rows), int), 1))[0]
    return resampled[-count:]
