import numpy as np
import pytest

from export.splits import folds, split, thin
from export.table import make_table
from tests.export.samples import counted_table


def test_each_class_is_held_out_in_proportion():
    _, held = split(counted_table({"normal": 1000, "x": 100, "y": 10}), 0.3, seed=1)
    assert held.counts().tolist() == [300, 30, 3]


@pytest.mark.parametrize(("rows", "trained"), [(1, 1), (2, 1), (3, 2)])
def test_a_tiny_class_always_trains(rows, trained):
    training, _ = split(counted_table({"normal": 50, "x": rows}), 0.3, seed=0)
    assert training.counts()[1] == trained


def test_identical_rows_stay_on_one_side_even_with_other_labels_or_a_negative_zero():
    rows = np.tile(np.arange(50, dtype=np.float32), 4)[:, None]
    rows[50] = -0.0
    table = make_table(rows, ["normal"] * 100 + ["x"] * 100, features=["a"])
    for seed in range(10):
        training, held = split(table, 0.3, seed)
        assert len(held) == 60
        assert not set(training.rows[:, 0]) & set(held.rows[:, 0])


def test_folds_hold_out_every_row_once_and_never_part_a_group():
    table = counted_table({"normal": 200, "x": 100}, groups=[f"capture {row // 10}" for row in range(300)])
    pairs = list(folds(table, 5, seed=0))
    assert sorted(np.concatenate([held for _, held in pairs])) == list(range(300))
    for training, held in pairs:
        assert table.take(held).counts().tolist() == [40, 20]
        assert not set(table.groups[training]) & set(table.groups[held])


def test_the_seed_decides_the_split():
    table = counted_table({"normal": 100, "x": 100})
    first, again, other = (split(table, 0.3, seed)[1].groups.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_thinning_keeps_rare_classes_whole_and_can_keep_the_shares():
    thinned = thin(counted_table({"normal": 1000, "x": 500, "y": 10}), 210, seed=0, reweigh=True)
    assert thinned.counts().tolist() == [100, 100, 10]
    weights = np.bincount(thinned.labels, thinned.weights)
    assert weights / weights[2] == pytest.approx([100, 50, 1])
