"""The recipes of `flowhawk-train fit`: how `--data` becomes a table, and the settings that compose the steps.

To add one, put it in RECIPES. This module loads without the training libraries, so a reader imports them when called.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from export.settings import Settings

if TYPE_CHECKING:
    from export.table import Table


def _read_data_set(paths: Sequence[Path], settings: Settings) -> "Table":
    from export.datasets.loading import load_table

    return load_table(paths, settings)


@dataclass(frozen=True)
class Recipe:
    defaults: Settings
    #: What `--as-published` starts from instead.
    published: Settings | None = None
    #: Reads `--data`, and `--test` if it is given.
    read: Callable[[Sequence[Path], Settings], "Table"] = _read_data_set
    #: Fields of the bundle's description to set, such as `evidence`.
    description: Mapping[str, Any] = field(default_factory=dict)


RECIPES = {
    "ann-svm-rf": Recipe(Settings()),
}
