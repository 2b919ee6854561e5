"""How a running sensor is doing. The daemon serves this as JSON at /status, and `flowhawk status` shows it."""

import msgspec

#: Rates, and the losses that count against a sensor's health, are taken over this long.
RECENT_S = 60
#: A working loop that has not come round for this long is stuck.
STUCK_S = 10


class InterfaceHealth(msgspec.Struct, frozen=True):
    name: str
    problem: str | None
    packets: int
    dropped: int
    packets_per_second: float
    recently_dropped: int
    blind_seconds: float


class OutputHealth(msgspec.Struct, frozen=True):
    name: str
    description: str
    problem: str | None
    sent: int
    waiting: int
    lost: int


class Health(msgspec.Struct, frozen=True):
    healthy: bool
    problems: list[str]
    version: str
    model: str
    uptime_seconds: float
    interfaces: list[InterfaceHealth]
    outputs: list[OutputHealth]
    connections: int
    connection_limit: int
    active_incidents: int
    alerts: int


def find_problems(
    interfaces: list[InterfaceHealth], outputs: list[OutputHealth], reload_error: str | None, silent_s: float
) -> list[str]:
    problems = [interface.problem for interface in interfaces if interface.problem]
    problems += [
        f"{interface.name} dropped {interface.recently_dropped:,} packets in the last {RECENT_S} s"
        for interface in interfaces
        if interface.recently_dropped
    ]
    problems += [f"{output.description}: {output.problem}" for output in outputs if output.problem]
    if reload_error:
        problems.append(f"the last reload was refused: {reload_error}")
    if silent_s > STUCK_S:
        problems.append(f"the working loop has been stuck for {silent_s:.0f} s")
    return problems
