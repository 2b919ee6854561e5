"""Made-up variations of real rows. Each changes only what must not change the verdict.

Recorded captures are short, and few of them hold two things at once. Left to them alone, a model learns accidents: that
a long-running host is odd, that sweeps go unanswered, or that a scan never shares its target with a busy client.
"""

from dataclasses import replace

import numpy as np

from export.live.variations.attacks import OtherAttacks
from export.live.variations.sites import OtherSites
from export.table import Indices, Table
from sensor.detect.bundle import Matrix

COPIES = 2


def vary(real: Matrix, labels: Indices, random: np.random.Generator) -> Matrix:
    rows = real.copy()
    for editor in (OtherAttacks, OtherSites):
        editor(rows, real, labels, random).vary()
    return rows


def with_variations(table: Table, seed: int) -> Table:
    """The table, which has all the catalogue's features, and COPIES times as many variations, each in its row's group.

    Rows are drawn by their weight, so an attack of a single packet is seen in many settings.
    """
    random = np.random.default_rng(seed)
    drawn = random.choice(len(table), COPIES * len(table), p=table.weights / table.weights.sum())
    varied = vary(table.rows[drawn], table.labels[drawn], random)
    both = table.take(np.concatenate([np.arange(len(table)), drawn]))
    weights = np.concatenate([table.weights / table.weights.mean(), np.ones(len(drawn))])
    return replace(both, rows=np.vstack([table.rows, varied]), weights=weights)
