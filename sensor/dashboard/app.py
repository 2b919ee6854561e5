"""The Flask application: one page, drawn on the server. Its script only fetches that page again."""

import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode

from flask import Flask, Response, render_template, request

from sensor.dashboard import formats
from sensor.dashboard.access import Gate
from sensor.dashboard.allowing import suggest_rule
from sensor.dashboard.charts import waterfall
from sensor.dashboard.health import Status
from sensor.dashboard.page import MAX_PAGE, PERIODS, Choice, build_page
from sensor.errors import InputError
from sensor.history import words
from sensor.history.reader import NoHistoryError, open_history

REFRESH_S = 5
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_app(path: Path, gate: Gate, clock: Callable[[], float] = time.time) -> Flask:
    app = Flask(__name__)
    app.debug = False  # whatever FLASK_DEBUG says
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(refresh_s=REFRESH_S, periods=PERIODS, link=_link, waterfall=waterfall)
    app.jinja_env.globals.update(suggest_rule=suggest_rule)
    app.jinja_env.filters.update(formats.FILTERS)
    app.jinja_env.filters.update(severity=words.severity_name, learner=words.learner_name, counted=words.counted)
    app.before_request(gate.refusal)

    @app.get("/")
    def overview() -> str:
        try:
            with open_history(path) as history:
                page = build_page(history, _choice(), clock())
        except NoHistoryError:
            page = None
        except InputError as error:
            return render_template("empty.html", status=Status("bad", "History unreadable", str(error)))
        if page is None:
            advice = f"Nothing is in {path} yet. This page fills in within seconds of the sensor's start."
            return render_template("empty.html", status=Status("idle", "Waiting for the sensor", advice))
        return render_template("overview.html", page=page, status=page.status)

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return app


def _choice() -> Choice:
    """Anything that is not understood falls back to the default, so that an old bookmark still opens."""
    arguments = request.args
    return Choice(
        period=PERIODS.get(arguments.get("period", "")),
        severity=words.SEVERITY_NUMBERS.get(arguments.get("severity", ""), 0),
        page=min(max(arguments.get("page", 1, type=int), 1), MAX_PAGE),
        incident=arguments.get("incident", ""),
        keep=arguments.get("keep", ""),
    )


def _link(**changes: str | int | None) -> str:
    """This page with some choices changed. Links are relative, so that a proxy can serve it under any path."""
    choices = {key: request.args.get(key) for key in ("period", "severity", "page", "incident")} | changes
    return "./?" + urlencode({key: value for key, value in choices.items() if value})
