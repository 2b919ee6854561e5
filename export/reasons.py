"""`flowhawk-train explain`: the reasons for one row's score."""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from export.attribution import sampled_values
from export.prediction import decide, score_rows
from export.progress import printable
from sensor.detect.bundle import Bundle, Description, Matrix
from sensor.detect.explain import Reason, explain
from sensor.flows.catalogue import FEATURES

ORDERS = 100


def explain_row(bundle: Bundle, row: Matrix, each_feature: bool) -> dict[str, Any]:
    """An alert's own reasons if the daemon can run the model, and otherwise, or if asked, one for each feature."""
    description = bundle.description
    background = np.array(description.background, np.float32)
    grouped = not each_feature and all(name in FEATURES for name in description.features)
    if grouped:
        reasons = explain(bundle, row).reasons
    else:
        values = sampled_values(partial(score_rows, bundle), row, background, ORDERS)
        reasons = [
            Reason(
                name, shown(description, name, value), shown(description, name, description.percentiles[name][10]), shap
            )
            for name, value, shap in zip(description.features, row.tolist(), values.tolist(), strict=True)
        ]
    return {
        "prediction": description.classes[decide(bundle, bundle.probabilities(row[None]))[0]],
        "score": float(score_rows(bundle, row[None])[0]),
        "base": float(score_rows(bundle, background).mean()),
        "learners": {name: float(score_rows(bundle, row[None], name)[0]) for name in description.learners},
        "method": "exact, for groups of features" if grouped else "sampled, for each feature",
        "reasons": [asdict(reason) for reason in sorted(reasons, key=lambda reason: -abs(reason.shap))],
    }


def shown(description: Description, feature: str, value: float) -> float | str:
    """A number as it is, and a word's code as the word."""
    if feature not in description.levels:
        return value
    return description.levels[feature][int(value)] if 0 <= value < len(description.levels[feature]) else "other"


def format_explanation(explanation: dict[str, Any]) -> str:
    votes = ", ".join(f"{name} {score:.3f}" for name, score in explanation["learners"].items())
    lines = [
        f"{explanation['prediction']}: score {explanation['score']:.3f} ({votes})",
        f"Normal rows score {explanation['base']:.3f}. Shapley values add the rest ({explanation['method']}):",
        f"{'shap':>7}  {'feature':<30} {'value':>12} {'usual':>12}",
    ]
    for reason in explanation["reasons"]:
        value, usual = (each if isinstance(each, str) else f"{each:.7g}" for each in (reason["value"], reason["usual"]))
        lines.append(f"{reason['shap']:+7.3f}  {reason['feature']:<30} {value:>12} {usual:>12}")
    return "\n".join(map(printable, lines))
