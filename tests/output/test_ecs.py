import json
import random
from ipaddress import ip_address
from pathlib import Path

import communityid
import jsonschema
import pytest

import sensor
from sensor.config import Config
from sensor.detect.explain import Reason
from sensor.flows.catalogue import FEATURES
from sensor.output.community_id import community_id
from sensor.output.ecs import to_json
from sensor.output.wording import phrase
from sensor.pipeline import Pipeline
from sensor.replay import replay
from tests.traffic import CLIENT, SERVER, alerts, scan

PACKAGE = Path(sensor.__file__).parent
SCHEMA = json.loads((PACKAGE / "output/alert.schema.json").read_text())


@pytest.mark.parametrize("model", ["live", "nsl-kdd"])
def test_every_alert_fits_the_schema_and_a_syslog_message_and_adds_up(model):
    found = []
    pipeline = Pipeline(Config(model=model, local_networks=[SERVER]), "h" * 64, lambda alert, _: found.append(alert))
    pipeline.writer.interfaces = ["enx0123456789ab"]
    replay([PACKAGE / "demo.pcap.xz"], pipeline)
    assert len(found) >= 4
    for alert in found:
        jsonschema.validate(alert, SCHEMA, format_checker=jsonschema.FormatChecker())
        assert len(to_json(alert).encode("ascii")) <= 1900
        ours = alert["flowhawk"]
        values = [reason["shap"] for reason in ours["reasons"].values()]
        assert len(values) == 3
        assert values == sorted(values, reverse=True)
        assert ours["shap_base"] + sum(values) + ours["shap_other"] == pytest.approx(ours["score"], abs=1e-9)
        assert ours["score"] >= ours["threshold"] - 1e-6
    assert len({alert["event"]["id"] for alert in found}) == len(found)


def test_an_alert_that_would_be_too_long_loses_reasons_not_its_form(monkeypatch):
    monkeypatch.setattr("sensor.output.ecs.MAX_JSON_BYTES", 1250)
    alert = alerts(scan())[0]
    jsonschema.validate(alert, SCHEMA)
    assert len(alert["flowhawk"]["reasons"]) < 3


def test_an_alert_carries_the_community_id_of_its_example():
    alert = alerts(scan())[0]
    flow = communityid.FlowTuple.make_tcp(CLIENT, SERVER, alert["source"]["port"], alert["destination"]["port"])
    assert alert["network"]["community_id"] == communityid.CommunityID().calc(flow)


@pytest.mark.parametrize(("protocol", "size"), [(6, 4), (17, 16), (1, 4), (58, 16), (47, 4)])
def test_community_ids_equal_the_reference_packages(protocol, size):
    dice = random.Random(protocol)
    for number in range(256):
        ends = [ip_address(dice.randbytes(size)) for _ in range(2)]
        ports = (number, dice.randrange(4)) if protocol in (1, 58) else (dice.randrange(65536), dice.randrange(65536))
        flow = communityid.FlowTuple(protocol, *map(str, ends), *(() if protocol == 47 else ports))
        assert community_id(protocol, *ends, *ports) == communityid.CommunityID().calc(flow)


@pytest.mark.parametrize(
    ("reason", "words"),
    [
        (("failed_logins", 211.6, 0), "212 failed logins (usual: 0)"),
        (("wrong_fragment", 1, 0), "1 invalid IP fragment (usual: 0)"),
        (("flag", "REJ", "SF"), "the connection was refused (usual: completed normally)"),
        (("failed_login_rate", 0.97, 0), "97% of logins failed (usual: 0%)"),
        (("src_bytes", 2_500_000, 234), "the client sent 2.5 MB (usual: 234 bytes)"),
    ],
)
def test_a_reason_in_plain_words(reason, words):
    assert phrase(Reason(*reason, 0.5)) == words


def test_no_wording_leaks_jargon():
    for feature in FEATURES.values():
        if feature.name != "service":
            for value in feature.levels or [3]:
                words = phrase(Reason(feature.name, value, value, 0.5))
                assert not any(jargon in words for jargon in ("_", "{", ";", "srv", "error rate", "RST", "SF")), words
