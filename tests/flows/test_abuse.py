"""Traffic that aims at the tables. tests/benchmarks/abuse.py times the same traffic, a million packets at a time."""

import numpy as np
import pytest

from sensor.config import Config
from sensor.flows.limits import Limits
from sensor.pipeline import Pipeline
from tests.storms import STORMS, feed_storm
from tests.traffic import CLIENT, feed, scan

SMALL = Limits(connections=512, tallies=256, hosts=32, fragments=32, incidents=32)


def pipeline(alerts):
    return Pipeline(Config(limits=SMALL), "web1", lambda alert, _: alerts.append(alert))


@pytest.mark.parametrize("name", STORMS)
def test_a_storm_stays_within_the_tables_and_a_scan_after_it_is_still_seen(name):
    alerts = []
    sensor = pipeline(alerts)
    feed_storm(sensor, STORMS[name](30_000, np.random.default_rng(1)))
    assert sum(sensor.tracker.packet_counts().values()) == 30_000
    for table in (*sensor.tracker.tables().values(), sensor.incidents.table):
        assert table.size <= table.capacity
    feed(sensor, scan(at=1000, target="192.0.2.99"))
    sensor.finish()
    assert sensor.tracker.tables()["connections"].size == 0
    assert (CLIENT, "probe") in {(alert["source"].get("ip"), alert["rule"]["id"]) for alert in alerts}


def test_a_quiet_quarter_of_an_hour_empties_the_tables():
    sensor = pipeline([])
    feed_storm(sensor, STORMS["sources"](5000, np.random.default_rng(1)))
    sensor.advance(1_700_001_000 * 10**6)
    sensor.flush()
    sizes = {name: table.size for name, table in sensor.tracker.tables().items()}
    assert sizes == dict.fromkeys(sizes, 0) | {"hosts": 1}
    assert sensor.incidents.table.size == 0
