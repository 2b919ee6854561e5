import os
import re
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

from click.testing import CliRunner

from sensor import config
from sensor.cli import main
from tests.dashboard.serving import free_address, serving


def test_the_demo_explains_attacks_whatever_the_hosts_configuration_says(tmp_path, monkeypatch):
    (tmp_path / "flowhawk.yaml").write_text("not: [valid")
    monkeypatch.setattr(config, "DEFAULT_PATH", tmp_path / "flowhawk.yaml")
    result = CliRunner().invoke(main, ["demo"], catch_exceptions=False)
    assert result.exit_code == 0
    assert result.stdout.startswith("Replaying")
    assert "Port scan from 203.0.113.7 to 192.0.2.10" in result.stdout
    assert "Denial of service" in result.stdout
    assert "(usual: " in result.stdout


def test_the_demos_dashboard_is_filled_and_leaves_nothing_behind(tmp_path):
    summary = re.search(r"([\d,]+) packets.* ([\d,]+ of [\d,]+) scorings", CliRunner().invoke(main, ["demo"]).stdout)
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with serving("demo", "--dashboard", "--address", free_address(), env=environment) as (process, url):
        with build_opener(ProxyHandler({})).open(url) as answer:
            page = answer.read().decode()
        process.terminate()
        assert process.wait(60) == 0
    assert "Demo recording" in page
    assert "Port scan from 203.0.113.7" in page
    assert f"{summary[1]} packets" in page
    assert f"{summary[2]} in the" in page
    assert page.count('class="volume"') > 30
    assert list(tmp_path.glob("flowhawk*")) == []


def test_the_commands_import_nothing_heavy_until_they_run():
    script = "import sys, sensor.cli, sensor.config; print({'flask', 'numpy', 'scapy', 'sqlite3'} & set(sys.modules))"
    assert subprocess.check_output((sys.executable, "-c", script), text=True) == "set()\n"
