"""Made-up rows in the shape of the real data sets."""

import numpy as np
import pandas as pd

from export.datasets.schemas import KDD
from export.settings import Settings
from export.table import make_table

#: Trains in a moment, and without TensorFlow.
QUICK = Settings(learners=("svm", "forest"), selection="none", forest_trees=10, meta_trees=8)
SIGNALS = {"src_bytes", "count", "diff_srv_rate", "num_failed_logins", "flag"}


def kdd_frame(rows=600, seed=0):
    """Only SIGNALS tell the classes apart. Of the rest, a few are noise and most are constant."""
    random = np.random.default_rng(seed)
    labels = random.choice(["normal", "neptune", "satan", "guess_passwd"], rows, p=[0.5, 0.25, 0.15, 0.1])
    is_burst = np.isin(labels, ["neptune", "satan"])
    frame = pd.DataFrame(0, index=range(rows), columns=KDD.features)
    frame["protocol_type"] = random.choice(["tcp", "udp"], rows)
    frame["service"] = random.choice(["http", "private", "Z39_50"], rows)
    frame["flag"] = np.select([labels == "neptune", labels == "satan"], ["S0", "REJ"], "SF")
    frame["src_bytes"] = np.where(is_burst, 0, random.lognormal(np.where(labels == "normal", 7, 3), 0.5).astype(int))
    frame["count"] = random.integers(1, 20, rows) + 200 * is_burst
    frame["diff_srv_rate"] = np.round(random.uniform(0, 0.1, rows) + 0.8 * (labels == "satan"), 2)
    frame["num_failed_logins"] = (labels == "guess_passwd").astype(int)
    for noise in ("duration", "dst_bytes", "dst_host_count", "dst_host_srv_count"):
        frame[noise] = random.integers(0, 255, rows)
    return frame.assign(label=labels)


def kdd_table(rows=600, seed=0, **options):
    frame = kdd_frame(rows, seed)
    return make_table(frame.drop(columns="label"), frame["label"], **options)


def counted_table(counts, seed=0, **options):
    """Three features, and for each class so many rows around a centre of its own."""
    labels = np.repeat(list(counts), list(counts.values()))
    centres = np.repeat(np.arange(len(counts)), list(counts.values()))[:, None] * 10
    rows = np.random.default_rng(seed).normal(centres, 1, (len(labels), 3)).astype(np.float32)
    return make_table(rows, labels, features=["a", "b", "c"], **options)
