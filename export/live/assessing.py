"""Measures models on labelled captures, by origin and by technique, as Markdown tables."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from export.live.harvest import harvest_all
from export.live.judging import Tally, Verdict, count, count_by, judge
from export.live.manifest import Capture
from export.live.recipe import train
from export.live.settings import LIVE
from export.progress import progress
from sensor.detect.bundle import NORMAL

LAB = "lab/"


def judge_all(captures: Sequence[Capture], model: str) -> list[Verdict]:
    verdicts = []
    with progress(Path(model).name, total=len(captures)) as bar:
        for capture in captures:
            verdicts.append(judge(capture, model))
            bar.update()
    return verdicts


def assign_folds(captures: Sequence[Capture], folds: int) -> dict[str, int]:
    """Deals the origins out in turn, sorted by class and name, so that alike ones land in different folds."""
    order = {capture.origin: capture.label for capture in captures}
    return {origin: place % folds for place, origin in enumerate(sorted(order, key=lambda name: (order[name], name)))}


def cross_validate(training: Sequence[Capture], tests: Sequence[Capture], folds: int, out: Path) -> list[Verdict]:
    """Judges each test capture with a `live` model that saw nothing from its origin. The models are kept in `out`."""
    fold_of = assign_folds([*training, *tests], folds)
    harvests = harvest_all([capture for capture in training if capture.may_train], LIVE.seed)
    verdicts = []
    for fold in range(folds):
        held_out = sorted(origin for origin, number in fold_of.items() if number == fold)
        seen = [each for each in harvests if each.capture.origin not in held_out]
        folder = out / f"fold-{fold + 1}"
        train(seen, LIVE, f"live-fold-{fold + 1}", {"recipe": "live", "held_out": held_out}).save(folder)
        verdicts += judge_all([capture for capture in tests if capture.origin in held_out], str(folder))
    return verdicts


def tables(verdicts: Mapping[str, Sequence[Verdict]]) -> Iterator[str]:
    """`verdicts` has the same captures for each model. The lab's scenarios count as one origin."""

    def origin(capture: Capture) -> str:
        return "lab" if capture.origin.startswith(LAB) else capture.origin

    def technique(capture: Capture) -> str:
        return "" if capture.label == NORMAL else f"{capture.label}: {capture.technique}"

    totals = {model: count(each) for model, each in verdicts.items()}
    by_origin = {model: count_by(each, origin) | {"all": totals[model]} for model, each in verdicts.items()}
    by_technique = {model: count_by(each, technique) for model, each in verdicts.items()}
    yield from _normal_table(by_origin)
    yield from _attack_table("Origin", by_origin)
    yield from _attack_table("Technique", by_technique)
    for model, tally in totals.items():
        yield f"{model}: at most {tally.most_alerts} alerts for one attack; {tally.blaming_others} blamed someone else."


def mistakes(verdicts: Sequence[Verdict]) -> Iterator[str]:
    for verdict in verdicts:
        if verdict.false_incidents():
            yield f"false alarm: {verdict.capture.path}"
        if verdict.capture.label != NORMAL and not verdict.has_right_class():
            yield f"{'wrong class' if verdict.hits() else 'missed'}: {verdict.capture.path}"


def _normal_table(tallies: Mapping[str, Mapping[str, Tally]]) -> Iterator[str]:
    head = [f"{model}: {what}" for model in tallies for what in ("alerting", "incidents per 10,000")]
    rows = []
    for name, first in next(iter(tallies.values())).items():
        if first.normal:
            cells = [name, str(first.normal), f"{first.connections:,}"]
            for tally in (each[name] for each in tallies.values()):
                cells += [str(tally.alarming), f"{10_000 * tally.false_incidents / max(1, tally.connections):.2f}"]
            rows.append(cells)
    yield from _markdown(["Origin", "Normal captures", "Connections", *head], rows)


def _attack_table(title: str, tallies: Mapping[str, Mapping[str, Tally]]) -> Iterator[str]:
    head = [f"{model}: {what}" for model in tallies for what in ("caught", "right class")]
    rows = [
        [name, str(first.attacks)]
        + [str(number) for each in tallies.values() for number in (each[name].caught, each[name].right_class)]
        for name, first in next(iter(tallies.values())).items()
        if first.attacks
    ]
    yield from _markdown([title, "Attacks", *head], rows)


def _markdown(head: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    if rows:
        for cells in (head, ["---"] + ["--:"] * (len(head) - 1), *rows):
            yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
        yield ""
