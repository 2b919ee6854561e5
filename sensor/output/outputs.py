"""The outputs that a configuration asks for."""

import logging
import time
from collections.abc import Collection
from dataclasses import dataclass

from sensor.config import Config
from sensor.diagnostics import write_all
from sensor.output.ecs import Alert, to_json
from sensor.output.journal import JournalSink
from sensor.output.outbox import Outbox, Sink, pack
from sensor.output.syslog import SyslogSink

log = logging.getLogger(__name__)

#: How long outputs get to deliver what they hold. Capture waits for one that a reload removes.
RELOAD_S, CLOSE_S = 0.3, 3.0
STDOUT = 1


class StdoutSink:
    def check(self) -> None:
        pass

    def send(self, alert: Alert) -> None:
        write_all(STDOUT, to_json(alert).encode() + b"\n")

    def close(self) -> None:
        pass


@dataclass(frozen=True)
class Destination:
    name: str
    description: str
    sink: Sink


def plan_outputs(config: Config) -> list[Destination]:
    """Checks the settings of each output, but opens nothing."""
    destinations = [
        Destination(f"syslog{number}-{settings.scheme}", f"syslog at {settings.url}", SyslogSink(settings))
        for number, settings in enumerate(config.syslog_outputs(), 1)
    ]
    if config.journal:
        destinations.append(Destination("journal", "the journal", JournalSink()))
    if config.stdout:
        destinations.append(Destination("stdout", "standard output", StdoutSink()))
    return destinations


class Outputs:
    def __init__(self) -> None:
        self.outboxes: list[Outbox] = []

    def apply(self, destinations: list[Destination], capacity: int) -> None:
        """Replaces the outputs. One that keeps its name keeps its counts, and the alerts that wait for it."""
        old = {outbox.name: outbox for outbox in self.outboxes}
        outboxes = []
        for destination in destinations:
            if outbox := old.pop(destination.name, None):
                outbox.change(destination.description, destination.sink, capacity)
            else:
                outbox = Outbox(destination.name, destination.description, destination.sink, capacity)
            outboxes.append(outbox)
        self.outboxes = outboxes
        _close(old.values(), RELOAD_S)

    def put(self, alert: Alert) -> None:
        packed = pack(alert)
        for outbox in self.outboxes:
            outbox.put(packed)

    def peers(self) -> set[tuple[str, int]]:
        """The addresses and ports that alerts are sent to."""
        sinks = [sink for outbox in self.outboxes for sink in outbox.sinks() if isinstance(sink, SyslogSink)]
        return {peer for sink in sinks for peer in sink.peers}

    def close(self) -> None:
        _close(self.outboxes, CLOSE_S)


def _close(outboxes: Collection[Outbox], patience_s: float) -> None:
    deadline = time.monotonic() + patience_s
    for outbox in outboxes:
        outbox.begin_closing()
    for outbox in outboxes:
        outbox.close(deadline)
        if outbox.waiting:
            log.error("%s: closed with %d alerts undelivered", outbox.description, outbox.waiting)
