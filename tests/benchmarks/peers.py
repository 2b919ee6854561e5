"""flowhawk beside Argus, Suricata and nfstream, on the same captures in the same run: `make bench`.

A peer that is not installed is left out. nfstream is looked for in the Python that NFSTREAM_PYTHON names.
"""

import argparse
import io
import lzma
import os
import shutil
import struct
import sys
import tempfile
from pathlib import Path

import yaml
from scapy.utils import RawPcapReader

from tests.benchmarks.timing import measure, median, print_table

FLOWHAWK = Path(sys.executable).with_name("flowhawk")
NFSTREAM = "import sys, nfstream; sum(1 for _ in nfstream.NFStreamer(sys.argv[1], n_meters=1))"
RULE_FILES = ("decoder", "stream", "app-layer", "http", "dns", "tls", "ssh")
#: A program that has had this much CPU on a capture is not run on it again.
ENOUGH_S = 15
REAL_PACKETS = 2_000_000


def suricata(folder):
    """Its cheapest useful setting: the stock configuration and event rules, writing nothing but alerts."""
    stock = Path("/etc/suricata")
    settings = yaml.load((stock / "suricata.yaml").read_text(), yaml.BaseLoader)
    settings["outputs"] = [{"eve-log": {"enabled": "yes", "filename": "eve.json", "types": ["alert"]}}]
    settings["stats"] = settings["unix-command"] = {"enabled": "no"}
    (folder / "suricata.yaml").write_text("%YAML 1.1\n---\n" + yaml.safe_dump(settings, sort_keys=False))
    (folder / "events.rules").write_text(
        "".join((stock / f"rules/{name}-events.rules").read_text() for name in RULE_FILES)
    )
    return [
        "suricata",
        "-c",
        folder / "suricata.yaml",
        "-S",
        folder / "events.rules",
        "-l",
        ".",
        "--runmode",
        "single",
        "-r",
    ]


def programs(folder):
    """Each one's command, up to the capture's name."""
    commands = {"flowhawk": [FLOWHAWK, "replay"]}
    if shutil.which("argus"):
        commands["Argus"] = ["argus", "-X", "-w", "out.argus", "-r"]
    if shutil.which("suricata"):
        commands["Suricata"] = suricata(folder)
    if python := os.environ.get("NFSTREAM_PYTHON"):
        commands["nfstream"] = [Path(python).absolute(), "-c", NFSTREAM]
    return commands


def join_real(source, path):
    """One long capture of all the Ethernet ones in a folder, played one after another, again and again."""
    frames = []
    for file in sorted(source.rglob("*.pcap.xz")):
        reader = RawPcapReader(io.BytesIO(lzma.decompress(file.read_bytes())))
        if getattr(reader, "linktype", None) == 1:
            packets = [
                (meta.sec * 10**6 + meta.usec // (1000 if reader.nano else 1), meta.wirelen, data)
                for data, meta in reader
            ]
            earlier = [packets[0][0], *(packet[0] for packet in packets)]
            frames += [
                (min(max(0, time - before), 10**6), *rest)
                for before, (time, *rest) in zip(earlier, packets, strict=False)
            ]
    now = 1_700_000_000 * 10**6
    with path.open("wb") as out:
        out.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 1 << 18, 1))
        for gap, length, data in frames * (REAL_PACKETS // len(frames) + 1):
            now += gap
            out.write(struct.pack("<4I", *divmod(now, 10**6), len(data), length) + data)


def compare(commands, capture, rounds):
    """The programs take turns, so that a busy moment falls on all alike."""
    measure("cat", capture)
    costs = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            if sum(cost.cpu_s for cost in costs[name]) < ENOUGH_S:
                costs[name].append(measure(*command, capture))
    return {name: median(each) for name, each in costs.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of .pcap files; one.pcap, of a single packet, times start-up")
    parser.add_argument(
        "--real", type=Path, help="a folder of .pcap.xz files to join into real.pcap, if that is missing"
    )
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    folder = options.folder.absolute()
    if not (folder / "one.pcap").exists():
        sys.exit(f"{folder}: has no one.pcap; see docs/performance.md")
    if options.real and not (folder / "real.pcap").exists():
        join_real(options.real, folder / "real.pcap")
    with tempfile.TemporaryDirectory() as scratch:
        commands = programs(Path(scratch))
        start_up = compare(commands, folder / "one.pcap", options.rounds)
        rows = []
        for capture in sorted(set(folder.glob("*.pcap")) - {folder / "one.pcap"}):
            costs = compare(commands, capture, options.rounds)
            net = {name: cost.cpu_s - start_up[name].cpu_s for name, cost in costs.items()}
            rows += [
                [
                    capture.name,
                    name,
                    f"{cost.cpu_s:.2f}",
                    f"{net[name]:.2f}",
                    f"{net[name] / net['flowhawk']:.1f}",
                    f"{cost.peak_mb:,.0f}",
                ]
                for name, cost in costs.items()
            ]
    print_table(["Capture", "Program", "CPU s", "Less start-up", "Times flowhawk's", "Peak MB"], rows)


if __name__ == "__main__":
    main()
