"""The metrics, and `flowhawk status`."""

import json
import re
import socket
from contextlib import ExitStack
from pathlib import Path
from string import Template

from prometheus_client.parser import text_string_to_metric_families

from tests.rig.fixtures import CLIENT, LINK, SERVER
from tests.rig.sensor import FLOWHAWK, METRICS_PORT, ROOT

DASHBOARD = json.loads((ROOT / "etc/grafana/flowhawk.json").read_text())
ALLOW_ONE = [{"source": "203.0.113.0/24"}]


def outline(scrape):
    """Our series and their types, without what changes from one run or release to the next."""
    lines = [line for line in scrape.splitlines() if line.startswith(("flowhawk_", "# TYPE flowhawk_"))]
    lines = [line if line.startswith("#") else line.rpartition(" ")[0] for line in lines]
    return [re.sub(r'\b(version|name|id)="[^"]*"', r'\1="*"', line) for line in lines]


def test_the_series_are_the_expected_ones_and_traffic_adds_none(need, server, client, start_sensor):
    need("promtool")
    expected = (Path(__file__).parent / "expected-scrape.txt").read_text().splitlines()
    sensor = start_sensor(allow=ALLOW_ONE, history={"path": ""})
    assert outline(sensor.scrape()) == expected

    client.scan(SERVER)
    sensor.wait_for(sensor.alerts)
    scrape = sensor.scrape()
    assert outline(scrape) == expected
    server.run("promtool", "check", "metrics", input=scrape)

    manual = (ROOT / "docs/monitoring.md").read_text()
    names = [family.name for family in text_string_to_metric_families(scrape) if family.name.startswith("flowhawk_")]
    assert [name for name in names if f"`{name}" not in manual] == []


def test_every_query_of_the_dashboard_finds_data_and_every_rule_a_metric(client, start_sensor, prometheus):
    sensor = start_sensor(allow=ALLOW_ONE)
    client.scan(SERVER)
    variables = {"job": "flowhawk", "instance": f"(127.0.0.1:{METRICS_PORT}|other)"}
    variables |= dict.fromkeys(("__rate_interval", "__interval", "__range"), "1m")
    queries = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
    queries += re.findall(
        r"label_values\((.*), \w+\)", "\n".join(each["query"] for each in DASHBOARD["templating"]["list"])
    )
    queries += re.findall(r"\bflowhawk_\w+", (ROOT / "etc/prometheus/flowhawk.rules.yml").read_text())

    sensor.wait_for(lambda: prometheus.query("rate(flowhawk_packets_total[1m])"))
    assert [query for query in queries if not prometheus.query(Template(query).substitute(variables))] == []


def test_clients_that_say_nothing_or_nonsense_do_not_keep_prometheus_out(server, start_sensor):
    sensor = start_sensor()
    with ExitStack() as stack:
        for number in range(60):
            idler = stack.enter_context(server.socket())
            idler.connect(("127.0.0.1", METRICS_PORT))
            if number % 10 == 0:
                idler.sendall(b"\x16\x03\x01 nonsense\r\n\r\n")
        assert sensor.metric("interface_up") == 1
    assert "Traceback" not in sensor.log()


def test_status_tells_health_trouble_and_absence_apart(client, start_sensor):
    sensor = start_sensor()
    client.scan(SERVER)
    sensor.wait_for(sensor.alerts)
    healthy = sensor.command("status")
    assert healthy.returncode == 0
    assert re.search(rf"{LINK}: up, [1-9][\d,.]* packets/s, 8\d\d read, 0 dropped", healthy.stdout)
    assert "standard output: up, 1 sent, 0 waiting, 0 lost" in healthy.stdout

    sensor.reload(interfaces=[LINK, "wg0"], syslog=[{"url": f"tcp://{CLIENT}"}])
    sensor.wait_for_log("Connection refused")
    troubled = sensor.command("status", "--json")
    health = json.loads(troubled.stdout)
    assert (troubled.returncode, health["healthy"], health["alerts"]) == (1, False, 1)
    assert health["problems"][0].startswith("there is no interface wg0")
    assert health["problems"][1:] == [f"syslog at tcp://{CLIENT}: Connection refused"]

    sensor.stop()
    absent = sensor.command("status", "--json")
    assert (absent.returncode, json.loads(absent.stdout)["healthy"]) == (3, False)
    assert f"no sensor answers at 127.0.0.1:{METRICS_PORT}" in absent.stderr


def test_status_does_not_take_another_program_for_a_sensor(server, tmp_path):
    with server.socket(socket.AF_INET) as listener:
        listener.bind(("127.0.0.1", 9999))
        listener.listen()
        with (tmp_path / "said").open("w") as said:
            status = server.start(*FLOWHAWK, "status", "--metrics-address", "0.0.0.0:9999", stderr=said)
        with listener.accept()[0] as caller:
            caller.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\n{}")
            assert status.wait(60) == 3
    assert "another program answers" in (tmp_path / "said").read_text()
