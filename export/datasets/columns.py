"""From a sheet's cells to finite numbers and tidy words. A cell that is neither stops the run, by line and column."""

import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from export.datasets.sheets import NUMBER, Sheet
from export.progress import note
from export.table import encode
from sensor.detect.bundle import Description, Matrix
from sensor.errors import InputError

GAP = -1  # stands for a value that does not apply; the features that have gaps are never negative by nature
LIMIT = 1e18  # squares of this still fit a float32
TRUTH = {"true": "1", "false": "0", "yes": "1", "no": "0"}


def read_features(sheet: Sheet, names: Sequence[str]) -> pd.DataFrame:
    if missing := [name for name in names if name not in sheet.cells]:
        listed = ", ".join(missing[:6]) + (f" and {len(missing) - 6} more" if len(missing) > 6 else "")
        raise InputError(f"{sheet.path}: is {sheet.schema.name} data without the needed columns {listed}")
    return pd.DataFrame({name: (_words if name in sheet.schema.words else _numbers)(sheet, name) for name in names})


def model_rows(sheet: Sheet, description: Description) -> Matrix:
    """The sheet as a bundle's graph takes it."""
    frame = read_features(sheet, description.features)
    if unlisted := [name for name in frame if name in sheet.schema.words and name not in description.levels]:
        raise InputError(f"{sheet.path}: `{unlisted[0]}` holds words, and the model expects a number")
    rows = encode(frame, description.levels)
    for name in description.levels:
        if (unknown := rows[:, description.features.index(name)] < 0).any():
            first = frame[name][unknown].iloc[0][:40]
            note(f"{sheet.path}: rows whose `{name}` is new to the model, such as {first!r}: {unknown.sum():,}")
    return rows


def tidy(column: pd.Series, rewrite: Callable[[str], str] = str) -> pd.Series:
    """Strips and rewrites each distinct value once. An empty cell becomes an empty text."""
    codes, values = pd.factorize(column)
    texts = [f"{value:g}" if isinstance(value, float) else _plain_text(str(value)) for value in values]
    return pd.Series(np.array([*map(rewrite, texts), ""], object)[codes], column.index, name=column.name, dtype=object)


def _plain_text(text: str) -> str:
    """KDD Cup 99 ends its labels with a full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).strip("'").removesuffix(".")


def reject(sheet: Sheet, name: str, wrong: pd.Series, cause: str) -> None:
    """Raises InputError for the first line that `wrong` marks, if there is one."""
    if wrong.any():
        line = wrong.idxmax()
        cell = sheet.cells.at[line, name]
        found = "is empty or missing" if pd.isna(cell) else f"is {str(cell)[:40]!r}: {cause}"
        raise InputError(f"{sheet.path}: line {line}: `{name}` {found}")


def _words(sheet: Sheet, name: str) -> pd.Series:
    known = {word.casefold(): word for word in sheet.schema.words[name]}
    words = tidy(sheet.cells[name], lambda word: known.get(word.casefold(), word.casefold()))
    if wrong := [word for word in words.unique() if not word or NUMBER.fullmatch(word)]:
        cause = "a code where a name belongs. Each copy numbers the names its own way, so use one that spells them out"
        reject(sheet, name, words.isin(wrong), cause)
    return words


def _numbers(sheet: Sheet, name: str) -> pd.Series:
    cells = sheet.cells[name]
    numbers = cells
    if cells.dtype.kind not in "iufb":
        numbers = pd.to_numeric(cells.map(lambda cell: _plain_number(cell, sheet.decimal)), errors="coerce")
        cause = f"not a plain number; write it like 1234{sheet.decimal}5, without units or thousands separators"
        reject(sheet, name, numbers.isna() & cells.notna(), cause)
    numbers = numbers.astype(np.float64)
    unusable = ~np.isfinite(numbers)
    if name in sheet.schema.gaps:
        numbers = numbers.mask(unusable, GAP)
    else:
        reject(sheet, name, unusable, "not finite")
    return pd.Series(np.clip(numbers.to_numpy(), -LIMIT, LIMIT).astype(np.float32), cells.index)


def _plain_number(cell: object, decimal: str) -> object:
    if not isinstance(cell, str):
        return cell
    text = cell.strip().strip("'").replace("\N{MINUS SIGN}", "-")
    if decimal == ",":
        text = text.translate(str.maketrans(",.", ".,"))
    return TRUTH.get(text.casefold(), text)
