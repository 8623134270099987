import numpy as np
import pytest
from oracles import compute_gram, compute_top_two_gap, make_clusters
from scipy.spatial.distance import cdist
from sklearn.svm import SVR

from dtrust_core import ALHS, SVM, ActiveLearner, simulate
from dtrust_core.scenes import make_scene
from dtrust_core.strategies.alhs import MAX_HINTS


def predict_with_svr_oracle(svm, strategy, X, labelled, t, hints, tube_width=50):
    rows = np.concatenate([labelled, hints, hints])
    hint_targets = np.full(len(hints), tube_width - strategy.epsilon)
    c_label = max(len(hints) / len(labelled), 1) * strategy.c_hint
    costs = [c_label] * len(labelled) + [strategy.c_hint] * 2 * len(hints)
    svr = SVR(kernel="precomputed", C=1, epsilon=tube_width, tol=1e-5)
    svr.fit(
        compute_gram(svm, X[rows], X[rows]),
        np.concatenate([t * (1 + tube_width), -hint_targets, hint_targets]),
        costs,
    )
    return svr.predict(compute_gram(svm, X, X[rows]))


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("class_count", [2, 3])
def test_warm_started_hinted_values_match_the_svr_oracle(kernel, class_count):
    X, y = make_clusters(1, 90, class_count)
    svm, strategy = SVM(5, kernel, 1.5, tol=1e-8), ALHS(c_hint=0.7, epsilon=0.15)
    run = simulate(X, y, strategy, svm, range(class_count), test=[], budget=8)
    view = run.view(X)
    for step in run.steps:
        criterion, labelled = step.criterion, step.model.rows
        hints = criterion.hints.pool_indices[criterion.is_active]
        expected = np.array(
            [
                predict_with_svr_oracle(
                    svm, strategy, X, labelled, np.where(y[labelled] == m, 1, -1), hints
                )
                for m in range(class_count)
            ]
        )
        assert criterion.compute_query_decision(view) == pytest.approx(expected, abs=2e-3)
        assert criterion.score(view) == pytest.approx(
            [-compute_top_two_gap(v) for v in expected.T], abs=4e-3
        )


@pytest.mark.parametrize("strategy", [ALHS(c_hint=0), ALHS(hint_share=0), ALHS(stop_after=0)])
def test_alhs_without_hints_equals_margin_sampling(strategy):
    X, y = make_clusters(2)
    hinted, margin = ActiveLearner(X, strategy), ActiveLearner(X, "margin")
    for learner in (hinted, margin):
        learner.teach(range(12), y[:12])
    np.testing.assert_array_equal(hinted.scores(), margin.scores())


@pytest.mark.parametrize("radius", [0, 0.8])
def test_hints_are_dropped_near_labels_and_all_after_T(radius):
    X, y = make_clusters(3, 203)
    run = simulate(X, y, ALHS(drop_radius=radius, stop_after=6), None, range(3), [], budget=8)
    for index, step in enumerate(run.steps):
        hints = step.criterion.hints.pool_indices
        assert len(set(hints)) == 100
        nearest = cdist(X[hints], X[step.model.rows]).min(axis=1)
        assert list(step.criterion.is_active) == list((nearest > radius) & (index < 6))


def test_hints_are_capped():
    X, y = make_clusters(0, 5000, 2)
    learner = ActiveLearner(X, ALHS(hint_share=1))
    learner.teach([0, 1], y[:2])
    assert len(learner.criterion.hints.pool_indices) == MAX_HINTS


def test_alhs_finds_the_far_cluster_for_most_seeds():
    success_count = 0
    for seed in range(20):
        scene, svm = make_scene("far-cluster", seed), SVM(5, "linear")
        hinted, margin = (scene.run(name, svm, 30, seed=seed) for name in ("alhs", "margin"))
        success_count += (
            (scene.count_queries_to_clusters(hinted.queries) or 31) <= 5
            and scene.count_queries_to_clusters(margin.queries) is None
            and hinted.accuracy[-1] > margin.accuracy[-1] + 0.05
        )
    assert success_count >= 18


@pytest.mark.parametrize(
    "invalid_parameters",
    [
        {"c_hint": -1},
        {"epsilon": -0.1},
        {"hint_share": 1.5},
        {"drop_radius": -1},
        {"stop_after": 2.5},
    ],
)
def test_invalid_parameter_is_named_in_the_error(invalid_parameters):
    with pytest.raises(ValueError, match=next(iter(invalid_parameters))):
        ALHS(**invalid_parameters)
