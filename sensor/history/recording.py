"""Makes the history that a sensor would have written while the demo's capture was taken."""

from contextlib import closing
from pathlib import Path

from sensor.capture.files import read_capture
from sensor.clock import SECOND
from sensor.history.gauge import Gauge
from sensor.history.records import Condition, Interface
from sensor.history.settings import HistorySettings
from sensor.history.store import Store
from sensor.output.ecs import Alert
from sensor.pipeline import Pipeline

#: A sample is taken after each block, and one of the usual size can span a minute of quiet traffic.
READ_BYTES = 2048


def record(capture: Path, pipeline: Pipeline, alerts: list[Alert], history: Path) -> None:
    """Replays a capture. `alerts` is the list to which the pipeline adds its alerts."""
    gauge, packets, now_s = Gauge(), 0, 0.0
    with closing(Store(history, HistorySettings().max_mb)) as store:
        for block in read_capture(capture, READ_BYTES):
            pipeline.feed(block)
            pipeline.flush()
            packets, now_s = packets + block.size, block.last_time / SECOND
            condition = Condition(interfaces=[Interface(capture.name, None, packets, 0)])
            gauge.read(now_s, pipeline, condition, "recording")
        pipeline.finish()
        gauge.read(now_s, pipeline, condition, "recording")
        gauge.drain(store.add_samples)
        for alert in alerts:
            store.add_alert(alert)
