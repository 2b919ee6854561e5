import logging
import os
import random
import sqlite3
import stat
from contextlib import closing

import pytest

from sensor.errors import InputError
from sensor.history import sink as sink_module
from sensor.history.gauge import Gauge
from sensor.history.settings import HistorySettings
from sensor.history.sink import KEEP_DAMAGED, HistorySink, plan_history
from sensor.history.store import add_as_guest
from tests.history.examples import alert, ids, stored_ids, write


def sink_for(path):
    return closing(HistorySink(HistorySettings(str(path)), Gauge()))


def send_one(path):
    with sink_for(path) as sink:
        sink.check()
        sink.send(sent := alert())
    return sent["event"]["id"]


def change(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def test_the_files_are_for_the_owner_and_the_group_whatever_the_umask(path):
    previous = os.umask(0o077)
    try:
        with sink_for(path) as sink:
            sink.send(alert())
            modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()}
    finally:
        os.umask(previous)
    assert modes == {"history.db": 0o640, "history.db-wal": 0o640, "history.db-shm": 0o640, "history.db.lock": 0o600}


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:40960] + bytes(8192) + data[49152:],
        lambda data: data.replace(b"CREATE TABLE samples", b"CREATE \xff\xfeBLE samples"),
    ],
    ids=["garbage", "cut short", "pages wiped", "schema garbled"],
)
def test_a_damaged_file_is_set_aside_whole_and_a_new_one_begins(path, spoil, caplog):
    damaged = spoil(write(path, [alert() for _ in range(100)]).read_bytes())
    path.write_bytes(damaged)
    assert [send_one(path)] == stored_ids(path)
    assert path.with_name("history.db.damaged-1").read_bytes() == damaged
    assert "kept as history.db.damaged-1" in caplog.text


def test_damage_that_shows_only_in_use_is_set_aside_too(path):
    change(write(path), "DROP TABLE alerts")
    assert [send_one(path)] == stored_ids(path)


def test_only_the_newest_damaged_files_are_kept(path):
    for number in range(1, 12):
        path.write_text(f"damaged {number}" * 20)
        send_one(path)
    kept = {file.name.removesuffix("-wal").removesuffix("-shm") for file in path.parent.glob("*damaged*")}
    assert kept == {f"history.db.damaged-{number}" for number in range(12 - KEEP_DAMAGED, 12)}


def test_random_damage_raises_nothing_that_would_end_the_thread_or_show_a_traceback(tmp_path):
    sound = write(tmp_path / "sound.db", [alert() for _ in range(8)]).read_bytes()
    dice = random.Random(1)
    for number in range(80):
        data = bytearray(sound)
        for _ in range(dice.choice((1, 10, 100))):
            data[dice.randrange(dice.choice((100, 4096, len(data))))] = dice.randrange(256)
        path = tmp_path / f"{number}.db"
        path.write_bytes(data)
        for use, refusal in ((stored_ids, InputError), (send_one, OSError)):
            try:
                use(path)
            except refusal as error:
                assert str(error)


@pytest.mark.parametrize(
    ("script", "cause"),
    [("PRAGMA user_version = 2", "schema version 2"), ("PRAGMA application_id = 0", "another program's")],
)
def test_a_newer_or_foreign_database_is_left_untouched(path, script, cause):
    change(write(path, [alert()]), script)
    before = path.read_bytes()
    with pytest.raises(OSError, match=cause):
        send_one(path)
    with pytest.raises(InputError, match=cause):
        stored_ids(path)
    assert cause in add_as_guest(HistorySettings(str(path)), alert())
    assert path.read_bytes() == before
    assert {file.name for file in path.parent.iterdir()} == {"history.db", "history.db.lock"}


def test_a_history_that_is_deleted_while_in_use_begins_again(path):
    with sink_for(path) as sink:
        sink.send(alert())
        path.unlink()
        sink.send(later := alert())
        assert stored_ids(path) == ids([later])


def test_a_second_sensor_waits_for_the_first_to_let_go(path):
    with sink_for(path) as first:
        first.send(alert())
        with pytest.raises(OSError, match="another flowhawk"):
            send_one(path)
    send_one(path)
    assert len(stored_ids(path)) == 2


def test_a_folder_in_place_of_the_file_is_refused_and_stays(path):
    path.mkdir()
    with pytest.raises(OSError, match="not a regular file"):
        send_one(path)
    assert path.is_dir()


def test_a_guest_adds_to_a_history_in_use_but_makes_none(path):
    settings = HistorySettings(str(path))
    assert add_as_guest(settings, alert()) is None
    assert not path.exists()
    with sink_for(path) as sink:
        sink.check()
        assert add_as_guest(settings, guest := alert(test=True)).endswith("1 sent")
        sink.send(own := alert())
    assert stored_ids(path) == ids([guest, own])


class TestTheDefaultFolder:
    @pytest.fixture
    def folder(self, tmp_path, monkeypatch, caplog):
        caplog.set_level(logging.INFO)
        monkeypatch.setattr(sink_module, "DEFAULT_PATH", str(tmp_path / "flowhawk/history.db"))
        return tmp_path / "flowhawk"

    def plan(self):
        return plan_history(HistorySettings(sink_module.DEFAULT_PATH), Gauge())

    def test_is_not_made_and_its_absence_takes_one_line(self, folder, caplog):
        assert self.plan() == []
        assert not folder.exists()
        assert len(caplog.messages) == 1
        assert "does not exist" in caplog.text

    def test_is_used_if_it_is_ours(self, folder):
        folder.mkdir()
        assert [destination.name for destination in self.plan()] == ["history"]

    def test_is_not_borrowed_by_root(self, folder, need, caplog):
        need(root=True)
        folder.mkdir()
        os.chown(folder, 65534, 65534)
        assert self.plan() == []
        assert "another user's" in caplog.text
