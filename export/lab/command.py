"""`flowhawk-train lab`."""

from pathlib import Path

import click

from export.lab.errors import LabError


def _parse_settings(context: click.Context, option: click.Parameter, settings: tuple[str, ...]) -> dict[str, str]:
    for setting in settings:
        if "=" not in setting:
            raise click.BadParameter(f"{setting!r} is not NAME=VALUE")
    return dict(setting.split("=", 1) for setting in settings)


@click.command()
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Folder for captures and manifest.csv.")
@click.option("--seed", default=1, show_default=True, help="Decides addresses, ports, rates, sizes and delays.")
@click.option("--only", default="", metavar="TEXT", help="Only the scenarios whose label/name contains this.")
@click.option("--repeats", type=click.IntRange(1), default=1, show_default=True, help="Multiplies the captures.")
@click.option("--jobs", type=click.IntRange(1), default=12, show_default=True, help="Captures recorded at once.")
@click.option(
    "--set",
    "pinned",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_parse_settings,
    help="Fixes a setting that the manifest's note names, such as ipv6=yes.",
)
@click.option("--list", "listing", is_flag=True, help="Lists the scenarios, and records nothing.")
def lab(out: Path | None, seed: int, only: str, repeats: int, jobs: int, pinned: dict[str, str], listing: bool) -> None:
    """Record labelled captures of real programs in private network namespaces. Needs root."""
    from export.lab.catalogue import SCENARIOS
    from export.lab.programs import check_machine
    from export.lab.runner import plan_takes, record_all

    scenarios = [scenario for scenario in SCENARIOS.values() if only in f"{scenario.label}/{scenario.name}"]
    if not scenarios:
        raise click.ClickException(f"--only {only}: no scenario matches; --list shows them")
    if listing:
        for scenario in scenarios:
            click.echo(f"{scenario.label:7}{scenario.name:24}{scenario.takes * repeats:3} captures")
        return
    if out is None:
        raise click.UsageError("Missing option '--out'.")
    takes = plan_takes(scenarios, seed, repeats, pinned)
    failures = 0
    try:
        check_machine()
        for number, (take, error) in enumerate(record_all(takes, out, jobs), 1):
            failures += error is not None
            click.echo(f"[{number}/{len(takes)}] {take.path}{f' FAILED: {error}' if error else ''}", err=True)
    except (LabError, OSError) as problem:
        raise click.ClickException(str(problem)) from problem
    if failures:
        raise click.ClickException(f"{failures} of {len(takes)} captures failed; any others are in {out}/manifest.csv")
    click.echo(f"{len(takes)} captures are in {out}/manifest.csv")
