"""The `flowhawk` command. Each subcommand imports what it needs, so that the light ones start quickly."""

import logging
import os
import socket
import sys
from pathlib import Path

import click

from sensor import __version__
from sensor.command import Commands, config_option
from sensor.dashboard.command import dashboard
from sensor.demo import demo
from sensor.history.command import alerts

#: The exit status that init scripts give a service that is not running.
NOT_RUNNING = 3

model_option = click.option("--model", metavar="NAME|DIR", help="A bundled model, or the folder of your own.")
stdout_option = click.option("--stdout", is_flag=True, help="Write alerts to standard output, as JSON lines.")
syslog_option = click.option(
    "--syslog",
    multiple=True,
    metavar="URL",
    callback=lambda _context, _option, urls: [{"url": url} for url in urls],
    help="Send alerts to unix:///path, or to udp://, tcp:// or tls://host:port.",
)
metrics_option = click.option("--metrics-address", metavar="HOST:PORT", help="[default: 127.0.0.1:10946]")
files_argument = click.argument("files", nargs=-1, required=True, metavar="FILE...")


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="flowhawk")
def main() -> None:
    """A network intrusion sensor that explains its alerts."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy's idle threads would spin at start-up
    logging.basicConfig(format="flowhawk: %(message)s", level=logging.INFO)


for command in (alerts, dashboard, demo):
    main.add_command(command)


@main.command()
@config_option
@click.option("--interface", "-i", "interfaces", multiple=True, metavar="IF", help="[default: the default route's]")
@model_option
@stdout_option
@syslog_option
@metrics_option
@click.option("--filter", "capture_filter", metavar="EXPRESSION", help="Capture only this, in tcpdump syntax.")
@click.option("--promiscuous", is_flag=True, help="Also capture what is addressed to other hosts.")
def run(
    config_path: Path | None,
    interfaces: tuple[str, ...],
    model: str | None,
    stdout: bool,
    syslog: list[dict[str, str]],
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
            syslog=syslog,
            metrics_address=metrics_address,
            filter=capture_filter,
            promiscuous=promiscuous,
        )

    Daemon(read_config, named_by_hand=bool(interfaces)).run()


@main.command()
@config_option
@metrics_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def status(config_path: Path | None, metrics_address: str | None, as_json: bool) -> None:
    """Show how the running sensor is doing.

    Exits 0 if it is healthy, 1 if it needs attention, and 3 if no sensor answers.
    """
    import msgspec

    from sensor.config import load_config
    from sensor.operating.status import NoSensorError, fetch_health, show_health

    # With an address the default file is not needed, and it may be the very thing that is broken.
    path = config_path or (Path(os.devnull) if metrics_address else None)
    try:
        health = fetch_health(load_config(path, metrics_address=metrics_address).metrics_address)
    except NoSensorError as error:
        if as_json:
            click.echo(msgspec.json.encode({"healthy": False, "problems": [str(error)]}))
        click.echo(f"Error: {error}", err=True)
        sys.exit(NOT_RUNNING)
    click.echo(msgspec.json.encode(health) if as_json else show_health(health))
    sys.exit(0 if health.healthy else 1)


@main.command()
@config_option
def check_config(config_path: Path | None) -> None:
    """Check the configuration, and the model, filter and certificates that it names."""
    from sensor.config import DEFAULT_PATH, find_config, load_config
    from sensor.errors import InputError
    from sensor.operating.check import check_references, remarks

    path = find_config(config_path)
    config = load_config(path)
    try:
        check_references(config)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    for remark in remarks(config):
        click.echo(f"Note: {remark}", err=True)
    click.echo(f"{path}: valid" if path else f"there is no {DEFAULT_PATH}, so the defaults apply")


@main.command()
@config_option
@stdout_option
@syslog_option
def test_alert(config_path: Path | None, stdout: bool, syslog: list[dict[str, str]]) -> None:
    """Send an alert that is marked as a test to each output.

    Exits 1 if one of them does not take it.
    """
    from sensor.config import load_config
    from sensor.history.store import add_as_guest
    from sensor.operating.delivery import sending
    from sensor.operating.sample import sample_alert

    config, alert = load_config(config_path, stdout=stdout, syslog=syslog), sample_alert(socket.gethostname())
    with sending(config) as send:
        send(alert)
        if outcome := add_as_guest(config.history, alert):
            click.echo(outcome, err=True)


@main.command()
@files_argument
@config_option
@model_option
@click.option("--readable", is_flag=True, help="Show alerts as text for people, not as JSON.")
@click.option("--send", is_flag=True, help="Also send alerts to the configuration's syslog and journal.")
@syslog_option
def replay(
    files: tuple[str, ...],
    config_path: Path | None,
    model: str | None,
    readable: bool,
    send: bool,
    syslog: list[dict[str, str]],
) -> None:
    """Print the alerts for capture files; - is standard input."""
    from contextlib import nullcontext

    from msgspec.structs import replace

    from sensor import replay as player
    from sensor.config import load_config
    from sensor.operating.delivery import sending
    from sensor.output.ecs import Alert, to_json
    from sensor.output.terminal import show_alert, summarise
    from sensor.pipeline import Pipeline

    show = show_alert if readable else to_json
    config = load_config(config_path, model=model, syslog=syslog)
    outputs = replace(config, syslog=config.syslog_outputs(), journal=send and config.journal, stdout=False)
    with sending(outputs) if send or syslog else nullcontext(lambda _: None) as forward:

        def on_alert(alert: Alert, _decided_at: int | None) -> None:
            click.echo(show(alert))
            forward(alert)

        pipeline = Pipeline(config, socket.gethostname(), on_alert)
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
