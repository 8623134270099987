"""The other strategies, against scikit-activeml or reference implementations."""

import numpy as np
import pytest
import skactiveml.pool
from oracles import compute_gram, compute_top_two_gap, fit_libsvm, make_clusters
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import entropy

from dtrust_core import SVM, ActiveLearner, recovery
from dtrust_core.datasets import load_bundled
from dtrust_core.scenes import make_scene
from dtrust_core.strategies import max_herding

RBF, LINEAR = SVM(length_scale=1.5, tol=1e-8), SVM(kernel="linear", tol=1e-8)
GAMMA = {"gamma": 0.5 / 1.5**2}
parametrize_kernels = pytest.mark.parametrize("svm", [RBF, LINEAR], ids=["rbf", "linear"])


def make_learner(X, y, name, svm=RBF, initial_count=6, query_count=8):
    learner = ActiveLearner(X, name, svm)
    learner.teach(range(initial_count), y[:initial_count])
    for _ in range(query_count):
        row = learner.query()
        learner.teach(row, y[row])
    return learner


def mask_unlabelled(learner, y):
    return np.where(np.isnan(learner.scores()), y, np.nan)


@parametrize_kernels
@pytest.mark.parametrize("class_count", [2, 4])
def test_quire_matches_scikit_activeml(svm, class_count):
    X, y = make_clusters(0, 60, class_count)
    learner = make_learner(X, y, "quire", svm)
    kernel_parameters = GAMMA if svm is RBF else {}
    reference = skactiveml.pool.Quire(
        np.arange(class_count), metric=svm.kernel, metric_dict=kernel_parameters
    )
    rows, utilities = reference.query(
        X, mask_unlabelled(learner, y), batch_size=4, return_utilities=True
    )
    assert learner.scores() == pytest.approx(utilities[0], rel=1e-9, nan_ok=True)
    assert list(learner.query(4)) == list(rows)


@pytest.mark.parametrize(("initial_count", "query_count"), [(0, 0), (6, 8)])
def test_max_herding_matches_scikit_activeml(initial_count, query_count):
    X, y = make_clusters(0, 300)
    learner = make_learner(
        X, y, "max-herding", initial_count=initial_count, query_count=query_count
    )
    reference = skactiveml.pool.MaxHerding(normalize_samples=False, metric_dict=GAMMA)
    rows, utilities = reference.query(
        X, mask_unlabelled(learner, y), batch_size=5, return_utilities=True
    )
    assert learner.scores() == pytest.approx(utilities[0], abs=1e-12, nan_ok=True)
    assert list(learner.query(5)) == list(rows)


def test_sampled_max_herding_approximates_the_exact_scores(monkeypatch):
    X, y = make_clusters(0, 2000)
    exact = make_learner(X, y, "max-herding", query_count=0).scores()[6:]
    monkeypatch.setattr(max_herding, "MAX_KERNEL_VALUES", 0)
    sampled = make_learner(X, y, "max-herding", query_count=0).scores()[6:]
    assert 0 < np.abs(sampled - exact).max() < 0.3 * exact.max()


def test_graph_density_follows_its_definition():
    X, y = make_clusters(0, 80, feature_count=3)
    distances = cdist(X, X, "cityblock")
    is_edge = np.zeros((80, 80), bool)
    for row in range(80):
        nearest = np.argsort(distances[row])[1:11]
        is_edge[row, nearest] = is_edge[nearest, row] = True
    utility = np.array([np.exp(-distances[row, is_edge[row]] / 3).mean() for row in range(80)])

    learner = make_learner(X, y, "graph-density")
    for row in learner.model.rows:
        utility[is_edge[row]] -= utility[row]
        utility[row] = np.nan
    assert learner.scores() == pytest.approx(utility, nan_ok=True)
    for row in learner.query(5):
        assert row == np.nanargmax(utility)
        utility[is_edge[row]] -= utility[row]
        utility[row] = np.nan


def test_partitioned_graph_density_is_exact_away_from_cell_boundaries(monkeypatch):
    X, y = make_clusters(0, 2000)
    exact = make_learner(X, y, "graph-density", query_count=0).scores()
    monkeypatch.setattr("dtrust_core.engine.neighbours.MAX_CELL_ROWS", 600)
    partitioned = make_learner(X, y, "graph-density", query_count=0).scores()
    assert 0.6 < np.isclose(partitioned, exact, equal_nan=True).mean() < 1


def compute_hull_distance(svm, vertices, x):
    K, k, k_xx = (
        compute_gram(svm, vertices, vertices),
        compute_gram(svm, vertices, x)[:, 0],
        compute_gram(svm, x, x).item(),
    )
    return minimize(
        lambda beta: k_xx - 2 * k @ beta + beta @ K @ beta,
        np.full(len(k), 1 / len(k)),
        jac=lambda beta: 2 * (K @ beta - k),
        bounds=[(0, 1)] * len(k),
        constraints={"type": "eq", "fun": lambda beta: beta.sum() - 1},
        tol=1e-12,
    ).fun


@parametrize_kernels
def test_mc_ch_follows_its_definition(svm):
    X, y = make_clusters(0, 60)
    learner = make_learner(X, y, "mc-ch", svm, query_count=15)
    model, scores = learner.model, learner.scores()
    for row in np.flatnonzero(~np.isnan(scores)):
        values = learner.decision_function()[row]
        m = values.argmax()
        vertices = X[model.rows[(model.class_codes == m) & (model.duals[m] > 0)]]
        uncertainty = entropy(np.sort(softmax(values))[-2:], base=2)
        distance = compute_hull_distance(svm, vertices, X[[row]])
        assert scores[row] == pytest.approx(0.9 * uncertainty + 15 * 0.03 / 3 * distance, abs=1e-6)


def test_mc_ch_pruning_keeps_the_best_rows():
    X, y = make_clusters(1, 400, feature_count=6, sigma=3)
    learner = make_learner(X, y, "mc-ch", SVM(), query_count=0)
    for _ in range(25):
        rows = learner.query(4)
        assert list(rows) == list(np.argsort(-learner.scores())[:4])
        learner.teach(rows, y[rows])


def compute_herded_margin(X, labelled, gaps, targets):
    K = compute_gram(SVM(length_scale=0.7), X, X) + 1
    regularised = K[np.ix_(labelled, labelled)] + 0.2 * np.eye(len(labelled))
    covariance = K - K[:, labelled] @ np.linalg.solve(regularised, K[labelled])
    sigma = np.sqrt(covariance.diagonal() + 0.2)
    weights = np.exp(-gaps / (0.65 * sigma)) / sigma
    multiplicity = np.zeros_like(K)
    multiplicity[targets] = 1
    np.fill_diagonal(multiplicity, len(targets) / len(X))
    scores = weights @ (multiplicity * covariance**2) / sigma**3
    scores[labelled] = np.nan
    return scores


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize(("rows", "targets"), [(100, 100), (600, 400)], ids=["whole", "sampled"])
def test_herded_margin_follows_its_definition(kernel, rows, targets, monkeypatch):
    monkeypatch.setattr("dtrust_core.strategies.herded_margin.MAX_COVARIANCES", 0)
    X, y = make_clusters(0, rows)
    learner = make_learner(
        X, y, "herded-margin", SVM(kernel=kernel, length_scale=0.7), query_count=30
    )
    gaps = np.array([compute_top_two_gap(values) for values in learner.decision_function()])
    labelled, sample = list(learner.model.rows), learner.criterion.process.target_pool_indices
    assert len(set(sample)) == targets
    expected = compute_herded_margin(X, labelled, gaps, sample)
    assert learner.scores() == pytest.approx(expected, rel=1e-3, nan_ok=True)
    for row in learner.query(6):
        assert row == np.nanargmax(compute_herded_margin(X, labelled, gaps, sample))
        labelled.append(row)


def test_herded_margin_batch_is_diverse_at_a_very_long_length_scale():
    X, y = make_clusters(0, 300, sigma=0.3)
    learner = make_learner(
        X, y, "herded-margin", SVM(length_scale=1e4), initial_count=3, query_count=0
    )
    assert set(y[learner.query(6)]) == {0, 1, 2}


def test_herded_margin_beats_random_singly_and_in_batches():
    def compute_mean_accuracy(name, batch_size):
        runs = [load_bundled("digits", seed).run(name, None, 60, batch_size) for seed in range(2)]
        return np.mean([run.accuracy for run in runs])

    for batch_size in (1, 10):
        assert (
            compute_mean_accuracy("herded-margin", batch_size)
            > compute_mean_accuracy("random", batch_size) + 0.04
        )


def test_precision_and_recall():
    assert recovery.compute_precision_recall([1, 2, 3, 4], [3, 4, 5, 6, 7]) == (0.5, 0.4)
    assert recovery.compute_precision_recall([], []) == (0, 0)


@pytest.mark.parametrize("scene", ["figure-1", "moons"])
def test_pool_support_vectors_match_libsvm(scene):
    data = make_scene(scene)
    support = recovery.find_pool_support_vectors(data, RBF)
    weights, _ = fit_libsvm(RBF, data.X[data.pool], data.y[data.pool], tol=1e-5)
    assert min(recovery.compute_precision_recall(support, data.pool[weights.any(axis=0)])) > 0.97
    assert not set(support) & set(data.test)
