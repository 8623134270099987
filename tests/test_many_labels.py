"""More labels than a kernel matrix could hold, with the limits lowered to match small data."""

import tracemalloc

import numpy as np
import pytest
from oracles import compute_gram, fit_libsvm, make_clusters

from dtrust_core import STRATEGIES, SVM, ActiveLearner
from dtrust_core.engine import cholesky, decomposition, kernel_cache
from dtrust_core.strategies import alhs


@pytest.fixture
def low_limits(monkeypatch):
    for module in (kernel_cache, cholesky, alhs):
        monkeypatch.setattr(module, "MAX_GRAM_LABELS", 40)
    monkeypatch.setattr(kernel_cache, "MAX_CACHED_VALUES", 0)
    monkeypatch.setattr(decomposition, "MIN_WORKING_SET", 20)
    monkeypatch.setattr(decomposition, "MAX_WORKING_SET", 60)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("class_count", [2, 4])
def test_decomposition_matches_libsvm(low_limits, kernel, class_count):
    X, y = make_clusters(1, 260, class_count, feature_count=3, sigma=1.5)
    svm = SVM(1, kernel, 1.5, tol=1e-6)
    learner = ActiveLearner(X, "dtrust", svm)
    learner.teach([3], [1 - y[3] % 2])
    for rows in (range(4, 30), range(30, 200), range(4), [200], [201]):
        learner.teach(rows, y[rows])
        learner.scores()
    weights, offsets = fit_libsvm(svm, X[:202], y[:202], tol=1e-5)
    K = compute_gram(svm, X, X[:202])
    assert learner.decision_function() == pytest.approx(K @ weights.T + offsets, abs=2e-3)
    evidence = learner.pool.view.evidence(learner.model)
    expected_evidence = np.maximum(learner.model.weights, 0) @ compute_gram(
        svm, X[learner.model.rows], X
    )
    assert evidence == pytest.approx(expected_evidence)


@pytest.mark.parametrize("class_count", [1, 3])
@pytest.mark.parametrize("name", STRATEGIES)
def test_every_strategy_queries_beyond_the_gram_limit(low_limits, name, class_count):
    X, y = make_clusters(0, 200, class_count)
    learner = ActiveLearner(X, name)
    learner.teach(range(120), y[:120])
    for _ in range(3):
        scores, rows = learner.scores(), learner.query(4)
        assert scores[rows[0]] == np.nanmax(scores)
        assert len({*rows} - {*learner.model.rows}) == 4
        learner.teach(rows, y[rows])


def test_memory_is_far_below_the_square_of_the_labels():
    X, y = make_clusters(0, 12_000, 2, feature_count=4, sigma=1.5)
    learner = ActiveLearner(X, "margin")
    tracemalloc.start()
    learner.teach(range(11_000), y[:11_000])
    learner.query()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 11_000**2 * 8 / 4
