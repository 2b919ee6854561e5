"""From raw features to the columns that learners see."""

from dataclasses import replace

import numpy as np
from onnx import TensorProto
from sklearn.preprocessing import StandardScaler

from export.graph import Graph
from export.settings import Settings
from export.table import Floats, Table
from sensor.detect.bundle import Matrix

MAX_ONE_HOT = 100  # columns for one word: its commonest values


class Standard:
    """Zero mean and unit variance, after log1p if asked. The logarithm keeps the sign if training had negatives."""

    def __init__(self, numbers: Matrix, log: bool) -> None:
        self._log = log
        self._signed = bool((numbers < 0).any())
        self._scaler = StandardScaler().fit(self._compress(numbers))

    def _compress(self, numbers: Matrix) -> Matrix:
        if not self._log:
            return numbers
        compressed: Matrix = np.log1p(np.abs(numbers)) * np.sign(numbers)
        return compressed if self._signed else np.maximum(compressed, 0)

    def transform(self, numbers: Matrix) -> Floats:
        scaled: Floats = self._scaler.transform(self._compress(numbers))
        return scaled

    def export(self, graph: Graph, numbers: str) -> str:
        if self._log:
            size = graph.add(
                "Log", graph.add("Add", graph.add("Abs" if self._signed else "Relu", numbers), np.float32(1))
            )
            numbers = graph.add("Mul", size, graph.add("Sign", numbers)) if self._signed else size
        centred = graph.add("Sub", numbers, self._scaler.mean_.astype(np.float32))
        return graph.add("Div", centred, self._scaler.scale_.astype(np.float32))


def numbers_first(table: Table) -> list[str]:
    """The order of features that `Scaling` needs, which lets its graph cut a row in two instead of picking columns."""
    return sorted(table.features, key=lambda name: name in table.levels)


class Scaling:
    """Scales the numbers and spreads the words over columns. Without `one_hot`, a word's code counts as a number."""

    def __init__(self, table: Table, settings: Settings) -> None:
        self._width = len(table.features)
        self._numbers = self._width - (len(table.levels) if settings.one_hot else 0)
        numbers, words = np.hsplit(table.rows, [self._numbers])
        self._scaler = Standard(numbers, log=settings.scaling == "log") if self._numbers else None
        pairs = [(word, code) for word, codes in enumerate(words.T) for code in _commonest(codes)]
        self._word_of_column = np.array([word for word, _ in pairs], np.intp)
        self._code_of_column = np.array([code for _, code in pairs], np.float32)

    def transform(self, rows: Matrix) -> Matrix:
        numbers, words = np.hsplit(rows, [self._numbers])
        scaled = self._scaler.transform(numbers) if self._scaler else numbers
        return np.hstack([scaled, words[:, self._word_of_column] == self._code_of_column], dtype=np.float32)

    def apply(self, table: Table) -> Table:
        rows = self.transform(table.rows)
        return replace(table, rows=rows, features=tuple(map(str, range(rows.shape[1]))), levels={})

    def export(self, graph: Graph, rows: str) -> str:
        parts = []
        if self._scaler:
            parts.append(self._scaler.export(graph, graph.columns(rows, 0, self._numbers)))
        if words := self._width - self._numbers:
            # In onnxruntime a matrix product repeats columns faster than Gather does.
            repeat = np.eye(words, dtype=np.float32)[:, self._word_of_column]
            codes = graph.add("MatMul", graph.columns(rows, self._numbers, self._width), repeat)
            parts.append(graph.add("Cast", graph.add("Equal", codes, self._code_of_column), to=TensorProto.FLOAT))
        return graph.add("Concat", *parts, axis=1)


def _commonest(codes: Matrix) -> Matrix:
    values, counts = np.unique(codes, return_counts=True)
    return np.sort(values[np.argsort(-counts, kind="stable")[:MAX_ONE_HOT]])
