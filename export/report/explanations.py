"""SHAP pictures of the score, with either the input features or the base learners as players."""

import warnings
from dataclasses import dataclass
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import shap

from export.attribution import interaction_values, sampled_values
from export.prediction import score_rows
from export.progress import progress
from export.reasons import shown
from export.report.charts import Picture, heat_map, plain, snapshot
from export.splits import thin
from export.table import Floats
from export.trial import Trial
from sensor.detect.bundle import Matrix
from sensor.detect.explain import shapley_values

ROWS, INTERACTION_ROWS, DECISION_ROWS = 120, 40, 40
ORDERS, EXAMPLE_ORDERS = 2, 50
INTERACTING = 6
SHOWN, FORCE_LABELS = 14, 4
LEAST_FORCE = 0.01


@dataclass(frozen=True)
class Attribution:
    players: list[str]
    base: float
    #: One row for each explained row, one column for each player.
    inputs: Floats
    values: Floats
    #: The players' inputs in the first row, which is shown by itself.
    example: list[str]
    #: Mean size of the interaction values, and whom they are between.
    interactions: Floats
    interacting: list[str]


def sample_rows(trial: Trial) -> tuple[Matrix, str]:
    """Test rows of every class, and the class of the first: one that stands in the middle of the flagged ones."""
    sample = thin(trial.test, ROWS, trial.stack.settings.seed)
    sample = sample.take(np.random.default_rng(trial.stack.settings.seed).permutation(len(sample)))
    scores = score_rows(trial.bundle, sample.rows)
    flagged = max(int((scores >= trial.bundle.description.threshold).sum()), 1)
    example = int(np.argsort(-scores, kind="stable")[flagged // 2])
    return np.roll(sample.rows, -example, axis=0), sample.classes[sample.labels[example]]


def over_features(trial: Trial, rows: Matrix) -> Attribution:
    description = trial.bundle.description
    score, background = partial(score_rows, trial.bundle), np.array(description.background, np.float32)
    values = np.array(
        [
            sampled_values(score, row, background, ORDERS if number else EXAMPLE_ORDERS, number)
            for number, row in enumerate(progress("SHAP", rows))
        ]
    )
    top = np.argsort(-np.abs(values).mean(axis=0), kind="stable")[:INTERACTING]
    player_of = np.full(rows.shape[1], len(top))
    player_of[top] = range(len(top))
    pairs = [
        interaction_values(score, row, background, player_of) for row in progress("pairs", rows[:INTERACTION_ROWS])
    ]
    example = [shown(description, *each) for each in zip(description.features, rows[0].tolist(), strict=True)]
    return Attribution(
        players=description.features,
        base=float(score(background).mean()),
        inputs=rows,
        values=values,
        example=[value if isinstance(value, str) else f"{value:.7g}" for value in example],
        interactions=np.abs(pairs).mean(axis=0),
        interacting=[*(description.features[column] for column in top), "all others"][: player_of.max() + 1],
    )


def over_learners(trial: Trial, rows: Matrix) -> Attribution:
    stack, names = trial.stack, list(trial.stack.learners)

    def score(outputs: Matrix) -> Matrix:
        return trial.bundle.scores(stack.join(outputs).astype(np.float32))

    outputs = stack.outputs(rows)
    background = stack.outputs(np.array(trial.bundle.description.background, np.float32))
    columns = np.arange(outputs.shape[1]).reshape(len(names), -1)
    player_of = np.repeat(range(len(names)), columns.shape[1])
    pairs = [interaction_values(score, row, background, player_of) for row in outputs[:INTERACTION_ROWS]]
    votes = 1 - outputs[:, columns[:, trial.bundle.normal]]
    return Attribution(
        players=names,
        base=float(score(background).mean()),
        inputs=votes,
        values=np.array([shapley_values(score, row, background, columns.tolist())[1] for row in outputs]),
        example=[f"{vote:.3f}" for vote in votes[0]],
        interactions=np.abs(pairs).mean(axis=0),
        interacting=names,
    )


def pictures(attribution: Attribution, example_class: str) -> list[Picture]:
    with warnings.catch_warnings(action="ignore"):  # shap's, about its use of numpy and matplotlib
        return [
            _summary(attribution),
            _decision(attribution),
            _waterfall(attribution, example_class),
            _interactions(attribution),
            # With nothing to show, its axis would have no width, and drawing it would never end.
            *([_force(attribution)] if np.abs(attribution.values[0]).sum() >= LEAST_FORCE else []),
        ]


def _height(attribution: Attribution) -> float:
    return 1.6 + 0.3 * min(len(attribution.players), SHOWN)


def _summary(attribution: Attribution) -> Picture:
    explanation = shap.Explanation(attribution.values, data=attribution.inputs, feature_names=attribution.players)
    shap.plots.beeswarm(explanation, max_display=SHOWN, plot_size=(7, _height(attribution)), show=False)
    return snapshot("Summary: a dot for each row. To the right, the value raised the score.")


def _decision(attribution: Attribution) -> Picture:
    plt.figure(figsize=(5.5, _height(attribution)))
    shap.plots.decision(
        attribution.base,
        attribution.values[:DECISION_ROWS],
        feature_names=attribution.players,
        feature_display_range=slice(-1, -SHOWN - 1, -1),
        xlim=(-0.25, 1.15),
        auto_size_plot=False,
        show=False,
    )
    return snapshot("Decision: each line is a row, climbing from the score of normal traffic to its own.")


def _waterfall(attribution: Attribution, example_class: str) -> Picture:
    example = np.array([plain(text) for text in attribution.example], object)
    explanation = shap.Explanation(attribution.values[0], attribution.base, example, feature_names=attribution.players)
    shap.plots.waterfall(explanation, max_display=10, show=False)
    return snapshot(f"Waterfall: one test row, whose true class is {example_class}.")


def _force(attribution: Attribution) -> Picture:
    names = [f"{name} = {plain(text)}" for name, text in zip(attribution.players, attribution.example, strict=True)]
    sizes = np.sort(np.abs(attribution.values[0]))
    shap.plots.force(
        attribution.base,
        attribution.values[0],
        feature_names=names,
        matplotlib=True,
        figsize=(14, 3),
        contribution_threshold=0.999 * sizes[-FORCE_LABELS:][0] / (sizes.sum() or 1),
        show=False,
    )
    return snapshot("Force: the same row. Red pushes the score up, blue down.")


def _interactions(attribution: Attribution) -> Picture:
    sizes = attribution.interactions
    texts = np.where(np.eye(len(sizes)), "", np.char.mod("%.3f", sizes))
    side = 1.6 + 0.4 * len(sizes)
    heat_map(plt.figure(figsize=(side, side)).add_subplot(), sizes, attribution.interacting, texts)
    return snapshot("Interaction: the mean size of what a pair does together, beyond what each does alone.")
