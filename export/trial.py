"""One stack, trained on one table and measured on another through its exported graph."""

import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from export.bundling import make_bundle
from export.datasets.labels import KDD_CATEGORIES
from export.evaluation import counted_classes, evaluate
from export.prediction import decide, run_graph
from export.settings import Settings
from export.stack import Stack, fit_stack, timed
from export.steps.selection import Selection
from export.table import Table
from sensor.detect.bundle import OUTPUT, Bundle, Matrix


@dataclass(frozen=True)
class Trial:
    stack: Stack
    bundle: Bundle
    #: With the bundle's features and codes. Classes that training lacked come last.
    test: Table
    #: For the test rows, by the graph's output.
    probabilities: dict[str, Matrix]
    metrics: dict[str, Any]


def run_trial(
    training: Table,
    test: Table,
    settings: Settings,
    name: str = "trial",
    description: Mapping[str, Any] | None = None,
    selection: Selection | None = None,
) -> Trial:
    """`test` needs the features of `training`, under any codes. `description` goes to `make_bundle`."""
    training = training.narrow()
    test = test.select(training.features).recode(training.levels, training.classes)
    stack = fit_stack(training, settings, selection)
    test = test.select(stack.training.features)
    seconds = dict(stack.seconds)
    with timed(seconds, "export"):
        alert_classes = {label: KDD_CATEGORIES[label] for label in training.classes if label in KDD_CATEGORIES}
        bundle = make_bundle(stack, name, held_out=test, attack_classes=alert_classes, **(description or {}))
    start = time.thread_time()
    probabilities = {OUTPUT: run_graph(bundle, test.rows)}
    inference_s = time.thread_time() - start
    probabilities |= {learner: run_graph(bundle, test.rows, learner) for learner in stack.learners}
    counted = counted_classes(training, test)
    results = {
        output: evaluate(test, decide(bundle, values), bundle.scores(values), counted)
        for output, values in probabilities.items()
    }
    metrics = {
        **results.pop(OUTPUT),
        "learners": results,
        "threshold": bundle.description.threshold,
        "rows": {
            "training": len(training) - len(stack.validation),
            "validation": len(stack.validation),
            "test": len(test),
        },
        "features": bundle.description.features,
        "selection": asdict(stack.selection),
        "grid": {"-".join(map(str, layers)): loss for layers, loss in stack.grid.items()},
        "parity": bundle.description.provenance["parity"],
        "seconds": seconds,
        "inference_us_per_row": inference_s / len(test) * 1e6,
    }
    return Trial(stack, bundle, test, probabilities, metrics)
