"""`flowhawk-train adapt` and `assess`. This module loads without the training libraries."""

from pathlib import Path

import click

from sensor.errors import InputError

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.option("--normal", required=True, multiple=True, type=FILE, help="A capture without attacks; more may follow.")
@click.argument("more", nargs=-1, type=FILE, metavar="[CAPTURE]...")
@click.option("--out", required=True, type=FOLDER, help="The folder for the new model.")
@click.option("--seed", default=0, type=click.IntRange(0, 2**31 - 1), help="Seed of every random choice.")
def adapt(normal: tuple[Path, ...], more: tuple[Path, ...], out: Path, seed: int) -> None:
    """Make a live model that no longer alarms on your own traffic."""
    from export.live import adapting

    adapting.adapt([*normal, *more], out, seed, click.echo)


@click.command()
@click.argument("manifests", nargs=-1, required=True, type=FILE, metavar="MANIFEST...")
@click.option("--model", "models", multiple=True, help="A model to measure; repeatable.  [default: live]")
@click.option("--train", multiple=True, type=FILE, help="Cross-validate the live recipe, trained on this manifest.")
@click.option("--folds", default=5, type=click.IntRange(2, 100), show_default=True, help="Groups of origins.")
@click.option("--out", type=FOLDER, help="The folder for the folds' models.")
def assess(
    manifests: tuple[Path, ...], models: tuple[str, ...], train: tuple[Path, ...], folds: int, out: Path | None
) -> None:
    """Count false alarms and misses on labelled captures."""
    if bool(train) != bool(out):
        raise InputError("--train and --out go together")

    from export.live import assessing
    from export.live.manifest import read_manifests

    tests = read_manifests(manifests)
    verdicts = {}
    if out:
        verdicts["live"] = assessing.cross_validate(read_manifests(train), tests, folds, out)
    for model in models or (() if train else ("live",)):
        verdicts[f"{model} (given)" if model in verdicts else model] = assessing.judge_all(tests, model)
    click.echo("\n".join(assessing.tables(verdicts)))
    for line in assessing.mistakes(next(iter(verdicts.values()))):
        click.echo(line, err=True)
