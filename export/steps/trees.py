"""Learners made of trees."""

from typing import Any

import numpy as np
import onnx
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier

from export.graph import ML_OPSET, OPSET, Graph
from export.settings import Settings
from export.table import Floats, Table
from sensor.detect.bundle import Matrix


class Trees:
    """A fitted classifier with scikit-learn's interface. A class that its rows lack gets probability 0."""

    def __init__(self, model: Any, table: Table) -> None:
        present, labels = np.unique(table.labels, return_inverse=True)
        self.model = model.fit(table.rows, labels, sample_weight=table.weights)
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


def fit_meta_forest(outputs: Table, settings: Settings) -> Trees:
    forest = RandomForestClassifier(
        settings.meta_trees,
        max_depth=settings.meta_depth or None,
        min_samples_leaf=settings.meta_leaf,
        max_features=settings.meta_features,
        criterion="entropy",
        random_state=settings.seed,
        n_jobs=-1,
    )
    return Trees(forest, outputs)
