import json

import pytest
from click.testing import CliRunner

from export.cli import main
from export.live.assessing import assign_folds
from export.live.manifest import read_manifests
from sensor.detect.bundle import load_bundle
from tests.traffic import CLIENT, Talk, alerts, forged_flood, merged, pcap, scan, udp


def train(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_the_live_recipe_makes_a_model_that_the_sensor_runs(manifest, tmp_path):
    assert train("fit", "--recipe", "live", "--data", manifest, "--out", tmp_path, "--no-report").exit_code == 0
    description = load_bundle(tmp_path).description
    assert description.classes == ["normal", "probe", "dos", "r2l"]
    assert "service" not in description.features
    assert alerts(scan(), model=str(tmp_path))[0]["rule"]["id"] == "probe"


def test_assess_counts_catches_and_false_alarms(manifest):
    wrong = manifest.with_name("wrong.csv")
    wrong.write_text(
        "path,label,origin_repo,victim_ips\nprobe1.pcap,normal,mislabelled\nnormal1.pcap,dos,mislabelled,::1\n"
    )
    result = train("assess", manifest, wrong)
    assert "| mislabelled | 1 | 319 | 1 | 31.35 |" in result.stdout
    assert "| all | 7 | 6 | 6 |" in result.stdout
    assert [line.split(":")[0] for line in result.stderr.splitlines() if ".pcap" in line] == ["false alarm", "missed"]


def test_cross_validation_judges_each_origin_with_a_model_that_did_not_see_it(manifest, tmp_path):
    result = train("assess", manifest, "--train", manifest, "--folds", 2, "--out", tmp_path)
    folds = assign_folds(read_manifests([manifest]), 2)
    for fold in (0, 1):
        held_out = load_bundle(tmp_path / f"fold-{fold + 1}").description.provenance["held_out"]
        assert held_out == sorted(origin for origin in folds if folds[origin] == fold)
        assert sorted(name[:-1] for name in held_out) == ["dos", "normal", "probe", "r2l"]
    assert "| all | 6 | 6 | 6 |" in result.stdout


def sensor_feed(at=0):
    """A one-way stream that is too fast for the default model."""
    frame = bytes(udp(b"reading " + bytes(range(170)), dport=9999))
    return [(at + step / 6000, frame) for step in range(90_000)]


def test_adapt_stops_the_alarm_and_keeps_the_attacks(tmp_path):
    (tmp_path / "site.pcap").write_bytes(pcap(sensor_feed()))
    (tmp_path / "more.pcap").write_bytes(pcap(Talk().tell("ShADdFfA")))
    model = str(tmp_path / "model")
    result = train("adapt", "--normal", tmp_path / "site.pcap", tmp_path / "more.pcap", "--out", model)
    assert "incidents in your captures: 1 before, 0 after" in result.stdout, result.output
    assert json.loads((tmp_path / "model/metrics.json").read_text())["incidents_before"] == [
        f"Denial of service from {CLIENT} to 192.0.2.10:9999"
    ]
    assert alerts(sensor_feed(at=500), model=model) == []
    found = alerts(merged(scan(), forged_flood(5000, at=5)), model=model)
    assert {alert["rule"]["id"] for alert in found} == {"probe", "dos"}


def test_adapt_refuses_to_learn_that_a_scan_is_normal(tmp_path):
    (tmp_path / "site.pcap").write_bytes(pcap(scan(1000)))
    result = train("adapt", "--normal", tmp_path / "site.pcap", "--out", tmp_path / "model")
    assert result.exit_code == 1
    assert "No model was written" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["site.pcap"]


@pytest.mark.parametrize(
    ("packets", "code", "words"), [(Talk().tell("ShADdFfA"), 0, "copied unchanged"), ([], 1, "no connection")]
)
def test_adapt_with_nothing_to_learn(tmp_path, packets, code, words):
    (tmp_path / "site.pcap").write_bytes(pcap(packets))
    result = train("adapt", "--normal", tmp_path / "site.pcap", "--out", tmp_path / "model")
    assert (result.exit_code, words in result.output) == (code, True)
