from datetime import datetime

import pytest

from sensor.flows.limits import Limits
from tests.traffic import (
    CLIENT,
    SERVER,
    START_S,
    Talk,
    alerts,
    feed,
    forged_flood,
    knocks,
    merged,
    microseconds,
    run,
    scan,
    udp,
)

OTHER = "203.0.113.9"


def dead(row):
    return row.outcome <= 2


def story(found):
    return [(alert["flowhawk"]["phase"], alert["source"].get("ip"), alert["destination"].get("ip")) for alert in found]


def test_a_scan_is_one_start_and_one_end(flag):
    flag(probe=dead)
    start, end = alerts(
        [*scan(500), (200, udp(source=OTHER)), (200.001, udp(sport=53, dport=40000, source=SERVER, target=OTHER))]
    )
    assert story([start, end]) == [("start", CLIENT, SERVER), ("end", CLIENT, SERVER)]
    assert start["flowhawk"]["incident"] == end["flowhawk"]["incident"]
    assert (start["@timestamp"], end["@timestamp"]) == ("2023-11-14T22:13:20.254Z", "2023-11-14T22:14:51.198Z")
    assert (end["flowhawk"]["flows"], end["flowhawk"]["ports"]) == (500, pytest.approx(500, rel=0.05))


def test_a_long_attack_is_updated_ever_more_rarely(flag):
    flag(probe=dead)
    found = alerts(scan(1400, gap=1))
    assert [alert["@timestamp"][14:19] for alert in found] == ["13:22", "14:23", "18:23", "34:23", "36:40"]
    assert [alert["event"]["sequence"] for alert in found] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("packets", [scan(2), scan(50, gap=45)], ids=["too few", "too far apart"])
def test_stray_flagged_connections_make_no_incident(flag, packets):
    flag(probe=dead)
    pipeline, found = run(packets)
    assert (pipeline.flagged, found) == (len(packets) // 2, [])


def test_one_connection_can_be_evidence_enough(flag):
    flag(dos=dead)
    frame = bytes(udp())
    assert story(alerts((step / 10_000, frame) for step in range(1000)))[0] == ("start", CLIENT, SERVER)
    land = Talk(sport=80, client=SERVER).tell("S")
    assert story(alerts(land))[0] == ("start", None, SERVER)


def test_a_flood_from_forged_addresses_blames_nobody(flag):
    flag(dos=dead)
    found = alerts(forged_flood(5000))
    assert story(found) == [("start", None, SERVER), ("end", None, SERVER)]
    assert found[-1]["flowhawk"]["sources"] == pytest.approx(5000, rel=0.1)


def test_a_bystander_whose_connections_fail_in_a_flood_is_not_blamed(flag):
    flag(dos=dead)
    flood = knocks((step / 5000 for step in range(5000)), [80] * 5000, refused=False)
    bystander = knocks((0.001 + step / 20 for step in range(22)), [80] * 22, source=OTHER, refused=False)
    assert {source for _, source, _ in story(alerts(merged(flood, bystander)))} == {CLIENT}


def test_a_sweep_has_a_count_of_targets_and_no_destination(flag):
    flag(probe=dead)
    found = alerts(merged(*(Talk(host / 1000, dport=22, server=f"192.0.2.{host}").tell("S") for host in range(40))))
    assert story(found)[-1] == ("end", CLIENT, None)
    targets = found[-1]["flowhawk"]["targets"]
    assert targets == pytest.approx(40, abs=1)
    assert found[-1]["message"] == f"Host sweep from {CLIENT} to {targets} hosts on port 22 has ended"


def test_a_few_rows_of_another_class_do_not_split_an_attack(flag):
    flag(probe=dead, dos=lambda row: (row.ports_dead > 200) & (row.ports_dead < 210))
    assert {alert["rule"]["id"] for alert in alerts(scan(400))} == {"probe"}


def test_a_scan_during_a_flood_from_the_same_host_is_an_incident_of_its_own(flag):
    flag(probe=dead, dos=lambda row: row.visits > 2)
    flood = knocks((step / 2000 for step in range(8000)), [8080] * 8000, refused=False)
    assert [alert["rule"]["id"] for alert in alerts(merged(flood, scan(100, at=2)))][:2] == ["dos", "probe"]


def test_a_binary_model_groups_a_crowd_by_its_target_and_a_scanner_by_itself(flag):
    flag(attack=dead)
    assert story(alerts(forged_flood(2000)))[0] == ("start", None, SERVER)
    assert story(alerts(scan()))[0] == ("start", CLIENT, SERVER)


@pytest.mark.parametrize(
    ("local", "direction", "severity"),
    [
        ([], None, 21),
        ([SERVER], "ingress", 21),
        ([CLIENT], "egress", 73),
        (["192.0.0.0/5"], "internal", 73),
        (["::1"], "external", 21),
    ],
)
def test_a_scan_that_leaves_our_hosts_ranks_above_one_that_arrives(flag, local, direction, severity):
    flag(probe=dead)
    alert = alerts(scan(20), local_networks=local)[0]
    assert (alert["network"].get("direction"), alert["event"]["severity"]) == (direction, severity)


def many_scanners(count):
    return merged(*(scan(4, at=host / 100, source=f"203.0.113.{host}") for host in range(count)))


def test_the_cap_counts_what_it_holds_back_and_leaves_room_for_graver_alerts(flag):
    flag(probe=dead, dos=lambda row: row.visits > 2)
    flood = knocks((1 + step / 2000 for step in range(100)), [8080] * 100)
    pipeline, found = run(merged(many_scanners(30), flood), alerts_per_minute=5)
    starts = [alert["rule"]["id"] for alert in found if alert["flowhawk"]["phase"] == "start"]
    assert starts == ["probe"] * 5 + ["dos"]
    assert (len(found), pipeline.suppressed) == (12, 50)


def test_a_full_table_still_ends_every_incident_that_it_started(flag):
    flag(probe=dead)
    pipeline, found = run(many_scanners(40), limits=Limits(incidents=16))
    assert sorted(story(found)) == sorted(
        (phase, f"203.0.113.{host}", SERVER) for host in range(40) for phase in ("start", "end")
    )
    assert pipeline.incidents.table.evictions == 24


def test_alerts_do_not_depend_on_where_blocks_are_cut_or_on_the_hash_keys():
    packets = merged(scan(200), forged_flood(3000, at=0.1))
    assert alerts(packets, per_block=7) == alerts(packets, per_block=5000) != []


@pytest.mark.parametrize("step_s", [-86_400, -30, 30])
def test_a_step_of_the_clock_neither_splits_an_incident_nor_hides_the_next(flag, step_s):
    flag(probe=dead)
    found = alerts([*scan(100), *scan(100, at=0.2 + step_s), *scan(100, at=200 + step_s, source=OTHER)])
    assert story(found) == [(phase, source, SERVER) for source in (CLIENT, OTHER) for phase in ("start", "end")]


@pytest.mark.parametrize("step_s", [-86_400, 86_400])
def test_a_live_incident_ends_by_the_clock_as_it_has_been_set(flag, step_s):
    flag(probe=dead)
    pipeline, found = run([])
    pipeline.is_live = True
    feed(pipeline, scan(100))
    for second in range(1, 100):
        pipeline.advance(microseconds(second + step_s * (second > 2)))
        pipeline.flush()
    ended = datetime.fromisoformat(found[-1]["@timestamp"]).timestamp()
    assert story(found)[-1][0] == "end"
    assert 0 < ended - START_S - step_s < 100


def test_a_scan_does_not_hide_the_guessing_that_follows_it(flag):
    flag(probe=dead, r2l=lambda row: row.failed_logins > 0)
    guesses = [
        Talk(3 + step, 50000 + step, 2121).tell("ShAD").tell("d", b"530 No\r\n").tell("FfA") for step in range(5)
    ]
    assert [alert["rule"]["id"] for alert in alerts(merged(scan(1000), *guesses))][:2] == ["probe", "r2l"]


def test_a_server_is_not_blamed_for_a_flood_of_its_replies(flag):
    flag(dos=dead)
    replies = [(step / 1000, udp(sport=53, dport=40000 + step, source=SERVER, target=CLIENT)) for step in range(50)]
    alert = alerts(replies, local_networks=[SERVER])[0]
    assert (alert["source"].get("ip"), alert["event"]["severity"]) == (None, 73)
