import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from sensor.history import database
from sensor.history.reader import Filter, open_history
from sensor.history.records import Counts
from sensor.history.store import MAX_SAMPLES, Store
from tests.history.examples import NOW, alert, ids, state, stored_ids, write

DAY = 86400


def bytes_used(path):
    return sum(file.stat().st_size for file in path.parent.iterdir())


def test_a_history_of_version_1_opens_and_takes_more(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(Path(__file__).with_name("version1.sql").read_text())
    with open_history(path) as history:
        entries = [stored.entry for stored in history.fetch(history.matching(Filter()))]
        assert [(entry.source.ip, entry.finding.phase) for entry in entries] == [
            ("203.0.113.7", "start"),
            ("203.0.113.7", "end"),
        ]
        assert history.state().condition.interfaces[0].name == "ens3"
        assert history.samples(0, NOW, NOW) == {0: Counts(5, 500, 0, 40, 10)}
        assert history.count_incidents(0, 0) == [(21, 1, 0)]
    assert len(stored_ids(write(path, [alert()]))) == 3


def test_the_files_never_pass_the_cap_and_the_newest_alerts_stay(path):
    alerts = [alert(NOW + number) for number in range(2500)]
    with closing(Store(path, 2)) as store:
        for each in alerts:
            store.add_alert(each)
            assert bytes_used(path) <= 2_000_000
    kept = stored_ids(path)
    assert 250 < len(kept) < 700
    assert kept == ids(alerts[-len(kept) :])


def test_a_reader_that_never_lets_go_stops_the_writes_and_not_the_cap(path, monkeypatch):
    monkeypatch.setattr(database, "BUSY_TIMEOUT_S", 0.01)
    with closing(Store(path, 2)) as store, closing(database.connect_read_only(path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM alerts").fetchall()
        with pytest.raises(OSError, match="holding it open"):
            for _ in range(1000):
                store.add_alert(alert())
        assert bytes_used(path) <= 2_000_000
        reader.execute("COMMIT")
        store.add_alert(last := alert())
    assert stored_ids(path)[-1] == last["event"]["id"]


def test_a_slow_reader_is_not_upset_by_a_sensor_that_starts_meanwhile(path):
    with open_history(write(path, [alert()])) as history:
        assert len(history.matching(Filter())) == 1
        write(path, [alert() for _ in range(200)])
        assert len(list(history.fetch(history.matching(Filter())))) == 201


def test_a_copy_of_the_closed_file_alone_is_complete_and_is_read_without_a_trace(path, tmp_path_factory):
    copy = tmp_path_factory.mktemp("backup") / "copy.db"
    copy.write_bytes(write(path, [kept := alert()]).read_bytes())
    assert stored_ids(copy) == ids([kept])
    assert list(copy.parent.iterdir()) == [copy]


def test_lowering_the_cap_shrinks_the_file(path):
    alerts = [alert() for _ in range(1500)]
    assert bytes_used(write(path, alerts)) > 2_500_000
    assert bytes_used(write(path, max_mb=2)) <= 1_100_000
    assert stored_ids(path)[-200:] == ids(alerts[-200:])


def test_an_alert_that_is_sent_twice_is_stored_once(path):
    start = alert()
    end = alert(phase="end", incident=start["flowhawk"]["incident"])
    assert stored_ids(write(path, [start, end, end])) == ids([start, end])
    with open_history(path) as history:
        assert history.count_incidents(0, 0) == [(21, 1, 0)]


def test_an_incident_is_listed_once_by_its_last_alert(path):
    alerts = [alert(NOW - 60, incident="a"), alert(NOW, severity=73, incident="a", phase="update")]
    with open_history(write(path, alerts)) as history:
        assert history.count_incidents(0, 0) == [(73, 1, 1)]
        assert [stored.entry.event.id for stored in history.incidents(0, 0, 0, 0, 10)] == ids(alerts[1:])


def test_old_samples_are_merged_without_changing_their_sums(path):
    samples = {time_s: Counts(5, 7, 1, 3, 2) for time_s in range(NOW - 3 * DAY, NOW, 25)}
    with open_history(write(path, samples=samples)) as history:
        assert history.samples(0, NOW, NOW) == {0: Counts(*(len(samples) * each for each in (5, 7, 1, 3, 2)))}
        assert len(history.samples(NOW - 3600, NOW, 5)) == 3600 // 25
        assert len(history.samples(NOW - 3 * DAY, NOW - 2 * DAY, 5)) == 24


def test_samples_are_capped_and_a_leap_of_the_clock_does_not_erase_them(path):
    write(path, samples={NOW - 3600 * hours: Counts(1) for hours in range(MAX_SAMPLES + 100)})
    later = NOW + 3650 * DAY
    with open_history(write(path, samples={later: Counts(1)}, sensor=state(later))) as history:
        assert len(history.samples(0, later + 1, 1)) == MAX_SAMPLES
