"""The figures of the strategies' families, against closed forms and plain retraining."""

import numpy as np
import pytest
from demo_helpers import compute_metrics
from scipy.special import softmax
from sklearn.kernel_ridge import KernelRidge

from dtrust_ui.demos.figures import line_pool, uncertainty_triangle
from dtrust_ui.demos.figures.line_problem import LENGTH_SCALE

GAMMA = 0.5 / LENGTH_SCALE**2


def test_measures_at_a_point_of_the_triangle():
    p = np.array([0.5, 0.3, 0.2])
    x, y = (p @ uncertainty_triangle.CORNERS).tolist()
    metrics = compute_metrics("uncertainty_triangle", x=x, y=y)
    actual = [metrics[name] for name in ("least_confidence", "gap", "entropy")]
    assert actual == pytest.approx([0.5, np.log(5 / 3), -p @ np.log(p)], abs=0.005)


def test_measures_order_the_points_of_two_classes_alike():
    decision = np.random.default_rng(0).normal(size=50) * [[1], [-1]]
    orders = {tuple(f(decision).argsort()) for _, f in uncertainty_triangle.MEASURES.values()}
    assert len(orders) == 1


@pytest.mark.parametrize("x", [-1.6, 1.7, 5.2])
def test_expected_error_matches_retraining(x):
    def predict(positions, codes, points):
        model = KernelRidge(0.1, kernel="rbf", gamma=GAMMA).fit(np.c_[positions], np.eye(2)[codes])
        return softmax(10 * model.predict(np.c_[points]), axis=1)

    errors = [
        1 - predict([*line_pool.LABELLED, x], [0, 1, code], line_pool.POOL).max(axis=1).mean()
        for code in (0, 1)
    ]
    expected = 100 * predict(line_pool.LABELLED, [0, 1], [x])[0] @ errors
    assert compute_metrics("look_ahead", x=x)["expected_error"] == round(expected)


def test_coverage_gain_peaks_at_the_query_of_max_herding():
    gains = [compute_metrics("coverage", x=x)["gain"] for x in line_pool.POOL[2::4].tolist()]
    [query] = line_pool.POOL[line_pool.get_run("max-herding").queries].tolist()
    assert compute_metrics("coverage", x=query)["gain"] >= max(gains)
    assert compute_metrics("coverage", x=-2.6)["gain"] == 0
