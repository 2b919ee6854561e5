"""Learners made of trees."""

from typing import Any

import numpy as np
import onnx
from onnxmltools import convert_xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from scipy.special import softmax
from skl2onnx import to_onnx
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from export.graph import ML_OPSET, OPSET, Graph
from export.settings import Settings
from export.table import Floats, Table
from sensor.detect.bundle import Matrix

POWERS, TINY = np.geomspace(1, 4096, 25, dtype=np.float32), np.float32(1e-30)


class Trees:
    """A fitted classifier with scikit-learn's interface. A class that its rows lack gets probability 0."""

    def __init__(self, model: Any, table: Table) -> None:
        present, labels = np.unique(table.labels, return_inverse=True)
        self.model = model.fit(table.rows, labels, sample_weight=table.weights)
        if hasattr(model, "n_jobs"):
            model.n_jobs = 1  # threads would add up the trees in any order
        self._widen = np.eye(len(table.classes), dtype=np.float32)[present]

    def probabilities(self, rows: Matrix) -> Floats:
        result: Floats = self.model.predict_proba(rows) @ self._widen
        return result

    def export(self, graph: Graph, rows: str) -> str:
        probabilities = graph.embed(self._convert(), rows)
        present, classes = self._widen.shape
        return probabilities if present == classes else graph.add("MatMul", probabilities, self._widen)

    def _convert(self) -> onnx.ModelProto:
        example = np.zeros((1, self.model.n_features_in_), np.float32)
        opsets = {"": OPSET, "ai.onnx.ml": ML_OPSET}
        model: onnx.ModelProto = to_onnx(self.model, example, options={"zipmap": False}, target_opset=opsets)
        return model


class BoostedTrees(Trees):
    def _convert(self) -> onnx.ModelProto:
        inputs = [("rows", FloatTensorType([None, self.model.n_features_in_]))]
        model: onnx.ModelProto = convert_xgboost(self.model, initial_types=inputs)
        return model


class SharpenedTrees(Trees):
    """AdaBoost's probabilities all lie near an even share. This raises them to the power that fits validation rows."""

    def __init__(self, model: Any, table: Table, validation: Table) -> None:
        super().__init__(model, table)
        logs = self._logs(validation.rows)

        def loss(power: np.float32) -> float:
            errors = softmax(logs * power, axis=1) - np.eye(logs.shape[1])[validation.labels]
            return float(validation.weights @ (errors**2).sum(axis=1))

        self._power = min(POWERS, key=loss)

    def _logs(self, rows: Matrix) -> Floats:
        logs: Floats = np.log(super().probabilities(rows) + TINY)
        return logs

    def probabilities(self, rows: Matrix) -> Floats:
        result: Floats = softmax(self._logs(rows) * self._power, axis=1)
        return result

    def export(self, graph: Graph, rows: str) -> str:
        logs = graph.add("Log", graph.add("Add", super().export(graph, rows), TINY))
        return graph.add("Softmax", graph.add("Mul", logs, self._power), axis=1)


def fit_xgboost(training: Table, validation: Table, settings: Settings) -> Trees:
    model = XGBClassifier(
        n_estimators=settings.boost_rounds,
        max_depth=settings.boost_depth,
        learning_rate=settings.boost_rate,
        colsample_bynode=settings.boost_features,
        random_state=settings.seed,
        n_jobs=1,
    )
    return BoostedTrees(model, training)


def fit_adaboost(training: Table, validation: Table, settings: Settings) -> Trees:
    """Its trees are just deep enough to have a leaf for each class: for two, the usual stumps."""
    tree = DecisionTreeClassifier(max_depth=(len(training.classes) - 1).bit_length())
    model = AdaBoostClassifier(tree, n_estimators=settings.boost_rounds, random_state=settings.seed)
    return SharpenedTrees(model, training, validation)


def fit_forest(training: Table, validation: Table, settings: Settings) -> Trees:
    forest = RandomForestClassifier(
        settings.forest_trees, min_samples_leaf=settings.forest_leaf, random_state=settings.seed, n_jobs=1
    )
    return Trees(forest, training)
