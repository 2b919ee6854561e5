"""CEF, read back by Vector's parser."""

import pytest
import pyvrl

from sensor.operating.sample import sample_alert
from sensor.output.cef import to_cef


def parse(alert):
    return pyvrl.Transform("parse_cef!(.line, translate_custom_fields: true)").remap({"line": to_cef(alert)})


@pytest.fixture
def alert():
    return sample_alert("web1") | {"@timestamp": "2027-01-02T12:00:03.412Z"}


def test_the_parties_the_verdict_and_the_reasons_arrive(alert):
    expected = {
        "deviceProduct": "flowhawk",
        "deviceEventClassId": "probe",
        "severity": "3",
        "rt": "1798891203412",
        "src": "203.0.113.7",
        "dpt": "22",
        "deviceDirection": "0",
        "cnt": "100",
        "score": "0.95",
        "phase": "start",
        "test": "true",
        "shap": "rerror_rate:+0.450 count:+0.250 dst_bytes:+0.150",
        "communityId": alert["network"]["community_id"],
    }
    parsed = parse(alert)
    assert {key: parsed[key] for key in expected} == expected


def test_an_ipv6_address_has_its_own_key_and_a_crowd_has_none(alert):
    alert["destination"]["ip"] = "2001:db8::10"
    del alert["source"]["ip"]
    parsed = parse(alert)
    assert parsed["Destination IPv6 Address"] == "2001:db8::10"
    assert not {"src", "dst", "Source IPv6 Address"} & set(parsed)


def test_text_cannot_add_a_key_or_a_line(alert):
    alert["host"]["name"] = "web src=10.0.0.1|x\\y"
    alert["rule"]["name"] = "a|b\\c"
    alert["message"] = "one\r\n\x1b[2Jtwo"
    parsed = parse(alert)
    assert (parsed["dvchost"], parsed["name"], parsed["src"]) == ("web src=10.0.0.1|x\\y", "a|b\\c", "203.0.113.7")
    assert to_cef(alert).isprintable()
