"""What users install: the wheel that pip builds from the repository, run from another folder."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_an_install_from_git_runs_with_its_models_and_without_the_training_packages(need, tmp_path):
    need("git", "cc")

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    run(sys.executable, "-m", "venv", "env").check_returncode()
    programs = tmp_path / "env/bin"
    result = run(programs / "pip", "install", "--constraint", ROOT / "requirements.lock", f"git+file://{ROOT}")
    assert result.returncode == 0, result.stderr
    assert "scikit-learn" not in run(programs / "pip", "list").stdout

    assert "Port scan from 203.0.113.7" in run(programs / "flowhawk", "demo").stdout
    alerts = run(programs / "flowhawk", "replay", "--model", "nsl-kdd", ROOT / "sensor/demo.pcap.xz").stdout
    assert json.loads(alerts.splitlines()[0])["flowhawk"]["model"].startswith("nsl-kdd-")
    refusal = run(programs / "flowhawk-train", "adapt", "--normal", ROOT / "sensor/demo.pcap.xz", "--out", "model")
    assert (refusal.returncode, refusal.stderr.count("\n")) == (1, 1)
    assert "train" in refusal.stderr
