import pytest
from scapy.layers.inet import ICMP, IP, TCP

from tests.traffic import (
    CLIENT,
    ETHER,
    SERVER,
    Flows,
    Talk,
    feed,
    flows,
    forged_flood,
    ip,
    merged,
    microseconds,
    pick,
    scorings,
    udp,
)


@pytest.mark.parametrize(
    ("history", "flag", "outcome"),
    [
        ("ShADdFfA", "SF", "served"),
        ("ShAFfA", "SF", "unused"),
        ("ShADdFfR", "SF", "served"),
        ("S", "S0", "unanswered"),
        ("Sh", "S1", "half_open"),
        ("ShADd", "S1", "served"),
        ("ShADFa", "S2", "served"),
        ("ShAdfA", "S3", "served"),
        ("SF", "SH", "unused"),
        ("Sr", "REJ", "refused"),
        ("ShR", "RSTO", "half_open"),
        ("ShADdR", "RSTO", "served"),
        ("ShADr", "RSTR", "served"),
        ("ShADdFr", "RSTR", "served"),
        ("SR", "RSTOS0", "unanswered"),
        ("DdDd", "OTH", "served"),
        ("Ar", "OTH", "refused"),
        ("R", "OTH", "unanswered"),
        ("SADDF", "SH", "served"),
    ],
)
def test_states(history, flag, outcome):
    (row,) = flows(Talk().tell(history))
    assert pick(row, "flag outcome src_ip") == (flag, outcome, CLIENT)


@pytest.mark.parametrize(("history", "dport"), [("dAdD", 443), ("hADd", 50000), ("r", 22), ("aD", 8080), ("dD", 9999)])
def test_the_client_is_found_when_the_server_is_heard_first(history, dport):
    (row,) = flows(Talk(dport=dport).tell(history))
    assert pick(row, "src_ip dst_port from_server") == (CLIENT, dport, 1)
    assert pick(row, "src_bytes dst_bytes") == (10 * history.count("D"), 10 * history.count("d"))


def test_a_udp_reply_seen_first_does_not_make_its_sender_the_client():
    assert pick(flows([(0, udp(b"answer", 53, 40000, SERVER, CLIENT))])[0], "src_ip dst_bytes") == (CLIENT, 6)


@pytest.mark.parametrize("first_seq", [1000, 2**32 - 15])
def test_retransmitted_reordered_and_missed_data_count_once(first_seq):
    syn, syn_ack, ack, one, two, three, _, five, fin = (
        packet for _, packet in Talk(first_seq=first_seq).tell("ShADDDDDF")
    )
    sent = [syn, syn, syn_ack, syn_ack, ack, one, one, three, two, five, fin, fin, five]
    (row,) = flows([(index / 100, packet) for index, packet in enumerate(sent)])
    assert pick(row, "src_bytes dst_bytes") == (50, 0)


def test_byte_counts_stay_exact_past_four_gigabytes():
    talk = Talk().tell("ShAd")
    for _ in range(1100):
        talk.seq[False] += 4_000_001
        talk.tell("d")
    assert flows(talk)[0]["dst_bytes"] == 10 + 1100 * 4_000_011


def test_a_reused_port_is_a_new_connection():
    rows = flows(merged(Talk().tell("ShADdFfA"), Talk(at=1, first_seq=9).tell("ShADDdFfA")))
    assert [pick(row, "flag src_bytes") for row in rows] == [("SF", 10), ("SF", 20)]


def test_duration_is_whole_seconds_and_zero_for_s0_and_s1():
    assert flows(Talk().tell("ShA").tell("D", pause=2.9).tell("FfA"))[0]["duration"] == 2
    assert flows(Talk().tell("ShA").tell("D", pause=2.9))[0]["duration"] == 0


def test_udp_is_one_connection_until_a_minute_of_silence():
    reply = udp(b"long answer", 53, 40000, SERVER, CLIENT)
    rows = flows([(0, udp()), (0.01, reply), (50, udp()), (111, udp())])
    assert [pick(row, "flag src_bytes dst_bytes duration") for row in rows] == [("SF", 10, 11, 50), ("SF", 5, 0, 0)]


def test_each_icmp_message_is_a_connection_and_an_answer_is_known_as_one():
    ping, pong = ETHER / ip() / ICMP(id=4, seq=1), ETHER / ip(SERVER, CLIENT) / ICMP(type=0, id=4, seq=1)
    stray = ETHER / ip(SERVER, CLIENT) / ICMP(type=0, id=4, seq=9)
    rows = flows([(0, ping), (0.01, pong), (1, ping), (2, stray)])
    expected = [("eco_i", "unused"), ("ecr_i", "reply"), ("eco_i", "unanswered"), ("ecr_i", "unanswered")]
    assert [pick(row, "service outcome") for row in rows] == expected


def test_port_unreachable_refuses_the_datagram_that_it_quotes():
    error = ETHER / ip(SERVER, CLIENT) / ICMP(type=3, code=3) / bytes(udp()[IP])[:28]
    rows = flows([(0, udp()), (0.001, error)])
    assert [pick(row, "service flag outcome") for row in rows] == [
        ("domain_u", "SF", "refused"),
        ("urp_i", "SF", "reply"),
    ]


def test_land_needs_equal_ports_and_urgent_counts_packets():
    land = ETHER / ip(SERVER, SERVER) / TCP(sport=80, dport=80)
    others = [
        ETHER / ip(SERVER, SERVER) / TCP(sport=81, dport=80, flags="FPU"),
        ETHER / ip(SERVER, SERVER) / ICMP(type=0),
    ]
    rows = flows(enumerate([land, *others]))
    assert [pick(row, "land urgent opening") for row in rows] == [
        (1, 0, "bare_syn"),
        (0, 1, "odd_flags"),
        (0, 0, "notice"),
    ]


@pytest.mark.parametrize(
    ("sport", "dport", "service"),
    [(40000, 443, "http_443"), (20, 40000, "ftp_data"), (40000, 999, "private"), (40000, 1024, "other")],
)
def test_service_names(sport, dport, service):
    assert flows(Talk(sport=sport, dport=dport).tell("S"))[0]["service"] == service


def test_an_unanswered_connection_is_scored_after_the_hold_on_a_silent_link():
    tracked = Flows(scored=True)
    feed(tracked.tracker, Talk().tell("S", pause=0))
    for time, rows in ((0.19, 0), (0.21, 1), (500, 1)):
        tracked.tracker.advance(microseconds(time))
        tracked.tracker.flush()
        assert len(tracked.rows()) == rows
    assert tracked.tracker.tables()["connections"].size == 0


def test_an_open_connection_is_scored_at_growing_intervals_of_time_and_of_packets():
    assert [row["src_bytes"] for row in scorings(Talk().tell("ShA").tell("Dd" * 20, pause=0.5))] == [
        10,
        30,
        70,
        150,
        200,
    ]
    frame = bytes(udp())
    counts = [row["unanswered_packets"] for row in scorings((step / 1000, frame) for step in range(1000))]
    assert counts == [200, 256, 384, 576, 864, 1000]


def test_a_flood_fills_the_table_but_leaves_a_connection_in_use_alone():
    tracked = Flows(connections=64)
    rows = tracked.of(merged(Talk().tell("ShADd").tell("DdFfA", pause=0.5), forged_flood(5000, at=0.3)))
    assert len(rows) == 5001
    assert [pick(row, "flag src_bytes") for row in rows if row["src_ip"] == CLIENT] == [("SF", 20)]
    assert tracked.tracker.tables()["connections"].evictions == 5001 - 64


def test_clock_steps_neither_lose_connections_nor_change_their_timestamps():
    times = [0, 1e8, -1e8, -1e8 + 1, 5, 4.9]
    rows = Flows().of((time, udp(sport=40000 + index)) for index, time in enumerate(times))
    assert [row["ts"] - 1_700_000_000 for row in rows] == [*times[:-1], 5]
    assert [row["count"] for row in rows] == [1, 1, 2, 3, 1, 2]


@pytest.mark.parametrize("lag_s", [6, 4000, 1.7e9])
def test_stray_old_timestamps_split_no_connection(lag_s):
    talk = Talk().tell("ShADd").tell("Dd" * 30 + "FfA", pause=0.1)
    packets = [each for time, packet in talk for each in ((time, packet), (time - lag_s, b"noise"))]
    assert [pick(row, "flag duration") for row in flows(packets)] == [("SF", 6)]
