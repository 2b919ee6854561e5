"""Normal activity: actions repeated until the scene ends, with a tally that shows whether they worked."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from random import Random

from export.lab.errors import LabError

Action = Callable[[], Awaitable[object]]
# What a client meets on a lossy or overloaded network. Anything else is a bug, and ends the take.
CLIENT_ERRORS = (OSError, EOFError, LabError)
MOST_IN_FLIGHT = 2000
MOST_CATCH_UP_S = 0.1


@dataclass(frozen=True)
class Shift:
    """A load works for the first `share` of every period, and starts `offset_s` into one."""

    period_s: float = 1
    share: float = 1
    offset_s: float = 0

    def rest_s(self, elapsed_s: float) -> float:
        position_s = (elapsed_s + self.offset_s) % self.period_s
        return 0 if position_s <= self.share * self.period_s else self.period_s - position_s


@dataclass
class Tally:
    name: str
    required: bool
    started: int = 0
    done: int = 0
    failed: int = 0
    last_error: str = ""

    async def attempt(self, action: Action) -> None:
        self.started += 1
        try:
            await action()
            self.done += 1
        except CLIENT_ERRORS as error:
            self.failed += 1
            self.last_error = f"{type(error).__name__}: {error}"


class Loads:
    """Collects loads while a scene is furnished, and runs them when it is played.

    `shift` and `required` apply to the loads that are added after they are set.
    """

    def __init__(self, random: Random) -> None:
        self.shift = Shift()
        self.required = True
        self.total_rate = 0.0
        self._random = random
        self._tallies: list[Tally] = []
        self._runners: list[Callable[[], Coroutine[None, None, None]]] = []
        self._group = asyncio.TaskGroup()

    def add(self, runner: Callable[[], Coroutine[None, None, None]]) -> None:
        """Something that runs for the whole scene, such as a server."""
        self._runners.append(runner)

    def repeat(self, name: str, rate: float, action: Action, steady: bool = False) -> None:
        """Starts the action `rate` times a second, whether or not earlier ones have ended."""
        tally, shift = self._tally(name), self.shift
        self.total_rate += rate

        async def run() -> None:
            clock = asyncio.get_running_loop().time
            began = clock()
            due = began + self._random.random() * min(1, 1 / rate)
            while True:
                due += shift.rest_s(due - began)
                if due > clock():
                    await asyncio.sleep(due - clock())
                    due = max(due, clock() - MOST_CATCH_UP_S)
                if tally.started - tally.done - tally.failed < MOST_IN_FLIGHT:
                    self._group.create_task(tally.attempt(action))
                due += 1 / rate if steady else self._random.expovariate(rate)

        self.add(run)

    def loop(self, name: str, pause_s: float, action: Action, workers: int = 1, ramp_s: float = 0.5) -> None:
        """Each worker starts within `ramp_s`, and then runs the action again and again with a pause between."""
        tally, shift = self._tally(name), self.shift

        async def run() -> None:
            clock = asyncio.get_running_loop().time
            began = clock()
            await asyncio.sleep(self._random.random() * ramp_s)
            while True:
                await asyncio.sleep(shift.rest_s(clock() - began))
                await tally.attempt(action)
                await asyncio.sleep(pause_s * self._random.uniform(0.8, 1.2))

        self._runners += [run] * workers

    async def run(self) -> None:
        """Runs until cancelled."""
        async with self._group:
            for runner in self._runners:
                self._group.create_task(runner())
            await asyncio.Event().wait()

    def check(self) -> None:
        """Raises if a load mostly failed."""
        for tally in self._tallies:
            if tally.required and tally.failed > tally.started / 2:
                raise LabError(f"{tally.name}: {tally.failed} of {tally.started} failed ({tally.last_error})")

    def _tally(self, name: str) -> Tally:
        self._tallies.append(Tally(name, self.required))
        return self._tallies[-1]
