import pytest
from pytest import approx

from tests.traffic import CLIENT, SERVER, Flows, Talk, flows, forged_flood, knocks, merged, pick, scan, scorings, udp


@pytest.mark.parametrize("ends", [{}, {"source": "2001:db8::7", "target": "2001:db8::10"}])
def test_ports_are_counted_once_each_however_often_they_are_tried(ends):
    rows = flows(knocks((step / 1000 for step in range(90)), [*range(1, 31)] * 3, **ends))
    assert pick(rows[-1], "ports_tried ports_dead hosts_tried visits") == approx((30, 30, 1, 3), rel=0.01)


def test_a_busy_server_and_a_flood_do_not_hide_a_slow_scanner():
    rows = Flows(tallies=256).of(merged(scan(20, gap=5), forged_flood(8000, at=7, gap=0.01)))
    last = max((row for row in rows if row["src_ip"] == CLIENT), key=lambda row: row["ts"])
    assert last["ports_dead"] == approx(sum(2.71828 ** (-5 * step / 300) for step in range(20)), rel=0.01)


def test_a_sweep_counts_hosts_and_which_are_neighbours():
    near = [Talk(host / 100, server=f"192.0.2.{host}").tell("S" if host % 2 else "ShAR") for host in range(20)]
    far = [Talk(1 + host / 100, server=f"10.{host}.0.1").tell("ShADdFfA") for host in range(10)]
    last = flows(merged(*near, *far))[-1]
    assert pick(last, "hosts_tried hosts_unused hosts_dead hosts_adjacent") == approx((30, 20, 10, 19), rel=0.01)


def test_a_late_answer_takes_back_what_was_charged():
    talks = [Talk(dport=port).tell("S").tell("hADdFfA", pause=0.3) for port in range(100, 110)]
    last = flows(merged(*talks))[-1]
    assert pick(last, "ports_tried ports_dead ports_unused target_dead served_rate") == approx(
        (10, 0, 0, 0, 1), abs=0.1
    )


def test_answers_and_a_traceroute_are_not_attempts():
    answers = [Talk(port / 1000, sport=port).tell("h") for port in range(40000, 40030)]
    assert flows(merged(*answers))[-1]["ports_tried"] == 0
    assert flows((hop / 100, udp(dport=33434 + hop)) for hop in range(60))[-1]["ports_tried"] == 1


def test_a_flood_shows_as_a_rate_from_one_connection_or_from_a_crowd():
    frame = bytes(udp(bytes(100)))
    one = scorings((step / 2000, frame) for step in range(12_000))[-2]
    assert pick(one, "source_waste target_waste target_waste_bytes") == approx((2000, 2000, 200_000), rel=0.25)
    assert one["opening"] == "filler"
    crowd = scorings(forged_flood(12_000, gap=1 / 2000))[-1]
    assert pick(crowd, "source_waste target_waste target_sources") == approx((1, 2000, 2000), rel=0.05)


def test_the_two_one_way_flows_of_a_tunnel_answer_each_other():
    there, back = bytes(udp(dport=4789)), bytes(udp(sport=50000, dport=4789, source=SERVER, target=CLIENT))
    rows = scorings((step / 5000, back if step % 2 else there) for step in range(10_000))
    assert max(row["target_waste"] for row in rows[2:]) < 600
    assert {row["outcome"] for row in rows[-2:]} == {"served"}


def crowd(converse):
    talks = [converse(Talk(number / 100, 40000 + number, 8123).tell("ShA")) for number in range(30)]
    return scorings(merged(*talks, [(20, udp())]))


@pytest.mark.parametrize(
    ("converse", "stalled"),
    [
        (lambda talk: talk.tell("D", b"GET / HTTP/1.1\r\nHost: a\r\n"), 30),
        (lambda talk: talk.tell("D", b"POST / HTTP/1.1\r\n\r\n").tell("D", pause=5), 30),
        (lambda talk: talk.tell("D", b"\x16\x03\x01hello").tell("dDdD").tell("D", pause=5), 30),
        (lambda talk: talk.tell("Dd").tell("A", window=0), 30),
        (lambda talk: talk.tell("D", b"GET /poll HTTP/1.1\r\n\r\n").tell("d", pause=9), 0),
        (lambda talk: talk.tell("D", b"GET key\r\n").tell("d", pause=9), 0),
        (lambda talk: talk.tell("Dd").tell("DDD", pause=3), 0),
        (lambda talk: talk, 0),
    ],
    ids=["slow headers", "slow body", "slow tls", "slow read", "long poll", "redis", "websocket", "idle pool"],
)
def test_only_a_held_up_first_exchange_is_a_stall(converse, stalled):
    rows = crowd(converse)
    assert max(row["stalled_connections"] for row in rows) == stalled
    assert max(row["open_connections"] for row in rows) == 30


def test_a_one_sided_talker_met_midstream_is_no_stall():
    assert {row["stalled_connections"] for row in scorings(Talk().tell("DaDaDa", pause=2))} == {0}


def test_closed_connections_leave_the_open_and_stalled_counts():
    rows = crowd(lambda talk: talk.tell("D", b"GET / HTTP/1.1\r\n").tell("R", pause=5))
    assert pick(rows[-2], "open_connections stalled_connections target_stalled") == (0, 0, 0)
