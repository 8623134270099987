from dataclasses import replace

import distributed
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, recall_score
from sklearn.neighbors import KNeighborsClassifier

from dtrust_core import STRATEGIES, SVM, ActiveLearner
from dtrust_core.experiments import (
    Experiment,
    Results,
    Summary,
    Variant,
    against_random,
    estimate_cost,
    experiment,
    format_selection_bias_note,
    named_source,
    run,
    table_source,
    verdict,
)
from dtrust_core.experiments.experiment import Task, Trial
from dtrust_core.experiments.scoring import Scores
from dtrust_core.recovery import find_pool_support_vectors
from dtrust_ui.comparison.report import format_conditions, format_table

SCENE_SOURCE = named_source("figure-1", majority=60, minority=15)


def make_experiment(source=SCENE_SOURCE, names=("margin", "dtrust"), **options):
    return Experiment(source, against_random(names), **{"budget": 12, "seeds": 3, **options})


def build_table_without_times(results):
    return Summary(results).table.drop(columns="ms_per_query")


def make_summary(**curves):
    """Summarise given accuracies, in percent: for each variant, a curve or constant per seed."""
    variant, scale = against_random([])["Random"], np.full(3, 0.01)
    experiment = Experiment(SCENE_SOURCE, dict.fromkeys(curves, variant), budget=2)
    outcomes = [
        Trial(
            Task(seed, name),
            np.arange(5),
            np.arange(3),
            Scores(scale * curve, scale, scale),
            None,
            1.0,
        )
        for name, per_seed in curves.items()
        for seed, curve in enumerate(per_seed)
    ]
    return Summary(Results(experiment, outcomes))


@pytest.fixture(scope="module")
def results():
    return run(make_experiment())


def test_initial_labels_depend_on_the_seed_and_not_on_the_strategy():
    trials = run(make_experiment(named_source("iris"))).trials
    initial_labels = [
        {tuple(trials[name][seed].labelled_indices[:3]) for name in trials} for seed in range(3)
    ]
    assert [len(labels) for labels in initial_labels] == [1, 1, 1]
    assert len(set.union(*initial_labels)) == 3


def test_the_table_agrees_with_plain_runs_and_scipy(results):
    scenes = [SCENE_SOURCE(seed) for seed in range(3)]
    margin, random = (
        [scene.run(name, budget=12, seed=seed) for seed, scene in enumerate(scenes)]
        for name in ("margin", "random")
    )
    areas = [[100 * scene_run.accuracy.mean() for scene_run in runs] for runs in (margin, random)]
    percentages = []
    for scene, scene_run in zip(scenes, margin, strict=True):
        support, labelled = (
            set(find_pool_support_vectors(scene)),
            {*scene_run.initial, *scene_run.queries},
        )
        percentages.append([100 * len(support & labelled) / len(s) for s in (labelled, support)])

    row = Summary(results).table.set_index("name").loc["Margin"]
    assert row.area == pytest.approx(np.mean(areas[0]))
    interval = stats.ttest_rel(*areas).confidence_interval()
    assert (row.difference_low, row.difference_high) == pytest.approx(interval)
    assert row.target == pytest.approx(
        100 * np.mean([scene_run.accuracy[-1] for scene_run in random])
    )
    assert [row.sv_precision, row.sv_recall] == pytest.approx(np.mean(percentages, axis=0))


def test_queries_to_all_clusters_is_a_median_that_includes_infinity(results):
    table = Summary(results).table.set_index("name")["queries_to_all_clusters"]
    counts = [
        SCENE_SOURCE(seed).count_queries_to_clusters(
            SCENE_SOURCE(seed).run("dtrust", budget=12, seed=seed).queries
        )
        for seed in range(3)
    ]
    assert table["D-TRUST"] == np.median(counts)
    short_table = Summary(
        run(make_experiment(budget=2))
    ).table  # there are three clusters left to find
    assert np.isinf(short_table["queries_to_all_clusters"]).all()


def test_labels_to_target_includes_initial_labels_and_unreached_targets():
    early, late, never = np.array([[50, 90, 70], [50, 60, 80], [50, 60, 70]])
    summary = make_summary(
        Random=[80] * 3, Mostly=[early, late, never], Seldom=[early, never, never]
    )
    counts = summary.table.set_index("name")["labels_to_target"]
    assert counts.to_dict() == {"Random": 3, "Mostly": 5, "Seldom": np.inf}


@pytest.mark.parametrize(
    ("areas", "expected"),
    [
        # With this variance between seeds, only a paired test detects a difference of 1.
        ({"A": [51, 71.1, 90.9]}, "A leads Random by 1.0 points (95% interval 0.8 to 1.2)."),
        ({"A": [55, 67, 91]}, "(95% interval −8.9 to 10.9), which is within noise."),
        ({"A": [55, 75.1, 95], "B": [56, 72, 94]}, "but its lead over B is within noise."),
        ({"A": [55, 75.1, 95], "B": [45, 65, 85.1]}, "the others; B does worse than Random."),
        ({"A": [48, 68.1, 87.9]}, "Nothing beats Random: the nearest, A, is 2.0 points behind"),
        ({"A": [50, 70, 90]}, "All tie with Random"),
        ({"A": [99]}, "by 49.0 points, but one seed gives no interval"),
        ({}, "nothing to compare"),
    ],
)
def test_the_verdict_claims_what_the_intervals_allow(areas, expected):
    assert expected in verdict(make_summary(Random=[50, 70, 90], **areas))


def test_selection_bias_note_requires_three_variants():
    assert "best of 3" in format_selection_bias_note(
        make_summary(Random=[1, 2], A=[3, 4], B=[5, 6])
    )
    assert not format_selection_bias_note(make_summary(Random=[1, 2], A=[3, 4]))


def test_partial_results_compare_complete_seeds_and_export_every_run(results):
    partial_results = Results(results.experiment, results.outcomes[:-1])
    pd.testing.assert_frame_equal(
        build_table_without_times(partial_results),
        build_table_without_times(run(make_experiment(seeds=2))),
    )
    assert Summary(partial_results).build_curves_table().groupby(["name", "seed"]).ngroups == 8
    with pytest.raises(ValueError, match="too few runs"):
        Summary(Results(results.experiment, results.outcomes[:1]))


@pytest.mark.parametrize(
    ("scorer", "model"),
    [("logistic", LogisticRegression()), ("knn", KNeighborsClassifier(weights="distance"))],
)
@pytest.mark.parametrize("matrix_type", [np.array, sparse.csr_matrix])
def test_another_classifier_is_scored_on_the_same_picks(scorer, model, matrix_type):
    data = named_source("digits")(0)
    source = table_source("digits", matrix_type(data.X[:200]), data.y[:200].tolist())
    svm_trial, other_trial = (
        run(make_experiment(source, ["margin"], seeds=1, batch_size=5, scorer=name)).trials[
            "Margin"
        ][0]
        for name in ("svm", scorer)
    )
    assert np.array_equal(svm_trial.labelled_indices, other_trial.labelled_indices)
    assert other_trial.query_counts.tolist() == [0, 5, 10, 12]
    train_indices, test_indices = svm_trial.labelled_indices[:15], source(0).test
    expected = model.fit(data.X[train_indices], data.y[train_indices]).score(
        data.X[test_indices], data.y[test_indices]
    )
    assert other_trial.scores.accuracy[1] == pytest.approx(expected)
    assert not np.array_equal(svm_trial.scores.accuracy, other_trial.scores.accuracy)


def test_support_vectors_are_found_once_a_seed_and_not_for_a_large_pool(monkeypatch):
    fits = []
    monkeypatch.setattr(
        experiment, "find_pool_support_vectors", lambda data, svm: fits.append(data) or data.initial
    )
    run(make_experiment())
    assert len(fits) == 3
    assert (
        build_table_without_times(run(make_experiment(max_support_pool_size=50)))["sv_recall"]
        .isna()
        .all()
    )
    assert len(fits) == 3


def test_results_do_not_depend_on_the_workers(results):
    pd.testing.assert_frame_equal(
        build_table_without_times(run(make_experiment(), workers=2)),
        build_table_without_times(results),
    )


def test_a_dask_cluster_gives_the_same_results(results):
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, processes=False, **options) as cluster:
        cluster_results = run(make_experiment(), dask=cluster.scheduler_address)
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) >= 12
    pd.testing.assert_frame_equal(
        build_table_without_times(cluster_results), build_table_without_times(results)
    )


def test_unlabelled_rows_and_singleton_classes_are_noted_and_the_pool_caps_the_budget():
    X = np.random.default_rng(0).normal(size=(24, 3))
    experiment = make_experiment(
        table_source("t", X, ["a", "b"] * 10 + ["c", None, None, None]), budget=99
    )
    assert "no label: 3." in experiment.data.note
    assert "never tested: 1." in experiment.data.note
    assert Summary(run(experiment)).query_counts[-1] == experiment.query_count == 21 - 6 - 3


@pytest.mark.parametrize(
    ("make_request", "expected"),
    [
        (
            lambda: make_experiment(table_source("t", np.eye(3), list("abc"))),
            "test set of 't' is empty",
        ),
        (
            lambda: make_experiment(table_source("t", np.eye(4), list("aabb"))),
            "no row left to query: all 2 pool rows",
        ),
        (lambda: table_source("t", np.eye(3), ["a", "a", None]), "two classes"),
        (lambda: table_source("t", np.eye(3), list("ab")), r"one entry per row of X \(3\), got 2"),
        (lambda: named_source("iris", overlap=2), "not a scene"),
        (lambda: make_experiment(scorer="forest"), "scorer must be one of .*, got 'forest'"),
        (lambda: make_experiment(seeds=0), "seeds must be at least 1"),
        (lambda: run(make_experiment(), workers=0), "workers must be at least 1"),
    ],
)
def test_invalid_arguments_raise_with_their_cause(make_request, expected):
    with pytest.raises(ValueError, match=expected):
        make_request()


def test_cost_estimate_increases_with_each_cost_factor():
    base = make_experiment(names=["margin"])
    expensive_variants = {"a": Variant(STRATEGIES["margin"](), SVM(1000, "linear"))} | dict(
        base.variants
    )
    changes = {"seeds": 9, "budget": 99, "scorer": "knn", "source": named_source("digits")}
    for name, value in (changes | {"variants": expensive_variants}).items():
        assert (
            estimate_cost(replace(base, **{name: value})).seconds > estimate_cost(base).seconds
        ), name
    assert estimate_cost(replace(base, batch_size=4)).seconds < estimate_cost(base).seconds


@pytest.mark.parametrize("scorer", ["svm", "knn"])
def test_imbalanced_classes_are_ranked_by_balanced_accuracy(scorer):
    rng = np.random.default_rng(0)
    y = (np.arange(1000) < 10).astype(int)
    source = table_source("rare", rng.normal(size=(1000, 4)) + 1.2 * y[:, None], y)
    results = run(Experiment(source, against_random(["margin"]), budget=15, scorer=scorer))
    summary = Summary(results)
    assert "points of balanced accuracy" in verdict(summary)
    assert "verdict is on balanced accuracy" in format_conditions(summary)
    assert {"Balanced area", "Rarest class"} <= set(format_table(summary))
    assert summary.table["balanced_area"].is_monotonic_decreasing
    assert (summary.table["final_accuracy"] > summary.table["final_balanced_accuracy"] + 10).all()
    if scorer == "svm":
        trial, data = results.trials["Margin"][0], source(0)
        learner = ActiveLearner(data.X[data.pool], "random")
        learner.teach(np.searchsorted(data.pool, trial.labelled_indices), y[trial.labelled_indices])
        y_true, y_predicted = y[data.test], learner.predict(data.X[data.test])
        assert trial.scores.balanced_accuracy[-1] == pytest.approx(
            balanced_accuracy_score(y_true, y_predicted)
        )
        assert trial.scores.rarest_recall[-1] == pytest.approx(recall_score(y_true, y_predicted))
