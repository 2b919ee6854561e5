"""Scoring a whole table through a bundle's graph."""

import csv
import io
from typing import TextIO

import numpy as np

from export.progress import printable
from export.table import Indices
from sensor.detect.bundle import OUTPUT, Bundle, Matrix

BATCH_ROWS = 2048
FORMULA_STARTS = ("=", "+", "-", "@")


def run_graph(bundle: Bundle, rows: Matrix, output: str = OUTPUT) -> Matrix:
    """`Bundle.probabilities` in batches, which bounds memory and stays in the processor's cache."""
    starts = range(0, len(rows), BATCH_ROWS)
    return np.vstack([bundle.probabilities(rows[start : start + BATCH_ROWS], output) for start in starts])


def score_rows(bundle: Bundle, rows: Matrix, output: str = OUTPUT) -> Matrix:
    return bundle.scores(run_graph(bundle, rows, output))


def decide(bundle: Bundle, probabilities: Matrix) -> Indices:
    """Each row's class as the daemon sees it: normal below the threshold, otherwise the likeliest attack."""
    attacks = probabilities.copy()
    attacks[:, bundle.normal] = -1
    return np.where(bundle.scores(probabilities) >= bundle.description.threshold, attacks.argmax(axis=1), bundle.normal)


def write_predictions(bundle: Bundle, rows: Matrix, out: TextIO) -> None:
    probabilities = run_graph(bundle, rows)
    # Class names come from a data file, and a spreadsheet must not take one for a formula.
    names = [printable(f"'{name}" if name.startswith(FORMULA_STARTS) else name) for name in bundle.description.classes]
    predictions = np.array(names, object)[decide(bundle, probabilities)]
    scores = map("{:.6f}".format, bundle.scores(probabilities).tolist())
    text = io.StringIO()  # one write, even where standard output is unbuffered
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["prediction", "score"])
    writer.writerows(zip(predictions.tolist(), scores, strict=True))
    out.write(text.getvalue())
