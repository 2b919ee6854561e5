"""What hostile and awkward input costs: `python -m tests.benchmarks.abuse [FOLDER]`.

With FOLDER, which holds mix.pcap, it also times other formats of that capture, and `flows`.
"""

import gzip
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from sensor.config import Config
from sensor.pipeline import Pipeline
from tests.benchmarks.peers import FLOWHAWK
from tests.benchmarks.timing import measure, print_table
from tests.storms import STORMS, addresses, feed_storm, storm
from tests.traffic import pcap

MILLION = 1_000_000
DAY = 86_400 * 10**6


def write(path, *parts):
    with path.open("wb") as file:
        file.write(pcap([]))
        for records in parts:
            file.write(records.tobytes())
    return path


def net(start_up, *arguments):
    cost = measure(FLOWHAWK, *arguments)
    return [f"{cost.cpu_s - start_up.cpu_s:.2f}", f"{cost.peak_mb:.0f}"]


def storms(folder, start_up):
    for name, make in STORMS.items():
        for count in (MILLION // 4, MILLION, *([10 * MILLION] if name in ("sources", "both") else [])):
            capture = write(folder / "storm.pcap", make(count, np.random.default_rng(1)))
            yield [f"{name}, {count:,} packets", *net(start_up, "replay", capture)]
    rules = "".join(f"- {{source: 10.{n >> 8}.{n & 255}.0/{24 + n % 9}, port: {n}}}\n" for n in range(10_000))
    (folder / "rules.yaml").write_text("allow:\n" + rules)
    capture = write(folder / "storm.pcap", STORMS["sources"](MILLION, np.random.default_rng(1)))
    yield ["sources, with 10,000 allow rules", *net(start_up, "replay", "--config", folder / "rules.yaml", capture)]


def formats(folder, start_up, mix):
    with mix.open("rb") as plain, gzip.open(folder / "mix.gz", "wb", 1) as packed:
        shutil.copyfileobj(plain, packed)
    yield ["mix.pcap", *net(start_up, "replay", mix)]
    yield ["mix.pcap.gz", *net(start_up, "replay", folder / "mix.gz")]
    if shutil.which("editcap"):
        subprocess.run(["editcap", "-F", "pcapng", mix, folder / "mix.pcapng"], check=True)
        yield ["mix.pcapng", *net(start_up, "replay", folder / "mix.pcapng")]
    for name in ("mix.pcap", "flood.pcap"):
        yield [f"`flows` {name}", *net(start_up, "flows", mix.with_name(name))]


def week():
    """Each day: a million packets from new addresses to a hundred servers, a flood, and 250 scanners."""
    pipeline, dice = Pipeline(Config(), "web1", lambda *_: None), np.random.default_rng(1)
    for day in range(7):
        times = day * DAY + np.sort(dice.integers(DAY - 10**8, size=MILLION))
        traffic = [
            storm(MILLION, times, source=addresses(MILLION, dice), target=(10 << 24) + dice.integers(100, size=MILLION))
        ]
        for name, count, offset in (("sources", 300_000, 9 * 10**7), ("scanners", 10_000, 10**7)):
            records = STORMS[name](count, dice)
            records["seconds"] += ((day + 1) * DAY - offset) // 10**6
            traffic.append(records)
        began = time.process_time()
        for records in traffic:
            feed_storm(pipeline, records)
        spent_us = (time.process_time() - began) * 1e6 / sum(map(len, traffic))
        del traffic, times, records
        yield [
            str(day + 1),
            f"{spent_us:.2f}",
            f"{psutil.Process().memory_info().rss / 2**20:.0f}",
            str(pipeline.alerts.total()),
        ]


def main():
    print_table(["Day", "µs a packet", "MB, with the benchmark's own", "Alerts so far"], week())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        start_up = measure(FLOWHAWK, "replay", write(folder / "one.pcap", storm(1)))
        print_table(["Input", "CPU s, less start-up", "Peak MB"], storms(folder, start_up))
        if len(sys.argv) > 1:
            print_table(
                ["Input", "CPU s, less start-up", "Peak MB"],
                formats(folder, start_up, Path(sys.argv[1], "mix.pcap").absolute()),
            )


if __name__ == "__main__":
    main()
