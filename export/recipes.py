"""The recipes of `flowhawk-train fit`: how `--data` becomes a table, and the settings that compose the steps.

To add one, put it in RECIPES. This module loads without the training libraries, so a reader imports them when called.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from export.live.settings import DESCRIPTION as LIVE_DESCRIPTION
from export.live.settings import LIVE
from export.settings import Settings

if TYPE_CHECKING:
    from export.table import Table


def _read_data_set(paths: Sequence[Path], settings: Settings) -> "Table":
    from export.datasets.loading import load_table

    return load_table(paths, settings)


def _read_captures(paths: Sequence[Path], settings: Settings) -> "Table":
    from export.live.recipe import read_captures

    return read_captures(paths, settings)


def _enrich_captures(table: "Table", settings: Settings) -> "Table":
    from export.live.recipe import enrich

    return enrich(table, settings)


@dataclass(frozen=True)
class Recipe:
    defaults: Settings
    #: What `--as-published` starts from instead.
    published: Settings | None = None
    #: What replaces `defaults` for `--target binary`.
    binary: Settings | None = None
    #: Reads `--data`, and `--test` if it is given.
    read: Callable[[Sequence[Path], Settings], "Table"] = _read_data_set
    #: Changes the training rows, once they are parted from the test rows.
    enrich: Callable[["Table", Settings], "Table"] = lambda table, _: table
    #: Fields of the bundle's description to set, such as `evidence`.
    description: Mapping[str, Any] = field(default_factory=dict)


ANN_SVM_RF = Settings(
    validation_share=0.05,
    pieces=48,
    layers=(128, 64, 32),
    epochs=40,
    patience=15,
    batch_size=256,
    learning_rate=0.002,
    folds=3,
    meta_trees=32,
    meta_leaf=20,
    meta_weight=0.5,
)
#: Where a paper is silent, its libraries' defaults apply. docs/papers.md lists those places.
_PLAIN_META_FOREST = Settings(meta_trees=100, meta_depth=0, meta_leaf=1, meta_features=0, one_hot=False)
ANN_SVM_RF_PUBLISHED = _PLAIN_META_FOREST.but(
    keep=10,
    scaling="standard",
    epochs=100,
    patience=5,
    batch_size=32,
    learning_rate=0.001,
    anneal=False,
    svm_rows=1_000_000,
)
_SECOND_PAPER: dict[str, Any] = {
    "target": "attack",
    "validation_share": 0.03,
    "selection": "hho",
    "scaling": "quantile",
    "one_hot": False,
    "learners": ("xgboost", "svm", "forest"),
    "svm_kernel": "rbf",
    "svm_rows": 8000,
}
HHO_STACK = Settings(
    **_SECOND_PAPER,
    merge_repeats=True,
    selection_rows=40_000,
    hunts=8,
    hawk_start=0.85,
    fitness="brier",
    catches=5,
    smote="cap",
    smote_cap=500,
    favour_rare=0.5,
    svm_c=30,
    boost_depth=4,
    boost_rate=0.15,
    boost_features=0.5,
    forest_trees=50,
    folds=3,
    meta_trees=50,
    meta_depth=0,
    meta_leaf=3,
    meta_features=0,
    meta_weight=0.5,
)
#: XGBoost grows one tree a round instead of one for each class, which leaves time for more and finer rounds.
HHO_STACK_BINARY = HHO_STACK.but(
    target="binary", favour_rare=0, boost_rounds=300, boost_rate=0.07, boost_depth=8, meta_leaf=8, meta_weight=0.4
)
HHO_STACK_PUBLISHED = _PLAIN_META_FOREST.but(**_SECOND_PAPER, smote="full", folds=0)

RECIPES = {
    "ann-svm-rf": Recipe(ANN_SVM_RF, ANN_SVM_RF_PUBLISHED),
    "hho-stack": Recipe(HHO_STACK, HHO_STACK_PUBLISHED, HHO_STACK_BINARY),
    "live": Recipe(LIVE, read=_read_captures, enrich=_enrich_captures, description=LIVE_DESCRIPTION),
}
