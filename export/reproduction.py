"""`flowhawk-train reproduce`: the tables of docs/papers.md, each figure from a real run of `fit`."""

import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from export.progress import note
from sensor.errors import InputError

SEEDS = (0, 1, 2)
RUN_FILE = "run.json"
#: The reference is an untuned XGBoost on all features, which shows roughly what a file allows.
VARIANTS = {
    "default": "",
    "reference": "--learners xgboost --no-stacking --selection none --scaling quantile --no-one-hot --pieces 0 "
    "--smote none --no-merge-repeats --boost-rounds 100 --boost-depth 6 --boost-rate 0.3 --boost-features 1",
    "published": "--as-published",
}


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    recipe: str
    target: str
    #: The paper's accuracy and, for many classes, its F1.
    paper: str
    #: A file's name, without the ending of its compression.
    data: str
    test: str | None = None


#: A case, a variant and a seed.
Run = tuple[Case, str, int]

UNSW = "UNSW_NB15_testing-set.csv"
CASES = (
    Case("kddtrain", "KDDTrain+", "ann-svm-rf", "binary", "99.40", "KDDTrain+.txt"),
    Case("kddtest", "KDDTest+", "ann-svm-rf", "binary", "99.40", "KDDTest+.txt"),
    Case("unseen", "KDDTrain+ → KDDTest+", "ann-svm-rf", "binary", "not given", "KDDTrain+.txt", "KDDTest+.txt"),
    Case("unsw-ann", "UNSW-NB15 testing set", "ann-svm-rf", "binary", "99.80", UNSW),
    Case("unsw-hho", "UNSW-NB15 testing set", "hho-stack", "binary", "99.44", UNSW),
    Case("kdd99", "KDD Cup 99, 10%", "hho-stack", "attack", "99.32 / 88.3", "kddcup.data_10_percent"),
    Case("cic", "CIC-IDS2017 sample", "hho-stack", "attack", "98.1 / 94.3", "cicids2017_merged.csv"),
    Case("netflow", "NF-BoT-IoT-v2 sample", "hho-stack", "attack", "96.8 / 93.9", "NF-BoT-IoT-v2_sample.csv"),
)


def run_missing(data: Path, out: Path, only: str) -> None:
    """Runs one at a time, so that each has its own time and memory. Only the first default run makes a report."""
    for case, variant, seed in _with_data(_chosen(only), data):
        folder = out / case.name / f"{variant}-{seed}"
        if (folder / RUN_FILE).exists():
            continue
        options = ["--recipe", case.recipe, "--target", case.target, "--seed", str(seed), *VARIANTS[variant].split()]
        options += ["--data", _find(data, case.data), *(["--test", _find(data, case.test)] if case.test else [])]
        options += [] if (variant, seed) == ("default", SEEDS[0]) else ["--no-report"]
        if usage := _fit([*options, "--out", str(folder)]):
            (folder / RUN_FILE).write_text(json.dumps(usage) + "\n")
        else:
            raise InputError(f"{folder}: the run failed; those before it are kept")


def _chosen(only: str) -> list[Run]:
    try:
        pattern = re.compile(only)
    except re.error as error:
        raise InputError(f"--only {only}: {error}") from error
    runs = ((case, variant, seed) for variant in VARIANTS for seed in SEEDS for case in CASES)
    if chosen := [run for run in runs if pattern.search(f"{run[0].name}/{run[1]}-{run[2]}")]:
        return chosen
    raise InputError(f"--only {only}: matches no run; they are named like {CASES[0].name}/default-0")


def _with_data(runs: list[Run], folder: Path) -> list[Run]:
    names = dict.fromkeys(name for case, _, _ in runs for name in (case.data, case.test) if name)
    missing = [name for name in names if not _find(folder, name)]
    problem = f"{folder}: has no {', '.join(missing)}; docs/papers.md says where each file is from"
    runs = [run for run in runs if run[0].data not in missing and run[0].test not in missing]
    if not runs:
        raise InputError(problem)
    if missing:
        note(problem)
    return runs


def _find(folder: Path, name: str) -> str:
    for ending in ("", ".xz", ".gz", ".bz2"):
        if found := sorted(folder.rglob(name + ending)):
            return str(found[0])
    return ""


def _fit(options: list[str]) -> dict[str, float] | None:
    """What the run used, or None if it failed."""
    note(f"flowhawk-train fit {' '.join(options)}")
    start = time.monotonic()
    with subprocess.Popen([sys.executable, "-m", "export", "fit", *options], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    used = {
        "wall_s": time.monotonic() - start,
        "cpu_s": usage.ru_utime + usage.ru_stime,
        "peak_mb": usage.ru_maxrss / 1024,
    }
    return None if status else used


def format_tables(out: Path) -> str:
    """Markdown, from the runs that have finished."""
    figures = [["Data", "Recipe", "Paper", "Default", "Its range", "`--as-published`", "Reference"]]
    costs = [["Data", "Recipe", "Wall s", "CPU s", "Peak MB", "Inference µs a row"]]
    for case in CASES:
        runs = {variant: _finished(out / case.name, variant) for variant in VARIANTS}
        default, published, reference = (_means(case, runs[name]) for name in ("default", "published", "reference"))
        figures.append(
            [case.title, case.recipe, case.paper, default, _range(case, runs["default"]), published, reference]
        )
        for run in runs["default"][:1]:
            used = (f"{run[key]:,.0f}" for key in ("wall_s", "cpu_s", "peak_mb"))
            costs.append([case.title, case.recipe, *used, f"{run['inference_us_per_row']:.1f}"])
    return f"{_markdown(figures)}\n\n{_markdown(costs)}"


def _finished(folder: Path, variant: str) -> list[dict[str, Any]]:
    files = sorted(folder.glob(f"{variant}-*/{RUN_FILE}"))
    try:
        return [
            json.loads(file.read_bytes()) | json.loads(file.with_name("metrics.json").read_bytes()) for file in files
        ]
    except ValueError as error:
        raise InputError(f"{folder}: a {variant} run is damaged; delete it to have it repeated") from error


def _percentages(case: Case, runs: list[dict[str, Any]]) -> list[tuple[list[float], int]]:
    """Accuracy and, for many classes, macro F1: the runs' values, and the decimals to show."""
    shown = {"accuracy": 2} if case.target == "binary" else {"accuracy": 2, "macro_f1": 1}
    return [([run[key] * 100 for run in runs], decimals) for key, decimals in shown.items()]


def _means(case: Case, runs: list[dict[str, Any]]) -> str:
    if not runs:
        return "not run"
    means = " / ".join(f"{mean(values):.{decimals}f}" for values, decimals in _percentages(case, runs))
    return means if len(runs) == len(SEEDS) else f"{means} ({len(runs)} of {len(SEEDS)} seeds)"


def _range(case: Case, runs: list[dict[str, Any]]) -> str:
    spans = _percentages(case, runs) if len(runs) > 1 else []
    return " / ".join(f"{min(values):.{decimals}f} to {max(values):.{decimals}f}" for values, decimals in spans)


def _markdown(rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])
