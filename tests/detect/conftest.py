import numpy as np
import pytest

from sensor.detect.classes import ATTACK_CLASSES, HARMLESS
from sensor.detect.scorer import Scorer
from sensor.flows.rows import ROW


@pytest.fixture
def flag(monkeypatch):
    """Puts a rule in the model's place, so that a test can say exactly which rows are flagged."""

    def install(**rules):
        def classify(_, rows):
            row = rows.view(ROW)[:, 0].view(np.recarray)
            classes = np.full(len(rows), HARMLESS, np.int8)
            for name, rule in rules.items():
                classes[rule(row)] = ATTACK_CLASSES.index(name)
            return (classes != HARMLESS).astype(np.float32), classes

        monkeypatch.setattr(Scorer, "classify", classify)

    return install
