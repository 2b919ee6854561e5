"""What a history holds: alerts, samples of the counters, and the sensor's latest state."""

from datetime import datetime
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Annotated, Literal, NamedTuple

import msgspec

from sensor.detect.classes import Phase

#: The time that a new sample covers.
SAMPLE_S = 5
#: A running sensor writes with every sample. One that is silent for this long has stopped, or cannot write.
STALE_S = 20

Mode = Literal["running", "stopped", "recording"]
Time = Annotated[float, msgspec.Meta(ge=0, le=1e11)]  # within what `datetime` can show


class Counts(NamedTuple):
    """What happened in some span of time, of which the sensor ran for `seconds`."""

    seconds: float = 0
    packets: int = 0
    dropped: int = 0
    scored: int = 0
    flagged: int = 0

    def plus(self, other: "Counts") -> "Counts":
        return Counts._make(ours + theirs for ours, theirs in zip(self, other, strict=True))


class Interface(msgspec.Struct, frozen=True):
    name: str
    problem: str | None
    packets: int
    dropped: int


class Output(msgspec.Struct, frozen=True):
    description: str
    problem: str | None
    sent: int
    waiting: int
    lost: int


class Condition(msgspec.Struct, frozen=True):
    """The part of `Health` that is kept. It is a type of its own because the file's format must not drift."""

    problems: list[str] = []
    interfaces: list[Interface] = []
    outputs: list[Output] = []


class Model(msgspec.Struct, frozen=True):
    id: str
    threshold: float
    importance: dict[str, float]


class SensorState(msgspec.Struct, frozen=True, kw_only=True):
    mode: Mode
    time_s: Time
    started_s: Time
    host: str
    version: str
    model: Model
    condition: Condition

    def is_stale(self, now_s: float) -> bool:
        return self.mode == "running" and abs(now_s - self.time_s) > STALE_S


class Party(msgspec.Struct, frozen=True):
    ip: str | None = None
    port: int | None = None

    def __post_init__(self) -> None:
        self.address()

    def address(self) -> IPv4Address | IPv6Address | None:
        return None if self.ip is None else ip_address(self.ip)


class Event(msgspec.Struct, frozen=True):
    id: str
    severity: int
    start: datetime | None = None
    end: datetime | None = None
    reason: str = ""


class Network(msgspec.Struct, frozen=True):
    transport: str | None = None
    direction: str | None = None
    community_id: str | None = None


class Reason(msgspec.Struct, frozen=True):
    feature: str
    shap: float


class Finding(msgspec.Struct, frozen=True):
    """The `flowhawk` object of an alert."""

    attack_class: str = msgspec.field(name="class")
    incident: str
    phase: Phase
    score: float = 0
    threshold: float = 0
    flows: int = 0
    sources: int = 1
    targets: int = 1
    ports: int = 1
    model: str = ""
    votes: dict[str, float] = {}
    shap_base: float = 0
    reasons: dict[str, Reason] = {}
    test: bool = False


class Entry(msgspec.Struct, frozen=True):
    """The fields of an alert that are filed or shown."""

    time: datetime = msgspec.field(name="@timestamp")
    message: str
    event: Event
    finding: Finding = msgspec.field(name="flowhawk")
    source: Party = Party()
    destination: Party = Party()
    network: Network = Network()

    def contributions(self) -> list[tuple[str, float]]:
        """What takes the score from `shap_base` to `score`, in words. The last item is all that has no words."""
        finding = self.finding
        phrases = self.event.reason.split("; ")
        told = [(words, reason.shap) for words, reason in zip(phrases, finding.reasons.values(), strict=False)]
        return [*told, ("everything else together", finding.score - finding.shap_base - sum(shap for _, shap in told))]
