import numpy as np
import pytest
from oracles import compute_gram, make_clusters
from scipy.optimize import minimize

from dtrust_core import SVM, loss_bounds
from dtrust_core.bounds import OffsetFreeSVM


def compute_optimal_loss(svm, X, t):
    """Maximise the dual by SLSQP on a / C, and check it against the primal loss (eq. 4)."""
    Q = compute_gram(svm, X, X) * np.outer(t, t)
    result = minimize(
        lambda u: (svm.C * u @ Q @ u / 2 - u.sum(), svm.C * Q @ u - 1),
        np.zeros(len(t)),
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * len(t),
        options={"ftol": 1e-15, "maxiter": 2000},
    )
    a = svm.C * result.x
    primal = a @ Q @ a / 2 + svm.C * np.maximum(0, 1 - Q @ a).sum()
    assert primal == pytest.approx(-svm.C * result.fun, rel=0.01)
    return -svm.C * result.fun


def make_problem(seed, C, kernel="rbf"):
    X, y = make_clusters(seed, 16, 2, sigma=1.5)
    t = 2 * y - 1
    t[-1] = 1 if seed % 2 else -1
    return X, t, SVM(C, kernel, 1.0)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("C", [0.01, 0.1, 1, 10, 100, 1000])
def test_loss_change_lies_between_the_bounds(C, kernel):
    for seed in range(8):
        X, t, svm = make_problem(seed, C, kernel)
        bounds = loss_bounds(X[:-1], t[:-1], X[-1], t[-1], svm)
        loss_after = compute_optimal_loss(svm, X, t)
        change, tolerance = (
            loss_after - compute_optimal_loss(svm, X[:-1], t[:-1]),
            1e-5 * max(loss_after, C),
        )
        assert bounds.change == pytest.approx(change, abs=tolerance)
        assert bounds.lower - tolerance <= change <= bounds.upper + tolerance


def test_the_printed_bound_fails_when_C_is_small():
    X, t, svm = make_problem(0, 0.1)
    bounds = loss_bounds(X[:-1], t[:-1], X[-1], t[-1], svm)
    assert bounds.lower - 1e-12 <= bounds.change < bounds.printed_lower


def test_the_label_free_bound_is_the_smaller_of_the_two():
    X, t, svm = make_problem(1, 0.5)
    model, points = OffsetFreeSVM(X, t, svm), make_clusters(1, 20, 2)[0]
    bounds_by_sign = [
        [b.lower for b in model.compute_bounds(points, [sign] * 20)] for sign in (1, -1)
    ]
    assert model.compute_label_free_bound(points) == pytest.approx(np.min(bounds_by_sign, axis=0))


def test_invalid_input_raises_a_specific_error():
    X, t, svm = make_problem(0, 1)
    with pytest.raises(ValueError, match=r"-1 or \+1"):
        loss_bounds(X, t, X[0], 0, svm)
    with pytest.raises(ValueError, match="3 features"):
        loss_bounds(X, t, [1, 2, 3], 1, svm)
