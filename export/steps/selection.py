"""Choosing the features that a stack uses."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE

from export.parallel import run_all
from export.progress import progress
from export.settings import Settings
from export.splits import split, thin
from export.steps.hawks import Mask, hunt
from export.steps.trees import Trees
from export.table import Table
from sensor.errors import InputError

RFE_TREES = 30
FITNESS_TREES = 12
FITNESS_SHARE = 0.4


@dataclass(frozen=True)
class Selection:
    kept: list[str]
    constant: list[str] = field(default_factory=list)
    #: For RFE, least useful first.
    dropped: list[str] = field(default_factory=list)
    #: For the Harris Hawks search, the lowest cost at the start and after each iteration.
    convergence: list[float] = field(default_factory=list)


def select_features(table: Table, settings: Settings) -> Selection:
    """Drops constant features, then runs the search that `settings.selection` names."""
    varies = table.rows.min(axis=0) < table.rows.max(axis=0)
    names = np.array(table.features)
    candidates, constant = names[varies], names[~varies].tolist()
    if not varies.any():
        raise InputError("every feature has the same value in all training rows")
    if settings.selection == "none" or (settings.selection == "rfe" and len(candidates) <= settings.keep):
        return Selection(candidates.tolist(), constant)
    sample = thin(table, settings.selection_rows, settings.seed).select(candidates.tolist())
    search = _eliminate if settings.selection == "rfe" else _hunt
    return replace(search(sample, settings), constant=constant)


def _eliminate(sample: Table, settings: Settings) -> Selection:
    """Recursive feature elimination: drops the feature that a forest finds least important, one at a time."""
    with progress("RFE", total=len(sample.features) - settings.keep) as bar:

        def importances(forest: RandomForestClassifier) -> Any:
            bar.update()
            return forest.feature_importances_

        forest = RandomForestClassifier(RFE_TREES, random_state=settings.seed)
        search = RFE(forest, n_features_to_select=settings.keep, importance_getter=importances)
        search.fit(sample.rows, sample.labels, sample_weight=sample.weights)
    names = np.array(sample.features)
    worst_first = names[np.argsort(-search.ranking_, kind="stable")]
    return Selection(names[search.support_].tolist(), dropped=worst_first[: -settings.keep].tolist())


def _hunt(sample: Table, settings: Settings) -> Selection:
    """A forest is blind to scaling that keeps order, so the hawks work on unscaled rows."""
    training, judging = split(sample, FITNESS_SHARE, settings.seed)
    if not len(judging):
        raise InputError("too few distinct rows for the Harris Hawks search; raise --selection-rows")
    judging = judging.favour_rare(settings.favour_rare)

    def costs(masks: Sequence[Mask]) -> list[float]:
        return run_all("hawks", _cost, [(training, judging, mask, settings) for mask in masks])

    ranking, convergence = hunt(
        costs, len(sample.features), settings.hawks, settings.hunts, settings.hawk_start, settings.seed
    )
    # The best few differ by less than the noise in their costs, and one alone may lack what a rare class needs.
    names, best = np.array(sample.features), ranking[: settings.catches].any(axis=0)
    return Selection(names[best].tolist(), dropped=names[~best].tolist(), convergence=convergence)


def _cost(training: Table, judging: Table, mask: Mask, settings: Settings) -> float:
    model = RandomForestClassifier(FITNESS_TREES, random_state=settings.seed, n_jobs=1)
    forest = Trees(model, replace(training, rows=training.rows[:, mask]))
    probabilities = forest.probabilities(judging.rows[:, mask])
    if settings.fitness == "accuracy":
        errors = probabilities.argmax(axis=1) != judging.labels
    else:
        errors = ((probabilities - np.eye(len(judging.classes))[judging.labels]) ** 2).sum(axis=1) / 2
    error = np.average(errors, weights=judging.weights)
    return float((1 - settings.feature_cost) * error + settings.feature_cost * mask.mean())
