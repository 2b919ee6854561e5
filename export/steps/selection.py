"""Choosing the features that a stack uses."""

from dataclasses import dataclass, field

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE

from export.settings import Settings
from export.splits import thin
from export.table import Table
from sensor.errors import InputError

RFE_TREES = 30


@dataclass(frozen=True)
class Selection:
    kept: list[str]
    constant: list[str]
    #: For RFE, least useful first.
    dropped: list[str] = field(default_factory=list)
    #: For the Harris Hawks search, the best fitness after each iteration.
    convergence: list[float] = field(default_factory=list)


def select_features(table: Table, settings: Settings) -> Selection:
    """Drops constant features, then runs the search that `settings.selection` names."""
    varies = table.rows.min(axis=0) < table.rows.max(axis=0)
    names = np.array(table.features)
    candidates, constant = names[varies], names[~varies].tolist()
    if not varies.any():
        raise InputError("every feature has the same value in all training rows")
    if settings.selection == "none" or len(candidates) <= settings.keep:
        return Selection(candidates.tolist(), constant)
    sample = thin(table, settings.selection_rows, settings.seed).select(candidates.tolist())
    forest = RandomForestClassifier(RFE_TREES, random_state=settings.seed, n_jobs=-1)
    search = RFE(forest, n_features_to_select=settings.keep)
    search.fit(sample.rows, sample.labels, sample_weight=sample.weights)
    worst_first = candidates[np.argsort(-search.ranking_, kind="stable")]
    return Selection(candidates[search.support_].tolist(), constant, worst_first[: -settings.keep].tolist())
