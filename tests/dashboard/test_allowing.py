from datetime import date

import msgspec
import pytest

from sensor.config import Config, load_config
from sensor.dashboard.allowing import suggest_rule
from sensor.demo import ADDRESSES, CAPTURE
from sensor.detect.rules import AllowRule
from sensor.history.records import Entry
from sensor.pipeline import Pipeline
from sensor.replay import replay
from tests.history.examples import alert


@pytest.fixture
def suggested(tmp_path):
    """The rule for an alert, as the sensor reads it when it is pasted into the configuration."""

    def suggest(about):
        suggestion = suggest_rule(msgspec.convert(about, Entry), date(2099, 1, 1))
        if suggestion.text is None:
            assert suggestion.note
            return None
        (tmp_path / "flowhawk.yaml").write_text("allow:\n" + suggestion.text)
        (rule,) = load_config(tmp_path / "flowhawk.yaml").allow
        return rule

    return suggest


@pytest.mark.parametrize(
    ("source", "target"), [("203.0.113.7", "192.0.2.10"), ("2001:db8::", "::1"), ("2001:1:2:3:4:5:6:7", "fe80::1")]
)
def test_the_rule_names_both_hosts_the_port_and_the_class_and_expires(suggested, source, target):
    rule = suggested(alert(source=source, target=target, kind="r2l", incident="1234e567"))
    assert rule == AllowRule(source, target, 22, "r2l", "incident 1234e567", "2099-04-01")


def test_only_a_port_scan_is_allowed_on_every_port(suggested):
    assert suggested(alert(ports=900)).port is None
    assert suggested(alert(ports=900, kind="dos")).port == 22
    assert suggested(alert(port=0)).port == 0


@pytest.mark.parametrize(
    "about",
    [alert(source=None, kind="dos"), alert(target=None), alert(port=None, kind="dos"), alert(test=True)],
    ids=["many sources", "many targets", "no port", "a test"],
)
def test_no_rule_is_offered_if_it_would_cover_more_than_the_incident(suggested, about):
    assert suggested(about) is None


def test_text_from_an_alert_cannot_add_keys_to_the_rule(suggested):
    rule = suggested(alert(incident='x"\n  source: 0.0.0.0/0\n- class: dos'))
    assert rule.source == "203.0.113.7"


def test_the_rule_silences_its_own_incident_and_no_other(suggested):
    def started(rules):
        alerts = []
        config = Config(local_networks=ADDRESSES, allow=rules)
        replay([CAPTURE], Pipeline(config, "web1", lambda each, _: alerts.append(each)))
        return [each for each in alerts if each["flowhawk"]["phase"] == "start"]

    before = started([])
    scan = next(each for each in before if each["message"].startswith("Port scan"))
    after = started([suggested(scan)])
    assert [each["message"] for each in after] == [each["message"] for each in before if each is not scan]
