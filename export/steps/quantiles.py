"""RobustScaler, then QuantileTransformer to a normal distribution.

skl2onnx converts only the uniform kind, so the graph is written here. It works in float64 and gives the same float32
as scikit-learn: XGBoost splits exactly on training values, where the last bit decides the branch.
"""

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from onnx import TensorProto
from scipy.special import ndtri
from sklearn.preprocessing import QuantileTransformer, RobustScaler

from export.graph import Graph
from export.table import Floats
from sensor.detect.bundle import Matrix

QUANTILES = 1000
EDGE = 1e-7  # scikit-learn's BOUNDS_THRESHOLD
LEAST_TAIL = EDGE - np.spacing(1)
DEGREE = 32


class Quantiles:
    def __init__(self, numbers: Matrix) -> None:
        self._robust = RobustScaler()
        self._normal = QuantileTransformer(
            n_quantiles=min(QUANTILES, len(numbers)), output_distribution="normal", subsample=None
        )
        self._normal.fit(self._robust.fit_transform(numbers.astype(np.float64)))

    def transform(self, numbers: Matrix) -> Matrix:
        scaled: Floats = self._normal.transform(self._robust.transform(numbers.astype(np.float64)))
        return scaled.astype(np.float32)

    def export(self, graph: Graph, numbers: str) -> str:
        centred = graph.add("Sub", graph.add("Cast", numbers, to=TensorProto.DOUBLE), self._robust.center_)
        scaled = graph.add("Div", centred, self._robust.scale_)
        knots = self._normal.quantiles_.T
        shares = _shares(graph, scaled, knots, self._normal.references_)
        is_top = graph.add("Greater", graph.add("Add", scaled, np.float64(EDGE)), knots[:, -1])
        is_bottom = graph.add("Less", graph.add("Sub", scaled, np.float64(EDGE)), knots[:, 0])
        shares = graph.add("Where", is_bottom, np.float64(0), graph.add("Where", is_top, np.float64(1), shares))
        return graph.add("Cast", _probit(graph, shares), to=TensorProto.FLOAT)


def _shares(graph: Graph, values: str, knots: Floats, references: Floats) -> str:
    """The empirical distribution function of each column, whose quantiles are a row of `knots`."""
    columns, count = knots.shape
    depth = (count - 1).bit_length()

    def flat(table: Floats) -> Floats:
        return np.pad(table, [(0, 0), (0, 2**depth - table.shape[1])], constant_values=np.inf).ravel()

    # A binary search of all columns at once, for the last knot at or below each value.
    zeros = graph.add("Cast", graph.add("Less", values, values), to=TensorProto.INT32)
    place = graph.add("Add", zeros, np.arange(columns, dtype=np.int32) * np.int32(2**depth))
    all_knots = graph.add("Identity", flat(knots))
    for bit in reversed(range(depth)):
        further = graph.add("Add", place, np.int32(2**bit))
        is_reached = graph.add("LessOrEqual", graph.add("Gather", all_knots, further), values)
        place = graph.add("Where", is_reached, further, place)

    gaps = np.diff(knots, append=np.inf)
    slopes = np.diff(references, append=1) / np.where(gaps > 0, gaps, np.inf)
    # A value that fills several knots takes the middle of their shares.
    middles = np.array([(references + references[np.searchsorted(column, column)]) / 2 for column in knots])
    knot = graph.add("Gather", all_knots, place)
    rise = graph.add("Mul", graph.add("Sub", values, knot), graph.add("Gather", flat(slopes), place))
    between = graph.add("Add", rise, graph.add("Gather", flat(np.broadcast_to(references, knots.shape)), place))
    is_between = graph.add("Greater", values, knot)
    return graph.add("Where", is_between, between, graph.add("Gather", flat(middles), place))


def _probit(graph: Graph, shares: str) -> str:
    """The normal quantile function, which ONNX lacks. In t = sqrt(-2 ln tail) it is smooth enough for a polynomial."""
    domain = np.sqrt(-2 * np.log([0.5, LEAST_TAIL]))
    fitted = Chebyshev.interpolate(lambda t: -ndtri(np.exp(-(t**2) / 2)), DEGREE, domain)
    offset, scale = fitted.mapparms()
    tail = graph.add("Max", graph.add("Min", shares, graph.add("Sub", np.float64(1), shares)), np.float64(LEAST_TAIL))
    t = graph.add("Sqrt", graph.add("Mul", graph.add("Log", tail), np.float64(-2)))
    x = graph.add("Add", graph.add("Mul", t, np.float64(scale)), np.float64(offset))
    *coefficients, leading = fitted.convert(domain, Polynomial).coef
    size = graph.add("Identity", np.float64(leading))
    for coefficient in reversed(coefficients):
        size = graph.add("Add", graph.add("Mul", size, x), np.float64(coefficient))
    return graph.add("Mul", size, graph.add("Sign", graph.add("Sub", shares, np.float64(0.5))))
