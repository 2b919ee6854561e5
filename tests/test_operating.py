"""The operator's commands, as far as they need no running sensor."""

import json
import os
import subprocess
import sys

import jsonschema
import pytest

from tests.rig.fixtures import keys, own_model  # noqa: F401
from tests.rig.sensor import FLOWHAWK, ROOT

HEAVY = {"numpy", "onnxruntime", "scapy", "prometheus_client", "flask"}


def flowhawk(*arguments):
    return subprocess.run([*FLOWHAWK, *arguments], capture_output=True, text=True, timeout=120)


@pytest.fixture
def check(tmp_path):
    def run(text):
        (tmp_path / "flowhawk.yaml").write_text(text)
        return flowhawk("check-config", "--config", tmp_path / "flowhawk.yaml")

    return run


def error_of(result):
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    return line


@pytest.mark.parametrize(
    ("command", "flag", "value", "cause"),
    [
        ("run", "--syslog", "siem:514", "'siem:514' must begin with"),
        ("test-alert", "--syslog", "tcp://siem:99999", "'siem:99999' is not like host:port"),
        ("run", "--metrics-address", "10946", "'10946' is not like host:port"),
        ("status", "--metrics-address", "a b:1", "'a b:1' is not like host:port"),
        ("run", "--interface", "a/b", "'a/b' is not the name of an interface"),
    ],
)
def test_an_invalid_flag_is_named(command, flag, value, cause):
    assert error_of(flowhawk(command, "--config", os.devnull, flag, value)).startswith(f"Error: {flag}: {cause}")


@pytest.mark.parametrize("arguments", [["--help"], ["check-config", "--config", os.devnull], ["status", "--config"]])
def test_the_light_commands_import_nothing_heavy(arguments, tmp_path):
    (tmp_path / "off.yaml").write_text("metrics_address: ''")  # so that `status` calls nobody
    arguments = [*arguments, tmp_path / "off.yaml"] if arguments[-1] == "--config" else arguments
    timed = subprocess.run(
        [sys.executable, "-X", "importtime", *FLOWHAWK[1:], *arguments], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in timed.stderr.splitlines()}
    assert "click" in imported
    assert not imported & HEAVY


def test_a_valid_file_passes_with_notes_on_what_may_not_be_meant(check, tmp_path, own_model, keys):  # noqa: F811
    result = check(f"""
        model: {own_model.name}
        filter: not port 873
        interfaces: [absent0]
        allow: [{{port: 22, expires: 2020-01-31}}]
        syslog: [{{url: "tls://siem", verify: false, cert_file: {keys}/client.pem, key_file: {keys}/client.key}}]
    """)
    assert (result.returncode, result.stdout) == (0, f"{tmp_path}/flowhawk.yaml: valid\n")
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == ["interfaces", "allow[0]", "tls://siem"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("treshold: 0.9", "unknown key `treshold`; did you mean `threshold`?"),
        ("model: nsl", "model nsl: not a folder, nor one of the bundled models"),
        ("filter: tcp prot 80", "filter: 'tcp prot 80': not valid"),
        ("syslog: [{url: 'tls://siem', ca_file: absent.pem}]", "absent.pem: No such file"),
        ("syslog: [{url: 'tls://siem', ca_file: flowhawk.yaml}]", "must be PEM"),
        ("syslog: [{url: 'tls://siem', cert_file: KEYS/client.pem, key_file: KEYS/stranger.key}]", "mismatch"),
    ],
)
def test_what_would_stop_the_sensor_fails_the_check(check, tmp_path, keys, text, cause):  # noqa: F811
    line = error_of(check(text.replace("KEYS", str(keys))))
    assert line.startswith(f"Error: {tmp_path}/flowhawk.yaml: ")
    assert cause in line


def test_a_model_that_needs_other_features_fails_the_check(check, own_model):  # noqa: F811
    description = own_model / "model.json"
    first = json.loads(description.read_text())["features"][0]
    description.write_text(description.read_text().replace(f'"{first}"', '"num_shells"'))
    assert "the sensor does not compute num_shells" in error_of(check(f"model: {own_model}"))


def test_a_missing_file_is_named(tmp_path):
    assert f"{tmp_path}/absent: No such file" in error_of(flowhawk("check-config", "--config", tmp_path / "absent"))


def test_a_test_alert_is_marked_and_fits_the_schema():
    alert = json.loads(flowhawk("test-alert", "--config", os.devnull, "--stdout").stdout)
    assert alert["flowhawk"]["test"] is True
    assert alert["message"].startswith("Test alert")
    jsonschema.validate(alert, json.loads((ROOT / "sensor/output/alert.schema.json").read_text()))


def test_a_test_alert_with_nowhere_to_go_is_an_error(tmp_path):
    (tmp_path / "none.yaml").write_text("syslog: []")
    assert "there is no output" in error_of(flowhawk("test-alert", "--config", tmp_path / "none.yaml"))
