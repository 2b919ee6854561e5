"""The default model on traffic that it was not trained on, from packets to alerts."""

import json
import random
import subprocess
import sys

import pytest
from scapy.layers.inet import ICMP, IP, TCP, UDP

from tests.traffic import CLIENT, ETHER, SERVER, Talk, alerts, forged_flood, ip, knocks, merged, pcap, scan, udp

SIX = {"source": "2001:db8::7", "target": "2001:db8::10"}


def repeated(packet, per_second, seconds, at=0):
    frame = bytes(packet)
    return [(at + step / per_second, frame) for step in range(round(per_second * seconds))]


def from_many_ports(talk, per_second, count):
    """The same conversation, which must use port 0xABCD, again and again."""
    frames = [(time, bytes(packet)) for time, packet in talk]
    return merged(
        (number / per_second + time, frame.replace(b"\xab\xcd", (32768 + number % 28000).to_bytes(2), 1))
        for number in range(count)
        for time, frame in frames
    )


def talk(**ends):
    return Talk(sport=0xABCD, **ends)


def busy_server():
    return from_many_ports(talk(client="198.51.100.99").tell("ShADdFfA"), 500, 2500)


def odd_scan(flags):
    return [(port / 100, ETHER / ip() / TCP(sport=50000, dport=port, flags=flags)) for port in range(1, 60)]


def udp_scan():
    probes = [udp(b"", dport=port) for port in range(1, 200)]
    errors = [ETHER / ip(SERVER, CLIENT) / ICMP(type=3, code=3) / bytes(probe[IP]) for probe in probes]
    return merged(
        *(
            ((step / 2000 + lag, packet) for step, packet in enumerate(each))
            for lag, each in ((0, probes), (1e-4, errors))
        )
    )


ATTACKS = {
    "scan": ("probe", CLIENT, scan),
    "scan over IPv6": ("probe", SIX["source"], lambda: scan(**SIX)),
    "twenty ports, one in 5 s": ("probe", CLIENT, lambda: scan(20, gap=5, refused=False)),
    "twenty ports of a busy server": ("probe", CLIENT, lambda: merged(scan(20, at=1, gap=0.1), busy_server())),
    "null scan": ("probe", CLIENT, lambda: odd_scan("")),
    "ack scan": ("probe", CLIENT, lambda: odd_scan("A")),
    "udp scan and its ICMP errors": ("probe", CLIENT, udp_scan),
    "ping sweep": (
        "probe",
        CLIENT,
        lambda: [(host / 10, ETHER / ip(target=f"10.1.0.{host}") / ICMP()) for host in range(30)],
    ),
    "syn flood": ("dos", CLIENT, lambda: from_many_ports(talk(dport=7777).tell("ShR"), 3000, 6000)),
    "forged flood of a busy server": ("dos", None, lambda: merged(forged_flood(9000, at=1), busy_server())),
    "udp flood in one connection": (
        "dos",
        CLIENT,
        lambda: repeated(udp(random.Random(1).randbytes(500), dport=7000), 20_000, 1),
    ),
    "ping flood": ("dos", CLIENT, lambda: repeated(ETHER / ip() / ICMP(), 1000, 2)),
    "land": ("dos", None, lambda: Talk(sport=139, dport=139, client=SERVER).tell("S")),
    "teardrop": (
        "dos",
        None,
        lambda: [(0, ETHER / ip(flags="MF") / UDP() / bytes(28)), (0, ETHER / ip(proto=17, frag=3) / bytes(4))],
    ),
    "slow headers": (
        "dos",
        CLIENT,
        lambda: from_many_ports(talk().tell("ShAD", b"GET / HTTP/1.1\r\n").tell("DD", pause=10), 50, 60),
    ),
    "guessing": (
        "r2l",
        CLIENT,
        lambda: from_many_ports(talk(dport=2121).tell("ShAD").tell("d", b"530 No\r\n").tell("FfA"), 0.5, 15),
    ),
}
HARMLESS = {
    "busy server": busy_server,
    "distant busy client": lambda: from_many_ports(talk().tell("Sh").tell("AD", pause=0.15).tell("dFfA"), 400, 4000),
    "retries of a dead service": lambda: from_many_ports(talk(dport=5432).tell("Sr"), 100, 6000),
    "health checks": lambda: from_many_ports(talk().tell("ShAR"), 2, 1200),
    "one-way telemetry": lambda: repeated(udp(b"app.requests:1|c", dport=8125), 1000, 20),
    "idle pool": lambda: from_many_ports(talk(dport=6379).tell("ShADd").tell("Aa", pause=30), 300, 500),
    "long polls": lambda: from_many_ports(talk().tell("ShAD", b"GET / HTTP/1.1\r\n\r\n").tell("d", pause=25), 20, 600),
    "a few closed ports": lambda: knocks(range(600), [22, 80, 443, 3306, 8080] * 120),
    "a mistyped password": lambda: from_many_ports(
        talk(dport=21).tell("ShAD").tell("d", b"530 No\r\n").tell("FfA"), 0.2, 3
    ),
    "backscatter": lambda: Talk().tell("r"),
    "a started sensor": lambda: from_many_ports(talk().tell("dADdA"), 1000, 1000),
}


@pytest.mark.parametrize("name", ATTACKS)
def test_an_attack_is_one_incident_of_the_right_class_and_party(name):
    attack_class, source, packets = ATTACKS[name]
    found = alerts(packets())
    assert {(alert["rule"]["id"], alert["source"].get("ip")) for alert in found} == {(attack_class, source)}
    assert [alert["flowhawk"]["phase"] for alert in found] == ["start", "end"]


@pytest.mark.parametrize("name", HARMLESS)
def test_harmless_traffic_raises_no_alert(name):
    assert alerts(HARMLESS[name]()) == []


def flowhawk(*arguments):
    return subprocess.run([sys.executable, "-m", "sensor", *map(str, arguments)], capture_output=True, text=True)


@pytest.mark.parametrize("model", ["live", "nsl-kdd"])
def test_replay_prints_alerts_as_json_lines_and_a_summary(tmp_path, model):
    (tmp_path / "scan.pcap").write_bytes(pcap(scan()))
    result = flowhawk("replay", tmp_path / "scan.pcap", "--model", model)
    assert [json.loads(line)["flowhawk"]["phase"] for line in result.stdout.splitlines()] == ["start", "end"]
    assert result.stderr.startswith("600 packets, 300 connections, ")
    assert result.returncode == 0


def test_a_missing_file_is_one_line_and_keeps_the_alerts_before_it(tmp_path):
    (tmp_path / "scan.pcap").write_bytes(pcap(scan()))
    result = flowhawk("replay", tmp_path / "scan.pcap", tmp_path / "gone.pcap")
    assert (result.returncode, len(result.stdout.splitlines())) == (1, 2)
    assert result.stderr == f"Error: {tmp_path}/gone.pcap: No such file or directory\n"


def test_the_sensor_loads_no_training_library_and_no_scapy():
    unwanted = {"scapy", "pandas", "sklearn", "shap", "export", "flask"}
    code = f"import sys, sensor.cli, sensor.daemon; print({unwanted} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
