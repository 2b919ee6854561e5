"""Labelled rows, in the one form that every training step takes. Build one with `make_table`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sensor.detect.bundle import NORMAL, Matrix

Indices = NDArray[np.intp]
Floats = NDArray[np.floating[Any]]
Levels = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Table:
    features: tuple[str, ...]
    #: The values of each feature that is a word. A row holds a word's index here, or -1.
    levels: Levels
    rows: Matrix
    #: `normal` comes first.
    classes: tuple[str, ...]
    #: Each row's index in `classes`.
    labels: Indices
    weights: Floats
    #: Rows of one group stay on one side of every split.
    groups: Indices

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, which: Indices | NDArray[np.bool_]) -> Self:
        return replace(
            self,
            rows=self.rows[which],
            labels=self.labels[which],
            weights=self.weights[which],
            groups=self.groups[which],
        )

    def select(self, features: Sequence[str]) -> Self:
        """These features only, in this order."""
        rows = np.ascontiguousarray(self.rows[:, [self.features.index(name) for name in features]])
        levels = {name: self.levels[name] for name in features if name in self.levels}
        return replace(self, features=tuple(features), levels=levels, rows=rows)

    def recode(self, levels: Levels, classes: Sequence[str]) -> Self:
        """The same rows under another table's codes. Classes that it lacks are added after its own."""
        rows = self.rows.copy()
        for name, values in levels.items():
            column = self.features.index(name)
            codes = np.append(pd.Index(values).get_indexer(self.levels[name]), -1)
            rows[:, column] = codes[rows[:, column].astype(np.intp)]
        spellings = _first_spellings([*classes, *self.classes])
        extended = tuple(dict.fromkeys(spellings.values()))
        labels = pd.Index(extended).get_indexer([spellings[name] for name in self.classes])[self.labels]
        return replace(self, levels=levels, rows=rows, classes=extended, labels=labels)

    def narrow(self) -> Self:
        """Without the words and attack classes that no row has, so that a part keeps no trace of the whole."""
        levels = {}
        for name, values in self.levels.items():
            codes = np.unique(self.rows[:, self.features.index(name)]).astype(np.intp)
            levels[name] = [values[code] for code in codes[codes >= 0]]
        classes = tuple(self.classes[label] for label in np.union1d([0], self.labels))
        return replace(self.recode(levels, classes), classes=classes)

    def merge_repeats(self) -> Self:
        """Each distinct labelled row once, with the weight of all its copies."""
        keys = identical_rows(self.rows) * len(self.classes) + self.labels
        _, first, copies = np.unique(keys, return_index=True, return_inverse=True)
        weights = np.bincount(copies, self.weights)
        return replace(self.take(first), weights=weights / weights.mean())

    def favour_rare(self, power: float) -> Self:
        """With rare classes weighed up: at 0 not at all, and at 1 until all classes weigh the same."""
        if not len(self):
            return self
        weights = self.weights / np.bincount(self.labels, self.weights)[self.labels] ** power
        return replace(self, weights=weights * (self.weights.sum() / weights.sum()))

    def counts(self) -> Indices:
        """Rows in each class."""
        return np.bincount(self.labels, minlength=len(self.classes))


def make_table(
    rows: pd.DataFrame | Matrix,
    labels: ArrayLike,
    *,
    features: Sequence[str] | None = None,
    levels: Levels | None = None,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Table:
    """Gathers rows of finite, unscaled features.

    `rows` is a matrix whose columns `features` names, or a frame. A word is a column of codes with an entry in
    `levels`, or a frame's column of text. `labels` are class names, `normal` among them. Only the ratios of `weights`
    matter. `groups` holds any numbers or names; by default, rows with identical features form a group.
    """
    frame = pd.DataFrame(rows, columns=features)
    words = {name: sorted(frame[name].unique()) for name in frame if not pd.api.types.is_numeric_dtype(frame[name])}
    words |= {name: list(values) for name, values in (levels or {}).items() if name in frame}
    matrix = encode(frame, words)
    names = pd.Series(labels)
    names = names.map(_first_spellings(names.unique()))
    classes = (NORMAL, *sorted(set(map(str, names.unique())) - {NORMAL}))
    weight = np.ones(len(matrix)) if weights is None else np.asarray(weights, np.float64)
    return Table(
        features=tuple(frame.columns),
        levels=words,
        rows=matrix,
        classes=classes,
        labels=pd.Index(classes).get_indexer(names),
        weights=weight / weight.mean(),
        groups=identical_rows(matrix) if groups is None else pd.factorize(np.asarray(groups))[0],
    )


def _first_spellings(names: Iterable[str]) -> dict[str, str]:
    """For each name, the first that differs from it in case at most."""
    firsts: dict[str, str] = {}
    return {name: firsts.setdefault(name.casefold(), name) for name in names}


def encode(frame: pd.DataFrame, levels: Levels) -> Matrix:
    """A frame as a graph takes it: each word becomes its index in `levels`, or -1."""
    matrix = np.empty(frame.shape, np.float32)
    for index, (name, column) in enumerate(frame.items()):
        is_text = not pd.api.types.is_numeric_dtype(column)
        matrix[:, index] = pd.Index(levels[name]).get_indexer(column) if is_text else column
    return matrix


def identical_rows(rows: Matrix) -> Indices:
    """A number for each row, the same for rows that are equal."""
    numbers: Indices = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(rows + np.float32(0)), index=False))[0]
    return numbers
