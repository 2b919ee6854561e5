"""Retrains the `live` model so that it accepts a site's own traffic, unless that costs it attacks."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from export.fitting import METRICS_FILE, staged
from export.live.harvest import Harvest, harvest_all
from export.live.judging import judge
from export.live.manifest import Capture
from export.live.recipe import train
from export.live.settings import LIVE
from export.live.stock import read_stock
from sensor.detect.bundle import Bundle, load_bundle
from sensor.detect.classes import HARMLESS
from sensor.detect.scorer import Scorer
from sensor.errors import InputError

SETTINGS = LIVE.but(batch_size=512, epochs=25)
#: The site's rows: at most this many in all, and again this many that are flagged in each round.
SITE_ROWS, FLAGGED_ROWS = 8000, 2000
#: How much more than a lab capture the flagged rows weigh, in each round of training.
EMPHASES = (10, 40, 160)
#: An attack is lost, or weakened, if the rows that are flagged fall below this share of what they were.
LOST, WEAKENED = 0.5, 0.8
ADVICE = "No model was written. If that traffic is harmless, give it an allow rule, which can go by its addresses"


def adapt(paths: Sequence[Path], out: Path, seed: int, say: Callable[[str], None]) -> None:
    captures = [Capture(path) for path in paths]
    with staged(out) as folder:
        original = load_bundle("live")
        before = incidents(captures, "live")
        for message in before:
            say(f"alarms now: {message}")
        stock = read_stock()
        adapted = _retrain(captures, stock, original, folder, seed) if before else original
        attacks = _compare(stock, original, adapted)
        adapted.save(folder)
        report = {"incidents_before": before, "incidents_after": [], "lab_attacks": attacks}
        (folder / METRICS_FILE).write_text(json.dumps(report, indent=2) + "\n", "utf-8")
    if not before:
        say("The live model raises no alert on these captures, so it was copied unchanged.")
    say(f"incidents in your captures: {len(before)} before, 0 after")
    say(
        "lab attacks: none of {total} lost; {rows_before:,} rows flagged before, {rows_after:,} after".format_map(
            attacks
        )
    )
    for technique, count in attacks["weakened"].items():
        say(f"noticed later than before: {technique} ({count} of the lab's captures)")
    say(f"To use it, set `model: {out.absolute()}` and reload flowhawk.")


def incidents(captures: Sequence[Capture], model: str) -> list[str]:
    verdicts = [judge(capture, model) for capture in captures]
    if not any(verdict.connections for verdict in verdicts):
        raise InputError(f"{captures[0].path}: holds no connection to learn from")
    return [alert["message"] for each in verdicts for alert in each.alerts if alert["flowhawk"]["phase"] == "start"]


def _retrain(captures: Sequence[Capture], stock: list[Harvest], bundle: Bundle, folder: Path, seed: int) -> Bundle:
    """Each round adds the site's rows that the last model still flags, with more weight."""
    site = harvest_all(captures, seed, SITE_ROWS // len(captures) + 1)
    provenance = {"recipe": "live", "adapted_from": bundle.id, "data": [each.path.name for each in captures]}
    for emphasis in EMPHASES:
        flagged = harvest_all(captures, seed, FLAGGED_ROWS // len(captures) + 1, Scorer(bundle))
        site += [replace(each, emphasis=emphasis) for each in flagged]
        bundle = train(stock + site, SETTINGS.but(seed=seed), "live-adapted", provenance)
        bundle.save(folder)
        if not (left := incidents(captures, str(folder))):
            return bundle
    raise InputError(f"this cannot be told from an attack: {left[0]}. {ADVICE}")


def _compare(stock: list[Harvest], original: Bundle, adapted: Bundle) -> dict[str, Any]:
    """Counts, for each of the lab's attacks, the rows that each model flags."""
    attacks = [each for each in stock if each.labels.any()]
    before, after = (
        np.array([np.count_nonzero(scorer.classify(each.rows[each.labels > 0])[1] != HARMLESS) for each in attacks])
        for scorer in (Scorer(original), Scorer(adapted))
    )
    lost, weakened = (
        Counter(attacks[index].capture.technique for index in np.flatnonzero(after < share * before))
        for share in (LOST, WEAKENED)
    )
    if lost:
        raise InputError(f"accepting this traffic loses attacks that `live` catches ({', '.join(lost)}). {ADVICE}")
    return {
        "total": len(attacks),
        "rows_before": int(before.sum()),
        "rows_after": int(after.sum()),
        "weakened": weakened,
    }
