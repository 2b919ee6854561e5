"""A manifest: a CSV file that lists captures, and says what each one holds."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

from sensor.detect.bundle import NORMAL
from sensor.errors import InputError
from sensor.flows.addresses import Address

LABELS = (NORMAL, "probe", "dos", "r2l")
DELIMITERS = ",;\t|"
MAX_BYTES = 64 << 20


@dataclass(frozen=True)
class Capture:
    """One attack, or none. With no attackers named, their addresses are forged or too many to list."""

    path: Path
    label: str = NORMAL
    origin: str = ""
    technique: str = ""
    attackers: frozenset[Address] = frozenset()
    victims: frozenset[Address] = frozenset()
    bystanders: frozenset[Address] = frozenset()
    #: False if the manifest says that the capture states no licence. It is then measured on, but not learned from.
    may_train: bool = True


def read_manifests(paths: Iterable[Path]) -> list[Capture]:
    """The captures that are listed, except those whose `scored` is not `yes`."""
    return [capture for path in paths for capture in _read_manifest(path)]


def _read_manifest(path: Path) -> list[Capture]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MB for a manifest")
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not a manifest in UTF-8 text") from error
    skipped, delimiter, names = _find_header(path, lines)
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True)
    captures = []
    try:
        for cells in reader:
            row = dict(zip(names, map(str.strip, cells), strict=False))
            if not any(row.values()) or cells[0].startswith("#") or _names(cells) == names:
                continue
            if _is_yes(row.get("scored", "yes")):
                captures.append(_capture(path.parent, row))
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}: line {skipped + reader.line_num}: {error}") from error
    if not captures:
        raise InputError(f"{path}: lists no capture" + (" whose `scored` is `yes`" if "scored" in names else ""))
    return captures


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:50], 1):
        for delimiter in DELIMITERS:
            if {"path", "label"} <= set(names := _names(line.split(delimiter))):
                return number, delimiter, names
    raise InputError(f"{path}: a manifest needs a header with the columns `path` and `label`")


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"\W+", "_", cell.strip().strip('"').strip().lower()) for cell in cells]


def _is_yes(text: str) -> bool:
    if text.lower() not in ("yes", "no", "true", "false", ""):
        raise ValueError(f"`scored` is {text!r}; write yes or no")
    return text.lower() in ("yes", "true")


def _capture(folder: Path, row: dict[str, str]) -> Capture:
    label, file = row.get("label", "").lower(), folder / row.get("path", "")
    if label not in LABELS:
        raise ValueError(f"the label {label!r} is not one of {', '.join(LABELS)}")
    if not file.is_file():
        raise ValueError(f"there is no file {file}")
    attackers, victims, bystanders = (
        frozenset(map(ip_address, row.get(f"{party}_ips", "").replace(",", " ").split()))
        for party in ("attacker", "victim", "bystander")
    )
    if label != NORMAL and not attackers | victims:
        raise ValueError("an attack needs `attacker_ips` or `victim_ips`")
    origin = row.get("origin_repo") or row["path"]
    may_train = not row.get("licence", "").lower().startswith("none")
    return Capture(file, label, origin, row.get("technique") or label, attackers, victims, bystanders, may_train)
