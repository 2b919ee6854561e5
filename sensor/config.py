"""The configuration: read from YAML and checked once, into frozen records. etc/flowhawk.yaml explains each key."""

import difflib
import re
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec

from sensor.dashboard.settings import DashboardSettings
from sensor.detect.classes import AttackClass
from sensor.detect.rules import AllowRule, parse_networks
from sensor.diagnostics import printable
from sensor.endpoints import split_address
from sensor.errors import InputError
from sensor.flows.limits import Limits
from sensor.history.settings import HistorySettings
from sensor.yaml_file import read_yaml

DEFAULT_PATH = Path("/etc/flowhawk/flowhawk.yaml")
LOCAL_SYSLOG = "unix:///dev/log"
SYSLOG_PORTS = {"udp": 514, "tcp": 514, "tls": 6514}
MAX_INTERFACES = 64
#: IFNAMSIZ in linux/if.h, less the terminator.
MAX_INTERFACE_BYTES = 15

Facility = Literal[
    "user", "daemon", "auth", "authpriv", "local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7"
]
Format = Literal["json", "cef"]
Framing = Literal["counted", "newline"]
CHOICES = {"facility": Facility, "format": Format, "framing": Framing, "class": AttackClass}


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Syslog(Section, frozen=True):
    url: str
    format: Format = "json"
    facility: Facility = "local0"
    framing: Framing = "counted"
    cee: bool = False
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    verify: bool = True

    def __post_init__(self) -> None:
        _require_printable(url=self.url, ca_file=self.ca_file, cert_file=self.cert_file, key_file=self.key_file)
        if self.scheme in SYSLOG_PORTS:
            self.address()
        elif not self.url.startswith("unix:///"):
            raise ValueError(f"`url`: {self.url!r} must begin with unix:///, udp://, tcp:// or tls://")
        if self.scheme != "tls" and (self.ca_file or self.cert_file or self.key_file):
            raise ValueError(f"certificates are given, but {self.url} would not use them; write tls://")
        if self.key_file and not self.cert_file:
            raise ValueError("`key_file` needs a `cert_file`")
        if self.cee and self.format != "json":
            raise ValueError("`cee` goes only with `format: json`")

    @property
    def scheme(self) -> str:
        return self.url.partition("://")[0]

    def address(self) -> tuple[str, int]:
        return split_address("url", self.url.partition("://")[2], SYSLOG_PORTS[self.scheme])


class Config(Section, frozen=True):
    interfaces: Annotated[list[str], msgspec.Meta(max_length=MAX_INTERFACES)] = []
    promiscuous: bool = False
    filter: str = ""
    ring_mb: Annotated[int, msgspec.Meta(ge=1, le=1024)] = 16

    model: Annotated[str, msgspec.Meta(min_length=1)] = "live"
    threshold: Annotated[float, msgspec.Meta(gt=0, le=1)] | None = None
    local_networks: list[str] = []
    allow: list[AllowRule] = []
    alerts_per_minute: Annotated[int, msgspec.Meta(ge=1)] = 60

    syslog: list[Syslog] | None = None
    journal: bool = False
    stdout: bool = False
    queue_alerts: Annotated[int, msgspec.Meta(ge=1, le=1_000_000)] = 5000
    metrics_address: str = "127.0.0.1:10946"
    history: HistorySettings = HistorySettings()
    dashboard: DashboardSettings = DashboardSettings()

    limits: Limits = Limits()

    def __post_init__(self) -> None:
        _require_printable(model=self.model, filter=" ".join(self.filter.split()))
        for name in self.interfaces:
            if not (name.isprintable() and re.fullmatch(r"[^ /]+", name) and len(name.encode()) <= MAX_INTERFACE_BYTES):
                raise ValueError(f"`interfaces`: {name!r} is not the name of an interface; see `ip link`")
        parse_networks("local_networks", self.local_networks)
        if self.metrics_address:
            split_address("metrics_address", self.metrics_address)

    def syslog_outputs(self) -> list[Syslog]:
        """The local syslog is the default, unless another output is asked for."""
        if self.syslog is None:
            return [] if self.stdout or self.journal else [Syslog(LOCAL_SYSLOG)]
        return self.syslog


def _require_printable(**values: str | None) -> None:
    for key, value in values.items():
        if value and not value.isprintable():
            raise ValueError(f"`{key}`: {value!r} holds a control character")


def find_config(path: Path | None) -> Path | None:
    """The file that was named, or else the default one if it exists."""
    return DEFAULT_PATH if path is None and DEFAULT_PATH.exists() else path


def load_config(path: Path | None, **flags: Any) -> Config:
    """Reads the file, or the default one if it exists. Flags that were given override it."""
    path = find_config(path)
    settings = {} if path is None else read_yaml(path)
    if not isinstance(settings, dict | None):
        raise InputError(f"{path}: must hold `key: value` lines")
    # A key whose items are all commented out has no value, and means the default.
    settings = {key: value for key, value in (settings or {}).items() if value is not None or key not in KNOWN_KEYS}
    try:
        config = msgspec.convert(settings, Config)
    except msgspec.ValidationError as error:
        raise InputError(": ".join(filter(None, (str(path), *_explain(error))))) from error
    if path is not None:
        config = _with_paths_from(path.parent, config)
    given = {key: _convert_flag(key, value) for key, value in flags.items() if value not in (None, False, [])}
    return msgspec.structs.replace(config, **given)


KNOWN_KEYS = [
    field.encode_name
    for section in (Config, Syslog, AllowRule, Limits, HistorySettings, DashboardSettings)
    for field in msgspec.structs.fields(section)
]


def _convert_flag(key: str, value: Any) -> Any:
    try:
        return getattr(msgspec.convert({key: value}, Config), key)
    except msgspec.ValidationError as error:
        flag = "interface" if key == "interfaces" else key.replace("_", "-")
        raise InputError(f"--{flag}: {re.sub(r'^`[a-z_]+`: ', '', _explain(error)[1])}") from error


def _explain(error: msgspec.ValidationError) -> tuple[str, str]:
    """The place and the cause, in YAML's terms."""
    cause, place = re.fullmatch(r"(.*?)(?: - at `(.*)`)?", str(error), re.DOTALL).groups("")  # type: ignore[union-attr]
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        similar = difflib.get_close_matches(unknown[1], set(KNOWN_KEYS) - {unknown[1]}, n=1)
        cause = f"unknown key `{unknown[1]}`" + "".join(f"; did you mean `{key}`?" for key in similar)
    elif place.startswith("key` in `"):
        cause, place = "a key must be a word", place.removeprefix("key` in `")
    elif cause.startswith("Invalid enum value "):
        choices = get_args(CHOICES.get(place.rpartition(".")[2].partition("[")[0]))
        cause = f"{cause.removeprefix('Invalid enum value ')} is not one of {', '.join(choices)}"
    elif cause.startswith("Expected"):
        cause = cause.replace("array", "list").replace("object", "mapping")
    return place.lstrip("$."), printable(cause.replace("Object missing required field", "missing key"))


def _with_paths_from(folder: Path, config: Config) -> Config:
    """Relative paths in a file are relative to that file, wherever the sensor is started."""
    replace = msgspec.structs.replace
    if "/" in config.model or (folder / config.model).is_dir():
        config = replace(config, model=str((folder / config.model).absolute()))
    if config.history.path:
        config = replace(config, history=replace(config.history, path=str(folder / config.history.path)))
    if name := config.dashboard.password_file:
        config = replace(config, dashboard=replace(config.dashboard, password_file=str(folder / name)))
    outputs = []
    for output in config.syslog or []:
        files = {key: getattr(output, key) for key in ("ca_file", "cert_file", "key_file")}
        outputs.append(replace(output, **{key: str(folder / name) for key, name in files.items() if name}))
    return replace(config, syslog=outputs) if outputs else config
