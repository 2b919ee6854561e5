"""The `flowhawk-train` command. Each subcommand imports what it needs, so `predict` never loads TensorFlow."""

import re
import sys
from pathlib import Path
from typing import Any

import click

from export.lab.command import lab
from export.options import apply_options, settings_options
from export.recipes import RECIPES
from export.settings import read_settings
from sensor import __version__
from sensor.command import Commands
from sensor.errors import InputError

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
model_option = click.option("--model", required=True, help="A bundle's folder, or the name of a bundled model.")


class TrainingCommands(Commands):
    """Says what to install if a training library is missing."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ModuleNotFoundError as error:
            package = str(error.name).partition(".")[0]
            if package in ("export", "sensor"):
                raise
            raise click.ClickException(f"{package} is not installed; run: pip install 'flowhawk[train]'") from error


@click.group(cls=TrainingCommands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__, prog_name="flowhawk-train")
def main() -> None:
    """Train, export and examine flowhawk's models."""


main.add_command(lab)


@main.command()
@click.option("--recipe", required=True, type=click.Choice(list(RECIPES)), help="The method, and its default settings.")
@click.option("--data", required=True, multiple=True, type=FILE, help="Labelled rows to learn from; repeatable.")
@click.option("--test", multiple=True, type=FILE, help="Rows to report on, instead of a share of --data; repeatable.")
@click.option("--out", required=True, type=FOLDER, help="The folder for the bundle, its metrics and its report.")
@click.option("--name", help="The model's name in alerts; by default the recipe's.")
@click.option("--as-published", is_flag=True, help="Start from the paper's settings.")
@click.option("--config", type=FILE, help="A YAML file with any of the settings below. Options override it.")
@settings_options
def fit(
    recipe: str,
    data: tuple[Path, ...],
    test: tuple[Path, ...],
    out: Path,
    name: str | None,
    as_published: bool,
    config: Path | None,
    **options: Any,
) -> None:
    """Train a model and export it as a bundle."""
    settings = RECIPES[recipe].published if as_published else RECIPES[recipe].defaults
    if settings is None:
        raise InputError(f"--as-published: the recipe {recipe} is not from a paper")
    if name is not None and not re.fullmatch(r"[A-Za-z0-9._-]{1,40}", name):
        raise InputError(f"--name {name}: use 1 to 40 letters, digits, dots, hyphens and underscores")
    settings = apply_options(read_settings(config, settings) if config else settings, options)

    from export import fitting

    job = fitting.Job(recipe=recipe, settings=settings, data=data, test=test, name=name or recipe)
    metrics = fitting.fit(job, out)
    click.echo(f"{out}: accuracy {metrics['accuracy']:.2%} on {metrics['rows']['test']:,} held-out rows")


@main.command()
@model_option
@click.argument("file", type=FILE)
def predict(model: str, file: Path) -> None:
    """Score each row of FILE, in order, as CSV."""
    from export.datasets.columns import model_rows
    from export.datasets.sheets import read_sheet
    from export.prediction import write_predictions
    from sensor.detect.bundle import load_bundle

    bundle = load_bundle(model)
    write_predictions(bundle, model_rows(read_sheet(file), bundle.description), sys.stdout)
