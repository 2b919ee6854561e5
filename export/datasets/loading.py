"""From one or more files of a data set to a labelled table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from export.datasets.columns import read_features
from export.datasets.labels import ATTACK, read_labels
from export.datasets.schemas import FLOWS, KDD, KDD_CUP, Schema, column_name
from export.datasets.sheets import Sheet, read_sheet
from export.progress import note
from export.settings import Settings
from export.table import Table, make_table
from sensor.detect.bundle import NORMAL
from sensor.errors import InputError
from sensor.flows.catalogue import FEATURES


def load_table(paths: Sequence[Path], settings: Settings) -> Table:
    """Files that are joined must be of one data set, and give the features that they all have."""
    sheets = [read_sheet(path) for path in paths]
    first = sheets[0]
    for sheet in sheets:
        if sheet.schema is not first.schema:
            raise InputError(f"{sheet.path}: is {sheet.schema.name} data, but {first.path} is {first.schema.name}")
    names = [name for name in _wanted(first, settings) if all(name in sheet.cells for sheet in sheets)]
    if not names:
        raise InputError(f"{first.path}: no features are left to train on")
    frame = pd.concat([read_features(sheet, names) for sheet in sheets], ignore_index=True)
    labels = [read_labels(sheet, settings) for sheet in sheets]
    if len({_is_unnamed(each) for each in labels if (each != NORMAL).any()}) > 1:
        raise InputError(f"{first.path}: only some of the files name their attacks; use --target binary")
    table, label = make_table(frame, pd.concat(labels)), str(labels[0].name)
    schema = _edition(first, label)
    if settings.duplicates == "drop" or (settings.duplicates == "usual" and schema.repeats):
        table = table.merge_repeats()
        table = replace(table, weights=np.ones(len(table)))
    columns = dict.fromkeys(name for sheet in sheets for name in sheet.cells)
    unused = [name for name in columns if name not in (*names, label)]
    note(
        f"{', '.join(map(str, paths))}: {schema.name}, {len(table):,} rows"
        + (f" after dropping {len(frame) - len(table):,} repeats" if len(table) < len(frame) else "")
        + f", {len(names)} features, labels from `{label}`"
        + (f"; left out: {', '.join(unused)}" if unused else "")
    )
    return table


def _is_unnamed(labels: pd.Series) -> bool:
    return set(labels.unique()) <= {NORMAL, ATTACK}


def _wanted(sheet: Sheet, settings: Settings) -> list[str]:
    schema, excluded = sheet.schema, [column_name(name) for name in settings.exclude]
    if unknown := [name for name in excluded if name not in schema.features]:
        raise InputError(f"exclude: `{unknown[0]}` is not a feature of {schema.name}")
    names = [name for name in schema.features if name not in excluded]
    if settings.features == "all" or schema is FLOWS:
        return names
    if schema is not KDD:
        raise InputError(f"{sheet.path}: the daemon does not compute the features of {schema.name}")
    # In KDD every HTTPS and SSH connection is an attack, so a model must not see the service's name.
    return [name for name in names if name in FEATURES and FEATURES[name].faithful and name != "service"]


def _edition(sheet: Sheet, label: str) -> Schema:
    is_cup = sheet.schema is KDD and all(str(value).strip().endswith(".") for value in sheet.cells[label].unique())
    return KDD_CUP if is_cup else sheet.schema
