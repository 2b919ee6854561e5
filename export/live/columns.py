"""The sensor's feature rows, addressed by name."""

from typing import Any

import numpy as np

from sensor.detect.bundle import Matrix
from sensor.flows.rows import ROW


def named(rows: Matrix) -> Any:
    """A view of a matrix with all the catalogue's columns, in which `view.ports_dead` is a column."""
    return rows.view(ROW)[:, 0].view(np.recarray)
