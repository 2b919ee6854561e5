import numpy as np
import pytest
import shap
from sklearn.ensemble import RandomForestRegressor

from export.attribution import interaction_values, sampled_values

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.random((200, 5), np.float32)
ROW, BACKGROUND = ROWS[0], ROWS[1:9]
SCORE = RandomForestRegressor(5, random_state=0).fit(ROWS, ROWS[:, 0] * ROWS[:, 1] * ROWS[:, 2] + ROWS[:, 3]).predict


@pytest.fixture(scope="module")
def exact():
    return shap.ExactExplainer(SCORE, BACKGROUND)


def test_sampled_values_approach_the_shap_packages_exact_ones(exact):
    assert sampled_values(SCORE, ROW, BACKGROUND, 300) == pytest.approx(exact(ROW[None]).values[0], abs=1e-3)


def test_sampled_values_add_up_however_few_the_orders():
    assert sampled_values(SCORE, ROW, BACKGROUND, 1).sum() == pytest.approx(SCORE([ROW])[0] - SCORE(BACKGROUND).mean())


def test_a_product_shares_its_joint_effect_between_its_two_factors():
    ones, zeros = np.ones(4, np.float32), np.zeros((1, 4), np.float32)
    values = interaction_values(
        lambda x: 6 * x[:, 0] * x[:, 1] + x[:, 2] * x[:, 3], ones, zeros, np.array([0, 1, 2, 2])
    )
    assert values.tolist() == [[0, 3, 0], [3, 0, 0], [0, 0, 0]]
