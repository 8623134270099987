"""The hypothetical SVMs of a strategy function's argument, against libsvm."""

import numpy as np
import pytest
from oracles import compute_gram, fit_libsvm, make_clusters
from scipy import sparse

from dtrust_core import SVM, ActiveLearner, InputError
from dtrust_core.view import View

X, y = make_clusters(0, 60)
GRID = np.random.default_rng(0).normal(0, 3, (25, 2))
parametrize_inputs = pytest.mark.parametrize(
    ("svm", "make_matrix"),
    [
        (SVM(2, length_scale=1.5, tol=1e-8), np.asarray),
        (SVM(2, length_scale=1.5, tol=1e-8), sparse.csr_array),
        (SVM(2, "linear", tol=1e-8), np.asarray),
    ],
)


def build_grid_context(svm, features=X, labels=y):
    contexts = []
    learner = ActiveLearner(features, lambda at: contexts.append(at) or np.zeros(len(at)), svm)
    learner.teach(range(3, 15), labels[3:15])
    kernel = learner.pool.kernel
    learner.criterion.score(View(kernel, kernel.transform(GRID)))
    return contexts[-1]


def assert_matches_libsvm(at, svm, labelled_points, labels):
    weights, offsets = fit_libsvm(svm, labelled_points, labels, tol=1e-6)
    for context, points in ((at, GRID), (at.pool, X), (at.pool.pool, X)):
        expected = compute_gram(svm, points, labelled_points) @ weights.T + offsets
        np.testing.assert_allclose(context.decision, expected, atol=1e-3)
    np.testing.assert_array_equal(sparse.csr_array(at.labelled_points).toarray(), labelled_points)
    np.testing.assert_array_equal(at.labels, labels)


@parametrize_inputs
def test_one_more_label_matches_libsvm(svm, make_matrix):
    at = build_grid_context(svm, make_matrix(X))
    points, labels = np.vstack([X[3:15], GRID[7], X[40]]), np.r_[y[3:15], 2, 0]
    after = at.train_with_label(7, 2)
    assert_matches_libsvm(after, svm, points[:-1], labels[:-1])
    assert_matches_libsvm(at, svm, X[3:15], y[3:15])
    weights, offsets = fit_libsvm(svm, points, labels, tol=1e-6)
    expected = compute_gram(svm, X, points) @ weights.T + offsets
    np.testing.assert_allclose(after.pool.train_with_label(40, 0).decision, expected, atol=1e-3)


@parametrize_inputs
def test_resample_matches_libsvm(svm, make_matrix):
    indices = np.array([0, 0, 1, 2, 5, 5, 5, 7, 9, 10])
    member = build_grid_context(svm, make_matrix(X)).train_on_labels(indices)
    assert_matches_libsvm(member, svm, X[3 + indices], y[3 + indices])


@pytest.mark.parametrize("svm", [SVM(tol=1e-8), None], ids=["automatic scale", "weighted features"])
def test_retraining_keeps_the_kernel(svm):
    at = build_grid_context(svm)
    np.testing.assert_allclose(at.train_on_labels(range(12)).decision, at.decision, atol=0.01)
    np.testing.assert_array_equal(at.labelled_points, X[3:15])


@pytest.mark.parametrize("class_count", [2, 3])
def test_class_missing_from_a_resample_is_never_predicted(class_count):
    at = build_grid_context(SVM(), labels=np.arange(60) % class_count)
    for missing in range(class_count):
        decision = at.train_on_labels(np.flatnonzero(at.labels != missing)).decision
        assert decision.shape == (25, class_count)
        assert missing not in decision.argmax(axis=1)


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("train_with_label", (25, 0), "point_index must be at most 24, got 25"),
        ("train_with_label", (0, 3), "label must be at most 2, got 3"),
        ("train_with_label", (0, "oak"), "label must be a whole number, got 'oak'"),
        ("train_on_labels", ([12],), "label_indices: row 12 is out of range"),
        ("train_on_labels", ([],), "label_indices must select at least one"),
    ],
)
def test_invalid_arguments_are_named(method, arguments, message):
    with pytest.raises(InputError, match=message):
        getattr(build_grid_context(SVM()), method)(*arguments)
