"""Every choice in training. Each field is also an option of `flowhawk-train fit` and a key of its YAML file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from sensor.errors import InputError
from sensor.yaml_file import read_yaml

Target = Literal["binary", "category", "attack"]
LearnerName = Literal["ann", "svm", "xgboost", "forest", "adaboost"]
Count = Annotated[int, Meta(ge=1, le=100_000_000)]
Amount = Annotated[int, Meta(ge=0, le=100_000_000)]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
Share = Annotated[float, Meta(ge=0, lt=1)]
Minority = Annotated[float, Meta(gt=0, le=0.5)]
USUAL_FOLDS = 5


def _about(text: str) -> Meta:
    return Meta(description=text)


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The defaults are a small, quick ANN + SVM stack. Recipes change them: see recipes.py."""

    seed: Annotated[int, Meta(ge=0, lt=2**31), _about("Seed of every random choice.")] = 0

    target: Annotated[Target, _about("Labels: attack or not, the attack's category, or its name.")] = "binary"
    label: Annotated[str, _about("The label column, if it is not found by itself.")] = ""
    normal_label: Annotated[str, _about("The label of normal rows, if it is not `normal`, `benign` or 0.")] = ""
    features: Annotated[
        Literal["all", "sensor"], _about("`sensor` keeps the features that the daemon computes as the data has them.")
    ] = "all"
    exclude: Annotated[tuple[str, ...], _about("Features to leave out.")] = ()
    duplicates: Annotated[
        Literal["usual", "keep", "drop"], _about("Repeated rows; `usual` drops them from KDD Cup 99 and CIC-IDS2017.")
    ] = "usual"
    test_share: Annotated[Minority, _about("Share of --data to report on, if there is no --test.")] = 0.3
    validation_share: Annotated[
        Minority, _about("Share of training rows kept for early stopping, the threshold and the parity check.")
    ] = 0.1
    merge_repeats: Annotated[bool, _about("Train on each repeated row once, with the weight of all its copies.")] = (
        False
    )

    selection: Annotated[Literal["none", "rfe", "hho"], _about("How features are selected.")] = "rfe"
    selection_rows: Annotated[Count, _about("Most rows that selection looks at.")] = 20_000
    keep: Annotated[Count, _about("Features that RFE keeps.")] = 30
    hawks: Annotated[int, Meta(ge=2, le=10_000), _about("Hawks in the Harris Hawks search.")] = 10
    hunts: Annotated[Count, _about("Iterations of that search.")] = 12
    hawk_start: Annotated[float, Meta(gt=0, le=1), _about("Share of the features that a hawk starts with.")] = 0.5
    fitness: Annotated[
        Literal["accuracy", "brier"], _about("How a hawk's forest is judged: by its classes, or by its probabilities.")
    ] = "accuracy"
    catches: Annotated[Count, _about("Keep each feature that is in any of this many best selections.")] = 1
    feature_cost: Annotated[Share, _about("Weight of the share of features kept, in a hawk's fitness.")] = 0.0

    scaling: Annotated[
        Literal["standard", "log", "quantile"],
        _about("Standardise; log1p, then standardise; or RobustScaler, then quantiles to a normal distribution."),
    ] = "log"
    one_hot: Annotated[bool, _about("One column for each value of a word, instead of its code.")] = True
    pieces: Annotated[
        int, Meta(ge=0, le=256), _about("Also split each number into up to this many ramps between its quantiles.")
    ] = 0
    smote: Annotated[Literal["none", "cap", "full"], _about("Raise rare classes to the cap, or to the largest.")] = (
        "none"
    )
    smote_cap: Annotated[Count, _about("Rows that a rare class is raised to.")] = 2000
    favour_rare: Annotated[
        float, Meta(ge=0, le=1), _about("Weigh rare classes up for the hawks and the meta-learner; 1 evens all out.")
    ] = 0.0

    learners: Annotated[
        tuple[LearnerName, ...], Meta(min_length=1), _about("Base learners: ann, svm, xgboost, forest, adaboost.")
    ] = ("ann", "svm")
    layers: Annotated[
        tuple[Annotated[int, Meta(ge=1, le=4096)], ...], Meta(min_length=1), _about("Units in each hidden layer.")
    ] = (64, 32, 16)
    dropout: Annotated[tuple[Share, ...], _about("Dropout after the first hidden layers.")] = (0.3, 0.2)
    epochs: Annotated[Count, _about("Most passes over the training rows.")] = 20
    patience: Annotated[Count, _about("Epochs without a better validation loss before training stops.")] = 6
    batch_size: Annotated[Count, _about("Rows in a step of the ANN's training.")] = 512
    learning_rate: Annotated[float, Meta(gt=0, le=1), _about("Adam's learning rate.")] = 0.005
    anneal: Annotated[bool, _about("Lower the learning rate to zero along a cosine.")] = True
    grid_search: Annotated[bool, _about("Choose the layers among 2 to 4 of 16 to 128 units.")] = False
    svm_kernel: Annotated[Literal["linear", "rbf"], _about("The SVM's kernel.")] = "linear"
    svm_c: Annotated[Positive, _about("The SVM's penalty, C.")] = 1.0
    svm_rows: Annotated[Count, _about("Most rows that the SVM is fitted on; large classes are thinned.")] = 20_000
    boost_rounds: Annotated[Count, _about("Rounds of XGBoost and AdaBoost.")] = 100
    boost_depth: Annotated[int, Meta(ge=1, le=64), _about("Depth of XGBoost's trees.")] = 6
    boost_rate: Annotated[float, Meta(gt=0, le=1), _about("XGBoost's learning rate.")] = 0.3
    boost_features: Annotated[float, Meta(gt=0, le=1), _about("Share of features that its splits choose from.")] = 1.0
    forest_trees: Annotated[Count, _about("Trees in the base forest.")] = 100
    forest_leaf: Annotated[Count, _about("Fewest rows in one of their leaves.")] = 1

    stacking: Annotated[bool, _about("Join the base learners with a forest, instead of averaging them.")] = True
    folds: Annotated[
        int,
        Meta(ge=0, le=100),
        _about("Folds that give the meta-forest unseen rows; 1 sets rows aside for it; 0 reuses the training rows."),
    ] = 1
    meta_share: Annotated[Minority, _about("Share of training rows set aside with one fold.")] = 0.2
    meta_trees: Annotated[Count, _about("Trees in the meta-forest.")] = 16
    meta_depth: Annotated[Amount, _about("Their depth; 0 for no limit.")] = 6
    meta_leaf: Annotated[Count, _about("Fewest rows in one of their leaves.")] = 3
    # A tree that is denied the columns for `normal` can pass a row that all learners flag, but as different attacks.
    meta_features: Annotated[
        float, Meta(ge=0, le=1), _about("Share of its inputs that a split chooses from; 0 for their square root.")
    ] = 0.7
    meta_weight: Annotated[
        float, Meta(gt=0, le=1), _about("The meta-forest's say; a weighted mean of the learners has the rest.")
    ] = 1.0
    false_alarms: Annotated[
        Share, _about("Raise the threshold above 0.5 to flag at most this share of normal validation rows; 0 never.")
    ] = 0.0

    baselines: Annotated[bool, _about("Also measure XGBoost and AdaBoost alone.")] = False
    ablation: Annotated[bool, _about("Also measure the stack without selection, SMOTE or stacking.")] = False
    cross_validate: Annotated[
        int, Meta(ge=0, le=100), _about("Also cross-validate on all of --data, in this many folds or else in 5.")
    ] = 0

    def __post_init__(self) -> None:
        if self.cross_validate == 1:
            raise ValueError("`cross_validate` needs at least 2 folds")

    def but(self, **changes: Any) -> "Settings":
        """A copy with these fields changed, unchecked. For values from a user, see `override`."""
        return msgspec.structs.replace(self, **changes)


def override(settings: Settings, changes: Mapping[str, Any], origin: str) -> Settings:
    """Applies and checks a user's changes. `origin` names where they come from."""
    changes = {name: _as_meant(name, getattr(settings, name, None), value) for name, value in changes.items()}
    try:
        return msgspec.convert({**msgspec.to_builtins(settings), **changes}, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{origin}: {str(error).replace('$.', '')}") from error


def _as_meant(name: str, current: Any, value: Any) -> Any:
    """A list may be written `a,b`, and a label may look like a number."""
    if name == "cross_validate" and isinstance(value, bool):
        return USUAL_FOLDS * value
    if isinstance(current, tuple) and isinstance(value, str | int | float):
        return str(value).replace(",", " ").split()
    return str(value) if isinstance(current, str) and isinstance(value, int) else value


def read_settings(path: Path, settings: Settings) -> Settings:
    """Applies a YAML file, whose keys may be spelled like the options."""
    changes = read_yaml(path) or {}
    if not isinstance(changes, dict):
        raise InputError(f"{path}: expected lines such as `epochs: 20`")
    return override(settings, {str(key).replace("-", "_"): value for key, value in changes.items()}, str(path))
