"""Sends alerts from a command that ends, which can wait for a receiver and has no use for a queue."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from sensor.config import Config
from sensor.errors import InputError
from sensor.output.ecs import Alert
from sensor.output.outputs import plan_outputs


@contextmanager
def sending(config: Config) -> Iterator[Callable[[Alert], None]]:
    """Gives a function that sends an alert to every output. One that fails is left out from then on."""
    destinations = plan_outputs(config)
    if not destinations:
        raise InputError("there is no output: set `syslog`, `journal` or `stdout`")
    sent = dict.fromkeys(destinations, 0)
    failures = []

    def send(alert: Alert) -> None:
        for destination in list(sent):
            try:
                destination.sink.check()
                destination.sink.send(alert)
                sent[destination] += 1
            except OSError as error:
                failures.append(f"{destination.description}: {error.strerror or error}")
                del sent[destination]

    try:
        yield send
    finally:
        for destination in destinations:
            destination.sink.close()
    for destination, count in sent.items():
        click.echo(f"{destination.description}: {count:,} sent", err=True)
    if failures:
        raise InputError("; ".join(failures))
