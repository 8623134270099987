import numpy as np
import pytest
from oracles import (
    compute_dissonance,
    compute_gram,
    compute_softmax_entropy,
    compute_top_two_gap,
    fit_libsvm,
    make_clusters,
)

from dtrust_core import SVM, ActiveLearner, DTrust
from dtrust_core.engine import loops
from dtrust_core.scenes import make_scene
from dtrust_core.strategies import dtrust

PRECISE_SVM = SVM(length_scale=1.5, tol=1e-9)
SCENE_ARGUMENTS = DTrust(lambda0=2, turning_point=5), SVM(length_scale=1.2)


def evaluate_after_twenty_queries(strategy, class_count):
    """The learner's scores, and libsvm's decision values and evidence, for the unlabelled rows."""
    X, y = make_clusters(0, 80, class_count, sigma=1.5)
    label_count = class_count + 20
    learner = ActiveLearner(X, strategy, PRECISE_SVM, budget=100)
    learner.teach(range(class_count), y[:class_count])
    learner.teach(range(class_count, label_count), y[class_count:label_count])
    weights, offsets = fit_libsvm(PRECISE_SVM, X[:label_count], y[:label_count])
    K = compute_gram(PRECISE_SVM, X[label_count:], X[:label_count])
    positive_duals = np.array(
        [np.abs(weights[m]) * (y[:label_count] == m) for m in range(class_count)]
    )
    return learner.scores()[label_count:], K @ weights.T + offsets, K @ positive_duals.T, weights


@pytest.mark.parametrize("class_count", [2, 4])
@pytest.mark.parametrize("normalise", [False, True])
def test_discovery_is_equation_14(class_count, normalise):
    strategy = DTrust(eta=1e6, lambda0=2, gamma0=0.5, normalise=normalise)
    scores, decision, evidence, weights = evaluate_after_twenty_queries(strategy, class_count)
    lam, gamma = 2 - 10 * 0.01 - 10 * 0.02, 0.5 + 20 * 0.001
    scale = np.count_nonzero(weights) / class_count if normalise else 1
    expected = [
        max(D) / scale + lam * compute_top_two_gap(y) - gamma * compute_softmax_entropy(y)
        for D, y in zip(evidence, decision, strict=True)
    ]
    assert -scores == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("class_count", [2, 4])
def test_ranking_is_equation_18(class_count):
    scores, _, evidence, _ = evaluate_after_twenty_queries(DTrust(eta=0.01), class_count)
    assert scores == pytest.approx([compute_dissonance(D) for D in evidence], abs=1e-3)


@pytest.mark.parametrize(
    ("name", "formula"),
    [("margin", lambda y: -compute_top_two_gap(y)), ("entropy", compute_softmax_entropy)],
)
def test_uncertainty_scores(name, formula):
    scores, decision, _, _ = evaluate_after_twenty_queries(name, 4)
    assert scores == pytest.approx([formula(y) for y in decision], abs=1e-3)


@pytest.mark.parametrize("class_count", [1, 2, 3, 11])
@pytest.mark.parametrize("scale", [1, 1e-200])
def test_literal_and_compiled_f_rank_match_the_oracle(class_count, scale):
    rng = np.random.default_rng(class_count)
    shape = class_count, 203
    D = rng.lognormal(sigma=3, size=shape) * rng.choice([0, 1, 1, 1], shape)
    expected = scale * np.array([compute_dissonance(column) for column in D.T])
    assert dtrust.compute_f_rank(scale * D) == pytest.approx(expected, rel=1e-6, abs=scale * 1e-9)
    D *= scale * rng.choice([-1, 1, 1], shape)  # the linear kernel's evidence can be negative
    np.testing.assert_allclose(
        loops.compute_f_rank(D), dtrust.compute_f_rank(D), rtol=1e-9, atol=scale * 1e-30
    )


def test_cached_evidence_is_equation_11():
    X, y = make_clusters(0, 80)
    learner = ActiveLearner(X, "dtrust", PRECISE_SVM)
    for rows in np.split(np.arange(30), [3, 4, 20]):
        learner.teach(rows, y[rows])
        model = learner.model
        t = np.where(y[model.rows] == np.arange(3)[:, None], 1, -1)
        expected = dtrust.compute_evidence(
            model.duals, t, compute_gram(PRECISE_SVM, X[model.rows], X)
        )
        assert learner.pool.view.evidence(model) == pytest.approx(expected)


@pytest.mark.parametrize("compute_f_rank", [dtrust.compute_f_rank, loops.compute_f_rank])
def test_underflowing_evidence_ranks_zero(compute_f_rank):
    evidence = np.array([[0, 5e-324, 3, 2], [0, 5e-324, 0, 2], [0, 0, 0, 0]], float)
    assert compute_f_rank(evidence) == pytest.approx([0, 0, 0, 4])


def test_the_schedule_is_equations_15_and_16():
    strategy, lam = DTrust(gamma0=0.3), 1.0
    for step in range(100):
        gamma = 0 if step <= 10 else 0.3 + 0.001 * step
        assert strategy.compute_schedule(step, budget=100) == pytest.approx((lam, gamma))
        lam = max(lam - (0.01 if step < 10 else 0.02), 0)


def test_the_transition_is_tested_at_every_step():
    run = make_scene().run(*SCENE_ARGUMENTS)
    means = np.array([step.model.duals[step.model.duals > 0].mean() for step in run.steps])
    is_ranking = [step.criterion.is_ranking for step in run.steps]
    assert is_ranking == list(means > 1.5 * means[0])
    assert not is_ranking[0]
    assert is_ranking[-1]


def test_discovery_finds_rare_clusters_sooner_than_margin():
    for seed in range(10):
        scene = make_scene(seed=seed)
        query_count = scene.count_queries_to_clusters(scene.run(*SCENE_ARGUMENTS).queries)
        assert query_count <= 8
        assert query_count < (
            scene.count_queries_to_clusters(scene.run("margin", SCENE_ARGUMENTS[1]).queries) or 101
        )


def test_discovery_oversamples_outliers():
    scene = make_scene("outliers")
    early_queries = scene.run(*SCENE_ARGUMENTS).queries[:10]
    share_of_pool = np.sum(scene.clusters == -1) / (len(scene.y) - len(scene.test))
    assert np.mean(scene.clusters[early_queries] == -1) > 3 * share_of_pool
