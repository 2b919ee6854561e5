"""The meta-learner, which turns the base learners' probabilities, side by side, into the stack's."""

import numpy as np
from scipy.optimize import nnls
from sklearn.ensemble import RandomForestClassifier

from export.graph import Graph
from export.settings import Settings
from export.steps.trees import Trees
from export.table import Floats, Table
from sensor.detect.bundle import Matrix

TIE_MARGIN = 1e-4


class Join:
    """A random forest, blended with a weighted mean of the learners. Without stacking, their plain mean.

    A rare class has too few rows to teach the forest that the learners are right about it. The mean assumes so.
    """

    def __init__(self, outputs: Table, settings: Settings) -> None:
        classes = len(outputs.classes)
        learners = outputs.rows.shape[1] // classes
        self._forest = _fit_forest(outputs, settings) if settings.stacking else None
        self._forest_share = settings.meta_weight if settings.stacking else 0
        shares = _best_shares(outputs) if 0 < self._forest_share < 1 else np.full(learners, 1 / learners)
        self._mean = np.kron((1 - self._forest_share) * shares[:, None], np.eye(classes)).astype(np.float32)

    def probabilities(self, outputs: Matrix) -> Floats:
        mean: Floats = outputs @ self._mean
        return mean + self._forest_share * self._forest.probabilities(outputs) if self._forest else mean

    def export(self, graph: Graph, outputs: str) -> str:
        if not self._forest:
            return graph.add("MatMul", outputs, self._mean)
        forest = self._forest.export(graph, outputs)
        if self._forest_share == 1:
            return forest
        return graph.add("Gemm", outputs, self._mean, forest, beta=self._forest_share)


def _fit_forest(outputs: Table, settings: Settings) -> Trees:
    model = RandomForestClassifier(
        settings.meta_trees,
        max_depth=settings.meta_depth or None,
        min_samples_leaf=settings.meta_leaf,
        max_features=settings.meta_features or "sqrt",
        criterion="entropy",
        random_state=settings.seed,
    )
    forest = Trees(model, outputs)
    # A base forest's outputs are multiples of one vote, and a threshold midway between two can fall exactly on a third.
    # Moved a little, it no longer leaves the branch to rounding, which differs between scikit-learn and onnxruntime.
    for tree in model.estimators_:
        thresholds = tree.tree_.threshold
        thresholds += TIE_MARGIN * np.minimum(thresholds, 1 - thresholds).clip(0)
    return forest


def _best_shares(outputs: Table) -> Floats:
    """The learners' shares in the mean that has the least squared error."""
    classes, roots = len(outputs.classes), np.sqrt(outputs.weights)[:, None]
    columns = np.hsplit(outputs.rows * roots, outputs.rows.shape[1] // classes)
    truth = np.eye(classes)[outputs.labels] * roots
    weights = nnls(np.column_stack([column.ravel() for column in columns]), truth.ravel())[0] + np.finfo(float).eps
    shares: Floats = weights / weights.sum()
    return shares
