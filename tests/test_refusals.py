"""Input that is built to exhaust memory gets one line and a non-zero exit, from a process whose memory is capped."""

import gzip
import resource
import shutil
import struct
import subprocess
import sys

import pytest

from sensor.detect.bundle import BUNDLED
from tests.traffic import pcap

CAP_BYTES = 300 << 20
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


def refusal(folder, *arguments):
    result = subprocess.run(
        [sys.executable, "-m", "sensor", "replay", *arguments],
        cwd=folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES)),
    )
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1), result.stderr
    return result.stderr


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_an_absurd_length_in_a_capture(tmp_path, pack):
    (tmp_path / "a.pcap").write_bytes(pack(pcap([]) + struct.pack("<4I", 0, 0, 2**32 - 1, 60) + bytes(99)))
    assert "a.pcap: damaged at byte 24" in refusal(tmp_path, "a.pcap")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a: " + "[" * 10**6, "line 1: "), (LAUGHS, "values"), ("#" * (5 << 20), "4 MB")],
    ids=["deep", "aliases", "large"],
)
def test_a_deep_or_oversized_configuration(tmp_path, text, cause):
    (tmp_path / "a.yaml").write_text(text)
    assert cause in refusal(tmp_path, "--config", "a.yaml", "a.pcap")


def test_an_endless_configuration(tmp_path):
    assert "larger than the limit" in refusal(tmp_path, "--config", "/dev/zero", "a.pcap")


@pytest.mark.parametrize(
    ("size", "cause"), [(100, "damaged"), (400 << 20, "damaged"), (1 << 40, "larger than the limit")]
)
def test_a_damaged_or_oversized_graph(tmp_path, size, cause):
    with (shutil.copytree(BUNDLED / "live", tmp_path / "mine") / "model.onnx").open("r+b") as graph:
        graph.truncate(size)
    assert cause in refusal(tmp_path, "--model", "mine", "a.pcap")
