import random
from ipaddress import ip_address, ip_network

import msgspec
import pytest

from sensor.detect.rules import AllowRule
from tests.traffic import CLIENT, SERVER, Talk, merged, run, scan


def rule(**fields):
    return msgspec.convert(fields, AllowRule)


@pytest.fixture(autouse=True)
def flag_everything(flag):
    flag(probe=lambda row: row.visits >= 0)


@pytest.mark.parametrize(
    ("fields", "hits"),
    [
        ({"source": CLIENT}, 50),
        ({"source": ["10.0.0.0/8", "198.51.100.1/24"]}, 50),
        ({"source": SERVER}, 0),
        ({"source": "2001:db8::/32"}, 0),
        ({"source": "::/0"}, 0),
        ({"destination": "192.0.2.0/28", "class": "probe"}, 50),
        ({"destination": "192.0.2.0/29"}, 0),
        ({"source": CLIENT, "class": ["dos", "r2l"]}, 0),
        ({"port": [7, "10-19"]}, 11),
        ({"source": CLIENT, "expires": "2023-11-14"}, 50),
        ({"source": CLIENT, "expires": "2023-11-13"}, 0),
        ({"source": CLIENT, "expires": "2023-11-14T23:13:20.249+01:00"}, 25),
    ],
)
def test_a_rule_clears_what_matches_all_its_conditions_and_counts_it(fields, hits):
    pipeline, alerts = run(scan(50), allow=[rule(source="203.0.113.1"), rule(**fields)])
    assert pipeline.policy.allow_list.hits.tolist() == [0, hits]
    assert bool(alerts) == (hits < 50)


@pytest.mark.parametrize("seed", range(5))
def test_many_rules_match_as_a_plain_search_does(seed):
    dice = random.Random(seed)

    def address(version):
        return (
            f"10.{dice.randrange(2)}.0.{dice.randrange(9)}"
            if version == 4
            else f"2001:db8:{dice.randrange(2)}::{dice.randrange(9)}"
        )

    def network(version):
        return f"{address(version)}/{dice.choice([16, 30, 32] if version == 4 else [48, 126, 128])}"

    rules = [
        {"source": network(version), "destination": network(version), "port": dice.choice([1, 2, "2-4"])}
        for version in dice.choices([4, 6], k=40)
    ]
    ends = [(address(version), address(version), dice.randint(1, 5)) for version in dice.choices([4, 6], k=150)]
    talks = [
        Talk(index, 40000 + index, port, source, target).tell("Sr") for index, (source, target, port) in enumerate(ends)
    ]
    expected = sum(
        any(
            ip_address(source) in ip_network(each["source"], False)
            and ip_address(target) in ip_network(each["destination"], False)
            and port in ({2, 3, 4} if each["port"] == "2-4" else {each["port"]})
            for each in rules
        )
        for source, target, port in ends
    )
    pipeline, _ = run(merged(*talks), allow=[rule(**each) for each in rules])
    assert 0 < pipeline.policy.allow_list.hits.sum() == expected < len(ends)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"comment": "anything"}, "would allow everything"),
        ({"source": []}, "empty list"),
        ({"source": "monitor.example"}, "`source`"),
        ({"source": CLIENT, "destination": "::1"}, "IPv4.*IPv6"),
        ({"port": "90-80"}, "`port`"),
        ({"port": 22, "expires": "01/02/2027"}, "`expires`"),
    ],
)
def test_a_rule_that_cannot_be_meant_is_refused(fields, cause):
    with pytest.raises(msgspec.ValidationError, match=cause):
        rule(**fields)
