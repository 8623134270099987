"""The figures of HintSVM, against a general optimiser."""

import numpy as np
import pytest
from demo_helpers import build_result
from scipy.optimize import minimize

from dtrust_ui.demos.figures.hint_objective import LABELLED, OFFSETS, SIGNS
from dtrust_ui.demos.registry import FIGURES


@pytest.mark.parametrize(("c_hint", "x", "y"), [(0.001, -4.0, 4.5), (0.1, 3.0, 2.0), (1, 0.0, 5.0)])
def test_terms_add_up_to_the_minimum_of_the_primal_problem(c_hint, x, y):
    X = (np.array([(-2, 0), (2, 0), (x, y)])[:, None] + OFFSETS).reshape(-1, 2)
    ones = np.column_stack([X, np.ones(len(X))])
    labels, hints = ones[LABELLED], np.delete(ones, LABELLED, axis=0)
    costs = np.repeat([max(5, 11 * c_hint), c_hint], [2, 22])

    def compute_constraints(v):  # v = (w, b, the labels' slacks, the hints' slacks)
        h = hints @ v[:3]
        return np.concatenate(
            [SIGNS * (labels @ v[:3]) - 1 + v[3:5], 0.2 + v[5:] - h, 0.2 + v[5:] + h, v[3:]]
        )

    expected = minimize(
        lambda v: v[:2] @ v[:2] / 2 + costs @ v[3:],
        np.ones(27),
        constraints={"type": "ineq", "fun": compute_constraints},
        tol=1e-10,
    ).fun
    metrics = build_result(FIGURES["hint_objective"], c_hint=c_hint, x=x, y=y).metrics
    total = sum(metrics[name][0] for name in ("half_squared_norm", "label_cost", "hint_cost"))
    assert total == pytest.approx(expected, rel=1e-3)


def test_two_labels_give_the_closed_forms_of_both_kernels():
    metrics = build_result(FIGURES["far_confidence"], x=-2.0).metrics
    near, far, between = np.exp(-np.square([1.5, 4.5, 3.0]) / (2 * 1.2**2))
    assert metrics["linear"][0] == pytest.approx(2)
    assert metrics["rbf"][0] == pytest.approx((near - far) / (1 - between))
