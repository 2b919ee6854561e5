"""`flowhawk alerts`."""

import re
import sys
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sensor.command import config_option
from sensor.detect.classes import ATTACK_CLASSES
from sensor.errors import InputError

if TYPE_CHECKING:
    from sensor.config import Config
    from sensor.history.reader import Filter, History

UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
DEFAULT_LIMIT = 50

history_option = click.option(
    "--history", "history_path", type=Path, metavar="FILE", help="[default: `history.path` in the configuration]"
)


def configured_history(config: "Config") -> Path:
    if not config.history.path:
        raise InputError("`history.path` is empty, so the sensor keeps no history")
    return Path(config.history.path)


def parse_time(_context: click.Context, _parameter: click.Parameter, text: str | None) -> float | None:
    """Seconds since 1970. A time without a zone is in UTC, like those that are shown."""
    if text is None:
        return None
    if age := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])", text.strip()):
        return time.time() - float(age[1]) * UNITS_S[age[2]]
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError as error:
        raise click.BadParameter(f"{text!r} is not like 15m, 2h, 7d, 2027-01-31 or 2027-01-31T18:00") from error
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


@click.command()
@click.argument("alert_id", required=False, metavar="[ID]")
@click.option(
    "--since", callback=parse_time, metavar="TIME", help="An age such as 2h or 7d, or 2027-01-31T18:00 (UTC)."
)
@click.option("--until", callback=parse_time, metavar="TIME", help="Likewise.")
@click.option("--address", "addresses", multiple=True, metavar="IP|CIDR", help="As the source or the destination.")
@click.option("--class", "classes", multiple=True, type=click.Choice(ATTACK_CLASSES, case_sensitive=False))
@click.option("--severity", metavar="LEVEL", help="At least low, medium, high or critical.")
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(min=0),
    default=DEFAULT_LIMIT,
    metavar="N",
    help=f"The newest N; 0 for all.  [default: {DEFAULT_LIMIT}]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the alerts as they were sent, one a line.")
@config_option
@history_option
def alerts(
    alert_id: str | None,
    since: float | None,
    until: float | None,
    addresses: tuple[str, ...],
    classes: tuple[str, ...],
    severity: str | None,
    limit: int,
    as_json: bool,
    config_path: Path | None,
    history_path: Path | None,
) -> None:
    """List recent alerts, or show one with its reasons.

    ID is the beginning of an alert's id, or an incident's id for its latest alert.
    """
    from sensor.config import load_config
    from sensor.detect.rules import parse_networks
    from sensor.history.reader import Filter, open_history

    try:
        networks = parse_networks("--address", list(addresses))
    except ValueError as error:
        raise InputError(str(error)) from error
    if since is not None and until is not None and since > until:
        raise InputError("--since is later than --until")
    wanted = Filter(since, until, networks, classes, _severity_number(severity))
    if alert_id is not None and wanted != Filter(networks=[]):
        raise InputError("give an ID or filters, not both")
    with open_history(history_path or configured_history(load_config(config_path))) as history:
        if alert_id is None:
            _list(history, wanted, limit, as_json)
            _warn_if_silent(history)
        else:
            _show(history, alert_id, as_json)


def _severity_number(name: str | None) -> int:
    if name is None:
        return 0
    from sensor.history.words import SEVERITY_NUMBERS

    if name.lower() not in SEVERITY_NUMBERS:
        raise InputError(f"--severity: {name!r} is not one of {', '.join(SEVERITY_NUMBERS)}")
    return SEVERITY_NUMBERS[name.lower()]


def _list(history: "History", wanted: "Filter", limit: int, as_json: bool) -> None:
    numbers = history.matching(wanted)
    found = history.fetch(numbers[-limit:])
    if not numbers:
        click.echo("No alerts found.", err=True)
    elif as_json:
        sys.stdout.writelines(f"{stored.body}\n" for stored in found)
    else:
        from sensor.history.text import table

        for line in table(stored.entry for stored in found):
            click.echo(line)
    if 0 < limit < len(numbers):
        click.echo(f"The newest {limit:,} of {len(numbers):,} alerts; --limit 0 shows all.", err=True)


def _show(history: "History", alert_id: str, as_json: bool) -> None:
    key = alert_id.strip().lower()
    if not re.fullmatch(r"[\w-]+", key):
        raise InputError(f"{alert_id!r} is not an id; `flowhawk alerts` lists them")
    found = history.with_id(key)
    if len(found) > 1:
        raise InputError(f"several alerts have an id that begins with {key}; give more of it")
    stored = found[0] if found else history.last_of_incident(key)
    if stored is None:
        raise InputError(f"the history has no alert or incident {key}")
    if as_json:
        click.echo(stored.body)
    else:
        from sensor.history.text import in_full

        click.echo("\n".join(in_full(stored.entry)))


def _warn_if_silent(history: "History") -> None:
    """So that a quiet list is not taken for a quiet network."""
    from sensor.clock import SECOND, to_text

    state = history.state()
    if state and (state.mode == "stopped" or state.is_stale(time.time())):
        click.echo(f"The sensor has written nothing since {to_text(int(state.time_s * SECOND))}.", err=True)
