"""Alerts on their way to real receivers, which come and go."""

import fcntl
import json
import os
import signal
import socket
import subprocess
from contextlib import suppress

import pytest
import pyvrl

from tests.rig.fixtures import CLIENT, LINK, SERVER
from tests.rig.sensor import FLOWHAWK, ROOT, read_json_lines
from tests.rig.waiting import wait_for

TRANSPORTS = ("unix", "udp", "tcp", "tls", "mutual")


@pytest.fixture
def send_test_alert(server, tmp_path):
    def send(*outputs):
        (tmp_path / "outputs.yaml").write_text(json.dumps({"syslog": outputs}))
        return server.run(*FLOWHAWK, "test-alert", "--config", tmp_path / "outputs.yaml", check=False)

    return send


def scan_from_new_address(client, number):
    """Each source is an incident of its own."""
    address = f"192.0.2.{100 + number}"
    client.ip(f"address add {address}/24 dev {LINK}")
    client.scan(SERVER, "-S", address, "-e", LINK)
    return address


def full_pipe():
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    return reader, writer


def test_rsyslog_parses_every_field_on_every_transport_also_across_its_restart(client, start_sensor, rsyslog):
    outputs = [*map(rsyslog.output, TRANSPORTS), rsyslog.output("tcp", framing="newline")]
    sensor = start_sensor(syslog=outputs)
    client.scan(SERVER)
    sensor.wait_for(lambda: len(rsyslog.alerts()) == len(outputs))

    rsyslog.stop()
    scan_from_new_address(client, 1)
    sensor.wait_for(lambda: sensor.metric("alerts_queued") == len(outputs))
    sensor.wait_for(lambda: not any(sensor.metric("output_up", output=f"syslog{n}-tls") for n in (4, 5)))
    rsyslog.start()

    sensor.wait_for(lambda: len(rsyslog.alerts()) == 2 * len(outputs))
    first, second = sensor.alerts()
    assert rsyslog.alerts() == [first] * len(outputs) + [second] * len(outputs)
    assert sensor.metric("alerts_lost_total") == 0
    assert max(map(len, rsyslog.raw())) <= 2048


def test_a_full_queue_loses_the_oldest_and_counts_them(client, start_sensor, rsyslog):
    rsyslog.stop()
    settings = {"syslog": [rsyslog.output("tcp")], "queue_alerts": 2}
    sensor = start_sensor(**settings)
    sensor.wait_for_log("alerts will wait")
    sources = [scan_from_new_address(client, number) for number in range(4)]
    sensor.wait_for(lambda: len(sensor.alerts()) == 4)
    sensor.reload(**settings)
    rsyslog.start()

    sensor.wait_for(lambda: len(rsyslog.alerts()) == 2)
    assert [alert["source"]["ip"] for alert in rsyslog.alerts()] == sources[2:]
    assert sensor.metric("alerts_lost_total", output="syslog1-tcp") == 2


def test_an_alert_counts_as_sent_only_once_the_receivers_host_has_it(server, client, start_sensor, rsyslog):
    server.link(client, "siem0", "198.51.100")
    sensor = start_sensor(syslog=[{"url": "tcp://198.51.100.7"}])
    sensor.wait_for(lambda: "198.51.100.7:514" in server.run("ss", "-Htn", "state", "established").stdout)
    client.ip("route add blackhole 198.51.100.10/32", "address del 198.51.100.7/24 dev siem0")
    client.scan(SERVER)

    sensor.wait_for(lambda: sensor.alerts() and not sensor.metric("output_up", output="syslog1-tcp"))
    assert sensor.metric("alerts_sent_total", output="syslog1-tcp") == 0
    client.ip("route del blackhole 198.51.100.10/32", "address add 198.51.100.7/24 dev siem0")
    assert sensor.wait_for(rsyslog.alerts)[0] == sensor.alerts()[0]


def test_stalled_receivers_and_streams_stall_neither_capture_nor_the_exit(client, launch, rsyslog, tmp_path):
    reader, writer = full_pipe()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as deaf:
        deaf.bind(str(tmp_path / "deaf"))
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as filler, suppress(BlockingIOError):
            while filler.sendto(b"x", socket.MSG_DONTWAIT, deaf.getsockname()):
                pass
        outputs = [{"url": f"unix://{tmp_path}/deaf"}, {"url": f"unix://{tmp_path}/absent"}, rsyslog.output("tcp")]
        sensor = launch(syslog=outputs, options={"stdout": writer, "stderr": writer})
        sensor.wait_for_metric("interface_up")
        for number in range(2):
            scan_from_new_address(client, number)
            sensor.process.send_signal(signal.SIGHUP)

        sensor.wait_for(lambda: len(rsyslog.alerts()) == 2)
        for name in ("syslog1-unix", "syslog2-unix", "stdout"):
            sensor.wait_for(lambda name=name: not sensor.metric("output_up", output=name))
            assert sensor.metric("alerts_queued", output=name) == 2
        assert sensor.stop() == 0
    os.close(reader)
    os.close(writer)


def test_a_reader_that_closes_standard_output_stops_nothing_else(client, start_sensor, rsyslog):
    sensor = start_sensor(syslog=[rsyslog.output("udp")], options={"stdout": subprocess.PIPE})
    sensor.process.stdout.close()
    client.scan(SERVER)
    assert sensor.wait_for(rsyslog.alerts)
    sensor.wait_for_log("standard output: Broken pipe")


@pytest.mark.parametrize(
    ("transport", "change", "cause"),
    [
        ("tls", {"ca_file": None}, "certificate verify failed"),
        ("tls", {"url": "tls://198.51.100.7"}, "IP address mismatch"),
        ("mutual", {"cert_file": None, "key_file": None}, f"tls://{CLIENT}:6515: "),
    ],
)
def test_tls_sends_nothing_without_trust_on_both_sides(
    server, client, rsyslog, send_test_alert, transport, change, cause
):
    server.link(client, "siem0", "198.51.100")
    result = send_test_alert(rsyslog.output(transport, **change))
    assert result.returncode == 1
    assert cause in result.stderr
    assert not rsyslog.raw()


def test_tls_without_verification_can_be_asked_for(rsyslog, send_test_alert):
    assert send_test_alert(rsyslog.output("tls", ca_file=None, verify=False)).returncode == 0
    assert wait_for(rsyslog.alerts)


def test_a_test_alert_reaches_the_outputs_that_work_and_names_those_that_do_not(rsyslog, send_test_alert):
    result = send_test_alert({"url": f"udp://{CLIENT}:515"}, rsyslog.output("mutual"))
    assert result.returncode == 1
    assert result.stderr.splitlines() == [
        f"syslog at tls://{CLIENT}:6515: 1 sent",
        f"Error: syslog at udp://{CLIENT}:515: Connection refused",
    ]
    assert wait_for(rsyslog.alerts)[0]["flowhawk"]["test"] is True


def test_vector_parses_the_headers_and_cef(client, start_sensor, rsyslog):
    outputs = [rsyslog.output("tcp", format="cef", facility="auth"), rsyslog.output("unix", cee=True)]
    sensor = start_sensor(syslog=outputs)
    client.scan(SERVER)
    sensor.wait_for(lambda: len(rsyslog.raw()) == 2)

    parse = pyvrl.Transform(". = parse_syslog!(.line)\n.cef = parse_cef(.message) ?? null\ndel(.timestamp)\n.")
    cef, cee = sorted((parse.remap({"line": line}) for line in rsyslog.raw()), key=lambda log: log["facility"])
    (alert,) = sensor.wait_for(sensor.alerts)
    assert (cef["appname"], cef["facility"], cef["severity"]) == ("flowhawk", "auth", "notice")
    assert (cef["cef"]["src"], cef["cef"]["dst"], cef["cef"]["reason"]) == (CLIENT, SERVER, alert["event"]["reason"])
    assert (cee["appname"], cee["facility"]) == ("flowhawk", "local0")
    assert json.loads(cee["message"].removeprefix("@cee:")) == alert


def test_a_replay_sends_only_when_asked(server, rsyslog, tmp_path):
    (capture,) = (ROOT / "sensor").rglob("*.pcap.xz")
    (tmp_path / "replay.yaml").write_text(json.dumps({"syslog": [rsyslog.output("tcp")]}))
    replay = (*FLOWHAWK, "replay", capture, "--config", tmp_path / "replay.yaml")
    server.run(*replay)
    (tmp_path / "printed").write_text(server.run(*replay, "--send").stdout)

    printed = read_json_lines(tmp_path / "printed")
    assert printed
    wait_for(lambda: len(rsyslog.alerts()) >= len(printed))
    assert rsyslog.alerts() == printed
