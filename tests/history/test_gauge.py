import pytest

from sensor.config import Config
from sensor.history.gauge import MAX_WAITING, Gauge
from sensor.history.records import SAMPLE_S, Condition, Counts, Interface
from sensor.pipeline import Pipeline
from tests.history.examples import NOW


@pytest.fixture
def pipeline():
    return Pipeline(Config(), "web1", print)


def seen(packets, dropped=0):
    return Condition(interfaces=[Interface("ens3", None, packets, dropped)])


def drained(gauge):
    taken = {}
    gauge.drain(lambda samples, _state: taken.update(samples))
    return taken


def test_totals_become_counts_for_each_span(pipeline):
    gauge = Gauge()
    for second, packets in ((0, 10), (1, 30), (5, 100)):
        pipeline.scored, pipeline.flagged = packets // 2, packets // 10
        gauge.read(NOW + second, pipeline, seen(packets, second))
    assert drained(gauge) == {NOW: Counts(1, 30, 1, 15, 3), NOW + 5: Counts(4, 70, 4, 35, 7)}
    assert drained(gauge) == {}


def test_a_replaced_capture_and_a_clock_set_back_count_nothing_negative(pipeline):
    gauge = Gauge()
    gauge.read(NOW, pipeline, seen(1000, 50))
    drained(gauge)
    gauge.read(NOW - 100, pipeline, seen(0))
    gauge.read(NOW - 99, pipeline, seen(8))
    assert drained(gauge) == {NOW - 100: Counts(1, 8)}


def test_samples_that_could_not_be_written_wait_up_to_a_limit(pipeline):
    def fail(*_):
        raise OSError("disk full")

    gauge = Gauge()
    for step in range(MAX_WAITING + 10):
        gauge.read(NOW + step * SAMPLE_S, pipeline, seen(step))
        with pytest.raises(OSError):
            gauge.drain(fail)
    samples = drained(gauge)
    assert min(samples) == NOW + 10 * SAMPLE_S
    assert sum(counts.packets for counts in samples.values()) == MAX_WAITING
