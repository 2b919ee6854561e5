import json
import time

import pytest
from click.testing import CliRunner

from sensor.cli import main
from tests.history.examples import NOW, alert, ids, state, write

ALERTS = SCAN, GUESSING, FLOOD, OUTBOUND = [
    alert(NOW - 7200),
    alert(NOW - 3600, "2001:db8:1::7", "2001:db8::10", severity=73, kind="r2l"),
    alert(NOW - 60, None, severity=73, kind="dos"),
    alert(NOW, "192.0.2.10", "198.51.100.9", severity=99, kind="dos"),
]


def run(path, *arguments):
    return CliRunner().invoke(main, ["alerts", "--history", str(path), *arguments], catch_exceptions=False)


def found(path, *arguments):
    return [json.loads(line) for line in run(path, "--json", *arguments).stdout.splitlines()]


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    return write(tmp_path_factory.mktemp("alerts") / "odd name?#%.db", ALERTS, sensor=state(mode="recording"))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", ALERTS),
        ("--since 2027-01-15T07:00", [GUESSING, FLOOD, OUTBOUND]),
        ("--since 2027-01-15 --until 2027-01-15T08:30+01:00", [SCAN, GUESSING]),
        ("--address 203.0.113.7", [SCAN]),
        ("--address 192.0.2.0/24", [SCAN, FLOOD, OUTBOUND]),
        ("--address ::/0", [GUESSING]),
        ("--address 32.1.0.0/16", []),  # the bytes with which 2001:db8:: begins
        ("--address 2001:DB8:1::/48 --address 198.51.100.9", [GUESSING, OUTBOUND]),
        ("--class probe --class R2L", [SCAN, GUESSING]),
        ("--severity High", [GUESSING, FLOOD, OUTBOUND]),
        ("--class dos --class probe --severity high --address 198.51.100.0/24", [OUTBOUND]),
        ("-n 2", [FLOOD, OUTBOUND]),
        ("-n 0", ALERTS),
    ],
)
def test_filters_give_the_alerts_as_they_were_sent(history, arguments, expected):
    assert found(history, *arguments.split()) == expected


def test_an_age_counts_back_from_now(path):
    write(path, [alert(time.time() - 86400), recent := alert(time.time() - 60)])
    assert found(path, "--since", "2h") == [recent]


def test_the_table_has_a_line_an_alert_and_says_what_it_leaves_out(history):
    result = run(history, "-n", "1")
    short_id = OUTBOUND["event"]["id"][:8]
    assert result.stdout.splitlines() == [
        "ID        TIME (UTC)           SEVERITY  CLASS   SCORE      FLOWS  WHAT",
        f"{short_id}  2027-01-15 08:00:00  critical  dos      0.95        100  {OUTBOUND['message']}",
    ]
    assert result.stderr == "The newest 1 of 4 alerts; --limit 0 shows all.\n"


def test_one_alert_shows_reasons_that_add_up_to_its_score(history):
    lines = run(history, SCAN["event"]["id"][:6].upper()).stdout.splitlines()
    assert "Votes         ANN 0.96, SVM 0.93" in lines
    assert lines[-6:] == [
        "   0.05  the score of normal traffic",
        "  +0.45  100% of connections to this host in 2 s were refused or reset (usual: 0%)",
        "  +0.25  100 connections to this host in 2 s (usual: 2)",
        "  +0.15  the server sent 0 bytes (usual: 380 bytes)",
        "  +0.05  everything else together",
        "=  0.95  flagged from 0.50 up",
    ]


def test_an_incidents_id_gives_its_latest_alert(path):
    write(path, [alert(incident="feedf00d"), end := alert(incident="feedf00d", phase="end")])
    assert found(path, "feedf00d") == [end]


def test_an_ambiguous_id_is_refused(path):
    twins = [alert(), alert()]
    twins[0]["event"]["id"], twins[1]["event"]["id"] = "abc1", "abc2"
    assert "give more of it" in run(write(path, twins), "abc").stderr


def test_one_damaged_alert_does_not_hide_the_others(path, caplog):
    data = write(path, [SCAN, OUTBOUND]).read_bytes()
    path.write_bytes(data.replace(b"Network scan from", b'Network\xffscan"from'))
    assert found(path) == [OUTBOUND]
    assert "alert number 1 in the history is damaged" in caplog.text


def test_control_characters_never_reach_the_terminal(path):
    hostile = alert()
    hostile["message"] = hostile["event"]["reason"] = "a\x1b]0;title\x07\nb"
    write(path, [hostile])
    for result in (run(path), run(path, *ids([hostile]))):
        assert r"a\x1b]0;title\x07\nb" in result.stdout
        assert "\x1b" not in result.stdout


def test_an_empty_list_says_when_the_sensor_last_wrote(path):
    result = run(write(path, sensor=state(1_000_000_000)))
    assert (result.exit_code, result.stdout) == (0, "")
    assert result.stderr == "No alerts found.\nThe sensor has written nothing since 2001-09-09T01:46:40.000Z.\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--since", "yesterday"], "is not like 15m"),
        (["--since", "1h", "--until", "2h"], "later than --until"),
        (["--address", "1' OR 1 --"], "--address"),
        (["--class", "worm"], "--class"),
        (["--severity", "grave"], "low, medium, high, critical"),
        (["zzz"], "no alert or incident zzz"),
        (["%"], "not an id"),
        (["\udcff"], "not an id"),
        (["abc", "--class", "dos"], "not both"),
        (["--history", "/nonexistent/history.db"], "no history yet"),
        (["--history", "/"], "not a regular file"),
        (["--history", __file__], "damaged: file is not a database"),
    ],
)
def test_bad_input_gets_one_line(history, arguments, cause):
    result = run(history, *arguments)
    assert result.exit_code != 0
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1


def test_a_relative_path_is_relative_to_the_configuration(path):
    write(path, [SCAN])
    (config := path.with_name("flowhawk.yaml")).write_text("history: {path: history.db}")
    assert SCAN["message"] in CliRunner().invoke(main, ["alerts", "--config", str(config)]).stdout
