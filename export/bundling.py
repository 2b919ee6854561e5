"""Turns a fitted stack into a bundle: `make_bundle(stack, name)`, then `save(folder)` on the result."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from export.prediction import run_graph, score_rows
from export.splits import draw
from export.stack import Stack
from export.table import Floats, Indices, Table
from sensor import __version__
from sensor.detect.bundle import Bundle, Description, Matrix
from sensor.detect.classes import ATTACK_CLASSES, AttackClass
from sensor.errors import InputError

MAX_DISAGREEMENT = 1e-4
BACKGROUND_HALVINGS = 3  # 8 rows
NORMAL_SAMPLE = 20_000
IMPORTANCE_ROWS = 1000


def make_bundle(
    stack: Stack,
    name: str,
    *,
    held_out: Table | None = None,
    typical: Table | None = None,
    attack_classes: Mapping[str, AttackClass] | None = None,
    provenance: Mapping[str, Any] | None = None,
    **fields: Any,
) -> Bundle:
    """Exports the stack, and raises InputError unless the graph agrees with it.

    They are compared on the validation rows and on `held_out`. A class named like an alert's class maps to it without
    `attack_classes`. `fields` sets any other field of the description, such as `threshold` or `evidence`.
    Usual values come from the normal rows of `typical`, which are by default those of training.
    """
    training, validation, settings = stack.training, stack.validation, stack.settings
    typical = (
        training if typical is None else typical.select(training.features).recode(training.levels, training.classes)
    )
    normal = _normal_sample(typical, settings.seed)
    alert_classes = {str(label): label for label in ATTACK_CLASSES if label in training.classes}
    draft = Description(
        name=name,
        features=list(training.features),
        levels={feature: list(values) for feature, values in training.levels.items()},
        classes=list(training.classes),
        attack_classes={**alert_classes, **(attack_classes or {})},
        learners=list(stack.learners),
        background=normal[:1].tolist(),
        percentiles=_percentiles(normal, typical),
    )
    graph = stack.export()
    bundle = Bundle(draft, graph)
    unseen = [validation.rows] if held_out is None else [validation.rows, held_out.select(training.features).rows]
    measured = {
        "threshold": _threshold(bundle, validation, settings.false_alarms),
        "background": _background(bundle, stack, normal).tolist(),
        "importance": _importance(bundle, draw(validation, IMPORTANCE_ROWS, settings.seed).rows),
        "provenance": {
            "flowhawk": __version__,
            "training_rows": len(training),
            "parity": check_parity(stack, bundle, np.vstack(unseen)),
            "settings": msgspec.to_builtins(settings),
            **(provenance or {}),
        },
    }
    return Bundle(msgspec.structs.replace(draft, **(measured | fields)), graph)


def check_parity(stack: Stack, bundle: Bundle, rows: Matrix) -> dict[str, int]:
    trained, exported = stack.probabilities(rows), run_graph(bundle, rows)
    chosen = np.take_along_axis(trained, exported.argmax(axis=1, keepdims=True), axis=1)[:, 0]
    # Where the forest's vote is tied, either class is the trained model's answer.
    differing = int((~np.isclose(chosen, trained.max(axis=1), rtol=0, atol=1e-6) | np.isnan(exported[:, 0])).sum())
    if differing > MAX_DISAGREEMENT * len(rows):
        raise InputError(
            f"ONNX and the trained models give another class for {differing:,} of {len(rows):,} held-out rows, "
            "so no bundle was written; try another --seed"
        )
    return {"rows": len(rows), "differing": differing}


def _normal_sample(table: Table, seed: int) -> Matrix:
    """Normal rows, each as likely as its weight."""
    normal = np.flatnonzero(table.labels == 0)
    chances = table.weights[normal] / table.weights[normal].sum()
    return table.take(np.random.default_rng(seed).choice(normal, NORMAL_SAMPLE, p=chances)).rows


def _percentiles(normal: Matrix, table: Table) -> dict[str, list[float]]:
    everything = table.rows[table.labels == 0]
    percentiles = np.percentile(normal, range(0, 101, 5), axis=0, method="nearest")
    percentiles[0], percentiles[-1] = everything.min(axis=0), everything.max(axis=0)
    for column, feature in enumerate(table.features):
        if feature in table.levels:
            codes, counts = np.unique(normal[:, column], return_counts=True)
            percentiles[:, column] = codes[counts.argmax()]
    return dict(zip(table.features, percentiles.T.tolist(), strict=True))


def _threshold(bundle: Bundle, validation: Table, false_alarms: float) -> float:
    if not false_alarms:
        return 0.5
    normal = validation.take(validation.labels == 0)
    scores = score_rows(bundle, normal.rows)
    highest_passed = np.quantile(scores, 1 - false_alarms, weights=normal.weights, method="inverted_cdf")
    return float(np.clip(np.floor(float(highest_passed) * 1000 + 1) / 1000, 0.5, 1))


def _background(bundle: Bundle, stack: Stack, normal: Matrix) -> Matrix:
    """Real rows that each stand for an equal share of the normal traffic that the model passes.

    The rows are halved along their widest direction, again and again, and each part gives its most central row.
    k-means would spend some of so few rows on outliers.
    """
    scores = score_rows(bundle, normal)
    normal = normal[scores <= np.quantile(scores, 0.9)]
    scaled = stack.scaling.transform(normal).astype(np.float64)
    parts = [np.arange(len(normal))]
    for _ in range(BACKGROUND_HALVINGS):
        parts = [half for part in parts for half in np.array_split(part[_along_widest(scaled[part])], 2)]
    central = [part[np.abs(scaled[part] - np.median(scaled[part], axis=0)).sum(axis=1).argmin()] for part in parts]
    return normal[central]


def _along_widest(rows: Floats) -> Indices:
    centred = rows - rows.mean(axis=0)
    _, directions = np.linalg.eigh(centred.T @ centred)
    return np.argsort(centred @ directions[:, -1], kind="stable")


def _importance(bundle: Bundle, rows: Matrix) -> dict[str, float]:
    """How far the score moves when a feature is taken from another row. `rows` are in random order."""
    scores = score_rows(bundle, rows)
    shifts = {}
    for column, feature in enumerate(bundle.description.features):
        mixed = rows.copy()
        mixed[:, column] = np.roll(rows[:, column], 1)
        shifts[feature] = float(np.abs(score_rows(bundle, mixed) - scores).mean())
    total = sum(shifts.values()) or 1
    return {feature: round(shift / total, 5) for feature, shift in shifts.items()}
