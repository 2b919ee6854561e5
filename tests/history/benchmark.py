"""Times `flowhawk alerts` and the dashboard on a full history: python -m tests.history.benchmark [MAX_MB]."""

import random
import resource
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from sensor.dashboard.access import Gate
from sensor.dashboard.app import create_app
from sensor.history.reader import Filter, open_history
from sensor.history.records import Counts
from sensor.history.store import Store
from tests.history.examples import NOW, alert, state
from tests.rig.sensor import FLOWHAWK

ALERTS_PER_MB = 550  # more than fit
SAMPLE = Counts(5, 5000, 0, 400, 3)


def cpu_s():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def report(name, action, *arguments, **options):
    costs = []
    for _ in range(5):
        before = cpu_s()
        action(*arguments, **options)
        costs.append(cpu_s() - before)
    print(f"{1000 * statistics.median(costs):7.0f} ms  {name}")


def fill(path, max_mb):
    """The worst case: every alert is an open incident of its own, within the last day."""
    dice, count, spent_s = random.Random(1), ALERTS_PER_MB * max_mb, 0
    with closing(Store(path, max_mb)) as store:
        for first_s in range(NOW - 30 * 86400, NOW, 86400):
            samples = dict.fromkeys(range(first_s, first_s + 86400, 5 if first_s == NOW - 86400 else 3600), SAMPLE)
            store.add_samples(samples, state(first_s + 86400, started_s=0))
        for number in range(count):
            source = f"198.18.{dice.randrange(256)}.{dice.randrange(256)}"
            last = alert(NOW - 86400 * (1 - number / count), source, severity=dice.choice((21, 47, 73, 99)))
            before = cpu_s()
            store.add_alert(last)
            spent_s += cpu_s() - before
        size = sum(file.stat().st_size for file in path.parent.iterdir())
    with open_history(path) as history:
        print(f"{len(history.matching(Filter())):,} alerts in {size / 1e6:.1f} MB; {1e6 * spent_s / count:.0f} µs each")
    return last["event"]["id"]


def main(max_mb=64):
    with TemporaryDirectory() as folder:
        path = Path(folder, "history.db")
        last_id = fill(path, int(max_mb))
        for flags in ("", "--address 198.18.7.0/24 --severity high", last_id, "--json", "--json -n 0", "-n 0"):
            command = (*FLOWHAWK, "alerts", "--history", path, *flags.split())
            report(f"flowhawk alerts {flags}", subprocess.run, command, capture_output=True, check=True)
        client = create_app(path, Gate(), lambda: NOW).test_client()
        assert "ongoing" in client.get("/").text
        for query in ("period=10m", "period=30d", "period=30d&page=99999"):
            report(f"the dashboard, {query}", client.get, f"/?{query}")


if __name__ == "__main__":
    main(*sys.argv[1:])
