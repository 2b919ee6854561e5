"""A whole run of `flowhawk-train fit`: read, split, train, measure, write."""

import hashlib
import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from export import studies
from export.parallel import workers
from export.recipes import RECIPES
from export.settings import Settings
from export.splits import split
from export.table import Table
from export.trial import Trial, run_trial
from sensor.detect.bundle import NAME_PATTERN
from sensor.errors import InputError

METRICS_FILE, REPORT_FILE = "metrics.json", "report.html"


@dataclass(frozen=True, kw_only=True)
class Job:
    recipe: str
    settings: Settings
    data: Sequence[Path]
    test: Sequence[Path] = ()
    name: str
    report: bool = True
    jobs: int = -1
    dask: str | None = None


def fit(job: Job, out: Path) -> dict[str, Any]:
    """Writes the bundle, its metrics and its report, and returns the metrics."""
    if not re.match(NAME_PATTERN, job.name):
        raise InputError(f"--name {job.name}: use 1 to 40 letters, digits, dots, hyphens and underscores")
    if job.settings.grid_search and "ann" not in job.settings.learners:
        raise InputError("--grid-search chooses the layers of an ANN; add `ann` to --learners")
    with staged(out) as folder, workers(job.jobs, job.dask):
        table = RECIPES[job.recipe].read(job.data, job.settings)
        training, test = _divide(table, job)
        try:
            trial, metrics = _train(job, table, training, test)
        except InputError as error:
            raise InputError(f"{', '.join(map(str, job.data))}: {error}") from error
        trial.bundle.save(folder)
        (folder / METRICS_FILE).write_text(json.dumps(metrics, indent=2) + "\n", "utf-8")
        if job.report:
            from export.report.page import render_report  # shap takes seconds to load

            (folder / REPORT_FILE).write_text(render_report(trial, metrics), "utf-8")
    if not job.report:
        (out / REPORT_FILE).unlink(missing_ok=True)  # it would describe an earlier model
    return metrics


def _train(job: Job, table: Table, training: Table, test: Table) -> tuple[Trial, dict[str, Any]]:
    provenance = {"recipe": job.recipe, "data": [_fingerprint(path) for path in job.data]}
    recipe = RECIPES[job.recipe]
    description = {**recipe.description, "provenance": provenance, "typical": training}
    training = recipe.enrich(training, job.settings)
    trial = run_trial(training, test, job.settings, job.name, description)
    metrics = {**provenance, "test": [_fingerprint(path) for path in job.test], **trial.metrics}
    if job.settings.baselines:
        metrics["baselines"] = studies.baselines(training, test, trial)
    if job.settings.ablation:
        metrics["ablation"] = studies.ablation(training, test, trial)
    if job.settings.cross_validate:
        metrics["cross_validation"] = studies.cross_validation(table, job.settings, recipe)
    return trial, {**metrics, "settings": msgspec.to_builtins(job.settings)}


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `out` only if all goes well. An unwritable `out` fails at once."""
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    try:
        scratch = tempfile.TemporaryDirectory(prefix=".flowhawk-", dir=nearest)
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}") from error
    with scratch:
        yield Path(scratch.name)
        out.mkdir(parents=True, exist_ok=True)
        for file in Path(scratch.name).iterdir():
            file.replace(out / file.name)


def _divide(table: Table, job: Job) -> tuple[Table, Table]:
    """The rows to train on, and those to report on."""
    settings = job.settings
    if not job.test:
        training, test = split(table, settings.test_share, settings.seed)
        if not len(test):
            raise InputError(f"{job.data[0]}: too few distinct rows to hold some out for testing")
        return training, test
    test = RECIPES[job.recipe].read(job.test, settings)
    if missing := [name for name in table.features if name not in test.features]:
        raise InputError(f"{job.test[0]}: lacks {len(missing)} features of {job.data[0]}, such as `{missing[0]}`")
    if len(test.classes) > 1 and set(test.classes[1:]).isdisjoint(table.classes):
        raise InputError(f"{job.test[0]}: names no attack as {job.data[0]} does; use --target binary")
    return table, test


def _fingerprint(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {"file": path.name}
    with path.open("rb") as file:
        return {"file": path.name, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}
