"""`SVM(fit_intercept=False)`, against a general optimiser and against duality."""

import numpy as np
import pytest
from oracles import compute_gram, make_clusters
from scipy import sparse
from scipy.optimize import minimize

from dtrust_core import ALHS, STRATEGIES, SVM, ActiveLearner, DTrust, InputError, simulate
from dtrust_core.bounds import OffsetFreeSVM
from dtrust_core.engine.trainer import Trainer
from dtrust_core.margins import Sweep
from dtrust_core.scenes import make_scene

pytestmark = pytest.mark.filterwarnings("error::dtrust_core.ConvergenceWarning")


def make_problem(seed):
    rng = np.random.default_rng(seed)
    X, y = make_clusters(seed, rng.integers(8, 40), rng.integers(2, 5), rng.integers(1, 5), 2)
    if seed % 3 == 0:
        X = X.round()  # duplicate rows, some with different labels
        X[0] = 0  # k(x, x) = 0 with the linear kernel
    C, length_scale = 10 ** rng.uniform(-2, 2), 10 ** rng.uniform(-0.5, 0.5)
    return X, y, SVM(C, ["rbf", "linear"][seed % 2], length_scale, 1e-9, fit_intercept=False)


def assert_primal_equals_dual(model, K, y, C, tolerance):
    """A feasible dual that attains the primal loss (eq. 4) is optimal."""
    assert not model.offsets.any()
    for m, weights in enumerate(model.weights):
        t, squared_norm = np.where(y == m, 1, -1), weights @ K @ weights
        assert ((weights * t >= 0) & (weights * t <= C)).all()
        primal = squared_norm / 2 + C * np.maximum(0, 1 - t * (K @ weights)).sum()
        assert weights @ t - squared_norm / 2 == pytest.approx(primal, rel=tolerance)


@pytest.mark.parametrize("seed", range(24))
def test_warm_started_models_match_a_general_optimiser(seed):
    X, y, svm = make_problem(seed)
    learner = ActiveLearner(sparse.csr_array(X) if seed % 4 > 1 else X, "margin", svm)
    for rows in np.arange(len(y))[:, None]:
        learner.teach(rows, y[rows])
    K = compute_gram(svm, X, X)
    assert_primal_equals_dual(learner.model, K, y, svm.C, 1e-6)
    for m, decision in enumerate(learner.classifier().compute_scores(X).T):
        t = np.where(y == m, 1, -1)
        expected = minimize(
            lambda a, Q: (a @ Q @ a / 2 - a.sum(), Q @ a - 1),
            np.zeros(len(t)),
            args=(K * np.outer(t, t),),
            jac=True,
            method="SLSQP",
            bounds=[(0, svm.C)] * len(t),
            options={"ftol": 1e-14, "maxiter": 2000},
        )
        assert decision == pytest.approx(K @ (expected.x * t), abs=1e-3)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("has_gram", [True, False])
def test_large_problems_are_solved_with_and_without_a_gram_matrix(kernel, has_gram):
    X, y = make_clusters(0, 1000, 3, sigma=2)
    svm = SVM(1, kernel, 0.5, 1e-5, fit_intercept=False)
    trainer, K = Trainer(svm, svm.build_kernel(X)), compute_gram(svm, X, X)
    for count in (900, 1000):
        model = trainer.train(np.arange(count), y[:count], 3, K[:count] if has_gram else None)
        assert_primal_equals_dual(model, K[:count, :count], y[:count], svm.C, 1e-4)


def test_a_corrected_label_and_a_sweep_over_C_stay_optimal():
    X, y, svm = make_problem(2)
    learner, K = ActiveLearner(X, "margin", svm), compute_gram(svm, X, X)
    learner.teach(range(len(y)), np.roll(y, 1))
    learner.teach(range(len(y)), y)
    assert_primal_equals_dual(learner.model, K, y, svm.C, 1e-6)
    c_values = [0.1, 1, 10]
    for C, model in zip(c_values, Sweep(X, y, svm, c_values).models, strict=True):
        assert_primal_equals_dual(model, K, y, C, 1e-4)


def test_the_linear_boundary_passes_through_a_distant_origin():
    X, y = make_clusters(0, 20, 2)
    X, svm = X + 1e4, SVM(0.01, "linear", fit_intercept=False)
    learner = ActiveLearner(X, "margin", svm)
    learner.teach(range(20), y)
    assert not learner.decision_function([[0, 0]]).any()


def test_theorem_1_uses_the_same_model():
    X, y = make_clusters(1, 30, 2, sigma=2)
    svm = SVM(length_scale=1, tol=1e-9, fit_intercept=False)
    learner = ActiveLearner(X, "margin", svm)
    learner.teach(range(30), y)
    expected = OffsetFreeSVM(X, 2 * y - 1, SVM(length_scale=1)).compute_decision(X)
    assert learner.decision_function()[:, 1] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("class_count", [2, 3])
def test_hint_svm_attains_its_primal_loss(kernel, class_count):
    X, y = make_clusters(3, 90, class_count)
    svm, strategy = SVM(5, kernel, 1.5, 1e-9, fit_intercept=False), ALHS(drop_radius=0)
    run = simulate(X, y, strategy, svm, budget=5)
    for step in run.steps:
        criterion, model = step.criterion, step.criterion.hinted_model
        points = X[run.pool[np.append(model.rows, criterion.hints.pool_indices)]]
        decisions = criterion.compute_query_decision(run.view(points))
        for m, h in enumerate(decisions):
            t, hint_weights = np.where(model.class_codes == m, 1, -1), criterion.hint_weights[m]
            weights = np.append(model.weights[m], hint_weights)
            assert h == pytest.approx(compute_gram(svm, points, points) @ weights, abs=1e-9)
            hint_slack = np.maximum(0, abs(h[len(t) :]) - strategy.epsilon)[criterion.is_active]
            label_slack = np.maximum(0, 1 - t * h[: len(t)])
            cost = criterion.c_label * label_slack.sum() + strategy.c_hint * hint_slack.sum()
            linear_term = model.weights[m] @ t - strategy.epsilon * abs(hint_weights).sum()
            assert linear_term - weights @ h / 2 == pytest.approx(weights @ h / 2 + cost, rel=1e-6)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_learns_without_an_offset(strategy):
    X, y = make_clusters(3, 90, sigma=0.3)
    run = simulate(X, y, strategy, SVM(length_scale=1, fit_intercept=False), initial=[], budget=16)
    assert len(set(run.queries)) == 16
    assert not any(step.model.offsets.any() for step in run.steps)
    assert run.accuracy[-1] > 0.9


def test_the_offset_is_why_margin_sampling_finds_rare_clusters_late():
    def compute_median_queries(strategy, fit_intercept):
        svm, counts = SVM(length_scale=1.2, fit_intercept=fit_intercept), []
        for seed in range(20):
            scene = make_scene(seed=seed)
            queries = scene.run(strategy, svm, max_steps=40, seed=seed).queries
            counts.append(scene.count_queries_to_clusters(queries, scene.rare_clusters) or np.inf)
        return np.median(counts)

    dtrust = DTrust(lambda0=2, turning_point=5)
    assert compute_median_queries("margin", True) >= 15
    assert compute_median_queries("margin", False) <= 4
    assert compute_median_queries(dtrust, True) <= 5
    assert compute_median_queries(dtrust, False) <= 4


@pytest.mark.parametrize("value", ["False", None, 0.5])
def test_fit_intercept_must_be_a_boolean(value):
    with pytest.raises(InputError, match=f"fit_intercept must be True or False, got {value!r}"):
        SVM(fit_intercept=value)
