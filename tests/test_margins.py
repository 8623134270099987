"""The sweep of C against LIBSVM and the optimality conditions, and the Margins demo."""

import numpy as np
import pytest
from oracles import make_clusters
from sklearn.svm import SVC

from dtrust_core import SVM
from dtrust_core.margins import Sweep
from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.demos.margins.demo import COSTS, MARGINS


def build_result(**values):
    return MARGINS.build(resolve_values(MARGINS.form, values))


@pytest.mark.parametrize("seed", range(5))
def test_forces_and_torques_balance(seed):
    X, y = make_clusters(seed, 60, 3)
    for problems in Sweep(X, y, SVM(kernel="linear"), [0.1, 10, 1000]).problems:
        for problem in (problem for problem in problems if np.isfinite(problem.width)):
            lengths = np.linalg.norm(problem.compute_forces(X), axis=1)
            assert lengths == pytest.approx(problem.duals, rel=1e-4)
            assert problem.compute_forces(X).sum(axis=0) == pytest.approx(
                [0, 0], abs=1e-8 * problem.C
            )
            assert problem.compute_torques(X).sum() == pytest.approx(0, abs=1e-8 * problem.C)


@pytest.mark.parametrize("cost_index", [0, 1, 2])
def test_width_slack_and_bound_match_libsvm(cost_index):
    X, y = make_clusters(2, 50, 2, sigma=1.5)
    problem = Sweep(X, y, SVM(kernel="linear"), [0.1, 1, 10]).problems[cost_index][1]
    svc = SVC(C=problem.C, kernel="linear", tol=1e-9).fit(X, y)
    norm, margins = np.linalg.norm(svc.coef_), (2 * y - 1) * svc.decision_function(X)
    assert problem.width == pytest.approx(2 / norm, rel=1e-3)
    assert problem.slack == pytest.approx(np.maximum(0, 1 - margins), abs=1e-3)
    kinds = np.array([problem.on_margin, problem.inside_margin, problem.misclassified])
    assert list(kinds.sum(axis=0)) == [row in svc.support_ for row in range(50)]
    expected = [
        np.clip(1 - margins, 0, 1).mean(),
        2 * norm * np.linalg.norm(X) / 50,
        3 * np.sqrt(np.log(40) / 100),
    ]
    assert list(problem.compute_margin_bound()) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_table_1_has_the_papers_trends(seed):
    metrics = build_result(seed=seed).metrics
    support, at_C, mean, width = (
        metrics[name][[COSTS.index(C) for C in (1, 10, 100)]]
        for name in ("support_vectors", "at_C", "mean_dual", "margin_width")
    )
    assert support[0] > max(support[1:])
    assert at_C[0] > at_C[1] >= at_C[2]
    assert mean[0] < mean[1] < mean[2]
    assert width[0] > width[1] >= width[2] - 1e-6


def test_removing_a_whole_class_shows_a_message():
    result = build_result(majority=10, edits=" ".join(f"-{point}" for point in range(6)))
    assert "needs points of two classes" in result.animation.captions[0]


def test_duplicate_points_with_different_labels_are_accepted():
    result = build_result(edits="1,1,0 1,1,1 nonsense -9999")
    assert "of 98 points" in result.animation.captions[0]
    assert result.metrics["at_C"].min() >= 1


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_a_sweep_on_noisy_data_closes_the_duality_gap(kernel):
    X, y = make_clusters(0, 300, 4, sigma=3)
    for problems in Sweep(X, y, SVM(kernel=kernel, length_scale=2), COSTS).problems:
        for problem in problems:
            hinge = np.maximum(0, 1 - problem.t * problem.values).sum()
            assert problem.duals.max() <= problem.C
            assert problem.norm**2 + problem.C * hinge == pytest.approx(
                problem.duals.sum(), rel=1e-5
            )
