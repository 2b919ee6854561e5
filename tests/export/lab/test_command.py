import csv
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

from export.lab import programs
from export.lab.catalogue import SCENARIOS
from export.lab.command import lab
from export.lab.errors import LabError
from export.lab.runner import COLUMNS, Manifest, plan_takes

ROOT = Path(__file__).parents[3]


def invoke(*arguments):
    return CliRunner().invoke(lab, list(map(str, arguments)))


def test_the_list_can_be_narrowed_to_a_label():
    result = invoke("--list", "--only", "r2l/")
    assert result.exit_code == 0
    names = [line.split()[1] for line in result.output.splitlines()]
    assert names == ["guess-ssh", "guess-ftp", "guess-http", "guess-http-form"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--list", "--only", "nonsense"], "--only nonsense: no scenario matches"),
        (["--list", "--set", "ipv6"], "'ipv6' is not NAME=VALUE"),
        ([], "Missing option '--out'"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    result = invoke(*arguments)
    assert result.exit_code != 0 and message in result.output


def test_all_that_the_machine_lacks_is_named_before_anything_is_written(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(programs.shutil, "which", lambda program, path: program not in ("sshd", "nft"))
    result = invoke("--out", tmp_path / "lab")
    assert result.exit_code == 1
    assert "needs root" in result.output and "apt-get install nftables openssh-server" in result.output
    assert not (tmp_path / "lab").exists()


def test_importing_the_command_does_not_load_the_lab():
    code = "import sys, export.lab.command; sys.exit('asyncio' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


def test_a_default_run_is_two_fifths_normal_and_starts_with_the_lengthy_takes():
    takes = plan_takes(SCENARIOS.values(), seed=1, repeats=1, pinned={})
    labels = Counter(take.label for take in takes)
    assert set(labels) == {"normal", "probe", "dos", "r2l"}
    assert 0.35 < labels["normal"] / len(takes) < 0.45
    assert len({take.path for take in takes}) == len(takes)
    lengthy = [SCENARIOS[take.scenario].lengthy for take in takes]
    assert lengthy[0] and lengthy == sorted(lengthy, reverse=True)


def test_the_manual_names_every_scenario_and_package():
    manual = (ROOT / "docs/lab.md").read_text()
    assert [name for name in SCENARIOS if f"`{name}`" not in manual] == []
    assert [package for package in programs.PACKAGES.values() if package not in manual] == []


def test_a_second_run_adds_to_the_manifest_and_replaces_what_it_records_again(tmp_path):
    for path, note in (("a", "first"), ("b", "first"), ("a", "second")):
        Manifest(tmp_path).add(dict.fromkeys(COLUMNS, "") | {"path": path, "note": note})
    with (tmp_path / "manifest.csv").open() as file:
        assert [(row["path"], row["note"]) for row in csv.DictReader(file)] == [("a", "second"), ("b", "first")]


def test_a_manifest_from_elsewhere_is_not_overwritten(tmp_path):
    (tmp_path / "manifest.csv").write_text("path,label\nmine.pcap,normal\n")
    with pytest.raises(LabError, match="not a manifest that the lab wrote"):
        Manifest(tmp_path)
