"""From raw features to the columns that learners see."""

from dataclasses import replace

import numpy as np
from onnx import TensorProto
from onnx.helper import np_dtype_to_tensor_dtype
from sklearn.preprocessing import StandardScaler

from export.graph import Graph
from export.settings import Settings
from export.steps.quantiles import Quantiles
from export.table import Table
from sensor.detect.bundle import Matrix

MAX_ONE_HOT = 100  # columns for one word: its commonest values
MIN_RAMP = 1e-3  # a steeper one would magnify rounding errors


class Standard:
    """Zero mean and unit variance, after log1p if asked. The logarithm keeps the sign if training had negatives."""

    def __init__(self, numbers: Matrix, settings: Settings) -> None:
        self._log = settings.scaling == "log"
        self._signed = bool((numbers < 0).any())
        # XGBoost splits exactly on training values, and float32 logarithms differ between libraries in the last bit.
        self._precision = np.dtype(np.float64 if "xgboost" in settings.learners else np.float32)
        scaler = StandardScaler().fit(self._compress(numbers))
        self._mean, self._deviation = scaler.mean_.astype(np.float32), scaler.scale_.astype(np.float32)

    def _compress(self, numbers: Matrix) -> Matrix:
        if not self._log:
            return numbers
        compressed: Matrix = np.log(np.abs(numbers, dtype=self._precision) + 1).astype(np.float32) * np.sign(numbers)
        return compressed if self._signed else np.maximum(compressed, 0)

    def transform(self, numbers: Matrix) -> Matrix:
        scaled: Matrix = (self._compress(numbers) - self._mean) / self._deviation
        return scaled

    def export(self, graph: Graph, numbers: str) -> str:
        if self._log:
            size = graph.add("Abs" if self._signed else "Relu", numbers)
            size = graph.add("Cast", size, to=np_dtype_to_tensor_dtype(self._precision))
            size = graph.add("Log", graph.add("Add", size, np.ones((), self._precision)))
            size = graph.add("Cast", size, to=TensorProto.FLOAT)
            numbers = graph.add("Mul", size, graph.add("Sign", numbers)) if self._signed else size
        return graph.add("Div", graph.add("Sub", numbers, self._mean), self._deviation)


class Ramps:
    """Columns that each rise from 0 to 1 between two neighbouring quantiles of a number.

    They let a network or a linear SVM single out a narrow range of values, as a tree does.
    """

    def __init__(self, numbers: Matrix, pieces: int) -> None:
        quantiles = np.quantile(numbers, np.linspace(0, 1, pieces + 1), axis=0, method="nearest")
        widths = np.diff(quantiles, axis=0)
        is_wide = widths > MIN_RAMP
        is_wide &= is_wide.sum(axis=0) > 1  # a single ramp would only repeat its number
        self._slopes = np.eye(numbers.shape[1], dtype=np.float32)[:, np.nonzero(is_wide)[1]] / widths[is_wide]
        self._offsets = -quantiles[:-1][is_wide] / widths[is_wide]

    def __len__(self) -> int:
        return len(self._offsets)

    def transform(self, numbers: Matrix) -> Matrix:
        ramps: Matrix = np.clip(numbers @ self._slopes + self._offsets, 0, 1)
        return ramps

    def export(self, graph: Graph, numbers: str) -> str:
        return graph.add("Clip", graph.affine(numbers, self._slopes, self._offsets), np.float32(0), np.float32(1))


def numbers_first(table: Table) -> list[str]:
    """The order of features that `Scaling` needs, which lets its graph cut a row in two instead of picking columns."""
    return sorted(table.features, key=lambda name: name in table.levels)


class Scaling:
    """Scales the numbers and spreads the words over columns. Without `one_hot`, a word's code counts as a number."""

    def __init__(self, table: Table, settings: Settings) -> None:
        self._width = len(table.features)
        self._numbers = self._width - (len(table.levels) if settings.one_hot else 0)
        numbers, words = np.hsplit(table.rows, [self._numbers])
        self._scaler: Standard | Quantiles | None = None
        self._ramps = None
        if self._numbers:
            self._scaler = Quantiles(numbers) if settings.scaling == "quantile" else Standard(numbers, settings)
            self._ramps = Ramps(self._scaler.transform(numbers), settings.pieces) if settings.pieces else None
        pairs = [(word, code) for word, codes in enumerate(words.T) for code in _commonest(codes)]
        self._word_of_column = np.array([word for word, _ in pairs], np.intp)
        self._code_of_column = np.array([code for _, code in pairs], np.float32)

    def transform(self, rows: Matrix) -> Matrix:
        numbers, words = np.hsplit(rows, [self._numbers])
        scaled = self._scaler.transform(numbers) if self._scaler else numbers
        ramps = [self._ramps.transform(scaled)] if self._ramps else []
        return np.hstack([scaled, *ramps, words[:, self._word_of_column] == self._code_of_column], dtype=np.float32)

    def apply(self, table: Table) -> Table:
        rows = self.transform(table.rows)
        return replace(table, rows=rows, features=tuple(map(str, range(rows.shape[1]))), levels={})

    def export(self, graph: Graph, rows: str) -> str:
        parts = []
        if self._scaler:
            parts.append(self._scaler.export(graph, graph.columns(rows, 0, self._numbers)))
        if self._ramps:
            parts.append(self._ramps.export(graph, parts[0]))
        if words := self._width - self._numbers:
            # In onnxruntime a matrix product repeats columns faster than Gather does.
            repeat = np.eye(words, dtype=np.float32)[:, self._word_of_column]
            codes = graph.add("MatMul", graph.columns(rows, self._numbers, self._width), repeat)
            parts.append(graph.add("Cast", graph.add("Equal", codes, self._code_of_column), to=TensorProto.FLOAT))
        return graph.add("Concat", *parts, axis=1)


def _commonest(codes: Matrix) -> Matrix:
    values, counts = np.unique(codes, return_counts=True)
    return np.sort(values[np.argsort(-counts, kind="stable")[:MAX_ONE_HOT]])
