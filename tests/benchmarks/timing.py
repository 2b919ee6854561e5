"""CPU time and peak memory of whole programs."""

import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from itertools import chain
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    peak_mb: float


def measure(*command):
    """Runs it in an empty folder. GNU time starts it, since a child of ours would inherit our own peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        timed = ["/usr/bin/time", "-f", "%U %S %M", "-o", "cost", *map(str, command)]
        result = subprocess.run(timed, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        if result.returncode:
            raise SystemExit(f"{command[0]} failed: {result.stderr[-500:]}")
        user_s, system_s, peak_kb = map(float, Path(folder, "cost").read_text().split())
    return Cost(user_s + system_s, peak_kb / 1024)


def median(costs):
    return Cost(statistics.median(cost.cpu_s for cost in costs), max(cost.peak_mb for cost in costs))


def print_table(head, rows):
    for cells in chain([head, ["---"] + ["--:"] * (len(head) - 1)], rows):
        print("| " + " | ".join(cells) + " |", flush=True)
    print()
