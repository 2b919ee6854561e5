"""The support vector machine, linear or with an RBF kernel, and the probabilities fitted to its margins.

Both kinds are kept as matrices: ONNX's own SVM operator loops over support vectors, a row at a time.
"""

import warnings
from itertools import combinations

import numpy as np
from onnx import TensorProto
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, LinearSVC

from export.graph import Graph
from export.settings import Settings
from export.splits import thin
from export.table import Floats, Table
from sensor.detect.bundle import Matrix

CALIBRATION_ROWS = 20_000
KERNEL_ROWS = 2048  # at a time, to bound the kernel matrix
IMPOSSIBLE = -1e4  # the logit of a class that training did not have

# Iterations are capped to bound the time. What an unfinished fit is worth shows in the report.
warnings.filterwarnings("ignore", category=ConvergenceWarning)


class Margins:
    """The decision values: one for each class against the rest if linear, one for each pair of classes if RBF."""

    def __init__(self, table: Table, settings: Settings) -> None:
        self._vectors: Floats | None = None
        if settings.svm_kernel == "linear":
            self.machine = LinearSVC(C=settings.svm_c, dual=False, tol=1e-3, max_iter=50)
            self.machine.fit(table.rows, table.labels, table.weights)
            self.weights: Floats = self.machine.coef_.T
        else:
            self._gamma = 1 / float(table.rows.var(axis=0).sum() or 1)
            self.machine = SVC(C=settings.svm_c, gamma=self._gamma, decision_function_shape="ovo", cache_size=400)
            self.machine.fit(table.rows, table.labels, table.weights)
            self._vectors = self.machine.support_vectors_
            self.weights = _pair_weights(self.machine)
        self.bias: Floats = self.machine.intercept_

    def __call__(self, rows: Matrix) -> Floats:
        chunks = (rows[start : start + KERNEL_ROWS] for start in range(0, len(rows), KERNEL_ROWS))
        margins: Floats = np.vstack([self._basis(chunk) @ self.weights for chunk in chunks]) + self.bias
        return margins

    def _basis(self, rows: Matrix) -> Floats:
        if self._vectors is None:
            return rows
        kernel: Floats = rbf_kernel(rows.astype(np.float64), self._vectors, self._gamma)
        return kernel

    def export_mapped(self, graph: Graph, rows: str, slopes: Floats, offsets: Floats) -> str:
        """`margins @ slopes + offsets`, folded into one product."""
        weights, bias = self.weights @ slopes, self.bias @ slopes + offsets
        if self._vectors is None:
            return graph.affine(rows, weights, bias)
        # Thousands of large terms cancel here, which float32 gets wrong in the third decimal.
        rows = graph.add("Cast", rows, to=TensorProto.DOUBLE)
        towards = graph.add("Gemm", rows, 2 * self._gamma * self._vectors.T, -self._gamma * (self._vectors**2).sum(1))
        own = graph.add("Mul", graph.add("ReduceSumSquare", rows, axes=[1]), np.float64(self._gamma))
        kernel = graph.add("Exp", graph.add("Sub", towards, own))
        return graph.add("Cast", graph.add("Gemm", kernel, weights, bias), to=TensorProto.FLOAT)


def _pair_weights(machine: SVC) -> Floats:
    """Unpacks libsvm's `dual_coef_` into one column for each pair of classes."""
    ends = np.cumsum(machine.n_support_)
    spans = [slice(end - count, end) for end, count in zip(ends, machine.n_support_, strict=True)]
    weights = np.zeros((ends[-1], len(machine.intercept_)))
    for column, (first, second) in enumerate(combinations(range(len(spans)), 2)):
        weights[spans[first], column] = machine.dual_coef_[second - 1, spans[first]]
        weights[spans[second], column] = machine.dual_coef_[first, spans[second]]
    return weights


class Svm:
    """Platt scaling for any number of classes: a logistic regression on the margins, which restores class shares."""

    def __init__(self, training: Table, validation: Table, settings: Settings) -> None:
        self.margins = Margins(thin(training, settings.svm_rows, settings.seed), settings)
        sample = thin(training, CALIBRATION_ROWS, settings.seed + 1, reweigh=True)
        platt = LogisticRegression(max_iter=60).fit(self.margins(sample.rows), sample.labels, sample.weights)
        fitted = platt.classes_[-len(platt.coef_) :]  # of two classes, only the second has coefficients
        self._slopes = np.zeros((platt.n_features_in_, len(training.classes)))
        self._slopes[:, fitted] = platt.coef_.T
        self._offsets = np.where(sample.counts() > 0, 0, IMPOSSIBLE)
        self._offsets[fitted] = platt.intercept_

    def probabilities(self, rows: Matrix) -> Floats:
        result: Floats = softmax(self.margins(rows) @ self._slopes + self._offsets, axis=1)
        return result

    def export(self, graph: Graph, rows: str) -> str:
        return graph.add("Softmax", self.margins.export_mapped(graph, rows, self._slopes, self._offsets), axis=1)
