"""The live sensor from its start to its end."""

import signal
import socket
from importlib.util import find_spec

import pytest

from tests.conftest import missing
from tests.rig.fixtures import CLIENT, LINK, SERVER
from tests.rig.sensor import METRICS_PORT

STRANGER = "192.0.2.99"


def test_a_scan_reaches_rsyslog_with_its_reasons_and_prometheus_counts_it(client, start_sensor, rsyslog, prometheus):
    sensor = start_sensor(syslog=[rsyslog.output("unix")], stdout=False)
    client.scan(SERVER)

    alert = sensor.wait_for(rsyslog.alerts)[0]
    ours = alert["flowhawk"]
    assert (alert["source"]["ip"], alert["destination"]["ip"]) == (CLIENT, SERVER)
    assert (ours["class"], ours["phase"], alert["network"]["direction"]) == ("probe", "start", "ingress")
    shares = [reason["shap"] for reason in ours["reasons"].values()]
    assert len(shares) == 3
    assert ours["shap_base"] + sum(shares) + ours["shap_other"] == pytest.approx(ours["score"], abs=1e-5)
    sensor.wait_for(lambda: prometheus.query('flowhawk_alerts_total{class="probe", severity="low"} == 1'))
    sensor.wait_for(lambda: prometheus.query(f'flowhawk_packets_total{{interface="{LINK}"}} >= 800'))
    assert prometheus.query("flowhawk_detection_latency_seconds_count == 1")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_to_stop_ends_the_incidents_and_exits_0(client, start_sensor, number):
    sensor = start_sensor()
    sensor.process.send_signal(signal.SIGSTOP)  # so that the whole scan is still in the ring
    client.scan(SERVER)
    sensor.process.send_signal(number)
    sensor.process.send_signal(signal.SIGCONT)

    assert sensor.process.wait(60) == 0
    (start,), (end,) = sensor.alerts("start"), sensor.alerts("end")
    assert start["flowhawk"]["incident"] == end["flowhawk"]["incident"]
    assert end["flowhawk"]["flows"] > 300


def test_a_reload_applies_allow_rules_and_keeps_the_connections(server, client, start_sensor):
    sensor = start_sensor()
    with server.socket() as listener, client.socket() as caller:
        listener.bind((SERVER, 8080))
        listener.listen()
        caller.connect((SERVER, 8080))
        sensor.wait_for_metric("connections_total")
        sensor.reload(allow=[{"source": CLIENT, "comment": "monitoring"}])
        caller.sendall(b"still here")
        sensor.wait_for_metric("packets_total", 7)
        assert sensor.metric("connections_total") == sensor.metric("table_entries", table="connections") == 1

    client.scan(SERVER)
    sensor.wait_for_metric("allow_hits_total", 100, rule="1")
    sensor.stop()
    assert not sensor.alerts()


def test_a_reload_changes_the_model_the_interfaces_and_the_metrics_port(server, client, start_sensor, own_model):
    sensor = start_sensor()
    server.link(client, "second0", "198.51.100")
    sensor.reload(model=str(own_model), interfaces=["second0"], metrics_address="127.0.0.1:9999")

    client.scan("198.51.100.10")
    assert sensor.wait_for(sensor.alerts)[0]["flowhawk"]["model"].startswith("own-")
    assert 'flowhawk_interface_up{interface="second0"} 1' in server.get(9999, "/metrics")
    assert sensor.scrape() is None


def test_a_bad_reload_keeps_the_old_settings_and_says_why(client, start_sensor):
    sensor = start_sensor()
    allow_all = [{"source": "0.0.0.0/0"}]
    for mistake, cause in [
        ({"treshold": 0.5}, "unknown key `treshold`"),
        ({"model": "/nowhere"}, "model /nowhere"),
        ({"filter": "tcp prot"}, "filter: 'tcp prot'"),
        ({"syslog": [{"url": f"tls://{CLIENT}", "ca_file": "/nowhere.pem"}]}, "`ca_file` /nowhere.pem"),
    ]:
        sensor.reload(allow=allow_all, **mistake)
        assert cause in sensor.log().splitlines()[-1]
    sensor.wait_for_metric("reload_failed")
    client.scan(SERVER)
    assert sensor.wait_for(sensor.alerts)

    sensor.reload()
    assert not sensor.metric("reload_failed")


def test_a_busy_metrics_port_stops_nothing_and_is_taken_once_free(server, client, launch):
    with server.socket() as squatter:
        squatter.bind(("127.0.0.1", METRICS_PORT))
        squatter.listen()
        sensor = launch()
        sensor.wait_for_log("Address already in use")
        client.scan(SERVER)
        assert sensor.wait_for(sensor.alerts)
    sensor.wait_for_metric("alerts_total")


def test_systemd_hears_of_readiness_life_reload_and_the_end(launch, tmp_path):
    if not find_spec("systemd"):
        missing("needs the `systemd` extra")

    def hear(assignment):
        while assignment not in (message := manager.recv(4096).decode().split("\n")):
            pass
        return message

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "notify"))
        manager.settimeout(60)
        sensor = launch(options={"environment": {"NOTIFY_SOCKET": manager.getsockname()}})
        assert hear("READY=1")[1].startswith(f"STATUS=capturing on {LINK} with model ")
        assert sensor.metric("interface_up")
        hear("WATCHDOG=1")
        sensor.process.send_signal(signal.SIGHUP)
        hear("RELOADING=1")
        hear("READY=1")
        sensor.process.terminate()
        hear("STOPPING=1")


def test_a_service_without_systemd_python_says_how_to_get_it(launch, tmp_path):
    (tmp_path / "systemd.py").write_text("raise ImportError('absent')")
    sensor = launch(options={"environment": {"NOTIFY_SOCKET": str(tmp_path / "notify"), "PYTHONPATH": str(tmp_path)}})
    assert sensor.process.wait(60) == 1
    (line,) = sensor.log().splitlines()
    assert "needs systemd-python" in line
    assert "`systemd` extra" in line


def start_touchy(start_sensor, prepare, **settings):
    """A sensor that flags at the slightest suspicion, and has filed its own rules for what `prepare` did."""
    sensor = start_sensor(threshold=1e-9, **settings)
    prepare(sensor)
    sensor.reload(threshold=1e-9, **settings)
    return sensor


def send_syns(host, address, port, *flags):
    host.run("hping3", "-q", "-n", "-S", "-i", "u200", "-c", "2000", "-p", str(port), *flags, address, check=False)


def test_only_a_client_of_the_metrics_is_excused_on_their_port(need, client, start_sensor):
    need("hping3")
    sensor = start_touchy(
        start_sensor, lambda _: client.get(METRICS_PORT, "/metrics", SERVER), metrics_address=f"0.0.0.0:{METRICS_PORT}"
    )
    send_syns(client, SERVER, METRICS_PORT)
    sensor.wait_for_metric("allow_hits_total", 500, rule="own")
    assert sensor.metric("alerts_total") == 0

    client.ip(f"address add {STRANGER}/24 dev {LINK}")
    send_syns(client, SERVER, METRICS_PORT, "-a", STRANGER)
    assert sensor.wait_for(sensor.alerts)[0]["destination"]["port"] == METRICS_PORT


def test_this_host_is_excused_only_on_the_port_of_its_receiver(need, server, start_sensor):
    need("hping3")
    outputs = [{"url": f"tcp://{CLIENT}:514"}]
    sensor = start_touchy(start_sensor, lambda sensor: sensor.wait_for_log("Connection refused"), syslog=outputs)
    send_syns(server, CLIENT, 514)  # as hours of the sensor's own retries would
    sensor.wait_for_metric("allow_hits_total", 500, rule="own")
    assert sensor.metric("alerts_total") == 0

    send_syns(server, CLIENT, 515)
    assert sensor.wait_for(sensor.alerts)[0]["destination"]["port"] == 515
