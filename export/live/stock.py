"""A compact stock of the lab's own rows. It ships with flowhawk, so that `adapt` needs no recordings.

`python -m export.live.stock MANIFEST...` writes it again.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from export.live.harvest import Harvest, harvest_all
from export.live.manifest import LABELS, Capture, read_manifests
from sensor.flows.catalogue import FEATURES

PATH = Path(__file__).with_name("stock.npz")
ROWS_PER_CAPTURE = 50


def write_stock(harvests: Sequence[Harvest], path: Path) -> None:
    """Numbers keep the top half of their float32, which is 8 significant bits, and lie column by column."""
    rows = np.vstack([each.rows for each in harvests])
    np.savez_compressed(
        path,
        features=list(FEATURES),
        columns=((rows.view(np.uint32) + 0x8000) >> 16).astype(np.uint16).T.copy(),
        labels=np.concatenate([each.labels for each in harvests]).astype(np.uint8),
        sizes=[len(each.labels) for each in harvests],
        techniques=[each.capture.technique for each in harvests],
    )


def read_stock(path: Path = PATH) -> list[Harvest]:
    with np.load(path) as stock:
        columns = dict(zip(stock["features"].tolist(), stock["columns"], strict=True))
        rows = (np.column_stack([columns[name] for name in FEATURES]).astype(np.uint32) << 16).view(np.float32)
        ends = np.cumsum(stock["sizes"])[:-1]
        parts = zip(stock["techniques"].tolist(), np.split(rows, ends), np.split(stock["labels"], ends), strict=True)
    return [
        Harvest(Capture(path, LABELS[labels.max(initial=0)], technique=technique), rows, labels.astype(np.intp))
        for technique, rows, labels in parts
    ]


if __name__ == "__main__":
    write_stock(harvest_all(read_manifests(map(Path, sys.argv[1:])), 0, ROWS_PER_CAPTURE), PATH)
