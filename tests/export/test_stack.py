"""From a table to a bundle."""

from dataclasses import replace

import numpy as np
import onnx
import pytest

from export import stack as stacking
from export.bundling import make_bundle
from export.parallel import workers
from export.prediction import decide, score_rows
from export.recipes import RECIPES
from export.stack import fit_stack
from export.table import make_table
from sensor.errors import InputError
from tests.export.samples import QUICK, counted_table, kdd_table

SMALL = {"epochs": 8, "hawks": 3, "hunts": 2, "forest_trees": 8, "meta_trees": 8, "boost_rounds": 8, "smote_cap": 90}
STACKS = {
    "ann-svm-rf": RECIPES["ann-svm-rf"].defaults.but(**SMALL),
    "ann-svm-rf as published": RECIPES["ann-svm-rf"].published.but(**SMALL),
    "hho-stack": RECIPES["hho-stack"].defaults.but(**SMALL),
    "hho-stack as published": RECIPES["hho-stack"].published.but(**SMALL),
    "boosters, averaged": QUICK.but(learners=("xgboost", "adaboost"), stacking=False, boost_rounds=8),
}


@pytest.fixture(scope="module")
def stack():
    return fit_stack(kdd_table(), QUICK)


@pytest.mark.parametrize("name", STACKS)
def test_the_graph_gives_the_trained_models_probabilities_and_learns_the_task(name):
    stack = fit_stack(kdd_table(), STACKS[name])
    bundle = make_bundle(stack, "test")
    unseen = kdd_table(300, seed=1).select(bundle.description.features)
    probabilities = bundle.probabilities(unseen.rows)
    outputs = np.hstack([bundle.probabilities(unseen.rows, learner) for learner in bundle.description.learners])
    np.testing.assert_allclose(outputs, stack.outputs(unseen.rows), atol=1e-3)
    assert np.median(np.abs(probabilities - stack.probabilities(unseen.rows))) < 1e-5
    assert np.mean(decide(bundle, probabilities) == unseen.labels) > 0.97


def test_the_graph_is_valid_and_holds_the_linear_svm_as_a_matrix(stack):
    model = onnx.load_from_string(stack.export())
    onnx.checker.check_model(model, full_check=True)
    assert not {"ZipMap", "SVMClassifier", "LinearClassifier"} & {node.op_type for node in model.graph.node}


def test_a_graph_that_disagrees_is_refused(stack, monkeypatch):
    honest = stacking.Stack.probabilities

    def one_row_differs(self, rows):
        probabilities = honest(self, rows)
        probabilities[0] = np.roll(probabilities[0], 1)
        return probabilities

    monkeypatch.setattr(stacking.Stack, "probabilities", one_row_differs)
    with pytest.raises(InputError, match="another class for 1 of"):
        make_bundle(stack, "test")
    assert make_bundle(stack, "test", held_out=kdd_table(10_000)).description.provenance["parity"]["differing"] == 1


@pytest.mark.parametrize("folds", [1, 3])
def test_the_meta_forest_learns_from_real_rows_of_groups_that_the_learners_did_not_see(monkeypatch, folds):
    table = counted_table({"normal": 300, "x": 60}, groups=np.arange(360) // 6)
    table = replace(table, rows=np.column_stack([table.rows[:, :2], table.groups]).astype(np.float32))
    predicted = []

    class Spy:
        def __init__(self, training, validation, settings):
            assert training.counts()[0] == training.counts()[1]
            self.seen = set(training.groups)

        def probabilities(self, rows):
            assert not self.seen & set(rows[:, 2])
            predicted.extend(map(tuple, rows))
            return np.full((len(rows), 2), 0.5)

    monkeypatch.setitem(stacking.LEARNERS, "svm", Spy)
    _, outputs = stacking.fit_learners(table, table, QUICK.but(learners=("svm",), folds=folds, smote="full"), {})
    assert len(outputs) == len(predicted) == (72 if folds == 1 else 360)
    assert set(predicted) <= set(map(tuple, table.rows))


def test_the_same_seed_gives_the_same_graph_on_any_number_of_threads():
    settings, graphs = STACKS["ann-svm-rf"].but(learners=("ann", "xgboost"), folds=2, epochs=2), []
    for jobs, seed in ((1, 0), (3, 0), (3, 1)):
        with workers(jobs):
            graphs.append(fit_stack(kdd_table(300), settings.but(seed=seed)).export())
    assert graphs[0] == graphs[1] != graphs[2]


def test_the_grid_search_takes_the_layers_with_the_lowest_loss(monkeypatch):
    from export.steps import ann

    assert {len(layers) for layers in ann.GRID} == {2, 3, 4}
    assert {units for layers in ann.GRID for units in layers} == {16, 32, 64, 128}
    monkeypatch.setattr(ann, "GRID", [(1, 1), (64, 32)])
    stack = fit_stack(kdd_table(), QUICK.but(learners=("ann",), grid_search=True, epochs=3))
    assert stack.settings.layers == (64, 32)
    assert stack.grid[64, 32] < stack.grid[1, 1]


def test_weights_decide_between_classes_that_look_alike():
    rows = np.random.default_rng(0).random((2000, 1), np.float32)
    table = make_table(rows, ["normal", "x"] * 1000, features=["a"], weights=[1, 9] * 1000)
    stack = fit_stack(table, QUICK.but(learners=("ann", "svm"), epochs=4))
    assert stack.outputs(rows)[:, [1, 3]].mean(axis=0) == pytest.approx([0.9, 0.9], abs=0.05)


def test_the_description_shows_real_normal_traffic(stack):
    description = make_bundle(stack, "test", evidence=3).description
    normal = stack.training.rows[stack.training.labels == 0]
    assert len(description.background) == 8
    assert all(row in normal.tolist() for row in description.background)
    assert description.percentiles["count"][::20] == [1, 19]
    assert set(description.percentiles["flag"]) == {description.levels["flag"].index("SF")}
    assert sum(description.importance.values()) == pytest.approx(1, abs=1e-3)
    assert description.importance["src_bytes"] > description.importance["duration"]
    assert description.evidence == 3


def test_the_threshold_holds_false_alarms_on_the_validation_rows():
    table = counted_table({"normal": 3000, "x": 3000})
    table = replace(table, rows=table.rows + np.random.default_rng(0).normal(0, 10, table.rows.shape).astype("f4"))
    stack = fit_stack(table, QUICK.but(false_alarms=0.02))
    bundle = make_bundle(stack, "test")
    scores = score_rows(bundle, stack.validation.rows[stack.validation.labels == 0])
    assert np.mean(scores >= 0.5) > 0.1
    assert 0.01 < np.mean(scores >= bundle.description.threshold) <= 0.02


@pytest.mark.parametrize(("counts", "lacking"), [({"normal": 99}, "attack"), ({"x": 99, "normal": 1}, "normal")])
def test_too_few_rows_are_bad_input(counts, lacking):
    with pytest.raises(InputError, match=f"too few distinct {lacking} rows"):
        fit_stack(counted_table(counts), QUICK)
