"""KDD's windows against a naive recount."""

import random
from functools import cache

import pytest

from tests.traffic import Flows, Talk, flows, merged, pick

HISTORIES = {"ShADdFfA": None, "S": "s", "Sh": "s", "Sr": "r", "ShAR": "r"}


@cache
def frames(history, host, port):
    return [bytes(packet) for _, packet in Talk(sport=0xABCD, dport=port, server=f"192.0.2.{host}").tell(history)]


def variety(values):
    return len(set(values)) / len(values) if len(set(values)) > 1 else 0


def share(records, key, value):
    return sum(record[key] == value for record in records) / len(records)


def recount(records):
    this = records[-1]
    recent = [record for record in records[-511:] if int(record["at"]) >= int(this["at"]) - 2]
    host = [record for record in recent if record["host"] == this["host"]]
    service = [record for record in recent if record["port"] == this["port"]]
    ring = [record for record in records if record["host"] == this["host"]][-255:]
    ring_service = [record for record in ring if record["port"] == this["port"]]
    features = {
        "count": len(host),
        "srv_count": len(service),
        "same_srv_rate": share(host, "port", this["port"]),
        "diff_srv_rate": variety([record["port"] for record in host]),
        "srv_diff_host_rate": variety([record["host"] for record in service]),
        "dst_host_count": len(ring),
        "dst_host_srv_count": len(ring_service),
        "dst_host_same_srv_rate": share(ring, "port", this["port"]),
        "dst_host_diff_srv_rate": variety([record["port"] for record in ring]),
        "dst_host_same_src_port_rate": share(ring, "sport", this["sport"]),
        "dst_host_srv_diff_host_rate": variety([record["host"] for record in ring_service]),
    }
    for prefix, members in (("", host), ("srv_", service), ("dst_host_", ring), ("dst_host_srv_", ring_service)):
        features |= {f"{prefix}{error}error_rate": share(members, "error", error) for error in "sr"}
    return features


@pytest.mark.parametrize("seed", range(12))
def test_running_counts_equal_a_recount(seed):
    dice = random.Random(seed)
    hosts, ports, rate = dice.choice([1, 3, 12]), dice.choice([1, 4, 40]), dice.choice([2, 50, 2000])
    records, packets, at = [], [], 0
    for number in range(900):
        at = round(at + 1e-4 + dice.expovariate(rate), 6)
        history = dice.choice(list(HISTORIES))
        host, port, sport = dice.randint(1, hosts), 100 + dice.randrange(ports), 40000 + dice.randrange(5)
        records.append({"at": at, "host": host, "port": port, "sport": sport, "error": HISTORIES[history]})
        client = bytes([198, 18, *divmod(number, 256)])
        for step, frame in enumerate(frames(history, host, port)):
            header = frame[26:38].replace(bytes([198, 51, 100, 7]), client).replace(b"\xab\xcd", sport.to_bytes(2))
            packets.append((at + step / 1000, frame[:26] + header + frame[38:]))
    rows = flows(merged(packets))
    assert len(rows) == len(records)
    for count, row in enumerate(rows, 1):
        expected = recount(records[:count])
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=0.00501)


def test_a_late_answer_is_amended_in_both_windows():
    slow = Talk().tell("S").tell("hADdFfA", pause=0.3)
    rows = flows(merged(slow, Talk(at=0.05, sport=40001).tell("ShAFfA"), Talk(at=2.5, sport=40002).tell("ShAFfA")))
    assert [pick(row, "serror_rate dst_host_serror_rate") for row in rows] == [(0, 0), (0.5, 0.5), (0, 0)]


def test_a_host_that_was_evicted_starts_its_window_again():
    talks = [Talk(at, 40000 + at, server=f"192.0.2.{host}").tell("Sr") for at, host in enumerate([*range(1, 40), 1])]
    assert {row["dst_host_count"] for row in Flows(hosts=16).of(merged(*talks))} == {1}
