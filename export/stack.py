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
from export.settings import LearnerName, Settings
from export.splits import split
from export.steps.scaling import Scaling, numbers_first
from export.steps.selection import Selection, select_features
from export.steps.svm import Svm
from export.steps.trees import Trees, fit_meta_forest
from export.table import Floats, Table
from sensor.detect.bundle import INPUT, OUTPUT, Matrix
from sensor.errors import InputError


class Learner(Protocol):
    def probabilities(self, rows: Matrix) -> Floats:
        """One column for each of the table's classes."""

    def export(self, graph: Graph, rows: str) -> str:
        """Adds the nodes that compute `probabilities`."""


def _fit_ann(training: Table, validation: Table, settings: Settings) -> Learner:
    from export.steps.ann import Ann  # TensorFlow takes seconds to load, and not every stack needs it

    return Ann(training, validation, settings)


LEARNERS: dict[LearnerName, Callable[[Table, Table, Settings], Learner]] = {"ann": _fit_ann, "svm": Svm}


@dataclass(frozen=True)
class Stack:
    settings: Settings
    #: Unscaled, with the selected features in the graph's order: numbers, then words.
    training: Table
    validation: Table
    selection: Selection
    scaling: Scaling
    learners: dict[str, Learner]
    #: Without one, the base learners are averaged.
    meta: Trees | None
    #: Wall time of each step.
    seconds: dict[str, float]

    def probabilities(self, rows: Matrix) -> Floats:
        """From the trained models, not from ONNX. `rows` has the features of `training`."""
        return self.join(_outputs(self.learners, self.scaling.transform(rows)))

    def join(self, outputs: Matrix) -> Floats:
        """The stack's probabilities, from those of the base learners side by side."""
        if self.meta:
            return self.meta.probabilities(outputs)
        mean: Floats = np.mean(np.hsplit(outputs, len(self.learners)), axis=0)
        return mean

    def export(self) -> bytes:
        graph = Graph()
        scaled = self.scaling.export(graph, INPUT)
        outputs = {name: learner.export(graph, scaled) for name, learner in self.learners.items()}
        if self.meta:
            joined = self.meta.export(graph, graph.add("Concat", *outputs.values(), axis=1))
        else:
            joined = graph.add("Mean", *outputs.values())
        return graph.serialise(len(self.training.features), {OUTPUT: joined, **outputs}, len(self.training.classes))


def fit_stack(table: Table, settings: Settings) -> Stack:
    seconds: dict[str, float] = {}
    training, validation = split(table, settings.validation_share, settings.seed)
    _require_rows(training, validation)
    with timed(seconds, "selection"):
        selection = select_features(training, settings)
    features = numbers_first(training.select(selection.kept))
    training, validation = training.select(features), validation.select(features)
    with timed(seconds, "scaling"):
        scaling = Scaling(training, settings)
        scaled, stopping = scaling.apply(training), scaling.apply(validation)
    base, unseen = split(scaled, settings.meta_share, settings.seed + 1)
    _require_rows(base, unseen)
    learners: dict[str, Learner] = {}
    for name in settings.learners:
        with timed(seconds, name):
            learners[name] = LEARNERS[name](base, stopping, settings)
    with timed(seconds, "meta-forest"):
        meta = fit_meta_forest(replace(unseen, rows=_outputs(learners, unseen.rows)), settings)
    return Stack(settings, training, validation, selection, scaling, learners, meta, seconds)


@contextmanager
def timed(seconds: dict[str, float], step: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[step] = seconds.get(step, 0) + time.perf_counter() - start


def _outputs(learners: dict[str, Learner], rows: Matrix) -> Matrix:
    return np.hstack([learner.probabilities(rows) for learner in learners.values()], dtype=np.float32)


def _require_rows(*parts: Table) -> None:
    for part in parts:
        normal, *attacks = part.counts()
        if not normal or not any(attacks):
            lacking = "attack" if normal else "normal"
            raise InputError(f"too few distinct {lacking} rows to both train and validate a model")
