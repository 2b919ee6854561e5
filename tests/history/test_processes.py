"""Real writers, readers, users and disks."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import pytest

from sensor.history import database
from sensor.history.reader import open_history
from tests.history.examples import stored_ids
from tests.rig.fixtures import CLIENT, SERVER
from tests.rig.sensor import ROOT

NOBODY = 65534
WRITER = """
import sys
from sensor.history.gauge import Gauge
from sensor.history.settings import HistorySettings
from sensor.history.sink import HistorySink
from tests.history.examples import alert

sink = HistorySink(HistorySettings(sys.argv[1], max_mb=2), Gauge())
for _ in range(int(sys.argv[2])):
    sink.send(sent := alert())
    print(sent["event"]["id"], flush=True)
sys.stdin.read()
sink.close()
"""
# It imports first, since the other user may not be able to read the checkout.
READER = """
import os, sys
import sensor.config, sensor.history.reader
from sensor.cli import main

os.setgroups([])
os.setgid(int(sys.argv[2]))
os.setuid(1)
main(["alerts", "--json", "--history", sys.argv[1]])
"""


@contextmanager
def writer(path, count, acknowledged):
    """A process that is writing `count` alerts, and the ids of the first of them, which are stored."""
    command = (sys.executable, "-c", WRITER, path, str(count))
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, [process.stdout.readline().strip() for _ in range(acknowledged)]
        finally:
            process.kill()


def read_as_group(path, group):
    return subprocess.run((sys.executable, "-c", READER, path, str(group)), capture_output=True, text=True, cwd=ROOT)


@pytest.fixture
def service_folder(need):
    """Outside pytest's folders, which only their owner may enter."""
    need(root=True)
    folder = Path(tempfile.mkdtemp())
    os.chown(folder, NOBODY, NOBODY)
    folder.chmod(0o750)
    yield folder
    shutil.rmtree(folder)


@pytest.mark.parametrize("fate", ["running", "stopped", "killed"])
def test_the_group_can_read_without_any_right_to_write(service_folder, fate):
    path = service_folder / "history.db"
    with writer(path, 3, 3) as (process, sent):
        if fate != "running":
            process.kill() if fate == "killed" else process.stdin.close()
            process.wait()
        result = read_as_group(path, NOBODY)
    assert [json.loads(line)["event"]["id"] for line in result.stdout.splitlines()] == sent, result.stderr


def test_anyone_else_is_told_which_group_to_join(service_folder):
    result = read_as_group(service_folder / "history.db", 1)
    assert result.returncode == 1
    assert "permission denied; use sudo, or join the group no" in result.stderr


@pytest.mark.parametrize("moment", [1, 60, 700])
def test_a_writer_killed_in_full_flow_leaves_every_alert_that_it_stored(path, moment):
    with writer(path, 10_000, moment) as (process, sent):
        process.kill()
        sent += process.stdout.read().split()
    assert sent[-1] in stored_ids(path)[-2:]
    with closing(database.connect_read_only(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_the_sensor_records_alerts_samples_tests_and_its_own_end(start_sensor, client, path):
    sensor = start_sensor()
    client.scan(SERVER)
    sensor.wait_for_metric("alerts_sent_total", output="history")
    sensor.reload(alerts_per_minute=100)
    assert "history.db: 1 sent" in sensor.command("test-alert").stderr
    assert sensor.stop() == 0
    listed = sensor.command("alerts")
    assert f"from {CLIENT} to {SERVER}" in listed.stdout
    assert "[test]" in listed.stdout
    assert "has written nothing since" in listed.stderr
    assert "history" not in sensor.log()
    assert sensor.alerts("end")[0]["event"]["id"] in stored_ids(path)
    with open_history(path) as history:
        state = history.state()
        (total,) = history.samples(0, 1 << 40, 1 << 40).values()
    assert state.mode == "stopped"
    assert state.model.id == sensor.alerts()[0]["flowhawk"]["model"]
    assert total.packets == state.condition.interfaces[0].packets >= 800
    assert total.scored >= total.flagged > 100


def test_a_full_disk_stops_no_alert_and_the_history_catches_up(need, start_sensor, server, client, tmp_path):
    need("unshare", "mount", "nsenter")
    (tmp_path / "disk").mkdir()
    script = "mount -t tmpfs -o size=1m tmpfs disk && cd disk && { cat /dev/zero > filler; echo; cat; }"
    options = {"cwd": tmp_path, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(("unshare", "--mount", "sh", "-c", script), **options) as holder:
        assert holder.stdout.readline()
        # The mount is seen only from inside, so the sensor is started there.
        inside = ("nsenter", f"--target={holder.pid}", "--mount", f"--wd={ROOT}")
        server.start = partial(server.start, *inside)
        sensor = start_sensor(history={"path": str(tmp_path / "disk/history.db")})
        client.scan(SERVER)
        sensor.wait_for(sensor.alerts)
        sensor.wait_for_log("alerts will wait for it")
        assert sensor.metric("output_up", output="history") == 0
        Path(f"/proc/{holder.pid}/cwd/filler").unlink()
        sensor.wait_for_metric("alerts_sent_total", output="history")
        assert sensor.log().count("alerts will wait for it") == 1
        assert "damaged" not in sensor.log()


def test_a_history_from_a_newer_version_stops_no_alert(start_sensor, client, path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(database.SCHEMA + "PRAGMA user_version = 99")
    sensor = start_sensor()
    client.scan(SERVER)
    sensor.wait_for(sensor.alerts)
    assert sensor.stop() == 0
    assert sensor.log().count("schema version 99") == 1
