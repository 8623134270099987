"""The engine's caches and compiled loops give the same results as the plain formulas."""

import copy
import pickle

import numpy as np
import pytest
from oracles import compute_gram, make_clusters

from dtrust_core import SVM, ActiveLearner, DTrust, simulate
from dtrust_core.engine import kernel_cache, loops
from dtrust_core.engine.points import Points
from dtrust_core.engine.tiles import TILE_WIDTH, allocate_aligned, update_sums
from dtrust_core.engine.trainer import Trainer
from dtrust_core.strategies.dtrust import compute_augmented_f_disc
from dtrust_core.validation import InputError
from dtrust_core.view import View


@pytest.mark.parametrize(
    "point_count", [1, 9, TILE_WIDTH - 1, TILE_WIDTH, 2 * TILE_WIDTH, 3 * TILE_WIDTH + 5]
)
def test_update_sums_matches_a_matrix_product_as_weights_change(point_count):
    rng = np.random.default_rng(point_count)
    columns, sums = allocate_aligned(40, point_count), np.zeros((3, point_count))
    columns[:, :point_count] = rng.random((40, point_count))
    old = np.empty((3, 0)), np.zeros(3)
    for step, label_count in enumerate(np.sort(rng.integers(1, 41, 60))):
        weights = np.zeros((3, label_count))
        weights[:, : old[0].shape[1]] = old[0]
        is_changed = rng.random(weights.shape) < rng.choice([0, 0.05, 0.9], (3, 1))
        weights[is_changed] = rng.normal(size=is_changed.sum())
        offsets = np.where(rng.random(3) < 0.5, old[1], rng.normal(size=3))
        update_sums(sums, columns, weights, offsets, *old, step % 2 == 0, True)
        expected = weights @ columns[: weights.shape[1], :point_count] + offsets[:, None]
        np.testing.assert_allclose(sums, expected, atol=1e-12)
        old = weights, offsets


def test_a_view_evaluates_models_in_any_order_and_returns_copies():
    rng = np.random.default_rng(0)
    X, y, svm = rng.normal(size=(120, 2)), rng.integers(0, 3, 120), SVM(length_scale=0.7)
    run = simulate(X, y, DTrust(), svm, budget=30)
    view, models = run.view(X), [run.steps[index].model for index in rng.integers(0, 31, 40)]
    results = [(view.decision(model), view.predict_class_codes(model)) for model in models]
    for model, (decision, class_codes) in zip(models, results, strict=True):
        expected = model.weights @ compute_gram(svm, X[run.pool[model.rows]], X)
        np.testing.assert_allclose(decision, expected + model.offsets[:, None], atol=1e-10)
        np.testing.assert_array_equal(class_codes, decision.argmax(axis=0))


def test_the_compiled_rbf_kernel_matches_numpy_down_to_underflow():
    distances = np.append(np.linspace(0, 28, 10_001), 1e100)
    values = loops.compute_rbf(np.zeros((1, 1)), distances[None], -1.0)[0]
    np.testing.assert_allclose(values, np.exp(-(distances**2)), rtol=2e-13, atol=1e-322)
    np.testing.assert_allclose(values[:500], np.exp(-(distances[:500] ** 2)), rtol=1e-15)
    assert (values[0], values[-1]) == (1, 0)


@pytest.mark.parametrize("class_count", [2, 3, 11])
@pytest.mark.parametrize(("lam", "gamma"), [(2.0, 0.0), (0.0, 0.3), (0.5, 0.1)])
def test_compiled_eq_14_matches_the_literal_one(class_count, lam, gamma):
    rng = np.random.default_rng(class_count)
    y = rng.normal(size=(class_count, 301)).round(1) * 10.0 ** rng.integers(-2, 4, 301)  # has ties
    f_disc = rng.random(301)
    np.testing.assert_allclose(
        loops.compute_augmented_f_disc(f_disc, y, lam, gamma),
        compute_augmented_f_disc(f_disc, y, lam, gamma),
        rtol=1e-13,
        atol=1e-14,
    )
    np.testing.assert_array_equal(loops.find_top_two(y)[2], y.argmax(axis=0))


@pytest.mark.parametrize(("pool_features", "view_features"), [(1, 3), (3, 1)])
def test_a_view_rejects_points_with_another_feature_count(pool_features, view_features):
    run = simulate(np.arange(20.0 * pool_features).reshape(20, -1), [0, 1] * 10, "margin", budget=1)
    with pytest.raises(InputError, match=f"{view_features} features, but X has {pool_features}"):
        run.view(np.zeros((4, view_features)))


def test_tiny_evidence_keeps_its_precision_over_a_run():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 8)), rng.integers(0, 12, 300)
    svm = SVM(length_scale=0.25)
    run = simulate(X, y, DTrust(), svm, budget=120)
    view = run.view(X)
    for step in run.steps:
        K = compute_gram(svm, X[run.pool[step.model.rows]], X)
        expected = np.maximum(step.model.weights, 0) @ K
        np.testing.assert_allclose(view.evidence(step.model), expected, rtol=1e-9)
    assert expected.min() < 1e-60


@pytest.mark.parametrize("svm", [SVM(length_scale=9), SVM(kernel="linear")])
def test_prefetched_columns_match_the_taught_rows(svm):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(4000, 70)), rng.integers(0, 3, 4000)
    assert Points(X).is_memory_bound
    learner = ActiveLearner(X, "margin", svm)
    for step in range(80):
        rows = learner.query() if step % 5 else learner.query(3)[::-1]
        rows = rows if step % 7 else [step]  # a row that was not queried
        learner.teach(rows, y[rows])
    rows = learner.model.rows
    np.testing.assert_allclose(
        learner.pool.view.columns(rows), compute_gram(svm, X[rows], X), atol=1e-10
    )


@pytest.mark.parametrize("make_copy", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copied_learner_trains_like_the_original(make_copy):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 3)), rng.integers(0, 3, 200)
    learner = ActiveLearner(X, "margin", SVM())
    learner.teach(range(20), y[:20])
    learner.query()
    clone = make_copy(learner)
    for candidate in (learner, clone):
        candidate.teach(range(20, 40), y[20:40])
    np.testing.assert_allclose(clone.decision_function(), learner.decision_function(), atol=1e-9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("tol", [1e-9, 1e-11, 1e-13])
def test_a_tight_tolerance_is_reached(tol):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        learner = ActiveLearner(rng.normal(size=(60, 2)), "margin", SVM(tol=tol))
        learner.teach(range(60), rng.integers(0, 3, 60))


def test_sums_are_correct_for_a_class_with_no_label_yet(monkeypatch):
    monkeypatch.setattr(kernel_cache, "MAX_GRAM_LABELS", 30)
    monkeypatch.setattr(kernel_cache, "MAX_CACHED_VALUES", 0)
    rng = np.random.default_rng(0)
    y = np.array([0, 1] + [0, 1, 2] * 66)
    learner = ActiveLearner(rng.normal(size=(200, 4)) + y[:, None], "margin")
    for rows in (np.arange(2), np.arange(2, 90)):
        learner.teach(rows, y[rows])
    model, kernel = learner.model, learner.pool.kernel
    early_model = Trainer(SVM(), kernel).train(
        model.rows[:2], model.class_codes[:2], 3, kernel(model.rows[:2], kernel.pool)
    )
    view = View(kernel, kernel.pool)
    for candidate in (early_model, model):
        expected = (
            candidate.weights @ kernel(candidate.rows, kernel.pool) + candidate.offsets[:, None]
        )
        np.testing.assert_allclose(view.decision(candidate), expected, atol=1e-9)
    assert early_model.offsets[2] == -1


@pytest.mark.parametrize("in_place", [False, True])
def test_decision_values_follow_a_change_of_the_offsets_alone(in_place):
    X, y = make_clusters(0)
    learner = ActiveLearner(X, "margin", SVM())
    learner.teach(range(20), y[:20])
    model, view = learner.model, learner.pool.view
    shift = 10.0 * np.arange(len(model.offsets))
    expected = view.decision(model) + shift[:, None]
    offsets = np.add(model.offsets, shift, out=model.offsets if in_place else None)
    shifted = model._replace(offsets=offsets)
    assert view.decision(shifted) == pytest.approx(expected)
    assert (view.predict_class_codes(shifted) == len(shift) - 1).all()
