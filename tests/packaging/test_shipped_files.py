"""The files in etc/ and packaging/, against the tools that read them or the schemas of those."""

import json
import re
import subprocess
from xml.etree import ElementTree

import kubernetes_validate
import pytest
import yaml

from sensor.config import load_config
from sensor.detect.classes import SEVERITIES
from sensor.operating.sample import sample_alert
from sensor.output.fields import flatten
from tests.rig.sensor import ROOT

GRAFANA_TYPES = ("@grafana/schema@13.2.3", "typescript@7.1.2")
LEVELS = {21: 5, 47: 7, 73: 10, 99: 13}


def test_every_prometheus_rule_fires_when_it_should(need):
    need("promtool")
    rules, cases = (ROOT / f"etc/prometheus/flowhawk.rules{kind}.yml" for kind in ("", ".test"))
    subprocess.run(["promtool", "check", "rules", rules], check=True)
    subprocess.run(["promtool", "test", "rules", cases], check=True)
    assert set(re.findall(r"alert: (\w+)", rules.read_text())) == set(
        re.findall(r"alertname: (\w+)", cases.read_text())
    )


def test_the_dashboard_has_the_types_that_grafana_declares(need, tmp_path):
    """In Grafana's types an enumeration is not a string, so each is widened to the strings that it stands for."""
    need("npm", "npx")
    subprocess.run(["npm", "install", "--no-audit", "--prefix", tmp_path, *GRAFANA_TYPES], check=True)
    dashboard = (ROOT / "etc/grafana/flowhawk.json").read_text()

    def errors(text):
        (tmp_path / "dashboard.ts").write_text(
            "import type { Dashboard } from '@grafana/schema';\n"
            "type Json<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;\n"
            f"export const dashboard: Json<Dashboard> = {text};"
        )
        check = "npx --no-install tsc --noEmit --skipLibCheck --module preserve --moduleResolution bundler dashboard.ts"
        return subprocess.run(check.split(), cwd=tmp_path, capture_output=True, text=True).stdout

    assert errors(dashboard) == ""
    assert "gridPosition" in errors(dashboard.replace('"gridPos"', '"gridPosition"'))


def test_the_dashboard_uses_the_chosen_data_source_and_instances():
    panels = json.loads((ROOT / "etc/grafana/flowhawk.json").read_text())["panels"]
    targets = [target for panel in panels for target in panel["targets"]]
    assert {each["datasource"]["uid"] for each in panels + targets} == {"${datasource}"}
    assert {panel["type"] for panel in panels} == {"stat", "timeseries"}
    assert all('instance=~"$instance"' in target["expr"] for target in targets)


def wazuh_verdict(fields):
    """The last rule of the chain that matches. Wazuh itself is not packaged, so this follows its documentation."""
    verdict = None
    for rule in ElementTree.parse(ROOT / "etc/wazuh/flowhawk_rules.xml").iter("rule"):
        follows = rule.findtext("if_sid") == (None if verdict is None else verdict.get("id"))
        if follows and all(re.search(field.text, fields.get(field.get("name"), "")) for field in rule.iter("field")):
            verdict = rule
    return verdict


@pytest.mark.parametrize("severity", SEVERITIES)
def test_wazuh_ranks_the_start_of_an_incident_by_its_severity(severity):
    fields = flatten(sample_alert("web1")) | {"event.severity": str(severity), "flowhawk.test": ""}
    assert wazuh_verdict(fields).get("level") == str(LEVELS[severity])
    assert wazuh_verdict(fields | {"flowhawk.phase": "end"}).get("level") == "3"


def test_wazuh_decodes_alerts_only_and_knows_a_test():
    program = ElementTree.parse(ROOT / "etc/wazuh/flowhawk_decoders.xml").findtext("program_name")
    assert [tag for tag in ("flowhawk", "flowhawk-sensor") if re.search(program, tag)] == ["flowhawk"]
    assert wazuh_verdict(flatten(sample_alert("web1"))).findtext("description") == "flowhawk: test alert"


def test_the_daemonset_fits_the_kubernetes_schema_and_its_settings_are_valid(tmp_path):
    objects = {
        each["kind"]: each for each in yaml.safe_load_all((ROOT / "packaging/container/daemonset.yaml").read_text())
    }
    for each in objects.values():
        kubernetes_validate.validate(each, kubernetes_validate.latest_version(), strict=True)
    (container,) = objects["DaemonSet"]["spec"]["template"]["spec"]["containers"]
    assert container["securityContext"]["capabilities"] == {"drop": ["ALL"], "add": ["NET_RAW"]}
    (tmp_path / "flowhawk.yaml").write_text(objects["ConfigMap"]["data"]["flowhawk.yaml"])
    assert load_config(tmp_path / "flowhawk.yaml").stdout
