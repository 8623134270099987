"""The figures of the SVM, Theorem 1 and evidence, against scikit-learn, SciPy and closed forms."""

import numpy as np
import pytest
from demo_helpers import build_result, compute_metrics
from scipy.optimize import minimize
from sklearn.svm import SVC

from dtrust_ui.animation.model import HandleDrag
from dtrust_ui.demos.figures import evidence_plane, soft_margin
from dtrust_ui.demos.figures.line_problem import LENGTH_SCALE, POSITIONS, SIGNS
from dtrust_ui.demos.registry import FIGURES


def compute_kernel(positions, x):
    return np.exp(-(np.subtract.outer(positions, x) ** 2) / (2 * LENGTH_SCALE**2))


def maximise_dual(C, positions=POSITIONS, signs=SIGNS):
    """Return the duals and G of the SVM without offset, from a general optimiser."""
    Q = np.outer(signs, signs) * compute_kernel(positions, positions)
    solution = minimize(
        lambda a: (a @ Q @ a / 2 - a.sum(), Q @ a - 1),
        np.zeros(len(signs)),
        jac=True,
        bounds=[(0, C)] * len(signs),
        tol=1e-14,
    )
    return solution.x, -solution.fun


@pytest.mark.parametrize(("C", "x", "y"), [(10, -1.6, 0.0), (1, 1.0, 0.0), (0.1, 3.5, -2.0)])
def test_soft_margin_has_the_width_and_loss_of_libsvm(C, x, y):
    X = np.array([(x, y), *soft_margin.CLASS_A, *soft_margin.CLASS_B])
    t = np.repeat([1, -1], [7, 6])
    svc = SVC(C=C, kernel="linear", tol=1e-9).fit(X, t)
    norm, slacks = np.linalg.norm(svc.coef_), np.maximum(0, 1 - t * svc.decision_function(X))
    metrics = compute_metrics("soft_margin", C=C, x=x, y=y)
    assert metrics["width"] == pytest.approx(2 / norm, abs=1e-3)
    assert metrics["loss"] == pytest.approx(norm**2 / 2 + C * slacks.sum(), abs=1e-3)


@pytest.mark.parametrize(("x", "case"), [(-2.6, "outside"), (-1.0, "on"), (0.6, "inside")])
def test_dragged_point_has_the_optimal_dual_and_its_case(x, case):
    result = build_result(FIGURES["sum_of_bumps"], x=x)
    duals, _ = maximise_dual(3, np.where(POSITIONS == -0.5, x, POSITIONS))
    assert result.metrics["dual"][0] == pytest.approx(duals[3], abs=1e-4)
    assert f" {case} the margin" in result.animation.captions[0]
    expected_sign = {"outside": 1, "on": 0, "inside": -1}[case]
    assert np.sign(round(result.metrics["value"][0] - 1, 5)) == expected_sign


@pytest.mark.parametrize("C", [0.2, 1.0, 2.5])
def test_dual_is_below_the_primal_until_both_are_optimal(C):
    for first, second in np.random.default_rng(0).uniform(0, 3, (5, 2)).tolist():
        metrics = compute_metrics("dual_box", C=C, first=first, second=second)
        assert metrics["G"] - 1e-9 <= metrics["best_G"] <= metrics["L"] + 1e-9
    assert [metrics["best_G"], metrics["best_L"]] == pytest.approx([maximise_dual(C)[1]] * 2, 1e-6)


@pytest.mark.parametrize(("C", "t", "x"), [(3, 1, 2.7), (0.5, 1, 2.7), (1, -1, -3.0), (3, -1, 1.0)])
def test_parabola_is_the_gain_in_the_dual_objective(C, t, x):
    positions, signs = np.append(POSITIONS, x), np.append(SIGNS, t)
    old_duals, old_G = maximise_dual(C)
    weights = np.append(old_duals, 0.4) * signs
    frozen_G = weights @ signs - weights @ compute_kernel(positions, positions) @ weights / 2
    metrics = compute_metrics("new_point", C=C, t=t, x=x, beta=0.4)
    assert metrics["gain"] == pytest.approx(frozen_G - old_G, abs=1e-4)
    assert metrics["change"] == pytest.approx(
        maximise_dual(C, positions, signs)[1] - old_G, abs=1e-5
    )


@pytest.mark.parametrize("x", [-4.5, -0.3, 0.0, 1.2, 5.0])
def test_scores_follow_from_the_bumps(x):
    bumps = maximise_dual(3)[0] * compute_kernel(POSITIONS, x)
    d_a, d_b = bumps[SIGNS > 0].sum(), bumps[SIGNS < 0].sum()
    metrics = compute_metrics("evidence_line", x=x)
    assert metrics["f_disc"] == pytest.approx(max(d_a, d_b), abs=1e-4)
    assert metrics["f_rank"] == pytest.approx(d_a + d_b - abs(d_a - d_b), abs=1e-4)
    worse_slack = max(0, 1 - abs(d_a - d_b))
    either = compute_metrics("bound_curves", x=x)["either"]
    assert either == pytest.approx(worse_slack**2 / 2, abs=1e-4)


def test_drag_on_the_plane_moves_the_probe_to_that_evidence():
    values = evidence_plane.handle_drag(None, None, HandleDrag("probe", 0, 0.0, 0.0))
    metrics = compute_metrics("evidence_plane", **values)
    assert max(metrics["d_a"], metrics["d_b"]) < 0.01


def test_balance_of_two_classes_is_twice_the_smaller_evidence():
    assert compute_metrics("balance", first=2.5, second=0.7)["f_rank"] == pytest.approx(1.4)
    assert compute_metrics("balance", first=2.0, second=2.0, third=2.0)["f_rank"] == 6
