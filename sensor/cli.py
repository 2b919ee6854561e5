"""The `flowhawk` command. Each subcommand imports what it needs, so that the light ones start quickly."""

import logging
import os
import socket
import sys
from pathlib import Path

import click

from sensor import __version__
from sensor.command import Commands

config_option = click.option(
    "--config", "config_path", type=Path, metavar="FILE", help="[default: /etc/flowhawk/flowhawk.yaml, if it exists]"
)
model_option = click.option("--model", metavar="NAME|DIR", help="A bundled model, or the folder of your own.")
files_argument = click.argument("files", nargs=-1, required=True, metavar="FILE...")


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="flowhawk")
def main() -> None:
    """A network intrusion sensor that explains its alerts."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy's idle threads would spin at start-up
    logging.basicConfig(format="flowhawk: %(message)s", level=logging.INFO)


@main.command()
@config_option
@click.option("--interface", "-i", "interfaces", multiple=True, metavar="IF", help="[default: the default route's]")
@model_option
@click.option("--stdout", is_flag=True, help="Write alerts to standard output, as JSON lines.")
@click.option("--syslog", multiple=True, metavar="URL", help="unix:///path, or udp://, tcp:// or tls://host:port.")
@click.option("--metrics-address", metavar="HOST:PORT", help="[default: 127.0.0.1:10946]")
@click.option("--filter", "capture_filter", metavar="EXPRESSION", help="Capture only this, in tcpdump syntax.")
@click.option("--promiscuous", is_flag=True, help="Also capture what is addressed to other hosts.")
def run(
    config_path: Path | None,
    interfaces: tuple[str, ...],
    model: str | None,
    stdout: bool,
    syslog: tuple[str, ...],
    metrics_address: str | None,
    capture_filter: str | None,
    promiscuous: bool,
) -> None:
    """Watch the network and send alerts. Flags override the file."""
    from sensor.config import Config, load_config
    from sensor.daemon import Daemon

    def read_config() -> Config:
        return load_config(
            config_path,
            interfaces=list(interfaces),
            model=model,
            stdout=stdout,
            syslog=[{"url": url} for url in syslog],
            metrics_address=metrics_address,
            filter=capture_filter,
            promiscuous=promiscuous,
        )

    # A name typed by hand is more likely misspelt than late; one in a file may belong to a link that is not up yet.
    is_service = "NOTIFY_SOCKET" in os.environ
    Daemon(read_config, wait_for_interfaces=is_service or (not interfaces and bool(read_config().interfaces))).run()


@main.command()
@files_argument
@config_option
@model_option
@click.option("--readable", is_flag=True, help="Show alerts as text for people, not as JSON.")
def replay(files: tuple[str, ...], config_path: Path | None, model: str | None, readable: bool) -> None:
    """Print the alerts for capture files; - is standard input."""
    from sensor import replay as player
    from sensor.config import load_config
    from sensor.output.ecs import to_json
    from sensor.output.terminal import show_alert, summarise
    from sensor.pipeline import Pipeline

    show = show_alert if readable else to_json
    config = load_config(config_path, model=model)
    pipeline = Pipeline(config, socket.gethostname(), lambda alert, _: click.echo(show(alert)))
    player.replay(files, pipeline)
    click.echo(summarise(pipeline), err=True)


@main.command()
@files_argument
@config_option
@click.option("--scored", is_flag=True, help="Give every row that the model would score, not one a connection.")
def flows(files: tuple[str, ...], config_path: Path | None, scored: bool) -> None:
    """Print the connections in capture files, and their features, as CSV."""
    from sensor import replay as player
    from sensor.config import load_config
    from sensor.flows.tracker import Tracker
    from sensor.output.csv_rows import CsvWriter

    writer = CsvWriter(sys.stdout.buffer)
    player.replay(files, Tracker(load_config(config_path).limits, writer.write, final_only=not scored))
    writer.flush()
