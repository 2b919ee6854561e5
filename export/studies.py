"""Further stacks that put one result in context: baselines, the ablation and cross-validation."""

from typing import Any

import numpy as np

from export.progress import progress
from export.recipes import Recipe
from export.settings import Settings
from export.splits import folds
from export.table import Table
from export.trial import Trial, run_trial

Results = dict[str, dict[str, Any]]

SUMMARY = ("accuracy", "macro_f1", "detection_rate", "false_alarm_rate", "roc_auc")


def baselines(training: Table, test: Table, main: Trial) -> Results:
    """XGBoost and AdaBoost alone, on the stack's selected and scaled features."""
    alone = main.stack.settings.but(stacking=False, pieces=0)
    variants = {"XGBoost": alone.but(learners=("xgboost",)), "AdaBoost": alone.but(learners=("adaboost",))}
    return _compare("baselines", training, test, main, variants)


def ablation(training: Table, test: Table, main: Trial) -> Results:
    """The stack without each of the steps that it has. Without stacking, the base learners are averaged."""
    settings = main.stack.settings.but(grid_search=False)
    variants = {
        f"without {settings.selection.upper()}": settings.but(selection="none"),
        "without SMOTE": settings.but(smote="none"),
        "without stacking": settings.but(stacking=False),
    }
    changed = {name: variant for name, variant in variants.items() if variant != settings}
    return _compare("ablation", training, test, main, changed)


def cross_validation(table: Table, settings: Settings, recipe: Recipe) -> Results:
    """Stratified folds of the whole table. Each one selects, scales, oversamples and trains from nothing."""
    count = settings.cross_validate
    results = {
        f"fold {number}": _summary(run_trial(recipe.enrich(table.take(training), settings), table.take(test), settings))
        for number, (training, test) in enumerate(progress("folds", folds(table, count, settings.seed), count), 1)
    }
    measured = {key: [fold[key] for fold in results.values() if fold[key] is not None] for key in SUMMARY}
    return results | {
        name: {key: float(statistic(values)) if values else None for key, values in measured.items()}
        for name, statistic in (("mean", np.mean), ("standard deviation", np.std))
    }


def _compare(title: str, training: Table, test: Table, main: Trial, variants: dict[str, Settings]) -> Results:
    results = {}
    for name, settings in progress(title, variants.items()):
        selection = main.stack.selection if settings.selection == main.stack.settings.selection else None
        results[name] = _summary(run_trial(training, test, settings, selection=selection))
    return results


def _summary(trial: Trial) -> dict[str, Any]:
    return {key: trial.metrics[key] for key in SUMMARY}
