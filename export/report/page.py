"""Fills in the report's template."""

from typing import Any

import jinja2

from export.evaluation import MIN_CLASS_ROWS
from export.report import charts, explanations
from export.trial import Trial


def render_report(trial: Trial, metrics: dict[str, Any]) -> str:
    rows, example_class = explanations.sample_rows(trial)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("export.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda share: "\N{EN DASH}" if share is None else f"{share * 100:.2f}"
    environment.filters["count"] = "{:,}".format
    return environment.get_template("report.html").render(
        model=trial.bundle.id,
        metrics=metrics,
        min_class_rows=MIN_CLASS_ROWS,
        confusion=charts.confusion(trial),
        curves=charts.curves(trial),
        selection=charts.selection(trial),
        explained_rows=len(rows),
        by_feature=explanations.pictures(explanations.over_features(trial, rows), example_class),
        by_learner=explanations.pictures(explanations.over_learners(trial, rows), example_class),
    )
