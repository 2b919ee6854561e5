"""Records many takes at once, and keeps the manifest."""

import csv
import json
import subprocess
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict
from pathlib import Path
from random import Random

from export.lab import sandbox
from export.lab.errors import LabError
from export.lab.scene import Scenario
from export.lab.take import Take

COLUMNS = (
    *("path", "origin_repo", "licence", "label", "technique"),
    *("attacker_ips", "victim_ips", "bystander_ips", "seconds", "note", "scored"),
)
TAKE_TIMEOUT_S = 600


def plan_takes(scenarios: Iterable[Scenario], seed: int, repeats: int, pinned: dict[str, str]) -> list[Take]:
    """Lengthy ones first and the rest shuffled, which spreads the load and gives a partial run some of everything."""
    planned = [
        (scenario, Take(scenario.name, scenario.label, seed, index, scenario.takes * repeats, pinned))
        for scenario in scenarios
        for index in range(scenario.takes * repeats)
    ]
    Random(seed).shuffle(planned)
    return [take for _, take in sorted(planned, key=lambda pair: not pair[0].lengthy)]


class Manifest:
    """Keeps the rows of earlier runs into the same folder, and is whole on disk after every change."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "manifest.csv"
        self._rows: dict[str, dict[str, str]] = {}
        if self.path.exists():
            with self.path.open(newline="") as file:
                reader = csv.DictReader(file)
                if tuple(reader.fieldnames or ()) != COLUMNS:
                    raise LabError(f"{self.path} is not a manifest that the lab wrote: choose another folder")
                self._rows = {row["path"]: row for row in reader}

    def add(self, row: dict[str, str]) -> None:
        self._rows[row["path"]] = row
        draft = self.path.with_suffix(".part")
        with draft.open("w", newline="") as file:
            writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
            writer.writeheader()
            writer.writerows(self._rows[path] for path in sorted(self._rows))
        draft.replace(self.path)


def record_all(takes: Iterable[Take], folder: Path, jobs: int) -> Iterator[tuple[Take, LabError | None]]:
    """Yields each take as it ends, with its error if it failed."""
    folder.mkdir(parents=True, exist_ok=True)
    manifest = Manifest(folder)
    pool = ThreadPoolExecutor(jobs)
    try:
        futures = {pool.submit(_record, take, folder.resolve()): take for take in takes}
        for future in as_completed(futures):
            try:
                manifest.add(future.result())
            except LabError as error:
                yield futures[future], error
            else:
                yield futures[future], None
    finally:
        pool.shutdown(cancel_futures=True)


def _record(take: Take, folder: Path) -> dict[str, str]:
    capture = folder / take.path
    capture.parent.mkdir(exist_ok=True)
    draft = capture.with_suffix(".part")
    try:
        with sandbox.launch("export.lab.worker", json.dumps({"take": asdict(take), "destination": str(draft)})) as job:
            try:
                output, errors = job.communicate(timeout=TAKE_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                job.kill()
                raise LabError(f"still running after {TAKE_TIMEOUT_S} s") from None
        if job.returncode:
            raise sandbox.failure(errors)
        draft.replace(capture)
    finally:
        draft.unlink(missing_ok=True)
    row: dict[str, str] = json.loads(output)
    return row
