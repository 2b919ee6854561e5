"""`flowhawk demo`: the whole sensor at work on a bundled capture, with no rights and no configuration."""

from pathlib import Path

import click

from sensor.dashboard.command import require_extra

CAPTURE = Path(__file__).with_name("demo.pcap.xz")
HOST, ADDRESSES = "demo", ["192.0.2.10", "2001:db8::10"]


@click.command()
@click.option("--dashboard", is_flag=True, help="Then show the result in the dashboard, until Ctrl-C.")
@click.option("--address", metavar="HOST:PORT", help="For the dashboard.  [default: 127.0.0.1:10947, or a free port]")
def demo(dashboard: bool, address: str | None) -> None:
    """See the alerts for a few minutes of bundled traffic."""
    if dashboard:
        _play_and_serve(address)
    elif address:
        raise click.UsageError("--address goes with --dashboard")
    else:
        _play(None)
        click.echo("Next: `flowhawk demo --dashboard`, `flowhawk replay FILE`, or `sudo flowhawk run --stdout`.")


def _play(history: Path | None) -> None:
    from sensor.config import Config
    from sensor.output.ecs import Alert
    from sensor.output.terminal import show_alert, summarise
    from sensor.pipeline import Pipeline
    from sensor.replay import replay

    alerts: list[Alert] = []

    def show(alert: Alert, _decided_at: int | None) -> None:
        alerts.append(alert)
        click.echo(show_alert(alert))

    click.echo(f"Replaying a few minutes of made-up traffic at a server, {' and '.join(ADDRESSES)}.")
    click.echo("Attacks are mixed in with ordinary use. Each incident comes with the reasons for its score.\n")
    pipeline = Pipeline(Config(local_networks=ADDRESSES), HOST, show)
    if history:
        from sensor.history.recording import record

        record(CAPTURE, pipeline, alerts, history)
    else:
        replay([CAPTURE], pipeline)
    click.echo(f"\n{summarise(pipeline)}")


def _play_and_serve(address: str | None) -> None:
    from tempfile import TemporaryDirectory

    require_extra()
    from sensor.dashboard.server import Server, with_flags
    from sensor.dashboard.settings import DashboardSettings

    server = Server(with_flags(DashboardSettings(), address), any_port_will_do=address is None)
    with server, TemporaryDirectory(prefix="flowhawk-demo-") as folder:
        history = Path(folder, "history.db")
        _play(history)
        click.echo(f"\nThe dashboard is at {click.style(server.url, bold=True)} until you press Ctrl-C.")
        server.serve(history)
