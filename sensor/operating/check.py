"""Checks what a configuration refers to, as the daemon would at start-up, but opens no socket."""

import socket
import time
from collections.abc import Iterator
from importlib.resources import files

from sensor.clock import SECOND
from sensor.config import Config


def check_references(config: Config) -> None:
    """Raises InputError for a bad model, filter or certificate. What each takes to check is imported only if needed."""
    if config.model not in [folder.name for folder in (files("sensor") / "models").iterdir()]:
        from sensor.pipeline import Policy

        Policy(config)
    if config.filter:
        from sensor.capture.bpf import compile_filter

        compile_filter(config.filter)
    for output in config.syslog_outputs():
        if output.scheme == "tls":
            from sensor.output.tls import tls_context

            tls_context(output)


def remarks(config: Config) -> Iterator[str]:
    """What is valid, but may not be meant."""
    present = [name for _, name in socket.if_nameindex()]
    for name in config.interfaces:
        if name not in present:
            yield f"interfaces: there is no {name} now; the sensor will wait for it"
    for number, rule in enumerate(config.allow):
        if rule.expiry() < time.time() * SECOND:
            yield f"allow[{number}]: expired on {rule.expires}"
    for output in config.syslog_outputs():
        if not output.verify:
            yield f"{output.url}: with `verify: false`, anyone on the path can read the alerts"
    if not (config.syslog_outputs() or config.journal or config.stdout):
        yield "syslog: empty, and `journal` and `stdout` are off, so alerts reach only the history"
