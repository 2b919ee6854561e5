import html
import re

import msgspec
import pytest

from sensor.dashboard import formats
from sensor.dashboard.access import Gate
from sensor.dashboard.app import create_app
from sensor.dashboard.charts import timeline, waterfall
from sensor.dashboard.page import PERIODS
from sensor.flows.catalogue import FEATURES
from sensor.history.records import Condition, Counts, Entry, Interface, Model, Output
from tests.history.examples import NOW, WELL, alert, state, write

DOWN = Interface("ens3", "ens3 is down", 0, 0)


@pytest.fixture
def page(tmp_path):
    """Fills a history, and gives the page for it as HTML."""

    def get(alerts=(), query="", now_s=NOW, **contents):
        path = write(tmp_path / "history.db", alerts, **contents)
        answer = create_app(path, Gate(), lambda: now_s).test_client().get("/?" + query)
        assert answer.status_code == 200
        return answer.text

    return get


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def listed_sources(markup):
    return re.findall(r"<strong>.* from (\S+)", markup)


def test_the_share_is_given_for_the_last_minute_and_for_the_period(page):
    samples = {NOW - 5: Counts(5, 500, 0, 40, 10), NOW - 400: Counts(5, 900, 3, 960, 0)}
    text = words(page(samples=samples))
    assert "25% 10 of 40 in the last minute" in text
    assert "1.0% 10 of 1,000 in the last 10 minutes" in text
    assert "packets a second 100 dropped in the last 10 minutes 3" in text


@pytest.mark.parametrize(
    ("sensor", "late_s", "expected"),
    [
        (state(), 10, "Watching"),
        (state(), 300, "Its last report was at 15 Jan 08:00:00 UTC, 5 min ago"),
        (state(), -300, "Sensor not reporting"),
        (state(mode="stopped"), 1, "Nothing is being watched"),
        (state(mode="recording"), 10**8, "Demo recording"),
        (state(condition=Condition(["ens3 is down"], [DOWN])), 0, "No packets can arrive: ens3 is down"),
        (state(condition=Condition(["ens3 is down"], [DOWN, *WELL.interfaces])), 0, "Needs attention"),
        (state(condition=Condition([], [], [Output("siem", "refused", 1, 2, 3)])), 0, "1 sent · 2 waiting · 3 lost"),
    ],
)
def test_the_sensors_health_is_told(page, sensor, late_s, expected):
    assert expected in words(page(sensor=sensor, now_s=NOW + late_s))


def test_a_silent_sensor_has_no_present_share_and_no_ongoing_incident(page):
    text = words(page([alert()], now_s=NOW + 30))
    assert "— no report from the sensor" in text
    assert "end not seen" in text
    assert "ongoing" not in text


def test_an_ongoing_incident_is_listed_however_old_but_not_one_from_before_a_restart(page):
    markup = page([alert(NOW - 4000, "203.0.113.1"), alert(NOW - 3000, "203.0.113.2")], "period=10m")
    assert listed_sources(markup) == ["203.0.113.2"]
    assert "1 ongoing" in markup


def test_incidents_come_by_severity_then_by_time_and_can_be_filtered_and_paged(page):
    alerts = [alert(NOW - number, f"203.0.113.{number}", severity=73 if number == 9 else 21) for number in range(10)]
    markup = page(alerts)
    assert "0 critical 1 high 0 medium 9 low" in words(markup)
    assert listed_sources(markup)[:3] == ["203.0.113.9", "203.0.113.0", "203.0.113.1"]
    assert listed_sources(page(query="page=99")) == ["203.0.113.6", "203.0.113.7", "203.0.113.8"]
    assert listed_sources(page(query="severity=high")) == ["203.0.113.9"]


def test_an_incident_shows_its_reasons_in_words_and_each_vote(page):
    text = words(page([alert(severity=99), alert(incident="a", votes={"ann": 0.9, "svm": 0.2})], "incident=a"))
    assert "100 connections to this host in 2 s usual: 2 +0.25" in text
    assert "ANN hostile 0.90 SVM normal 0.20 Combined 0.95" in text


def test_a_test_alert_is_marked_and_is_never_ongoing(page):
    markup = page([alert(test=True)])
    assert '<span class="tag">test</span>' in markup
    assert "ongoing" not in markup
    assert 'id="rule"' not in markup


def test_importance_is_in_words_with_the_weightiest_first(page):
    assert "N failed logins 70.0% N connections to this host in 2 s 30.0%" in words(page())
    assert "does not say" in page(sensor=state(model=Model("bare", 0.5, {})))
    assert "{" not in "".join(map(formats.feature_words, FEATURES))


@pytest.mark.parametrize("period", PERIODS)
def test_every_period_counts_what_lies_in_it(page, period):
    length_s = PERIODS[period].length_s
    samples = {NOW - length_s // 2: Counts(5, 0, 0, 8, 2), NOW - 2 * length_s: Counts(5, 0, 0, 99, 99)}
    assert f"2 of 8 in the last {PERIODS[period].words}" in words(page(query=f"period={period}", samples=samples))


@pytest.mark.parametrize("query", ["period=x&severity=y&page=z", "page=-1", "page=" + "9" * 40, "incident=%00'%ff--"])
def test_a_query_that_makes_no_sense_gets_the_usual_page(page, query):
    assert listed_sources(page([alert()], query)) == ["203.0.113.7"]


def test_text_from_the_history_and_the_query_stays_text(page):
    trap = "\"'><script>alert(1)</script>"
    hostile = alert(incident=trap, votes={trap: 1})
    hostile["message"] = hostile["event"]["reason"] = hostile["event"]["id"] = trap
    condition = Condition([trap], [Interface(trap, trap, 0, 0)], [Output(trap, trap, 0, 0, 0)])
    sensor = state(host=trap, version=trap, model=Model(trap, 0.5, {trap: 1}), condition=condition)
    assert "<script>" not in page([hostile], f"period={trap}", sensor=sensor)


def test_a_missing_or_damaged_history_is_explained(tmp_path):
    path = tmp_path / "history.db"
    client = create_app(path, Gate()).test_client()
    assert "Waiting for the sensor" in client.get("/").text
    path.write_text("not a database" * 20)
    assert f"{path}: damaged" in client.get("/").text


def test_the_waterfall_is_unbroken_and_fits_when_it_overshoots():
    overshooting = alert()
    overshooting["flowhawk"]["reasons"]["r1"]["shap"] = 0.8
    chart = waterfall(msgspec.convert(overshooting, Entry))
    *raising, lowering = chart.steps
    for before, after in zip([chart.base, *raising], raising, strict=False):
        assert after.left == pytest.approx(before.left + before.width)
    assert lowering.value == pytest.approx(-0.3)
    assert (lowering.left, lowering.left + lowering.width) == pytest.approx((chart.total.width, 1))


def test_the_timeline_tells_no_data_from_no_traffic_from_one_in_a_million():
    absent, idle, busy = timeline({5: Counts(5), 10: Counts(5, 0, 0, 10**6, 1)}, range(0, 15, 5), 60).columns
    assert absent.counts is None
    assert (idle.counts, idle.share_height) == (Counts(5), 0)
    assert busy.share_height > 0.01


@pytest.mark.parametrize(("end_s", "stretch"), [(NOW + 55, (0.2, 0.4)), (NOW + 5, (0, 0.1)), (NOW - 1, None)])
def test_the_timeline_marks_the_part_of_an_incident_that_it_covers(end_s, stretch):
    chart = timeline({}, range(NOW, NOW + 100, 10), 60)
    assert chart.stretch(msgspec.convert(alert(end_s), Entry)) == (stretch and pytest.approx(stretch))


@pytest.mark.parametrize(("flagged", "text"), [(0, "0%"), (1, "<0.1%"), (250, "2.5%"), (9999, ">99%"), (10000, "100%")])
def test_a_share_is_never_rounded_to_none_or_all(flagged, text):
    assert formats.share(Counts(scored=10000, flagged=flagged)) == text
