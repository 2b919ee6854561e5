"""How well predictions match the labels of held-out rows."""

from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score, precision_recall_fscore_support, roc_auc_score

from export.table import Floats, Indices, Table

#: A smaller class has at most one test row, so its F1 is a coin toss.
MIN_CLASS_ROWS = 4


def counted_classes(training: Table, test: Table) -> Indices:
    """Those in the macro average: they occur in the test rows, and have MIN_CLASS_ROWS rows in all."""
    total = test.counts() + np.bincount(training.labels, minlength=len(test.classes))
    return np.flatnonzero((test.counts() > 0) & (total >= MIN_CLASS_ROWS))


def evaluate(test: Table, predicted: Indices, scores: Floats, counted: Indices) -> dict[str, Any]:
    """Every row counts once, whatever its weight. The areas are for attack against normal."""
    size = len(test.classes)
    precision, recall, f1, rows = precision_recall_fscore_support(
        test.labels, predicted, labels=range(size), zero_division=0
    )
    is_attack = test.labels != 0
    mixed = is_attack.any() and not is_attack.all()
    return {
        "accuracy": float(np.mean(predicted == test.labels)),
        "macro_f1": float(f1[counted].mean()) if len(counted) else None,
        "macro_f1_all_classes": float(f1[rows > 0].mean()),
        "detection_rate": float(np.mean(predicted[is_attack] != 0)) if is_attack.any() else None,
        "false_alarm_rate": None if is_attack.all() else float(np.mean(predicted[~is_attack] != 0)),
        "roc_auc": float(roc_auc_score(is_attack, scores)) if mixed else None,
        "average_precision": float(average_precision_score(is_attack, scores)) if mixed else None,
        "classes": {
            name: {
                "precision": float(precision[label]),
                "recall": float(recall[label]),
                "f1": float(f1[label]),
                "rows": int(rows[label]),
                "in_macro_f1": label in counted,
            }
            for label, name in enumerate(test.classes)
        },
        "confusion": np.bincount(test.labels * size + predicted, minlength=size**2).reshape(size, size).tolist(),
    }
