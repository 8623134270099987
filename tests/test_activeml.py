"""The scikit-activeml adapter, in that library's own query loop."""

import numpy as np
import pytest
from oracles import make_clusters
from skactiveml.classifier import ParzenWindowClassifier
from skactiveml.pool import SubSamplingWrapper
from skactiveml.pool.multiannotator import SingleAnnotatorWrapper
from skactiveml.utils import call_func
from sklearn.base import clone

from dtrust_core import STRATEGIES, SVM, ActiveLearner, DTrust, NothingLeftToLabel, simulate
from dtrust_core.activeml import QueryStrategy

X, true_labels = make_clusters(0, 90)
svm = SVM(length_scale=1.2)


def make_partial_labels(label_count=3):
    return np.where(np.arange(len(X)) < label_count, true_labels, np.nan)


def run_query_loop(strategy, y, cycles, batch_size=1):
    classifier, queries = ParzenWindowClassifier(classes=[0, 1, 2]), []
    for _ in range(cycles):
        rows = call_func(strategy.query, X=X, y=y, clf=classifier, batch_size=batch_size)
        y[rows] = true_labels[rows]
        classifier.fit(X, y)
        queries.extend(rows)
    return queries


@pytest.mark.parametrize("batch_size", [1, 4])
@pytest.mark.parametrize("name", STRATEGIES)
def test_query_loop_matches_simulate(name, batch_size):
    adapter = clone(QueryStrategy(name, svm, budget=20, random_state=3))
    run = simulate(X, true_labels, name, svm, [0, 1, 2], [], 20, batch_size, seed=3)
    assert run_query_loop(adapter, make_partial_labels(), 20 // batch_size, batch_size) == list(
        run.queries
    )


def test_schedule_counts_labels_and_resets_when_labels_are_removed():
    strategy, y = DTrust(lambda0=2, turning_point=5), make_partial_labels()
    adapter = QueryStrategy(strategy, svm, random_state=0)
    queries = run_query_loop(adapter, y, 10)
    for _ in range(3):
        adapter.query(X, y)
        assert adapter.learner_.criterion.lam == strategy.compute_schedule(10, 100)[0]
    assert run_query_loop(adapter, make_partial_labels(), 10) == queries


@pytest.mark.parametrize("name", STRATEGIES)
def test_utilities_follow_scikit_activeml_conventions(name):
    candidates = np.arange(20, 50)
    rows, utilities = QueryStrategy(name, svm, random_state=0).query(
        X, make_partial_labels(9), candidates, batch_size=5, return_utilities=True
    )
    assert utilities.shape == (5, len(X))
    assert list(np.nanargmax(utilities, axis=1)) == list(rows)
    for pick_index, values in enumerate(utilities):
        assert set(np.flatnonzero(np.isfinite(values))) == set(candidates) - set(rows[:pick_index])


def test_candidates_may_be_points():
    adapter, y = QueryStrategy("margin", svm), make_partial_labels(9)
    rows, utilities = adapter.query(X, y, X[40:60], return_utilities=True)
    assert utilities[0] == pytest.approx(adapter.learner_.scores()[40:60])
    assert 40 + rows == adapter.query(X, y, np.arange(40, 60))


@pytest.mark.parametrize(
    ("classes", "missing"), [(["a", "b", "c"], "?"), (["a", "b", "c"], None), ([0, 1, 2], -1)]
)
def test_missing_label_is_configurable(classes, missing):
    y = np.array([classes[label] for label in true_labels[:9]] + [missing] * (len(X) - 9))
    expected = QueryStrategy(svm=svm, random_state=0).query(X, make_partial_labels(9))
    assert QueryStrategy(svm=svm, missing_label=missing, random_state=0).query(X, y) == expected


def test_changed_data_parameters_or_labels_update_the_learner():
    adapter, y, data = QueryStrategy("margin", svm), make_partial_labels(9), X.copy()

    def assert_matches_new_learner(name):
        reference = ActiveLearner(data, name, svm)
        reference.teach(range(9), y[:9])
        utilities = adapter.query(data, y, return_utilities=True)[1][0]
        assert utilities == pytest.approx(reference.scores(), nan_ok=True)

    assert_matches_new_learner("margin")
    data[:, 0] *= 2
    assert_matches_new_learner("margin")
    y[0] = 1
    assert_matches_new_learner("margin")
    adapter.set_params(strategy="entropy")
    assert_matches_new_learner("entropy")


def test_queries_from_no_labels_until_the_pool_is_exhausted():
    adapter, y = QueryStrategy(random_state=0), make_partial_labels(0)
    with pytest.warns(UserWarning, match="batch_size"):
        assert sorted(run_query_loop(adapter, y, 5, batch_size=20)) == list(range(len(X)))
    with pytest.warns(UserWarning, match="batch_size"), pytest.raises(NothingLeftToLabel):
        adapter.query(X, y)


def test_works_in_subsampling_wrapper():
    wrapper = SubSamplingWrapper(QueryStrategy(svm=svm), max_candidates=0.3, random_state=0)
    assert len(set(wrapper.query(X, make_partial_labels(), batch_size=4)) - {0, 1, 2}) == 4


@pytest.mark.parametrize("name", STRATEGIES)
def test_works_in_single_annotator_wrapper(name):
    wrapper = SingleAnnotatorWrapper(QueryStrategy(name, svm, random_state=0), random_state=0)
    y = np.column_stack([make_partial_labels(), make_partial_labels(0)])
    for _ in range(5):
        rows, annotators = wrapper.query(X, y, batch_size=2).T
        assert np.isnan(y[rows, annotators]).all()
        y[rows, annotators] = true_labels[rows]
    assert np.isfinite(y).sum() == 13


def test_schedule_continues_across_subsamples():
    strategy, y = DTrust(lambda0=2, turning_point=5), make_partial_labels()
    adapter = QueryStrategy(strategy, random_state=0)
    wrapper = SubSamplingWrapper(adapter, 20, exclude_non_subsample=True, random_state=0)
    thresholds = []
    for step in range(10):
        rows = wrapper.query(X, y)
        y[rows] = true_labels[rows]
        assert adapter.learner_.criterion.lam == strategy.compute_schedule(step, 100)[0]
        thresholds.append(adapter.learner_.criterion.threshold)
    assert thresholds == pytest.approx(thresholds[:1] * 10, rel=1e-2)
