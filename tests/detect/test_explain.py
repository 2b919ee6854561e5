import numpy as np
import pytest

from sensor.detect.bundle import load_bundle
from sensor.detect.explain import explain, feature_groups
from sensor.detect.scorer import Scorer
from sensor.flows.catalogue import FEATURES
from sensor.flows.limits import Limits
from sensor.flows.tracker import Tracker
from tests.traffic import feed, forged_flood, scan


def last_row(scorer, packets):
    rows = []
    tracker = Tracker(Limits(), lambda batch: rows.append(scorer.inputs(batch.features[: batch.size])[-1]))
    feed(tracker, packets)
    tracker.finish()
    return rows[-1]


@pytest.mark.parametrize("model", ["live", "nsl-kdd"])
@pytest.mark.parametrize("packets", [scan(), list(forged_flood(2000))], ids=["scan", "flood"])
def test_reasons_equal_those_of_shaps_exact_explainer_and_add_up(model, packets):
    import shap

    bundle = load_bundle(model)
    row = last_row(Scorer(bundle), packets)
    groups = feature_groups(bundle.description.features)
    background = np.array(bundle.description.background, np.float32)

    def score(choices):
        """Each group's input to shap says whose values it takes: a background row's, or the explained row's."""
        donors = np.vstack([background, row])
        rows = np.empty((len(choices), len(row)), np.float32)
        for player, columns in enumerate(groups):
            rows[:, columns] = donors[choices[:, player].astype(int)][:, columns]
        return bundle.scores(bundle.probabilities(rows))

    masker = np.repeat(np.arange(len(background), dtype=float)[:, None], len(groups), axis=1)
    theirs = shap.explainers.Exact(score, masker)(np.full((1, len(groups)), float(len(background))))
    ours = explain(bundle, row)

    group_names = [FEATURES[bundle.description.features[columns[0]]].group for columns in groups]
    by_group = {FEATURES[reason.feature].group: reason.shap for reason in ours.reasons}
    assert by_group == pytest.approx(dict(zip(group_names, theirs.values[0], strict=True)), abs=1e-6)
    assert ours.base == pytest.approx(theirs.base_values[0], abs=1e-6)
    assert ours.score == pytest.approx(bundle.scores(bundle.probabilities(row[None]))[0], abs=1e-6)
    assert ours.score > bundle.description.threshold


def test_a_reason_shows_the_most_unusual_feature_of_its_group():
    bundle = load_bundle("live")
    reasons = {FEATURES[each.feature].group: each for each in explain(bundle, last_row(Scorer(bundle), scan())).reasons}
    assert reasons["ports"].feature.startswith("ports_")
    assert (reasons["ports"].value, reasons["ports"].usual) == (
        pytest.approx(300, rel=0.01),
        pytest.approx(0.5, abs=0.6),
    )


def test_there_are_at_most_ten_groups():
    assert len(feature_groups(list(FEATURES))) <= 10
