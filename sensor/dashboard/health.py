"""The sensor's state in a word and a sentence."""

from dataclasses import dataclass
from typing import Literal

from sensor.dashboard.formats import duration, when
from sensor.history.records import SensorState


@dataclass(frozen=True)
class Status:
    level: Literal["good", "idle", "warning", "bad"]
    title: str
    detail: str = ""


def judge(state: SensorState, now_s: float) -> Status:
    last = f"{when(state.time_s)} UTC" + (f", {duration(now_s - state.time_s)} ago" if now_s >= state.time_s else "")
    if state.mode == "recording":
        return Status("idle", "Demo recording")
    if state.mode == "stopped":
        return Status("bad", "Sensor stopped", f"The sensor stopped at {last}. Nothing is being watched.")
    if state.is_stale(now_s):
        return Status(
            "bad",
            "Sensor not reporting",
            f"Its last report was at {last}. It is down, hung, or unable to write its history. "
            "To see which, run: flowhawk status",
        )
    condition = state.condition
    if not condition.problems:
        return Status("good", "Watching")
    detail = "; ".join(condition.problems) + "."
    if all(interface.problem for interface in condition.interfaces):
        return Status("bad", "Sensor blind", f"No packets can arrive: {detail}")
    return Status("warning", "Needs attention", f"The sensor reports: {detail}")
