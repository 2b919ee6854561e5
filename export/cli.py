"""The `flowhawk-train` command. Each subcommand imports what it needs, so `predict` never loads TensorFlow."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click
import msgspec

from export.lab.command import lab
from export.live.commands import adapt, assess
from export.options import apply_options, settings_options
from export.recipes import RECIPES
from export.settings import Settings, Target, read_settings
from sensor import __version__
from sensor.command import Commands
from sensor.errors import InputError

if TYPE_CHECKING:
    from sensor.detect.bundle import Bundle, Matrix

FILE = click.Path(dir_okay=False, allow_dash=True, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
model_option = click.option("--model", required=True, help="A bundle's folder, or the name of a bundled model.")
recipe_option = click.option("--recipe", required=True, type=click.Choice(list(RECIPES)), help="The method.")
published_option = click.option("--as-published", is_flag=True, help="Start from the paper's settings.")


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
main.add_command(adapt)
main.add_command(assess)


@main.command()
@recipe_option
@click.option("--data", required=True, multiple=True, type=FILE, help="Labelled rows to learn from; repeatable.")
@click.option("--test", multiple=True, type=FILE, help="Rows to report on, instead of a share of --data; repeatable.")
@click.option("--out", required=True, type=FOLDER, help="The folder for the bundle, its metrics and its report.")
@click.option("--name", help="The model's name in alerts; by default the recipe's.")
@published_option
@click.option("--config", type=FILE, help="A YAML file with any of the settings below. Options override it.")
@click.option("--report/--no-report", default=True, help="Write report.html; on by default.")
@click.option(
    "--jobs",
    type=click.IntRange(1, 1024),
    default=None,
    metavar="N",
    help="Fits to run at once; by default one for each core.",
)
@click.option("--dask", metavar="ADDRESS", help="Run them on this Dask scheduler's workers.")
@settings_options
def fit(recipe: str, out: Path, name: str | None, as_published: bool, config: Path | None, **options: Any) -> None:
    """Train a model and export it as a bundle. `flowhawk-train settings` shows each recipe's defaults."""
    settings = _choose_settings(recipe, as_published, config, options)

    from export import fitting

    rest = {key: value for key, value in options.items() if key not in Settings.__struct_fields__ and value is not None}
    job = fitting.Job(recipe=recipe, settings=settings, name=recipe if name is None else name, **rest)
    metrics = fitting.fit(job, out)
    click.echo(f"{out}: accuracy {metrics['accuracy']:.2%} on {metrics['rows']['test']:,} held-out rows")


@main.command("settings")
@recipe_option
@published_option
@click.option("--target", type=click.Choice(get_args(Target)), help="The labels, on which a default may depend.")
def show_settings(recipe: str, as_published: bool, **options: Any) -> None:
    """Print a recipe's settings, as YAML for `fit --config`."""
    click.echo(msgspec.yaml.encode(_choose_settings(recipe, as_published, None, options)), nl=False)


def _choose_settings(name: str, as_published: bool, config: Path | None, options: dict[str, Any]) -> Settings:
    def changed(settings: Settings) -> Settings:
        return apply_options(read_settings(config, settings) if config else settings, options)

    recipe = RECIPES[name]
    if as_published:
        if recipe.published is None:
            raise InputError(f"--as-published: the recipe {name} is not from a paper")
        return changed(recipe.published)
    settings = changed(recipe.defaults)
    return changed(recipe.binary) if recipe.binary and settings.target == "binary" else settings


@main.command()
@model_option
@click.argument("file", type=FILE)
def predict(model: str, file: Path) -> None:
    """Score each row of FILE, in order, as CSV. `-` is standard input."""
    from export.prediction import write_predictions

    write_predictions(*_open(model, file), sys.stdout)


@main.command()
@model_option
@click.argument("file", type=FILE)
@click.option("--row", type=click.IntRange(1), default=1, show_default=True, help="Counted from 1, without the header.")
@click.option("--each-feature", is_flag=True, help="A reason for each feature, even if alerts would group them.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def explain(model: str, file: Path, row: int, each_feature: bool, as_json: bool) -> None:
    """Give the reasons for the score of one row of FILE."""
    from export.reasons import explain_row, format_explanation

    bundle, rows = _open(model, file)
    if row > len(rows):
        raise InputError(f"--row {row}: {file} has {len(rows):,} rows")
    explanation = explain_row(bundle, rows[row - 1], each_feature)
    click.echo(json.dumps(explanation) if as_json else format_explanation(explanation))


def _open(model: str, file: Path) -> tuple["Bundle", "Matrix"]:
    from export.datasets.columns import model_rows
    from export.datasets.sheets import read_sheet
    from sensor.detect.bundle import load_bundle

    bundle = load_bundle(model)
    return bundle, model_rows(read_sheet(file), bundle.description)


@main.command()
@click.option("--data", required=True, type=FOLDER, help="A folder that holds the public data sets, at any depth.")
@click.option("--out", required=True, type=FOLDER, help="Keeps every run. One that is already there is not repeated.")
@click.option("--only", default="", metavar="REGEX", help="Only the runs whose CASE/VARIANT-SEED matches.")
def reproduce(data: Path, out: Path, only: str) -> None:
    """Measure both recipes on the papers' data sets, and print the tables of docs/papers.md."""
    from export.reproduction import format_tables, run_missing

    run_missing(data, out, only)
    click.echo(format_tables(out))
