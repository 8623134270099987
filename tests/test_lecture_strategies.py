"""Least confident, density-weighted, committee and expected error, against independent versions."""

import numpy as np
import pytest
from oracles import compute_gram, compute_top_two_gap, fit_libsvm, make_clusters
from scipy.special import softmax
from skactiveml.pool import uncertainty_scores, vote_entropy
from sklearn.kernel_ridge import KernelRidge

from benchmarks.activeml_baselines import build_expected_error_query
from dtrust_core import SVM, ActiveLearner, InputError
from dtrust_core.engine import bagging
from dtrust_core.strategies import Committee, ExpectedError, density_weighted, expected_error
from dtrust_core.strategies.committee import TIE_BREAK_WEIGHT, draw_resample_counts
from dtrust_core.strategies.expected_error import MAX_GAIN, LookAhead, compute_error

RBF, LINEAR = SVM(length_scale=1.5, tol=1e-8), SVM(1, "linear", 1.5, tol=1e-8)
parametrize_kernels = pytest.mark.parametrize("svm", [RBF, LINEAR], ids=["rbf", "linear"])
parametrize_classes = pytest.mark.parametrize("class_count", [2, 4])


def make_learner(X, y, strategy, svm=RBF, query_count=14):
    learner = ActiveLearner(X, strategy, svm)
    learner.teach(range(6), y[:6])
    for _ in range(query_count):
        row = learner.query()
        learner.teach(row, y[row])
    return learner


def compute_libsvm_decision(svm, X, y, rows):
    weights, offsets = fit_libsvm(svm, X[rows], y[rows], tol=1e-5)
    return compute_gram(svm, X, X[rows]) @ weights.T + offsets


def compute_gaps(decision):
    return np.array([compute_top_two_gap(values) for values in decision])


def assert_scores_equal(learner, expected, tolerance=1e-4):
    expected[learner.model.rows] = np.nan
    assert learner.scores() == pytest.approx(expected, abs=tolerance, nan_ok=True)


@parametrize_kernels
@parametrize_classes
def test_least_confident_matches_scikit_activeml(svm, class_count):
    X, y = make_clusters(0, 80, class_count)
    learner = make_learner(X, y, "least-confident", svm)
    probabilities = softmax(compute_libsvm_decision(svm, X, y, learner.model.rows), axis=1)
    assert_scores_equal(learner, uncertainty_scores(probabilities, method="least_confident"))


@parametrize_kernels
@parametrize_classes
def test_density_weighted_is_uncertainty_times_mean_similarity(svm, class_count):
    X, y = make_clusters(0, 80, class_count)
    learner = make_learner(X, y, "density-weighted", svm)
    gaps = compute_gaps(compute_libsvm_decision(svm, X, y, learner.model.rows))
    assert_scores_equal(learner, np.exp(-gaps) * compute_gram(RBF, X, X).mean(axis=1))


def test_sampled_density_approximates_the_exact_density(monkeypatch):
    monkeypatch.setattr(density_weighted, "MAX_KERNEL_VALUES", 0)
    X, y = make_clusters(0, 1000)
    learner = make_learner(X, y, "density-weighted", query_count=0)
    error = learner.criterion.get_density(learner.pool.view) - compute_gram(RBF, X, X).mean(axis=1)
    assert 1e-6 < np.abs(error).max() < 0.05


@parametrize_kernels
@parametrize_classes
@pytest.mark.parametrize("max_gram_labels", [1000, 12])
def test_committee_matches_libsvm_on_each_resample(svm, class_count, max_gram_labels, monkeypatch):
    monkeypatch.setattr(bagging, "MAX_MEMBER_GRAM_LABELS", max_gram_labels)
    X, y = make_clusters(0, 80, class_count, sigma=1.5)
    learner = make_learner(X, y, Committee(member_count=4), svm)
    rows, criterion, votes = learner.model.rows, learner.criterion, []
    for member, counts in zip(criterion.members, criterion.resample_counts, strict=True):
        decision = compute_libsvm_decision(svm, X, y, rows.repeat(counts))
        np.testing.assert_allclose(learner.pool.view.decision(member).T, decision, atol=1e-3)
        votes.append(decision.argmax(axis=1))
    entropy = vote_entropy(np.transpose(votes), range(class_count))
    gaps = compute_gaps(learner.decision_function())
    assert entropy.max() > 0.5
    assert_scores_equal(learner, entropy + TIE_BREAK_WEIGHT * np.exp(-gaps), 1e-6)


def test_resamples_keep_every_class_and_grow_by_appending():
    class_codes = np.r_[np.arange(30), np.zeros(500, int)]
    counts = draw_resample_counts(class_codes, 7, seed=0)
    assert counts[:, :30].min() == 1
    assert counts[:, 30:].mean() == pytest.approx(1, abs=0.06)
    assert (counts[:, 30:] == 0).mean() == pytest.approx(1 / np.e, abs=0.03)
    assert (draw_resample_counts(class_codes[:99], 7, seed=0) == counts[:, :99]).all()
    assert (draw_resample_counts(class_codes, 7, seed=1) != counts).any()


@pytest.mark.parametrize(("svm", "class_count"), [(RBF, 2), (RBF, 4), (LINEAR, 3)])
def test_expected_error_matches_scikit_activeml(svm, class_count):
    X, y = make_clusters(0, 30, class_count)
    learner = make_learner(X, y, "expected-error", svm, query_count=6)
    query = build_expected_error_query(svm, np.arange(class_count))
    rows, utilities = query(
        X, np.where(np.isnan(learner.scores()), y, np.nan), batch_size=3, return_utilities=True
    )
    assert_scores_equal(learner, 100 * utilities[0] / len(X), 1e-8)
    assert list(learner.query(3)) == list(rows)


def test_look_ahead_equals_refitting_kernel_ridge_regression():
    X, y = make_clusters(0, 200)
    learner = make_learner(X, y, ExpectedError(target_count=40))
    rows, targets = learner.model.rows, learner.criterion.target_pool_indices
    look_ahead = learner.criterion.build_look_ahead(learner.pool.view, np.array([50, 199]))
    ridge = KernelRidge(0.1, kernel="rbf", gamma=0.5 / 1.5**2)
    ridge.fit(X[[*rows, 199]], np.eye(3)[[*y[rows], 2]])
    assert len(set(targets)) == 40
    assert pytest.approx(ridge.predict(X[targets])) == look_ahead.compute_means_after(1, 2).T


@pytest.mark.parametrize("mean_scale", [0, 0.5, 3])
def test_compiled_errors_equal_the_literal_ones(mean_scale):
    rng = np.random.default_rng(0)
    gains = rng.uniform(-MAX_GAIN, MAX_GAIN, (3, 130))
    look_ahead = LookAhead(*(rng.normal(0, mean_scale, (5, size)) for size in (3, 130)), gains)
    expected = [
        [compute_error(look_ahead.compute_means_after(x, t)) for x in range(130)] for t in range(5)
    ]
    assert look_ahead.compute_errors_after() == pytest.approx(np.array(expected), abs=1e-6)


def test_expected_error_samples_the_allowed_rows_of_a_large_pool(monkeypatch):
    X, y = make_clusters(0, 400)
    learner = make_learner(X, y, "expected-error", query_count=2)
    exact = learner.scores()
    monkeypatch.setattr(expected_error, "MAX_OUTCOMES", 0)
    scores = learner.scores()
    is_candidate = scores > np.nanmin(scores)
    assert is_candidate.sum() == expected_error.MIN_CANDIDATES
    assert scores[is_candidate] == pytest.approx(exact[is_candidate])
    assert list(learner.query(5)) == list(np.argsort(-scores)[:5])
    assert learner.query(exclude=range(350)) == 350 + np.nanargmax(exact[350:])
    assert len({*learner.query(300)} - {*learner.model.rows}) == 300


def test_invalid_parameters_are_named():
    with pytest.raises(InputError, match=r"member_count .* got 1"):
        Committee(member_count=1)
    with pytest.raises(InputError, match=r"target_count .* got 0"):
        ExpectedError(target_count=0)
