"""Mixed normal traffic, for as long as asked, around a host on which the caller runs a sensor."""

import asyncio
import json
import logging
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from export.lab import sandbox
from export.lab.dice import Dice
from export.lab.errors import LabError
from export.lab.host import INTERFACE
from export.lab.loads import Shift
from export.lab.normal.mixes import PATTERNS
from export.lab.programs import check_machine
from export.lab.recording import play
from export.lab.scene import Scene

SHIFT_PERIODS_S = (120, 480)
SHIFT_SHARE = 0.25


@dataclass(frozen=True)
class Soak:
    """The monitored host: `ip netns exec NAMESPACE ...` runs a program on it."""

    namespace: str
    interface: str
    address: str
    _worker: subprocess.Popen[str]

    def wait(self) -> None:
        """Call once. Blocks until the traffic ends, and raises `LabError` if some of it did not work."""
        _next_report(self._worker)


@contextmanager
def soak(
    seconds: float, seed: int = 1, intensity: float = 0.5, ipv6: bool = False, patterns: Sequence[str] = tuple(PATTERNS)
) -> Iterator[Soak]:
    """Brings up a network whose normal traffic runs for `seconds` from entry. Leaving the block ends it.

    Of several patterns, each works a quarter of the time, in shifts of 30 to 120 s. `intensity` is the part of each
    load's range that may be used, on a log scale: 1 gives the rates of the recorded scenarios.
    """
    if unknown := set(patterns) - set(PATTERNS):
        raise LabError(f"no such pattern: {', '.join(sorted(unknown))}")
    check_machine()
    order = {"seconds": seconds, "seed": seed, "intensity": intensity, "ipv6": ipv6, "patterns": list(patterns)}
    with sandbox.launch("export.lab.soak", json.dumps(order)) as worker:
        namespace = f"flowhawk-soak-{worker.pid}"
        try:
            address = _next_report(worker)
            subprocess.run(["ip", "netns", "attach", namespace, str(worker.pid)], check=True)
            yield Soak(namespace, INTERFACE, address, worker)
        finally:
            worker.kill()
            if Path("/run/netns", namespace).exists():
                subprocess.run(["ip", "netns", "delete", namespace], check=True)


def _next_report(worker: subprocess.Popen[str]) -> str:
    assert worker.stdout is not None
    if not (line := worker.stdout.readline()):
        raise sandbox.failure(worker.communicate()[1])
    return line.strip()


def _run(seconds: float, seed: int, intensity: float, ipv6: bool, patterns: list[str]) -> None:
    sandbox.seal()
    # Nothing reads standard error before the end, so warnings about lost connections would fill the pipe.
    logging.disable()
    dice = Dice(f"{seed}/soak", pinned={"ipv6": "yes" if ipv6 else "no"})
    scene = Scene(dice)
    for name in patterns:
        if len(patterns) > 1:
            period_s = dice.random.uniform(*SHIFT_PERIODS_S)
            scene.loads.shift = Shift(period_s, SHIFT_SHARE, dice.random.random() * period_s)
        PATTERNS[name][0](scene, dice.background(name, intensity))
    print(scene.monitored.address, flush=True)
    asyncio.run(play(scene, asyncio.sleep(seconds)))
    print("ended", flush=True)
    # Exiting would take the interface from under the sensor.
    signal.pause()


if __name__ == "__main__":
    try:
        _run(**json.loads(sys.argv[1]))
    except LabError as failure:
        sys.exit(str(failure))
