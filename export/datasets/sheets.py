"""Finds the table in a file: delimited text, ARFF or a workbook, under any title lines, with or without a header."""

import csv
import io
import lzma
import re
import warnings
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from xopen import xopen

from export.datasets.schemas import KDD, SCHEMAS, Schema, column_name, recognise
from sensor.errors import InputError
from sensor.flows.terms import FLAGS, PROTOCOLS

DELIMITERS = ",;\t| "
HEAD_LINES, HEAD_CHARACTERS = 200, 1 << 20
NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
#: A number whose comma or point cannot be separating thousands.
FRACTIONS = {
    mark: re.compile(rf"(?<![\w,.])((0|\d{{4,}})[{mark}]\d+|\d+[{mark}](\d\d?|\d{{4,}}))(?![\w,.])") for mark in ",."
}
THOUSANDS_COMMA = re.compile(r"\d,\d{3}")
ATTRIBUTE = re.compile(r"""\s*@attribute\s+('[^']*'|"[^"]*"|\S+)""", re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    path: Path
    schema: Schema
    #: Cells as pandas parsed them, indexed by line number.
    cells: pd.DataFrame
    decimal: str


@dataclass(frozen=True)
class _Layout:
    schema: Schema
    names: list[str]
    #: Lines before the first row.
    skip: int
    delimiter: str = ","
    quote: str = '"'


def read_sheet(path: Path) -> Sheet:
    texts = _workbook_texts(path) if path.suffix.lower() in (".xlsx", ".xlsm") else [_text(path)]
    found = [(text, layout) for text in texts if (layout := _find_layout(text))]
    if len(found) > 1:
        raise InputError(f"{path}: {len(found)} sheets hold data; save the one that you mean as a file of its own")
    if not found:
        known = ", ".join(schema.name for schema in SCHEMAS)
        raise InputError(f"{path}: neither a header of a known data set ({known}), nor KDD's 41 columns without one")
    return _parse(path, *found[0])


def _text(path: Path) -> str:
    if path.suffix.lower() in (".zip", ".zst"):
        raise InputError(f"{path}: unpack it first; only .gz, .xz and .bz2 are read as they are")
    try:
        # CIC-IDS2017 has a stray Windows-1252 dash in its labels, hence `replace`.
        with xopen(str(path), "rt", encoding="utf-8-sig", errors="replace", threads=0) as file:
            text: str = file.read()
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8 CSV or as .xlsx")
    if not text.strip():
        raise InputError(f"{path}: empty")
    return text


def _workbook_texts(path: Path) -> list[str]:
    try:
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, engine="openpyxl")
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, SyntaxError) as error:
        raise InputError(f"{path}: not a readable workbook: {error}") from error
    return [sheet.to_csv(header=False, index=False) for sheet in sheets.values()]


def _find_layout(text: str) -> _Layout | None:
    attributes: list[str] = []
    for number, line in enumerate(text[:HEAD_CHARACTERS].split("\n")[:HEAD_LINES]):
        if match := ATTRIBUTE.match(line):
            attributes.append(column_name(match[1]))
        elif attributes:
            if line.strip().lower() == "@data" and (schema := recognise(attributes)):
                return _Layout(schema, attributes, number + 1, quote="'")
        elif len(line) < csv.field_size_limit():
            delimiter, cells = _cells(line)
            names = [column_name(cell) for cell in cells]
            if schema := recognise(names):
                return _Layout(schema, names, number + 1, delimiter)
            if _is_wide_row(cells):
                return _headless_kdd(names, number, delimiter)
    return None


def _cells(line: str) -> tuple[str, list[str]]:
    """A space separates cells only if nothing else does, since headings and padding hold spaces too."""
    splits = [(mark, next(csv.reader([line], delimiter=mark, skipinitialspace=True), [])) for mark in DELIMITERS]
    best = max(splits[:-1], key=lambda split: len(split[1]))
    return best if len(best[1]) > 1 else splits[-1]


def _is_wide_row(cells: list[str]) -> bool:
    """A header of column numbers is no row: it repeats no value."""
    numbers = [cell for cell in cells if NUMBER.fullmatch(cell.strip())]
    return len(numbers) > len(KDD.features) // 2 and len(set(numbers)) < len(numbers)


def _headless_kdd(cells: list[str], skip: int, delimiter: str) -> _Layout | None:
    for before in range(3):  # a row number or an empty column may come first
        after = len(cells) - before - len(KDD.features)
        if after >= 0 and (cells[before + 1] in PROTOCOLS or cells[before + 3].upper() in FLAGS):
            names = [""] * before + [*KDD.features] + ["label", "difficulty", *[""] * after][:after]
            return _Layout(KDD, names, skip, delimiter)
    return None


def _parse(path: Path, text: str, layout: _Layout) -> Sheet:
    names = _distinct(layout.names)
    body = text.split("\n", layout.skip)[-1] if text.count("\n") >= layout.skip else ""
    decimal = "." if layout.delimiter == "," else _decimal_mark(body)
    # One column more than the header has: it takes a trailing delimiter, and shows a row that is too long.
    spare = len(names)
    try:
        with warnings.catch_warnings(action="ignore"):
            cells = pd.read_csv(
                io.BytesIO(body.encode()),
                sep=layout.delimiter,
                quotechar=layout.quote,
                decimal=decimal,
                header=None,
                names=range(spare + 1),
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=["", "?", "NaN", "nan"],
            )
    except pd.errors.ParserError as error:
        cause = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + layout.skip), str(error).split("error: ")[-1])
        raise InputError(f"{path}: rows of uneven length or an unclosed quote: {cause.strip()}") from error
    if not isinstance(cells.index, pd.RangeIndex):  # pandas takes a first row's surplus for an index
        raise InputError(f"{path}: line {layout.skip + 1} has more cells than the {spare} columns")
    cells.index += layout.skip + 1
    if (surplus := cells.pop(spare).first_valid_index()) is not None:
        raise InputError(f"{path}: line {surplus} has more cells than the {spare} columns")
    cells = _rows_only(cells.set_axis(names, axis=1), layout.schema)
    if cells.empty:
        raise InputError(f"{path}: has a header but no rows")
    return Sheet(path, layout.schema, cells, decimal)


def _decimal_mark(rows: str) -> str:
    """If no number settles it, the mark that they lack, so that an ambiguous 1.234 or 1,234 is refused."""
    for mark, fraction in FRACTIONS.items():
        if mark in rows and fraction.search(rows):
            return mark
    return "." if THOUSANDS_COMMA.search(rows) else ","


def _distinct(names: list[str]) -> list[str]:
    """CIC-IDS2017 repeats a heading."""
    return [
        name if name and name not in names[:index] else f"{name or 'column'}_{index + 1}"
        for index, name in enumerate(names)
    ]


def _rows_only(cells: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Without empty lines, comments, and the headers in the middle of files that were joined."""
    name = next(name for name in reversed(cells.columns) if name in schema.features and name not in schema.words)
    doubtful = cells[pd.to_numeric(cells[name], errors="coerce").isna()].astype("string").fillna("")
    if doubtful.empty:
        return cells
    is_header = doubtful[name].map(column_name) == name
    is_empty = doubtful.apply(lambda texts: texts.str.strip(" \t\x1a") == "").all(axis=1)
    is_comment = doubtful.iloc[:, 0].str.startswith(("#", "%"))
    return cells.drop(doubtful.index[is_header | is_empty | is_comment])
