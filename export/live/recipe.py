"""The steps by which the `live` recipe differs from the others."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from export.bundling import make_bundle
from export.live.harvest import Harvest, harvest_all, to_table
from export.live.manifest import read_manifests
from export.live.settings import DESCRIPTION
from export.live.variations import with_variations
from export.settings import Settings
from export.stack import fit_stack
from export.table import Table
from sensor.detect.bundle import Bundle
from sensor.errors import InputError


def read_captures(manifests: Sequence[Path], settings: Settings) -> Table:
    captures = [capture for capture in read_manifests(manifests) if capture.may_train]
    harvests = harvest_all(captures, settings.seed)
    if not any(len(each.labels) for each in harvests):
        raise InputError(f"{manifests[0]}: no capture that states a licence holds a connection")
    return to_table(harvests)


def enrich(table: Table, settings: Settings) -> Table:
    """Adds variations, which need all the features, and then leaves out those that the model is not to see."""
    if unknown := set(settings.exclude) - set(table.features):
        raise InputError(f"--exclude: there is no feature `{min(unknown)}`")
    return with_variations(table, settings.seed).select(
        [name for name in table.features if name not in settings.exclude]
    )


def train(harvests: Sequence[Harvest], settings: Settings, name: str, provenance: Mapping[str, Any]) -> Bundle:
    """The recipe without a report, on all the rows."""
    table = to_table(harvests)
    stack = fit_stack(enrich(table, settings), settings)
    return make_bundle(stack, name, typical=table, provenance=provenance, **DESCRIPTION)
