"""A whole run of `flowhawk-train fit`: read, split, train, measure, write."""

import hashlib
import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from export.recipes import RECIPES
from export.settings import Settings
from export.splits import split
from export.table import Table
from export.trial import run_trial
from sensor.errors import InputError

METRICS_FILE = "metrics.json"


@dataclass(frozen=True, kw_only=True)
class Job:
    recipe: str
    settings: Settings
    data: Sequence[Path]
    test: Sequence[Path] = ()
    name: str


def fit(job: Job, out: Path) -> dict[str, Any]:
    """Writes the bundle and its metrics, and returns the metrics."""
    recipe, settings = RECIPES[job.recipe], job.settings
    with staged(out) as folder:
        training, test = _read(job)
        provenance = {"recipe": job.recipe, "data": [_fingerprint(path) for path in job.data]}
        try:
            trial = run_trial(training, test, settings, job.name, {**recipe.description, "provenance": provenance})
        except InputError as error:
            raise InputError(f"{', '.join(map(str, job.data))}: {error}") from error
        metrics = {
            **provenance,
            "test": [_fingerprint(path) for path in job.test],
            **trial.metrics,
            "settings": msgspec.to_builtins(settings),
        }
        trial.bundle.save(folder)
        (folder / METRICS_FILE).write_text(json.dumps(metrics, indent=2) + "\n")
    return metrics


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


def _read(job: Job) -> tuple[Table, Table]:
    read, settings = RECIPES[job.recipe].read, job.settings
    table = read(job.data, settings)
    if not job.test:
        training, test = split(table, settings.test_share, settings.seed)
        if not len(test):
            raise InputError(f"{job.data[0]}: too few distinct rows to hold some out for testing")
        return training, test
    test = read(job.test, settings)
    if missing := [name for name in table.features if name not in test.features]:
        raise InputError(f"{job.test[0]}: lacks {len(missing)} features of {job.data[0]}, such as `{missing[0]}`")
    return table, test


def _fingerprint(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {"file": path.name}
    with path.open("rb") as file:
        return {"file": path.name, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}
