"""The life of an installation, under a real systemd. Booting is slow, so each test is one story."""

import json
import re

from tests.rig.fixtures import CLIENT, LINK, SERVER
from tests.rig.sensor import METRICS_PORT
from tests.rig.waiting import wait_for

SENSOR, DASHBOARD = "flowhawk.service", "flowhawk-dashboard.service"
DASHBOARD_PORT = 10947
CONFIG = "/etc/flowhawk/flowhawk.yaml"
APT_INSTALL = "apt-get install -y --no-install-recommends"
CAP_NET_RAW = 1 << 13


def journal_entries(machine, match):
    return [json.loads(line) for line in machine.run(f"journalctl --all --output=json {match}").stdout.splitlines()]


def alerts(machine):
    return [json.loads(entry["MESSAGE"]) for entry in journal_entries(machine, "--identifier=flowhawk")]


def credentials(machine, unit):
    status = machine.run(f"cat /proc/{machine.show(unit, 'MainPID')}/status").stdout
    fields = dict(line.split(":\t", 1) for line in status.splitlines())
    return int(fields["Uid"].split()[0]), int(fields["CapEff"], 16), int(fields["CapBnd"], 16)


def leftovers(machine):
    files = "find / -xdev -name '*flowhawk*' -not -path '/srv/*' -not -path '/var/lib/systemd/deb-systemd-*'"
    return machine.run(f"{files}; grep -h flowhawk /etc/passwd /etc/group || true").stdout.splitlines()


def assert_detects(machine, client):
    client.scan(SERVER)
    alert = wait_for(lambda: alerts(machine), machine.journal)[0]
    assert (alert["source"]["ip"], alert["flowhawk"]["class"]) == (CLIENT, "probe")
    assert LINK in machine.run("flowhawk status").stdout
    wait_for(lambda: CLIENT in machine.run("flowhawk alerts").stdout, machine.journal)
    wait_for(lambda: CLIENT in (machine.host.get(DASHBOARD_PORT, "/") or ""), machine.journal)


def assert_is_confined(machine):
    (sensor_user, *sensor_rights), (dashboard_user, *dashboard_rights) = (
        credentials(machine, unit) for unit in (SENSOR, DASHBOARD)
    )
    assert len({0, sensor_user, dashboard_user}) == 3
    assert (sensor_rights, dashboard_rights) == ([CAP_NET_RAW] * 2, [0] * 2)
    listeners = {line.split()[4] for line in machine.host.run("ss", "-Htuln").stdout.splitlines()}
    assert listeners == {f"127.0.0.1:{METRICS_PORT}", f"127.0.0.1:{DASHBOARD_PORT}"}
    for unit in (SENSOR, DASHBOARD):
        machine.run(f"systemd-analyze verify --recursive-errors=no {unit}")
        machine.run(f"systemd-analyze security --threshold=20 {unit}")
    assert machine.run("stat -c '%U:%G %a' /var/lib/flowhawk").stdout == "flowhawk:flowhawk 750\n"
    assert machine.run("runuser -u flowhawk-dashboard touch /var/lib/flowhawk/x", check=False).returncode == 1


def assert_reloads(machine):
    process = machine.show(SENSOR, "MainPID")
    machine.run(f"echo 'jurnal: true' >> {CONFIG}")
    assert machine.run(f"systemctl reload {SENSOR}", check=False).returncode == 1
    wait_for(lambda: "did you mean `journal`" in machine.show(SENSOR, "StatusText"), machine.journal)

    machine.run(f"sed -i s/jurnal/journal/ {CONFIG}; echo 'filter: not port 873' >> {CONFIG}")
    machine.run(f"systemctl reload {SENSOR}")
    wait_for(lambda: "the journal: up" in machine.run("flowhawk status", check=False).stdout, machine.journal)
    assert machine.show(SENSOR, "MainPID") == process


def assert_journal_has_fields(machine, client):
    machine.run("flowhawk test-alert")
    assert wait_for(lambda: journal_entries(machine, "FLOWHAWK_TEST=true"))
    client.ip(f"address add 192.0.2.99/24 dev {LINK}")
    client.scan(SERVER, "-S", "192.0.2.99", "-e", LINK)
    entry = wait_for(lambda: journal_entries(machine, "SOURCE_IP=192.0.2.99"), machine.journal)[0]
    assert re.match(rf".* from 192.0.2.99 to {SERVER}: .*\(usual", entry["MESSAGE"])
    assert (entry["FLOWHAWK_CLASS"], entry["EVENT_SEVERITY"], entry["PRIORITY"]) == ("probe", "21", "5")
    assert float(entry["FLOWHAWK_REASONS_R1_SHAP"]) > 0


def assert_watchdog_ends_a_hang(machine):
    folder = f"/run/systemd/system/{SENSOR}.d"
    machine.run(f"mkdir {folder}; printf '[Service]\\nWatchdogSec=5\\nRestartSec=0\\n' > {folder}/quick.conf")
    machine.run(
        f"systemctl daemon-reload; systemctl restart {SENSOR}; kill -STOP $(systemctl show -P MainPID {SENSOR})"
    )
    wait_for(lambda: machine.show(SENSOR, "NRestarts") == "1", machine.journal)
    wait_for(lambda: machine.show(SENSOR, "SubState") == "running", machine.journal)
    assert "Watchdog timeout" in machine.journal()
    machine.run(f"rm -r {folder}; systemctl daemon-reload")


def assert_upgrades(machine, command):
    machine.run(f"sed -i 's/^#ring_mb: .*/ring_mb: 8/' {CONFIG}")
    settings, process = machine.run(f"cat {CONFIG}").stdout, machine.show(SENSOR, "MainPID")
    machine.run(command)
    assert machine.run(f"cat {CONFIG}").stdout == settings
    assert machine.show(SENSOR, "MainPID") != process
    machine.run("flowhawk status")
    assert CLIENT in machine.run("flowhawk alerts").stdout


def test_the_debian_package_from_install_to_purge(machine, client):
    machine.run(f"{APT_INSTALL} /srv/built/flowhawk.deb")
    assert machine.run(f"systemctl is-enabled {SENSOR} {DASHBOARD}").stdout.split() == ["enabled"] * 2
    assert_detects(machine, client)
    for target in ("install", "uninstall PURGE=1"):
        assert "package" in machine.run(f"make -C /srv/source {target}", check=False).stderr
    assert_is_confined(machine)
    assert_reloads(machine)
    assert_journal_has_fields(machine, client)
    assert_watchdog_ends_a_hang(machine)
    assert_upgrades(machine, f"{APT_INSTALL} /srv/built/later.deb")
    assert_upgrades(machine, f"{APT_INSTALL} --allow-downgrades /srv/built/flowhawk.deb")

    machine.run("apt-get purge -y flowhawk")
    assert leftovers(machine) == []
    assert machine.host.run("ss", "-Htuln").stdout == ""


def test_make_install_and_uninstall_with_the_dashboards_port_taken(machine, client):
    install = "make -C /srv/source install WHEELS=/srv/built/wheels"
    with machine.host.socket() as squatter:
        squatter.bind(("127.0.0.1", DASHBOARD_PORT))
        squatter.listen()
        machine.run(install)
        wait_for(lambda: "Address already in use" in machine.journal(), machine.journal)
    machine.run(f"systemctl restart {DASHBOARD}")
    assert_detects(machine, client)
    assert_upgrades(machine, install)

    machine.run("make -C /srv/source uninstall")
    assert machine.host.run("ss", "-Htuln").stdout == ""
    assert "ring_mb: 8" in machine.run(f"cat {CONFIG}").stdout
    machine.run("make -C /srv/source uninstall PURGE=1")
    assert leftovers(machine) == []
