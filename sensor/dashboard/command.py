"""`flowhawk dashboard`."""

import logging
from importlib.util import find_spec
from pathlib import Path

import click

from sensor.command import config_option
from sensor.errors import InputError
from sensor.history.command import configured_history, history_option

log = logging.getLogger(__name__)


def require_extra() -> None:
    if not (find_spec("flask") and find_spec("waitress")):
        raise InputError("the dashboard needs Flask and waitress: install flowhawk with its `dashboard` extra")


@click.command()
@config_option
@click.option("--address", metavar="HOST:PORT", help="[default: 127.0.0.1:10947]")
@click.option("--password-file", metavar="FILE", help="Ask for the password in this file. Needed except on loopback.")
@history_option
def dashboard(
    config_path: Path | None, address: str | None, password_file: str | None, history_path: Path | None
) -> None:
    """Serve the web dashboard, from the sensor's history."""
    require_extra()
    from sensor.config import load_config
    from sensor.dashboard.server import Server, with_flags

    config = load_config(config_path)
    history = history_path or configured_history(config)
    with Server(with_flags(config.dashboard, address, password_file)) as server:
        log.info("serving the dashboard for %s on %s", history, server.url)
        server.serve(history)
