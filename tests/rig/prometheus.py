"""A real Prometheus that scrapes the sensor on its host, with the rules that we ship."""

import json
import subprocess
from urllib.parse import urlencode

import yaml

from tests.rig.sensor import METRICS_PORT, ROOT
from tests.rig.waiting import wait_for

PORT = 9090


class Prometheus:
    def __init__(self, host, folder):
        self.host = host
        settings = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(ROOT / "etc/prometheus/flowhawk.rules.yml")],
            "scrape_configs": [
                {"job_name": "flowhawk", "static_configs": [{"targets": [f"127.0.0.1:{METRICS_PORT}"]}]}
            ],
        }
        (folder / "prometheus.yml").write_text(yaml.safe_dump(settings))
        flags = ("--config.file=prometheus.yml", "--storage.tsdb.path=tsdb", f"--web.listen-address=127.0.0.1:{PORT}")
        host.start("prometheus", *flags, cwd=folder, stderr=subprocess.DEVNULL)
        wait_for(lambda: host.get(PORT, "/-/ready"))

    def query(self, expression):
        page = self.host.get(PORT, "/api/v1/query?" + urlencode({"query": expression}))
        assert page, f"Prometheus refuses {expression}"
        return json.loads(page)["data"]["result"]
