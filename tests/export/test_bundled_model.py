"""The committed `nsl-kdd` bundle."""

import numpy as np
import pandas as pd
import pytest

from export.prediction import decide
from export.table import encode
from sensor.detect.bundle import BUNDLED, load_bundle
from sensor.flows.catalogue import FEATURES


@pytest.fixture(scope="module")
def bundle():
    return load_bundle("nsl-kdd")


def classes_of(bundle, **features):
    description = bundle.description
    frame = pd.DataFrame(features).reindex(columns=description.features, fill_value=0)
    probabilities = bundle.probabilities(encode(frame, description.levels))
    return np.array(description.classes)[decide(bundle, probabilities)]


def test_it_is_small_and_uses_only_what_the_sensor_reproduces(bundle):
    assert sum(file.stat().st_size for file in (BUNDLED / "nsl-kdd").iterdir()) < 2_000_000
    assert all(FEATURES[name].faithful for name in bundle.description.features)
    assert "service" not in bundle.description.features
    assert bundle.description.attack_classes == {name: name for name in ("dos", "probe", "r2l", "u2r")}


def test_its_background_is_eight_different_rows_that_it_calls_normal(bundle):
    background = np.array(bundle.description.background, np.float32)
    assert len(np.unique(background, axis=0)) == 8
    assert bundle.scores(bundle.probabilities(background)).max() < 0.05


# NSL-KDD has three rows of a scan that goes unanswered, and thousands of a SYN flood that looks much the same.
@pytest.mark.parametrize(
    ("flag", "error", "classes"), [("REJ", "rerror_rate", {"probe"}), ("S0", "serror_rate", {"probe", "dos"})]
)
@pytest.mark.parametrize("one_source_port", [True, False])
def test_a_syn_scan_is_flagged(bundle, flag, error, classes, one_source_port):
    probes = np.arange(10, 1001)
    count, host_count = np.minimum(probes, 511), np.minimum(probes, 255)
    found = classes_of(
        bundle,
        protocol_type="tcp",
        flag=flag,
        count=count,
        srv_count=1,
        same_srv_rate=np.round(1 / count, 2),
        diff_srv_rate=1,
        dst_host_count=host_count,
        dst_host_same_srv_rate=np.round(1 / host_count, 2),
        dst_host_diff_srv_rate=1,
        dst_host_same_src_port_rate=1 if one_source_port else np.round(1 / host_count, 2),
        **dict.fromkeys([error, f"srv_{error}", f"dst_host_{error}"], 1),
    )
    assert set(found) <= classes


def test_a_web_request_is_normal(bundle):
    found = classes_of(
        bundle,
        protocol_type="tcp",
        flag="SF",
        src_bytes=[230, 310],
        dst_bytes=[1500, 8000],
        count=3,
        srv_count=3,
        same_srv_rate=1,
        dst_host_count=40,
        dst_host_same_srv_rate=1,
        dst_host_same_src_port_rate=0.03,
    )
    assert set(found) == {"normal"}
