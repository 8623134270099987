"""D-TRUST's phases alone, and its two repairs."""

import numpy as np
import pytest
from oracles import make_clusters
from scipy.spatial.distance import cdist

from dtrust_core import SVM, ActiveLearner, DTrust, DTrustPlus, InputError
from dtrust_core.experiments.summary import compute_t_interval
from dtrust_core.scenes import make_scene

PAGE_DEFAULTS = {"lambda0": 2, "turning_point": 5}


def run_seeds(scene, strategy, seed_count=20):
    datasets = [make_scene(scene, seed) for seed in range(seed_count)]
    return [
        (data, data.run(strategy, SVM(length_scale=1.2), seed=seed))
        for seed, data in enumerate(datasets)
    ]


def compute_areas(scene, strategy):
    return np.array([100 * run.accuracy.mean() for _, run in run_seeds(scene, strategy)])


@pytest.mark.parametrize("phases", ["discover", "rank"])
@pytest.mark.parametrize("class_count", [2, 4])
def test_score_matches_its_definition(phases, class_count):
    X, y = make_clusters(3, 60, class_count)
    learner = ActiveLearner(X, DTrustPlus(lambda0=0.7, phases=phases), SVM(length_scale=1.5))
    learner.teach(range(12), y[:12])
    K, duals = np.exp(-cdist(X, X, "sqeuclidean") / 4.5), learner.model.duals
    D = np.array([duals[m] * (y[:12] == m) @ K[:12] for m in range(class_count)])
    sorted_decision = np.sort(learner.decision_function(), axis=1)
    cost = sorted_decision[:, -1] - sorted_decision[:, -2]
    if phases == "discover":
        cost, share = D.max(axis=0) + 0.7 * cost, 1
    else:
        share = sum(
            D[t] * (np.delete(D * 2 * np.minimum(D, D[t]) / (D + D[t]), t, 0).sum(axis=0))
            / np.delete(D, t, 0).sum(axis=0)
            for t in range(class_count)
        ) / D.sum(axis=0)  # fmt: skip
    w = share * np.exp(-(cost - cost.min()) / (cost - cost.min()).mean()) * np.sqrt(K.mean(axis=1))
    c = K[:12].max(axis=0)
    expected = np.maximum(K - c, 0) @ w / (w @ (1 - c))
    assert learner.scores()[12:] == pytest.approx(expected[12:], rel=1e-5)


def test_dtrust_plus_without_repairs_equals_dtrust():
    unrepaired = DTrustPlus(repair_discovery=False, repair_ranking=False)
    [(_, first_run)], [(_, second_run)] = (
        run_seeds("figure-1", strategy, 1) for strategy in (unrepaired, "dtrust")
    )
    assert first_run.queries.tolist() == second_run.queries.tolist()


def test_one_phase_alone_never_switches():
    for phases in ("discover", "rank"):
        [(_, run)] = run_seeds("figure-1", DTrust(phases=phases), 1)
        assert {step.criterion.is_ranking for step in run.steps} == {phases == "rank"}
    with pytest.raises(InputError, match="phases must be"):
        DTrust(phases="ranking")


def test_both_phases_beat_either_alone_on_their_scene():
    both = compute_areas("both-phases", DTrust(**PAGE_DEFAULTS))
    for phases in ("discover", "rank"):
        assert (
            compute_t_interval(
                both - compute_areas("both-phases", DTrust(**PAGE_DEFAULTS, phases=phases))
            ).low
            > 1
        )


def test_dtrust_plus_beats_margin_and_finds_the_clusters_of_figure_1():
    assert (
        compute_areas("figure-1", "dtrust-plus").mean() > compute_areas("figure-1", "margin").mean()
    )
    query_counts = [
        data.count_queries_to_clusters(run.queries) or 999
        for data, run in run_seeds("figure-1", "dtrust-plus")
    ]
    assert np.median(query_counts) <= 6


def test_repaired_discovery_queries_fewer_outliers():
    def count_outlier_queries(strategy):
        return np.mean(
            [
                (data.clusters[run.queries[:20]] < 0).sum()
                for data, run in run_seeds("outliers", strategy, 8)
            ]
        )

    assert count_outlier_queries("dtrust-plus") < count_outlier_queries("dtrust") / 3
