"""Fits base learners and the forest that joins them: `fit_stack(table, settings)`.

The table is divided by group. Validation rows train nothing: they stop the ANN, and later set the threshold and check
the export. The meta-forest learns from the base learners' outputs for rows that they did not train on.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from export.graph import Graph
from export.parallel import run_all
from export.settings import LearnerName, Settings
from export.splits import folds, split, split_rows
from export.steps.balance import oversample
from export.steps.joining import Join
from export.steps.scaling import Scaling, numbers_first
from export.steps.selection import Selection, select_features
from export.steps.svm import Svm
from export.steps.trees import fit_adaboost, fit_forest, fit_xgboost
from export.table import Floats, Indices, Table
from sensor.detect.bundle import INPUT, OUTPUT, Matrix
from sensor.errors import InputError

MAX_CLASSES = 100


class Learner(Protocol):
    def probabilities(self, rows: Matrix) -> Floats:
        """One column for each of the table's classes."""

    def export(self, graph: Graph, rows: str) -> str:
        """Adds the nodes that compute `probabilities`."""


def _fit_ann(training: Table, validation: Table, settings: Settings) -> Learner:
    from export.steps.ann import Ann  # TensorFlow takes seconds to load, and not every stack needs it

    return Ann(training, validation, settings)


LEARNERS: dict[LearnerName, Callable[[Table, Table, Settings], Learner]] = {
    "ann": _fit_ann,
    "svm": Svm,
    "xgboost": fit_xgboost,
    "forest": fit_forest,
    "adaboost": fit_adaboost,
}


@dataclass(frozen=True)
class Stack:
    settings: Settings
    #: Unscaled, with the selected features in the graph's order: numbers, then words.
    training: Table
    validation: Table
    selection: Selection
    scaling: Scaling
    learners: dict[str, Learner]
    meta: Join
    #: The validation loss of each set of layers that the grid search tried.
    grid: dict[tuple[int, ...], float]
    #: Wall time of each step. A learner's is the sum over its fits, which may run side by side.
    seconds: dict[str, float]

    def probabilities(self, rows: Matrix) -> Floats:
        """From the trained models, not from ONNX. `rows` has the features of `training`."""
        return self.join(self.outputs(rows))

    def outputs(self, rows: Matrix) -> Matrix:
        """The base learners' probabilities, side by side."""
        scaled = self.scaling.transform(rows)
        return np.hstack([learner.probabilities(scaled) for learner in self.learners.values()], dtype=np.float32)

    def join(self, outputs: Matrix) -> Floats:
        """The stack's probabilities, from `outputs`."""
        return self.meta.probabilities(outputs)

    def export(self) -> bytes:
        graph = Graph()
        scaled = self.scaling.export(graph, INPUT)
        outputs = {name: learner.export(graph, scaled) for name, learner in self.learners.items()}
        joined = self.meta.export(graph, graph.add("Concat", *outputs.values(), axis=1))
        return graph.serialise(len(self.training.features), {OUTPUT: joined, **outputs}, len(self.training.classes))


def fit_stack(table: Table, settings: Settings, selection: Selection | None = None) -> Stack:
    """`selection` saves the search, if an earlier stack made it on the same table with the same seed."""
    seconds: dict[str, float] = {}
    training, validation = split(table, settings.validation_share, settings.seed)
    _require_rows(training, validation)
    if len(table.classes) > MAX_CLASSES:
        raise InputError(f"has {len(table.classes):,} classes, and the limit is {MAX_CLASSES}; is --label right?")
    if settings.merge_repeats:
        training = training.merge_repeats()
    with timed(seconds, "selection"):
        selection = selection or select_features(training, settings)
    features = numbers_first(training.select(selection.kept))
    training, validation = training.select(features), validation.select(features)
    with timed(seconds, "scaling"):
        scaling = Scaling(training, settings)
        scaled, stopping = scaling.apply(training), scaling.apply(validation)
    grid = {}
    if settings.grid_search and "ann" in settings.learners:
        from export.steps.ann import search_layers

        with timed(seconds, "grid search"):
            grid = search_layers(oversample(scaled, settings), stopping, settings)
        settings = settings.but(layers=min(grid, key=grid.__getitem__))
    learners, outputs = fit_learners(scaled, stopping, settings, seconds)
    with timed(seconds, "meta-forest"):
        meta = Join(outputs.favour_rare(settings.favour_rare), settings)
    return Stack(settings, training, validation, selection, scaling, learners, meta, grid, seconds)


def fit_learners(
    table: Table, validation: Table, settings: Settings, seconds: dict[str, float]
) -> tuple[dict[str, Learner], Table]:
    """The base learners, and the table of their outputs that the meta-forest learns from."""
    rounds = _rounds(table, settings)
    plan = [(name, number) for name in dict.fromkeys(settings.learners) for number in range(len(rounds))]
    calls = [(name, table, *rounds[number], validation, settings, number == 0) for name, number in plan]
    learners: dict[str, Learner] = {}
    outputs: dict[str, list[Floats]] = {name: [] for name, _ in plan}
    for (name, _), (learner, output, spent) in zip(plan, run_all("learners", _fit_round, calls), strict=True):
        if learner:
            learners[name] = learner
        outputs[name].append(output)
        seconds[name] = seconds.get(name, 0) + spent
    predicted = table.take(np.concatenate([held for _, held in rounds]))
    return learners, replace(predicted, rows=np.hstack([*map(np.vstack, outputs.values())], dtype=np.float32))


def _rounds(table: Table, settings: Settings) -> list[tuple[Indices, Indices]]:
    """The rows that a learner is fitted on, and those that it then predicts. The first round's learner is kept."""
    everything = np.arange(len(table))
    if not settings.stacking:
        return [(everything, everything[:0])]
    if settings.folds == 0:
        return [(everything, everything)]
    if settings.folds == 1:
        base, held = split_rows(table, settings.meta_share, settings.seed + 1)
        _require_rows(table.take(base), table.take(held))
        return [(base, held)]
    pairs = list(folds(table, settings.folds, settings.seed + 1))
    _require_rows(*(table.take(base) for base, _ in pairs))
    return [(everything, everything[:0]), *pairs]


def _fit_round(
    name: LearnerName, table: Table, base: Indices, held: Indices, validation: Table, settings: Settings, keep: bool
) -> tuple[Learner | None, Floats, float]:
    """SMOTE happens here, after the split, so that no made-up row descends from one that is predicted."""
    start = time.perf_counter()
    learner = LEARNERS[name](oversample(table.take(base), settings), validation, settings)
    output = learner.probabilities(table.rows[held]) if len(held) else np.empty((0, len(table.classes)))
    if not np.isfinite(output).all():
        raise InputError(f"the {name} diverged; lower --learning-rate")
    return learner if keep else None, output, time.perf_counter() - start


@contextmanager
def timed(seconds: dict[str, float], step: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[step] = seconds.get(step, 0) + time.perf_counter() - start


def _require_rows(*parts: Table) -> None:
    for part in parts:
        normal, *attacks = part.counts()
        if not normal or not any(attacks):
            lacking = "attack" if normal else "normal"
            raise InputError(f"too few distinct {lacking} rows to both train and validate a model")
