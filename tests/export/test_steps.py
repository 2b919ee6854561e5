"""Each step by itself, and its ONNX form against its Python form."""

import numpy as np
import onnxruntime
import pytest

from export.graph import Graph
from export.steps import hawks
from export.steps.balance import oversample
from export.steps.scaling import Scaling, numbers_first
from export.steps.selection import select_features
from export.steps.svm import Margins, Svm
from export.steps.trees import fit_forest
from export.table import make_table
from sensor.detect.bundle import INPUT
from tests.export.samples import QUICK, SIGNALS, counted_table, kdd_table


def through_onnx(step, rows, width):
    graph = Graph()
    model = graph.serialise(rows.shape[1], {"out": step.export(graph, INPUT)}, width)
    return onnxruntime.InferenceSession(model).run(None, {INPUT: rows})[0]


def awkward_table(seed, stretch=1):
    """Heavy tails, ties, negatives and a word."""
    random = np.random.default_rng(seed)
    columns = [random.lognormal(3, 4, 3000), random.poisson(0.3, 3000), random.normal(0, 9, 3000).round(1)]
    rows = np.column_stack([*np.multiply(columns, stretch), random.integers(-seed, 3, 3000)]).astype(np.float32)
    return make_table(rows, ["normal"] * 3000, features=list("abcw"), levels={"w": list("xyz")})


@pytest.mark.parametrize("scaling", ["standard", "log", "quantile"])
@pytest.mark.parametrize("one_hot", [False, True])
def test_scaling_for_xgboost_is_the_same_in_onnx_to_the_last_bit(scaling, one_hot):
    step = Scaling(awkward_table(0), QUICK.but(scaling=scaling, one_hot=one_hot, learners=("xgboost",)))
    rows = np.vstack([awkward_table(0).rows, awkward_table(1, stretch=3).rows])
    expected = step.transform(rows)
    np.testing.assert_array_equal(through_onnx(step, rows, expected.shape[1]), expected)


def test_ramps_and_words_are_the_same_in_onnx_and_a_new_word_sets_no_column():
    step, rows = Scaling(awkward_table(0), QUICK.but(pieces=8)), awkward_table(1).rows
    expected = step.transform(rows)
    np.testing.assert_allclose(through_onnx(step, rows, expected.shape[1]), expected, atol=1e-4)
    ramps = expected[:, 3:-3]
    assert (ramps.shape[1], ramps.min(), ramps.max()) == (8 + 2 + 8, 0, 1)
    assert expected[:, -3:].sum(axis=1).tolist() == (rows[:, 3] >= 0).tolist()


def test_quantile_scaling_makes_a_heavy_tail_normal():
    table = awkward_table(0)
    scaled = Scaling(table, QUICK.but(scaling="quantile")).transform(table.rows)[:, 0]
    assert np.percentile(scaled, [2.275, 50, 84.13]) == pytest.approx([-2, 0, 1], abs=0.02)


def test_words_go_last():
    assert numbers_first(kdd_table(20))[-3:] == ["protocol_type", "service", "flag"]


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("classes", [2, 4])
def test_the_svms_matrices_give_scikit_learns_margins(kernel, classes):
    table = counted_table(dict.fromkeys(["normal", "x", "y", "z"][:classes], 40))
    margins = Margins(table, QUICK.but(svm_kernel=kernel))
    expected = margins.machine.decision_function(table.rows).reshape(len(table), -1)
    np.testing.assert_allclose(margins(table.rows), expected, atol=1e-4)


@pytest.mark.parametrize("fit", [Svm, fit_forest])
def test_a_class_that_a_learner_never_saw_gets_no_probability(fit):
    table = counted_table({"normal": 40, "x": 5, "y": 40})
    part = table.take(table.labels != 1)
    learner = fit(part, part, QUICK)
    for probabilities in (learner.probabilities(part.rows), through_onnx(learner, part.rows, 3)):
        assert probabilities[:, 1].max() == 0
        assert probabilities.argmax(axis=1).tolist() == part.labels.tolist()


@pytest.mark.parametrize(("smote", "counts"), [("cap", [200, 80, 50, 50, 50]), ("full", [200] * 5)])
def test_smote_raises_even_the_tiniest_classes_within_their_own_bounds(smote, counts):
    table = counted_table({"normal": 200, "a": 80, "b": 3, "c": 2, "d": 1})
    raised = oversample(table, QUICK.but(smote=smote, smote_cap=50))
    assert raised.counts().tolist() == counts
    np.testing.assert_array_equal(raised.rows[: len(table)], table.rows)
    for label in (2, 3):
        real, rows = table.rows[table.labels == label], raised.rows[raised.labels == label]
        assert len(np.unique(rows, axis=0)) == len(rows)
        assert ((rows >= real.min(axis=0)) & (rows <= real.max(axis=0))).all()


def test_rfe_drops_constants_and_noise():
    selection = select_features(kdd_table(), QUICK.but(selection="rfe", keep=5))
    assert set(selection.kept) == SIGNALS
    assert "num_outbound_cmds" in selection.constant
    assert len(selection.kept + selection.dropped + selection.constant) == 41


@pytest.mark.parametrize("fitness", ["accuracy", "brier"])
def test_the_hawks_keep_a_few_telling_features(fitness):
    settings = QUICK.but(selection="hho", fitness=fitness, feature_cost=0.05, hawks=6, hunts=6)
    selection = select_features(kdd_table(), settings)
    assert len(selection.kept) <= 6
    assert len(SIGNALS.intersection(selection.kept)) >= 2
    assert selection.convergence[-1] < 0.05


def test_the_hunt_beats_as_many_random_guesses_and_uses_every_tactic(monkeypatch):
    goal, tried, tactics, choose = np.arange(40) % 3 == 0, [], [], hawks.choose_tactic

    def costs(masks):
        tried.extend(mask.tobytes() for mask in masks)
        return [(mask != goal).sum() for mask in masks]

    def spy(energy, escapes):
        tactics.append(choose(energy, escapes))
        return tactics[-1]

    monkeypatch.setattr(hawks, "choose_tactic", spy)
    ranking, history = hawks.hunt(costs, 40, hawks=10, iterations=40, start=0.5, seed=0)
    guesses = np.random.default_rng(0).random((len(tried), 40)) < 0.5
    errors = (ranking[:-1] != goal).sum(axis=1).tolist()  # the last selects nothing
    assert errors[0] == history[-1] < (guesses != goal).sum(axis=1).min()
    assert errors == sorted(errors)
    assert history == sorted(history, reverse=True)
    assert len(tried) == len(set(tried))
    assert set(tactics) == set(hawks.Tactic)
    assert hawks.Tactic.EXPLORE not in tactics[len(tactics) // 2 :]
