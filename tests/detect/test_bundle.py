import hashlib
import json
import shutil

import numpy as np
import pytest

from sensor.detect.bundle import BUNDLED, load_bundle
from sensor.detect.scorer import Scorer
from sensor.errors import InputError
from sensor.flows.catalogue import COLUMNS, FEATURES


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUNDLED / "nsl-kdd", tmp_path / "mine")


def edit(folder, change):
    description = json.loads((folder / "model.json").read_text())
    change(description)
    (folder / "model.json").write_text(json.dumps(description))


def replace_graph(folder, graph):
    (folder / "model.onnx").write_bytes(graph)
    edit(folder, lambda fields: fields.update(sha256=hashlib.sha256(graph).hexdigest()))


def rename_first_feature(fields):
    fields["percentiles"]["num_shells"] = fields["percentiles"].pop(fields["features"][0])
    fields["features"][0] = "num_shells"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: shutil.rmtree(folder), r"not a folder, nor one of the bundled models \(live, nsl-kdd\)"),
        (lambda folder: (folder / "model.onnx").unlink(), "model.onnx: missing"),
        (lambda folder: (folder / "model.onnx").write_bytes(b"other"), "model.onnx: damaged, or from another bundle"),
        (lambda folder: replace_graph(folder, b"not a graph"), "model.onnx: does not run"),
        (lambda folder: replace_graph(folder, (BUNDLED / "live/model.onnx").read_bytes()), "model.onnx: does not run"),
        (lambda folder: (folder / "model.json").write_text("{"), "model.json: .*truncated"),
        (lambda folder: (folder / "model.json").write_text('{"a":' + "[" * 200_000), "model.json: "),
        (lambda folder: (folder / "model.json").write_text(" " * (5 << 20)), "larger than the limit of 4 MB"),
        (lambda folder: edit(folder, lambda fields: fields.update(format=2)), "format 2.*upgrade flowhawk"),
        (lambda folder: edit(folder, lambda fields: fields.update(threshold="high")), "threshold"),
        (lambda folder: edit(folder, lambda fields: fields["classes"].pop()), "do not match the classes"),
        (lambda folder: edit(folder, lambda fields: fields["background"][0].pop()), "`background`"),
        (lambda folder: edit(folder, rename_first_feature), "does not compute num_shells"),
    ],
)
def test_a_damaged_or_mismatched_bundle_is_refused_with_the_cause(folder, damage, cause):
    damage(folder)
    with pytest.raises(InputError, match=cause):
        Scorer(load_bundle(folder))


def test_a_bundle_saved_with_a_byte_order_mark_or_crlf_is_the_same(folder):
    path = folder / "model.json"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert load_bundle(folder).description == load_bundle("nsl-kdd").description


def test_words_reach_the_graph_in_the_bundles_own_codes(folder):
    edit(folder, lambda fields: fields["levels"].update(protocol_type=["udp", "sctp", "tcp"]))
    scorer = Scorer(load_bundle(folder))
    rows = np.zeros((3, len(FEATURES)), np.float32)
    rows[:, COLUMNS["protocol_type"]] = [0, 1, 2]
    assert scorer.inputs(rows)[:, scorer.bundle.description.features.index("protocol_type")].tolist() == [2, 0, -1]
