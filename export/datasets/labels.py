"""Finding the label column, and turning its values into the classes that a target asks for."""

import re

import pandas as pd

from export.datasets.columns import reject, tidy
from export.datasets.schemas import CIC, FLOWS, KDD, column_name
from export.datasets.sheets import NUMBER, Sheet
from export.progress import note
from export.settings import Settings
from sensor.detect.bundle import NORMAL
from sensor.detect.classes import AttackClass
from sensor.errors import InputError

ATTACK = "attack"
NORMAL_WORDS = (NORMAL, "benign")
ATTACK_WORDS = (ATTACK, "anomaly", "anomalous", "abnormal", "malicious")
LABEL_HEADING = re.compile(r"label|class|attack|category|target|outcome")

_KDD_ATTACKS: dict[AttackClass, str] = {
    "dos": "apache2 back land mailbomb neptune pod processtable smurf teardrop udpstorm",
    "probe": "ipsweep mscan nmap portsweep saint satan",
    "r2l": "ftp_write guess_passwd imap multihop named phf sendmail snmpgetattack snmpguess spy warezclient "
    "warezmaster worm xlock xsnoop",
    "u2r": "buffer_overflow httptunnel loadmodule perl ps rootkit sqlattack xterm",
}
KDD_CATEGORIES = {name: category for category, names in _KDD_ATTACKS.items() for name in (category, *names.split())}
CIC_CATEGORIES = {"dos": "DoS", "ftp-patator": "Brute Force", "ssh-patator": "Brute Force", "web": "Web Attack"}


def read_labels(sheet: Sheet, settings: Settings) -> pd.Series:
    labels = _label_column(sheet, settings)
    name, values = str(labels.name), set(labels.unique())
    reject(sheet, name, labels == "", "blank")
    last = labels.iloc[-1]
    if (labels == last).sum() == 1 and any(value.startswith(last) for value in values - {last}) and last.isalpha():
        raise InputError(f"{sheet.path}: line {labels.index[-1]}: seems cut off inside the label {last[:40]!r}")
    if NORMAL not in values and settings.normal_label:
        note(f"{sheet.path}: no row has the label {settings.normal_label!r} that --normal-label names")
    if NORMAL not in values and not settings.normal_label:
        if values <= {"0", "1"} or values <= {"False", "True"}:
            note(f"{sheet.path}: taking 0 or False in `{name}` as normal; if that is wrong, use --normal-label")
            labels = labels.isin(["0", "False"]).map({True: NORMAL, False: ATTACK})
        elif all(NUMBER.fullmatch(value) for value in values):
            raise InputError(f"{sheet.path}: the labels in `{name}` are codes; name the normal one with --normal-label")
        else:
            note(f"{sheet.path}: no row is labelled `normal` or `benign`; --normal-label names another word")
    if settings.target == "binary":
        return labels.where(labels == NORMAL, ATTACK)
    if settings.target == "attack":
        return labels
    categories = tidy(labels, lambda label: _category(sheet, label))
    reject(sheet, name, categories == "", "it names no category of attack; use --target binary or attack")
    return categories


def _label_column(sheet: Sheet, settings: Settings) -> pd.Series:
    """The one that the settings name or, of those that look like labels, the one that tells most."""
    others = [name for name in sheet.cells if name not in sheet.schema.features]
    if settings.label:
        if column_name(settings.label) not in others:
            raise InputError(f"{sheet.path}: no label column `{settings.label}` among: {', '.join(others) or 'none'}")
        return _spelled_alike(sheet, column_name(settings.label), settings)
    worded = [_spelled_alike(sheet, name, settings) for name in others if _may_be_label(sheet.cells[name])]
    candidates = [column for column in worded if (column == NORMAL).any() or LABEL_HEADING.search(str(column.name))]
    if not candidates:
        raise InputError(f"{sheet.path}: no label column; add one called `label`, or name it with --label")
    return max(candidates, key=lambda column: ((column != "").all(), _has_names(column), column.nunique()))


def _may_be_label(column: pd.Series) -> bool:
    return bool(LABEL_HEADING.search(str(column.name))) or column.dtype.kind not in "iuf"


def _has_names(column: pd.Series) -> bool:
    return any(value and not NUMBER.fullmatch(value) for value in column.unique())


def _spelled_alike(sheet: Sheet, name: str, settings: Settings) -> pd.Series:
    normal = (settings.normal_label.casefold(),) if settings.normal_label else NORMAL_WORDS
    spellings = dict.fromkeys(normal, NORMAL) | dict.fromkeys(ATTACK_WORDS, ATTACK)
    if sheet.schema.features == KDD.features:
        spellings = {name: name for name in KDD_CATEGORIES} | spellings

    def respell(label: str) -> str:
        label = re.sub("[\N{EN DASH}\N{REPLACEMENT CHARACTER}\x96]", "-", label)
        return spellings.setdefault(label.casefold(), label)

    return tidy(sheet.cells[name], respell)


def _category(sheet: Sheet, label: str) -> str:
    """Empty if the label has none."""
    if label == NORMAL:
        return label
    if label == ATTACK or NUMBER.fullmatch(label):
        return ""
    if sheet.schema is CIC:
        return CIC_CATEGORIES.get(label.casefold().partition(" ")[0], label)
    if sheet.schema is FLOWS:
        return KDD_CATEGORIES.get(label.casefold(), label)
    return KDD_CATEGORIES.get(label, "") if sheet.schema.features == KDD.features else label
