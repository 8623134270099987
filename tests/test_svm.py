import numpy as np
import pytest
from oracles import compute_gram, fit_libsvm, make_clusters
from scipy import sparse

from dtrust_core import SVM, ActiveLearner, ConvergenceWarning
from dtrust_core.engine import smo, trainer


def train_learner(X, y, svm, is_incremental=True):
    learner = ActiveLearner(X, "margin", svm)
    for rows in np.arange(len(y))[:, None] if is_incremental else [np.arange(len(y))]:
        learner.teach(rows, y[rows])
    return learner


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("class_count", [2, 4])
@pytest.mark.parametrize("C", [0.1, 10, 100])
@pytest.mark.parametrize("is_incremental", [True, False])
def test_decision_values_match_libsvm(kernel, class_count, C, is_incremental):
    X, y = make_clusters(1, 61, class_count)
    points, svm = make_clusters(2)[0], SVM(C, kernel, 1.5, tol=1e-8)
    weights, offsets = fit_libsvm(svm, X, y, tol=1e-5)  # it needs seconds for a smaller tolerance
    expected = compute_gram(svm, points, X) @ weights.T + offsets
    # libsvm keeps its kernel in single precision
    assert train_learner(X, y, svm, is_incremental).decision_function(points) == pytest.approx(
        expected, abs=2e-3
    )


def assert_optimal(learner, X, y, svm):
    model = learner.model
    K = compute_gram(svm, X, X)
    for m, (weights, offset) in enumerate(zip(model.weights, model.offsets, strict=True)):
        t = np.where(y == m, 1, -1)
        duals, margins = weights * t, t * (K @ weights + offset)
        assert ((duals >= 0) & (duals <= svm.C)).all()
        assert abs(weights.sum()) < 1e-8 * svm.C
        assert (margins[duals < svm.C] > 1 - 1.01 * svm.tol).all()
        assert (margins[duals > 0] < 1 + 1.01 * svm.tol).all()
        gaps = np.minimum(duals, svm.C - duals)
        assert ((gaps == 0) | (gaps > 1e-13 * svm.C)).all(), "a dual is near but not at its bound"


@pytest.mark.parametrize("seed", range(40))
def test_optimality_conditions_hold(seed):
    rng = np.random.default_rng(seed)
    X, y = make_clusters(
        seed, rng.integers(10, 150), rng.integers(2, 6), rng.integers(1, 6), sigma=2
    )
    if seed % 3 == 0:
        X = X.round()  # duplicate rows, some with different labels
    svm = SVM(10 ** rng.uniform(-2, 3), rng.choice(["rbf", "linear"]), 10 ** rng.uniform(-1, 1))
    assert_optimal(train_learner(X, y, svm, is_incremental=seed % 4 > 0), X, y, svm)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("kernel", "C"), [("rbf", 10), ("linear", 0.1)])
def test_a_problem_larger_than_one_block_is_solved(kernel, C):
    X, y = make_clusters(0, 3500, 2, 10, sigma=6)
    svm = SVM(C, kernel, length_scale=16)
    learner = train_learner(X, y, svm, is_incremental=False)
    assert len(learner.model.support_pool_indices) > smo.MAX_BLOCK_SIZE
    assert_optimal(learner, X, y, svm)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_sparse_and_dense_inputs_give_equal_decisions(kernel):
    X, y = make_clusters(3, 40, feature_count=8)
    X[X < 0.5] = 0
    svm = SVM(kernel=kernel, tol=1e-9)
    expected = train_learner(X, y, svm).decision_function(X)
    csc = sparse.csc_array(X)
    for pool, points in [(sparse.csr_matrix(X), X), (X, sparse.coo_array(X)), (csc, csc)]:
        assert train_learner(pool, y, svm).decision_function(points) == pytest.approx(
            expected, abs=1e-6
        )


def test_features_far_from_the_origin_keep_their_precision():
    X, y = make_clusters(4, 40)
    svm = SVM(length_scale=1, tol=1e-8)
    shifted = train_learner(X + 1e9, y, svm).decision_function(X + 1e9)
    assert shifted == pytest.approx(train_learner(X, y, svm).decision_function(X), abs=1e-4)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("make_matrix", [np.array, sparse.csr_array])
def test_an_outlier_or_a_large_constant_column_does_not_change_the_model(kernel, make_matrix):
    X, y = make_clusters(4, 60)
    svm, features = SVM(kernel=kernel, length_scale=1, tol=1e-8), np.c_[X, np.full(60, 1.7e9)]
    features[-1, 0] = 1e10
    learner = ActiveLearner(make_matrix(features), "margin", svm)
    learner.teach(range(40), y[:40])
    expected = train_learner(X[:40], y[:40], svm).decision_function(X[:-1])
    assert learner.decision_function()[:-1] == pytest.approx(expected, abs=1e-5)
    assert learner.decision_function(make_matrix(features[:-1])) == pytest.approx(
        expected, abs=1e-5
    )


@pytest.mark.parametrize("make_matrix", [np.array, sparse.csr_array])
def test_rows_that_share_a_remote_value_keep_their_distances(make_matrix):
    X, y = make_clusters(4, 60, feature_count=3)
    X[::2, 0] = 1e10
    svm = SVM(length_scale=1, tol=1e-8)
    weights, offsets = fit_libsvm(svm, X, y)
    expected = compute_gram(svm, X, X) @ weights.T + offsets
    assert train_learner(make_matrix(X), y, svm).decision_function() == pytest.approx(
        expected, abs=2e-3
    )


@pytest.mark.parametrize("seed", range(6))
def test_very_large_C_converges_with_conflicting_duplicates(seed):
    X, y = make_clusters(seed, 60, 2, feature_count=4, sigma=2)
    X[50:], y[50:] = X[:10], 1 - y[:10]
    svm = SVM(1e12, length_scale=2)
    weights, offsets = fit_libsvm(
        SVM(1e6, length_scale=2), X, y
    )  # where the model no longer changes
    expected = compute_gram(svm, X, X) @ weights.T + offsets
    assert train_learner(X, y, svm, seed % 2).decision_function() == pytest.approx(
        expected, abs=0.02
    )


def test_automatic_length_scale_is_scale_equivariant():
    X, y = make_clusters(5, 40)
    small, large = (train_learner(X * unit, y, SVM(tol=1e-9)) for unit in (1e-6, 1e6))
    assert small.decision_function() == pytest.approx(large.decision_function(), abs=1e-6)


def test_the_iteration_cap_is_reported(monkeypatch):
    monkeypatch.setattr(trainer, "MAX_ITERATIONS", 2)
    with pytest.warns(ConvergenceWarning, match="iteration cap"):
        train_learner(*make_clusters(0), SVM(), is_incremental=False)
