"""A running `flowhawk run`."""

import json
import os
import signal
import sys
from pathlib import Path

import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.rig.waiting import wait_for

ROOT = Path(__file__).parent.parent.parent
FLOWHAWK = (sys.executable, "-m", "sensor")
METRICS_PORT = 10946


def read_json_lines(path):
    """Leaves out a last line that is still being written."""
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


class Sensor:
    def __init__(self, host, folder, *flags, settings, environment=None, program=FLOWHAWK, **streams):
        self.host = host
        self.config = folder / "flowhawk.yaml"
        self._out, self._log = folder / "alerts.json", folder / "log"
        self._base = {"stdout": True, "history": {"path": str(folder / "history.db")}}
        self.configure(**settings)
        with self._out.open("w") as out, self._log.open("w") as log:
            options = {"stdout": out, "stderr": log, "env": os.environ | (environment or {})} | streams
            self.process = host.start(*program, "run", "--config", self.config, *flags, **options)

    def configure(self, **settings):
        self.config.write_text(yaml.safe_dump(self._base | settings))

    def log(self):
        return self._log.read_text()

    def alerts(self, phase="start"):
        return [alert for alert in read_json_lines(self._out) if alert["flowhawk"]["phase"] == phase]

    def scrape(self):
        return self.host.get(METRICS_PORT, "/metrics")

    def metric(self, name, **labels):
        """The sum of the series that have these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.scrape() or "")
            for sample in family.samples
            if sample.name == f"flowhawk_{name}" and labels.items() <= sample.labels.items()
        )

    def wait_for(self, condition):
        def holds():
            assert self.process.poll() is None, self.log()
            return condition()

        return wait_for(holds, self.log)

    def wait_for_metric(self, name, at_least=1, **labels):
        self.wait_for(lambda: self.metric(name, **labels) >= at_least)

    def wait_for_log(self, text, times=1):
        self.wait_for(lambda: self.log().count(text) >= times)

    def reload(self, **settings):
        def outcomes():
            return self.log().count("reloaded") + self.log().count("reload refused")

        before = outcomes()
        self.configure(**settings)
        self.process.send_signal(signal.SIGHUP)
        self.wait_for(lambda: outcomes() > before)

    def command(self, name, *flags):
        return self.host.run(*FLOWHAWK, name, "--config", self.config, *flags, check=False)

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)
