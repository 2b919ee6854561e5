"""Runs captures through the sensor's own tracker, and keeps a varied sample of each one's labelled rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from export.live.labels import LEFT_OUT, label_rows
from export.live.manifest import LABELS, Capture
from export.progress import progress
from export.table import Indices, Table
from sensor.detect.bundle import Matrix
from sensor.detect.classes import HARMLESS
from sensor.detect.scorer import Scorer
from sensor.flows.catalogue import COLUMNS, FEATURES, OWN_FEATURES
from sensor.flows.limits import Limits
from sensor.flows.rows import Rows
from sensor.flows.tracker import Tracker
from sensor.replay import replay

#: The most rows of one class from one capture.
MAX_ROWS = 400
#: Rows go to one side of a split in runs of this many, so that a rare kind of capture is never held out whole.
GROUP_ROWS = 50
#: A small table gets shorter runs, or a split might find no normal one.
MIN_GROUPS = 1000
#: A long capture is sampled whenever this many rows have gathered, which bounds the memory that it takes.
SPILL_ROWS = 200_000
SHAPE_COLUMNS = [COLUMNS[feature.name] for feature in OWN_FEATURES if feature.unit != "word"]
WORD_COLUMNS = [COLUMNS[name] for name in ("protocol_type", "flag", "opening", "outcome")]
LEVELS = {name: feature.levels for name, feature in FEATURES.items() if feature.levels}


@dataclass(frozen=True)
class Harvest:
    capture: Capture
    rows: Matrix
    labels: Indices
    emphasis: float = 1


def harvest_all(
    captures: Sequence[Capture], seed: int, max_rows: int = MAX_ROWS, flagged_by: Scorer | None = None
) -> list[Harvest]:
    """With `flagged_by`, only rows that this model flags are kept."""
    with progress("captures", total=len(captures)) as bar:
        harvests = []
        for capture in captures:
            harvests.append(harvest(capture, seed, max_rows, flagged_by))
            bar.update()
    return harvests


def harvest(capture: Capture, seed: int, max_rows: int, flagged_by: Scorer | None) -> Harvest:
    random = np.random.default_rng(seed)
    rows = [np.empty((0, len(FEATURES)), np.float32)]
    labels = [np.empty(0, np.intp)]

    def thin() -> None:
        matrix, classes = np.vstack(rows), np.concatenate(labels)
        kept = [
            among[varied_sample(matrix[among], max_rows, random)]
            for among in (np.flatnonzero(classes == label) for label in range(len(LABELS)))
        ]
        order = np.sort(np.concatenate(kept))
        rows[:], labels[:] = [matrix[order]], [classes[order]]

    def keep(batch: Rows) -> None:
        features = batch.features[: batch.size]
        classes = label_rows(capture, features, batch.facts[: batch.size])
        if flagged_by:
            classes[flagged_by.classify(features)[1] == HARMLESS] = LEFT_OUT
        rows.append(features[classes != LEFT_OUT])
        labels.append(classes[classes != LEFT_OUT])
        if sum(map(len, labels)) > SPILL_ROWS + len(LABELS) * max_rows:
            thin()

    replay([capture.path], Tracker(Limits(), keep))
    thin()
    return Harvest(capture, rows[0], labels[0])


def varied_sample(rows: Matrix, limit: int, random: np.random.Generator) -> Indices:
    """Takes one row of each rough shape, then a second, and so on. So a flood's start counts as much as its bulk."""
    order = random.permutation(len(rows))
    if len(rows) <= limit:
        return order
    shapes = np.hstack([np.log2(1 + rows[:, SHAPE_COLUMNS]).round(), rows[:, WORD_COLUMNS]])[order]
    keys = pd.util.hash_pandas_object(pd.DataFrame(shapes), index=False)
    return order[np.argsort(keys.groupby(keys).cumcount().to_numpy(), kind="stable")[:limit]]


def to_table(harvests: Sequence[Harvest]) -> Table:
    """A capture's weight grows far more slowly than its rows, so that a flood of one connection is heard."""
    weights, groups, first_group = [], [], 0
    run = max(1, min(GROUP_ROWS, sum(len(each.labels) for each in harvests) // MIN_GROUPS))
    for each in harvests:
        weights.append(each.emphasis * np.bincount(each.labels)[each.labels] ** -0.65)
        groups.append(first_group + np.arange(len(each.labels)) // run)
        first_group += len(each.labels) // run + 1
    weight = np.concatenate(weights)
    return Table(
        features=tuple(FEATURES),
        levels=LEVELS,
        rows=np.vstack([each.rows for each in harvests]),
        classes=LABELS,
        labels=np.concatenate([each.labels for each in harvests]),
        weights=weight / weight.mean(),
        groups=np.concatenate(groups),
    )
