"""Runs a bundle on the sensor's rows."""

import numpy as np
from numpy.typing import NDArray

from sensor.detect.bundle import Bundle, Matrix
from sensor.detect.classes import ATTACK_CLASSES, HARMLESS
from sensor.errors import InputError
from sensor.flows.catalogue import COLUMNS, FEATURES


class Scorer:
    def __init__(self, bundle: Bundle, threshold: float | None = None) -> None:
        description = bundle.description
        if missing := [name for name in description.features if name not in FEATURES]:
            raise InputError(f"model {description.name}: the sensor does not compute {', '.join(missing)}")
        self.bundle = bundle
        self.threshold = threshold or description.threshold
        self._columns = np.array([COLUMNS[name] for name in description.features])
        self._recodings = {}
        for column, name in enumerate(description.features):
            ours, theirs = FEATURES[name].levels, description.levels.get(name, [])
            if bool(ours) != bool(theirs):
                raise InputError(f"model {description.name}: {name} must be a {'word' if ours else 'number'}")
            if list(ours) != theirs:
                codes = [theirs.index(word) if word in theirs else -1 for word in ours]
                self._recodings[column] = np.array(codes, np.float32)
        # Multiplying by this adds up the model's classes into those of alerts.
        self._merge = np.zeros((len(description.classes), len(ATTACK_CLASSES)), np.float32)
        for index, name in enumerate(description.classes):
            self._merge[index, ATTACK_CLASSES.index(description.attack_classes.get(name, "attack"))] = (
                index != bundle.normal
            )

    def inputs(self, rows: Matrix) -> Matrix:
        """The model's columns of the catalogue's, with words in the model's codes."""
        inputs = rows.take(self._columns, axis=1)
        for column, codes in self._recodings.items():
            inputs[:, column] = codes[inputs[:, column].astype(np.intp)]
        return inputs

    def classify(self, rows: Matrix) -> tuple[Matrix, NDArray[np.int8]]:
        """Each row's score, and its index in ATTACK_CLASSES or HARMLESS."""
        probabilities = self.bundle.probabilities(self.inputs(rows))
        scores = self.bundle.scores(probabilities)
        classes = (probabilities @ self._merge).argmax(axis=1).astype(np.int8)
        classes[~(scores >= self.threshold)] = HARMLESS
        return scores, classes
