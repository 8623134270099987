"""The figures on where active learning goes wrong, against scikit-learn and plain loops."""

import numpy as np
import pytest
from demo_helpers import build_result
from scipy.spatial.distance import cdist, pdist
from sklearn.svm import SVC

from dtrust_core import SVM
from dtrust_core.scenes import make_scene
from dtrust_ui.demos.figures import batch_picks, cold_start, sampling_bias, stopping_rule
from dtrust_ui.demos.registry import FIGURES


def fit_oracle(run, query_count):
    rows = np.append(run.initial, run.queries[:query_count])
    return SVC(C=10, gamma=1 / (2 * 1.2**2)).fit(run.data.X[rows], run.data.y[rows])


def test_each_query_is_predicted_before_its_label_is_known():
    run = sampling_bias.simulate_run("random", sampling_bias.HIDDEN_X.default, 1)
    X, y = run.data.X, run.data.y
    is_correct = [
        fit_oracle(run, count).predict(X[[row]])[0] == y[row]
        for count, row in enumerate(run.queries)
    ]
    metrics = build_result(FIGURES["accuracy_estimates"], strategy="random", seed=1).metrics
    assert metrics["queried"][0] == round(100 * np.mean(is_correct))
    expected = 100 * fit_oracle(run, 30).score(X[run.test], y[run.test])
    assert metrics["true"][0] == pytest.approx(expected, abs=0.7)


def test_every_fourth_query_is_the_farthest_from_all_labels():
    run = sampling_bias.simulate_run("exploring", -2.2, 0)
    X = run.data.X
    for count in range(3, 30, 4):
        labelled = np.append(run.initial, run.queries[:count])
        assert run.queries[count] == run.pool[cdist(X[run.pool], X[labelled]).min(axis=1).argmax()]


def test_spaced_batch_skips_only_points_near_a_better_pick():
    rng = np.random.default_rng(0)
    xy, scores = rng.normal(size=(200, 2)), rng.random(200)
    top_indices = np.argsort(-scores)[: batch_picks.BATCH_SIZE]
    assert batch_picks.select_spaced_batch(xy, scores, 0).tolist() == top_indices.tolist()
    picks = batch_picks.select_spaced_batch(xy, scores, 0.8)
    assert pdist(xy[picks]).min() > 0.8
    for index in np.flatnonzero(scores > scores[picks[-1]]):
        assert cdist(xy[[index]], xy[picks[scores[picks] >= scores[index]]]).min() <= 0.8


def test_changed_predictions_match_retrained_models():
    run, changes = stopping_rule.get_run("moons", "margin", "rbf", 0)
    predictions = [fit_oracle(run, count).predict(run.data.X[run.pool]) for count in range(13)]
    assert changes[:12] == pytest.approx(
        np.abs(np.diff(predictions, axis=0)).mean(axis=1), abs=0.01
    )


@pytest.mark.parametrize(
    ("changes", "expected"), [([0, 0, 0, 1], 3), ([1, 0, 0, 1, 0, 0, 0], 7), ([0, 0, 1, 0], None)]
)
def test_stopping_needs_three_consecutive_stable_queries(changes, expected):
    assert stopping_rule.find_stop_count(np.array(changes), 0.5) == expected


def test_cold_start_uses_the_stated_pool_size():
    data = cold_start.load_digits(0)
    assert len(data.pool) == cold_start.DIGITS_POOL_SIZE
    assert np.isin(data.initial, data.pool).all()


def test_density_weighting_reaches_rare_clusters_later_than_random_labels():
    """The last screen of the lesson on wrong labels and outliers states this."""

    def count_queries(strategy, seed):
        data = make_scene("figure-1", seed)
        run = data.run(strategy, SVM(10, length_scale=1.2), 30, seed=seed)
        is_rare = np.isin(data.clusters[run.queries], data.rare_clusters)
        return np.append(is_rare, True).argmax()

    later_count = sum(
        count_queries("density-weighted", seed) > count_queries("random", seed)
        for seed in range(20)
    )
    assert later_count > 15
