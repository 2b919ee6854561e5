"""Short takes of real programs, recorded together and judged by scapy's decoder."""

import csv
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from scapy.layers.inet import ICMP, TCP
from scapy.utils import rdpcap

from export.lab import soak as soaking
from export.lab.catalogue import SCENARIOS
from export.lab.errors import LabError
from export.lab.runner import record_all
from export.lab.take import Take

BASICS = ("ip", "nft", "ethtool", "tcpdump", "unshare", "setpriv", "nginx")
PLAIN = {"ipv6": "no", "backdrop": "no", "distant": "no", "lossy": "no", "inbound": "yes", "late_start": "no"}
FLOOD = {"packets_per_s": 500, "flood_s": 1, "payload_bytes": 0}
SETTINGS = {
    "scan-syn": {"ports": 40, "port_order": "ascending", "target": "closed", "full_speed": "yes"},
    "sweep-icmp": {"hosts": 20, "silent_share": 0.5, "tool": "fping", "gap_ms": 1, "inbound": "no"},
    "flood-syn": FLOOD | {"ipv6": "yes", "target": "open", "sender_resets": "no", "options": "linux"},
    "guess-ssh": {
        "slow": "no",
        "tasks": 4,
        "attempts": 15,
        "sshd.failure_delay": "no",
        "sshd.tries": 6,
        "succeeds": "no",
    },
    "distant-clients": {"seconds": 2, "clients": 1, "round_trip_ms": 400, "visits_per_s": 8, "tls": "no"},
    "forged-ack-flood": FLOOD | {"backdrop": "yes", "seconds": 2, "replies": "no", "bystanders.visits_per_s": 10},
    "scan-fin": {"target": "ajar"},
}


def machine_state():
    return Path("/etc/passwd").read_text(), Path("/etc/shadow").read_text(), sorted(Path("/etc/pam.d").iterdir())


class Recording:
    def __init__(self, folder):
        self.folder = folder
        self.state_before = machine_state()
        takes = [
            Take(name, SCENARIOS[name].label, 1, 0, 1, {key: str(value) for key, value in (PLAIN | own).items()})
            for name, own in SETTINGS.items()
        ]
        self.errors = {take.scenario: str(error) for take, error in record_all(takes, folder, len(takes)) if error}
        with (folder / "manifest.csv").open() as file:
            self.rows = {row["origin_repo"].removeprefix("lab/"): row for row in csv.DictReader(file)}

    def read(self, name):
        """The manifest's row, and the capture's IP packets."""
        assert name in self.rows, self.errors[name]
        frames = rdpcap(str(self.folder / self.rows[name]["path"]))
        assert max(map(len, frames)) <= 256
        for frame in frames:
            frame.payload.time = frame.time
        return self.rows[name], [frame.payload for frame in frames if frame.type in (0x0800, 0x86DD)]


@pytest.fixture(scope="module")
def recording(need, tmp_path_factory):
    need(*BASICS, "nmap", "fping", "hydra", "sshd", "ssh-keygen", root=True)
    return Recording(tmp_path_factory.mktemp("lab"))


def tcp_with(flags, packets):
    return [packet for packet in packets if TCP in packet and packet[TCP].flags == flags]


def test_a_scan_reaches_every_port_between_the_parties_that_the_manifest_names(recording):
    row, packets = recording.read("scan-syn")
    assert (row["label"], row["technique"], row["licence"], row["scored"]) == ("probe", "syn-scan", "own", "yes")
    probes = tcp_with("S", packets)
    assert {(probe.src, probe.dst) for probe in probes} == {(row["attacker_ips"], row["victim_ips"])}
    assert {probe.dport for probe in probes} >= set(range(1, 41))


def test_a_sweep_names_every_address_and_the_silenced_ones_do_not_answer(recording):
    row, packets = recording.read("sweep-icmp")
    pings = [packet for packet in packets if ICMP in packet]
    assert {ping.dst for ping in pings if ping[ICMP].type == 8} == set(row["victim_ips"].split())
    assert len(row["victim_ips"].split()) == 20
    assert len({ping.src for ping in pings if ping[ICMP].type == 0}) == 10


def test_an_ipv6_flood_keeps_its_count_and_its_own_address_and_leaves_connections_half_open(recording):
    row, packets = recording.read("flood-syn")
    assert ":" in row["attacker_ips"]
    assert Counter(packet.src for packet in tcp_with("S", packets)) == {row["attacker_ips"]: 500}
    assert len(tcp_with("SA", packets)) >= 490 and not tcp_with("R", packets)


def test_guessing_meets_a_real_sshd_and_leaves_the_machine_s_accounts_alone(recording):
    row, packets = recording.read("guess-ssh")
    assert any(b"SSH-2.0-OpenSSH" in bytes(packet) for packet in packets if packet.src == row["victim_ips"])
    assert machine_state() == recording.state_before


def test_a_distant_client_takes_a_round_trip_to_finish_its_handshake(recording):
    row, packets = recording.read("distant-clients")
    assert row["attacker_ips"] == row["victim_ips"] == "" and "round_trip_ms=400" in row["note"]
    answer = tcp_with("SA", packets)[0]
    last_step = next(packet for packet in tcp_with("A", packets) if packet.sport == answer.dport)
    assert 0.4 <= last_step.time - answer.time < 2


def test_a_forged_flood_is_merged_in_order_and_is_all_that_no_bystander_sent(recording):
    row, packets = recording.read("forged-ack-flood")
    assert row["attacker_ips"] == ""
    assert [packet.time for packet in packets] == sorted(packet.time for packet in packets)
    bystanders = set(row["bystander_ips"].split())
    honest = Counter(packet.src in bystanders for packet in packets if packet.dst == row["victim_ips"])
    assert honest[False] == 500 and honest[True] > 0


def test_a_failed_take_leaves_no_file_and_costs_no_other(recording):
    assert list(recording.errors) == ["scan-fin"] and "target is 'ajar'" in recording.errors["scan-fin"]
    files = {str(path.relative_to(recording.folder)) for path in recording.folder.glob("*/*")}
    assert files == {row["path"] for row in recording.rows.values()} and len(files) == len(SETTINGS) - 1


def test_a_worker_refuses_to_run_outside_its_sandbox():
    code = "from export.lab import sandbox; sandbox.kernel = None; sandbox.seal()"
    result = subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[3], capture_output=True, text=True)
    assert "runs only in the sandbox" in result.stderr


def test_a_soak_has_traffic_for_a_program_that_joins_it_and_leaves_no_namespace(need, monkeypatch):
    need(*BASICS, root=True)
    monkeypatch.setattr(soaking, "check_machine", lambda: None)
    with soaking.soak(3, patterns=["api-calls"]) as site:
        sniff = ["tcpdump", "-n", "-c", "5", "--immediate-mode", "-i", site.interface, f"tcp and host {site.address}"]
        seen = subprocess.run(["ip", "netns", "exec", site.namespace, *sniff], capture_output=True, timeout=15)
        site.wait()
    assert len(seen.stdout.splitlines()) == 5
    assert not Path("/run/netns", site.namespace).exists()


def test_a_soak_names_an_unknown_pattern():
    with pytest.raises(LabError, match="no such pattern: gopher"), soaking.soak(1, patterns=["gopher"]):
        pass
