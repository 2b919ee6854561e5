"""Pictures of how well the stack does, and of how its features were chosen."""

import base64
import io
import warnings
from dataclasses import dataclass

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import precision_recall_curve, roc_curve

from export.progress import printable
from export.trial import Trial
from sensor.detect.bundle import OUTPUT

MAX_LABEL = 32
MAX_CHART_CLASSES = 40
LINE_STYLES = ("-", "--", ":", "-.")


@dataclass(frozen=True)
class Picture:
    caption: str
    png_base64: str


def snapshot(caption: str) -> Picture:
    """Takes pyplot's current figure, where shap draws too, and closes it."""
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # of glyphs that the font lacks
        plt.savefig(buffer, format="png", dpi=90, bbox_inches="tight")
    plt.close("all")
    return Picture(caption, base64.b64encode(buffer.getvalue()).decode())


def plain(text: str) -> str:
    """Short, and with nothing that matplotlib would take for mathematics."""
    short = text if len(text) <= MAX_LABEL else text[: MAX_LABEL - 1] + "…"
    return printable(short).replace("$", r"\$")


def confusion(trial: Trial) -> Picture:
    counts = np.array(trial.metrics["confusion"])
    sizes = counts.sum(axis=0) + counts.sum(axis=1)
    largest = np.sort(np.argsort(-sizes, kind="stable")[: min(MAX_CHART_CLASSES, np.count_nonzero(sizes))])
    shares = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))[np.ix_(largest, largest)]
    counts = counts[np.ix_(largest, largest)]
    names = [plain(trial.test.classes[label]) for label in largest]
    side = 2.6 + 0.38 * len(names)
    axes = plt.figure(figsize=(side, side)).add_subplot(xlabel="predicted", ylabel="true")
    heat_map(axes, shares, names, np.where(counts > 0, counts.astype(str), ""))
    return snapshot("Confusion matrix. The shade is the share of the true class.")


def heat_map(axes: Axes, shades: np.ndarray, names: list[str], texts: np.ndarray) -> None:
    top = shades.max() or 1
    axes.imshow(shades, cmap="Blues", vmin=0, vmax=top)
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    for (row, column), text in np.ndenumerate(texts):
        colour = "white" if shades[row, column] > top / 2 else "black"
        axes.text(column, row, text, ha="center", va="center", color=colour, size=7 if len(names) > 8 else 9)


def curves(trial: Trial) -> list[Picture]:
    labels, classes = trial.test.labels, trial.bundle.description.classes
    by_learner = {
        "stack" if output == OUTPUT else output: (labels != 0, trial.bundle.scores(probabilities))
        for output, probabilities in trial.probabilities.items()
    }
    by_class = {
        name: (labels == label, trial.probabilities[OUTPUT][:, label])
        for label, name in enumerate(classes[:MAX_CHART_CLASSES] if len(classes) > 2 else [])
    }
    charts = {
        "attack against normal, for the stack and each base learner": by_learner,
        "each class against the rest": by_class,
    }
    pictures = []
    for subject, lines in charts.items():
        if mixed := {name: line for name, line in lines.items() if line[0].any() and not line[0].all()}:
            _draw_curves(mixed)
            pictures.append(snapshot(f"ROC and precision-recall curves: {subject}."))
    return pictures


def _draw_curves(lines: dict[str, tuple[np.ndarray, np.ndarray]]) -> None:
    _, (roc, trade_off) = plt.subplots(1, 2, figsize=(11, 4.2))
    for index, (name, (truth, scores)) in enumerate(lines.items()):
        style, layer = LINE_STYLES[index // 10], 100 - index
        false_rate, true_rate, _ = roc_curve(truth, scores)
        roc.plot(false_rate, true_rate, style, zorder=layer)
        precision, recall, _ = precision_recall_curve(truth, scores)
        trade_off.plot(recall, precision, style, label=plain(name), drawstyle="steps-post", zorder=layer)
    # On a linear axis every good model is the same line along the edge.
    roc.set_xscale("symlog", linthresh=1e-4, linscale=0.5)
    roc.set(xlabel="false positive rate", ylabel="true positive rate", xlim=(0, 1))
    trade_off.set(xlabel="recall", ylabel="precision")
    trade_off.legend(loc="upper left", bbox_to_anchor=(1.02, 1), fontsize=8, frameon=False, ncols=1 + len(lines) // 18)


def selection(trial: Trial) -> list[Picture]:
    ranked = sorted(trial.bundle.description.importance.items(), key=lambda item: item[1])
    axes = plt.figure(figsize=(5, 0.8 + 0.19 * len(ranked))).add_subplot(xlabel="share of importance")
    axes.barh([plain(name) for name, _ in ranked], [share for _, share in ranked])
    axes.margins(y=0.01)
    axes.tick_params(labelsize=8)
    pictures = [snapshot("Selected features, by how far the score moves when one is shuffled among validation rows.")]
    if costs := trial.stack.selection.convergence:
        axes = plt.figure(figsize=(4.6, 3.2)).add_subplot(xlabel="iteration", ylabel="lowest cost")
        axes.plot(costs, "o-", drawstyle="steps-post")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        pictures.append(
            snapshot("The Harris Hawks search. Cost is a light forest's error with the best features so far.")
        )
    return pictures
