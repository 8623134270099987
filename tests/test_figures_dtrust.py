"""The figures that assemble D-TRUST and show its stall, against libsvm and the paper's formulas."""

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import entropy, rankdata
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from dtrust_core import SVM, DTrust
from dtrust_core.datasets import load_bundled
from dtrust_ui.demos.figures import (
    algorithm,
    discovery_terms,
    mean_dual,
    offset_line,
    offset_seeds,
    rank_against_dual,
    scene_run,
    schedule,
    stall,
    true_support,
)

GAMMA = 1 / (2 * 1.2**2)  # scikit-learn's, for the scenes' length scale


def fit_libsvm(data, row_indices):
    """Return the signed duals, (classes, rows), and the offsets of one-versus-rest libsvm."""
    weights, offsets = np.zeros((3, len(row_indices))), np.zeros(3)
    for code in range(3):
        svc = SVC(C=10, gamma=GAMMA, tol=1e-7).fit(data.X[row_indices], data.y[row_indices] == code)
        weights[code, svc.support_], offsets[code] = svc.dual_coef_[0], svc.intercept_[0]
    return weights, offsets


def get_labelled_indices(run, query_count):
    return np.r_[run.initial, run.queries[:query_count]]


def get_metric(result, name):
    return result.metrics[name][0]


@pytest.mark.parametrize("x", [-4.8, -3.0, -1.0])
def test_offset_equals_libsvm_intercept(x):
    X = np.array([*offset_line.FIXED_POSITIONS, x])[:, None]
    svc = SVC(C=10, gamma=1 / (2 * 0.8**2), tol=1e-7).fit(X, offset_line.SIGNS)
    b = get_metric(offset_line.build_figure(True, x), "b")
    assert b == pytest.approx(svc.intercept_[0], abs=0.006)
    assert get_metric(offset_line.build_figure(False, x), "b") == 0


def test_query_counts_end_at_the_first_label_of_the_last_rare_cluster():
    for seed, count in enumerate(offset_seeds.get_query_counts("margin", True).astype(int)):
        run = scene_run.get_run("margin", seed)
        clusters, rare_clusters = run.data.clusters[run.queries], set(run.data.rare_clusters)
        assert rare_clusters <= set(clusters[:count])
        assert not rare_clusters <= set(clusters[: count - 1])


def test_discovery_terms_equal_the_formulas_on_libsvm():
    run = scene_run.get_run(scene_run.DTRUST, discovery_terms.SEED)
    row_indices = get_labelled_indices(run, discovery_terms.STEP_INDEX)
    weights, offsets = fit_libsvm(run.data, row_indices)
    k = rbf_kernel(run.data.X[row_indices], [[1.0, 0.4]], GAMMA)[:, 0]
    y = np.sort(weights @ k + offsets)
    result = discovery_terms.build_figure(2.0, 3.0, 1.0, 0.4)
    terms = [get_metric(result, name) for name in ("f_disc", "pair_term", "entropy_term")]
    expected = [(weights.clip(0) @ k).max(), 2 * (y[2] - y[1]), 3 * entropy(softmax(y))]
    assert terms == pytest.approx(expected, abs=0.02)


def test_schedule_has_the_rates_that_the_lesson_states():
    result = schedule.build_figure(30, 0.5)
    assert get_metric(result, "last_lambda") == pytest.approx(2 - 30 * 0.01 - 70 * 0.02)
    assert get_metric(result, "last_gamma") == pytest.approx(0.5 + 100 * 0.001)


def test_mean_dual_ratio_equals_that_of_libsvm():
    run = scene_run.get_run(scene_run.DTRUST, 0)
    first, last = (np.abs(fit_libsvm(run.data, get_labelled_indices(run, n))[0]) for n in (0, 25))
    expected = last[last > 0].mean() / first[first > 0].mean()
    ratio = get_metric(mean_dual.build_figure(1.5, 25, 0), "ratio")
    assert ratio == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("eta", [1.1, 1.5])
def test_highlighted_branch_follows_the_gauge(eta):
    metrics = algorithm.build_figure(eta).metrics
    texts = np.array([algorithm.LINES[line - 1][1] for line in metrics["line"]])
    ranks, discovers = (np.char.find(texts, name) > 0 for name in ("F_rank", "F_disc"))
    assert ranks.sum() + discovers.sum() == algorithm.QUERY_COUNT
    assert metrics["ratio"][discovers].max() <= eta <= metrics["ratio"][ranks].min()


def test_true_support_vectors_are_those_of_libsvm():
    run = scene_run.get_run(scene_run.DTRUST, 0)
    support_indices = run.pool[fit_libsvm(run.data, run.pool)[0].any(axis=0)]
    result = true_support.build_figure(60, 0)
    assert get_metric(result, "support_count") == pytest.approx(len(support_indices), abs=3)
    found_count = np.isin(run.queries, support_indices).sum()
    assert get_metric(result, "dtrust") == pytest.approx(found_count, abs=2)


def test_real_duals_equal_those_of_libsvm_and_are_zero_without_slack():
    run = scene_run.get_run(scene_run.DTRUST, 0)
    labelled_indices = get_labelled_indices(run, 40)
    candidates = rank_against_dual.get_candidates(40, 0)
    expected = [
        np.abs(fit_libsvm(run.data, np.r_[labelled_indices, index])[0][:, -1]).max()
        for index in np.setdiff1d(run.pool, labelled_indices)[::20]
    ]
    assert candidates.dual[::20] == pytest.approx(expected, abs=0.15)
    assert not candidates.dual[candidates.slack == 0].round(2).any()


def test_outlier_curve_counts_the_labels_outside_the_clusters():
    run, values = stall.get_run_and_values("outliers", "plus", 0)
    assert not any(step.criterion.is_ranking for step in run.steps)
    radii = np.linalg.norm(run.data.X, axis=1)
    assert values[-1] == (radii[run.queries] > radii[:900].max()).sum()


def test_statements_of_the_digits_lesson_hold_on_most_seeds():
    data = load_bundled("digits")
    class_means = np.array([data.X[data.y == code].mean(axis=0) for code in range(10)])
    class_quantiles, overall_quantiles = (
        rankdata(np.linalg.norm(data.X - mean, axis=1)) / len(data.y)
        for mean in (class_means[data.y], data.X.mean(axis=0))
    )
    svm = SVM(10, length_scale=SVM().build_kernel(data.X).length_scale)  # as on the page
    success_counts, dtrust = np.zeros(3), DTrust(eta=1.2, lambda0=2, turning_point=5)
    for seed in range(20):
        run, random_run = (
            data.resplit(seed).run(strategy, svm, 100, seed=seed) for strategy in (dtrust, "random")
        )
        is_ranked = np.array([step.criterion.is_ranking for step in run.steps[:-1]])
        success_counts += [
            class_quantiles[run.queries[:20]].mean() > 0.75,
            is_ranked.any() and overall_quantiles[run.queries[is_ranked]].mean() < 0.2,
            run.accuracy[-1] < random_run.accuracy[-1],
        ]
        if success_counts.min() > 10:
            break
    assert success_counts.min() > 10, success_counts
