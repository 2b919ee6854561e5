"""The outputs that a configuration asks for."""

import logging
import os
import sys
import time
from dataclasses import dataclass

from sensor.config import Config
from sensor.output.ecs import Alert, to_json
from sensor.output.outbox import Outbox, Sink
from sensor.output.syslog import SyslogSink

log = logging.getLogger(__name__)

#: How long outputs get to deliver what they hold. Capture waits for them in a reload.
RELOAD_S, CLOSE_S = 0.3, 3.0


class StdoutSink:
    def check(self) -> None:
        pass

    def send(self, alert: Alert) -> None:
        # Not through sys.stdout, whose lock a stalled pipe would hold at exit.
        line = to_json(alert).encode() + b"\n"
        while line:
            line = line[os.write(sys.stdout.fileno(), line) :]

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
    if config.stdout:
        destinations.append(Destination("stdout", "standard output", StdoutSink()))
    return destinations


class Outputs:
    def __init__(self) -> None:
        self.outboxes: list[Outbox] = []

    def apply(self, destinations: list[Destination], capacity: int, patience_s: float = RELOAD_S) -> None:
        """Replaces the outputs. One that keeps its name keeps its counts, and the alerts that wait for it."""
        for outbox in self.outboxes:
            outbox.begin_closing()
        deadline = time.monotonic() + patience_s
        old = {outbox.name: (outbox, outbox.close(deadline)) for outbox in self.outboxes}
        outboxes = []
        for destination in destinations:
            outbox = Outbox(destination.name, destination.description, destination.sink, capacity)
            if destination.name in old:
                previous, waiting = old.pop(destination.name)
                outbox.sent, outbox.lost = previous.sent, previous.lost
                for alert in waiting:
                    outbox.put(alert)
            outboxes.append(outbox)
        self.outboxes = outboxes
        for previous, waiting in old.values():
            if waiting:
                log.error("%s: closed with %d alerts undelivered", previous.description, len(waiting))

    def put(self, alert: Alert) -> None:
        for outbox in self.outboxes:
            outbox.put(alert)

    def close(self) -> None:
        self.apply([], 0, CLOSE_S)
