"""Input validation of the learner and `simulate`, and the contents of a run."""

import numpy as np
import pandas as pd
import pytest
from oracles import compute_gram, fit_libsvm, make_clusters
from scipy import sparse

from dtrust_core import STRATEGIES, SVM, ActiveLearner, InputError, simulate
from dtrust_core.datasets import BUNDLED_TITLES, load_bundled
from dtrust_core.scenes import SCENES, make_scene
from dtrust_core.simulation import Dataset

X, y = make_clusters(0, 30)


def replace_cell(value):
    changed = X.copy()
    changed[4, 1] = value
    return changed


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ActiveLearner(replace_cell(np.nan)), "NaN at row 4, column 1"),
        (lambda: ActiveLearner(sparse.csr_array(replace_cell(-np.inf))), "infinite value at row 4"),
        (lambda: ActiveLearner([["a", 1]]), "numbers only"),
        (lambda: ActiveLearner(X[0]), "rows by features"),
        (lambda: ActiveLearner(X, "best"), "unknown strategy 'best'"),
        (lambda: ActiveLearner(X).teach([0, 1], [0]), "2 rows but 1 labels"),
        (lambda: ActiveLearner(X).teach([-1], [0]), "row -1 is out of range"),
        (lambda: ActiveLearner(X).teach(y == 0, y), "integer row indices"),
        (lambda: ActiveLearner(X).teach([0], [np.nan]), "missing"),
        (lambda: ActiveLearner(X).teach([0, 1], {0: "a", 1: "b"}), "got a dict"),
        (lambda: ActiveLearner(X).teach([0, 1], {"a", "b"}), "no order"),
        (lambda: ActiveLearner(X).teach([0, 1], b"ab"), "2 rows but 1 labels"),
        (lambda: ActiveLearner(X).teach([0, 1], pd.DataFrame(X[:2])), "one column"),
        (lambda: ActiveLearner(X).teach([0], np.ma.masked_equal([[3]], 3)), "missing"),
        (lambda: ActiveLearner(np.ma.masked_equal(replace_cell(-9), -9)), "NaN at row 4"),
        (lambda: ActiveLearner(X).teach(range(30), X[:, 0]), "measurement"),
        (lambda: simulate(X, X[:, 0]), "measurement"),
        (lambda: simulate(X, np.arange(30) * 7), "measurement"),
        (lambda: Dataset.from_labels("", X, X[:, 0]), "measurement"),
        (lambda: ActiveLearner(X).query(0), "n must be at least 1"),
        (lambda: ActiveLearner(X).predict(X), "no labels yet"),
        (lambda: simulate(X, y[1:]), "30 rows but 29 labels"),
        (lambda: simulate(X, y, initial=[0, 1], test=[1]), "row 1 is in both"),
        (lambda: simulate(X, y, batch_size=0), "batch_size"),
        (lambda: SVM(C=0), "C must be positive"),
        (lambda: SVM(C=np.nan), "C must be a finite number"),
        (lambda: SVM(length_scale=-1), "length_scale must be positive"),
        (lambda: SVM(kernel="poly"), "kernel"),
        (lambda: make_scene(classes=7), "classes must be at most 6"),
    ],
)
def test_invalid_input_raises_a_specific_error(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("make_column", [pd.DataFrame, np.array, sparse.csr_array])
def test_labels_may_be_a_one_column_table(make_column):
    learner = ActiveLearner(X, "margin")
    learner.teach(np.argwhere(np.arange(30) < 6), make_column(y[:6, None]))
    assert learner.classes[learner.model.class_codes].tolist() == y[:6].tolist()
    as_table = simulate(X, make_column(y[:, None]), budget=5)
    assert list(as_table.queries) == list(simulate(X, y, budget=5).queries)


def test_labels_may_be_fractions():
    run = simulate(X, np.array([1.1, 1.2, 2.1])[y], budget=5)
    assert run.steps[-1].classes.tolist() == [1.1, 1.2, 2.1]
    assert list(run.accuracy) == list(simulate(X, y, budget=5).accuracy)


@pytest.mark.parametrize("quantity", ["decision", "evidence"])
def test_view_results_do_not_alias_its_cache(quantity):
    run = simulate(X, y, "dtrust", budget=6)
    view = run.view(X)
    collected = [getattr(view, quantity)(step.model) for step in run.steps]
    for values, step in zip(collected, run.steps, strict=True):
        assert values == pytest.approx(getattr(run.view(X), quantity)(step.model))
    collected[-1][:] = 0
    assert getattr(view, quantity)(run.steps[-1].model).any()
    with pytest.raises(ValueError, match="read-only"):
        view.columns(run.steps[0].model.rows)[:] = 0


@pytest.mark.parametrize("name", sorted({*STRATEGIES} - {"random"}))
def test_view_rejects_a_model_of_another_run(name):
    view, other = (
        simulate(X, y, budget=3).view(X),
        simulate(X, y, name, budget=3, seed=1).steps[2],
    )
    with pytest.raises(ValueError, match="another run"):
        other.criterion.score(view)
    for call in (view.decision, view.evidence, view.predict_class_codes):
        with pytest.raises(ValueError, match="another run"):
            call(other.model)


def test_a_view_gives_the_columns_of_any_rows():
    svm = SVM(length_scale=1)
    run, rows = simulate(X, y, svm=svm, budget=3), np.array([5, 1, 2])
    assert run.view(X).columns(rows) == pytest.approx(compute_gram(svm, X[run.pool[rows]], X))


def test_rejected_labels_leave_the_learner_unchanged():
    learner = ActiveLearner(X, "margin")
    learner.teach(range(6), y[:6])
    before = learner.scores()
    with pytest.raises(ValueError, match="mix numbers and text"):
        learner.teach([7, 8], [1, "cat"])
    np.testing.assert_array_equal(learner.scores(), before)


def test_reordered_columns_are_rejected():
    dataframe = pd.DataFrame(X, columns=["height", "width"])
    learner = ActiveLearner(dataframe, "margin")
    learner.teach(range(6), y[:6])
    with pytest.raises(ValueError, match="same columns"):
        learner.predict(dataframe[["width", "height"]])


def test_teaching_a_row_again_corrects_its_label():
    svm = SVM(tol=1e-9)
    corrected, direct = ActiveLearner(X, "margin", svm), ActiveLearner(X, "margin", svm)
    corrected.teach(range(9), [7, *y[1:9]])
    corrected.scores()
    corrected.teach([0, 9], y[[0, 9]])
    direct.teach(range(10), y[:10])
    assert list(corrected.classes) == [0, 1, 2]
    np.testing.assert_allclose(corrected.scores(), direct.scores(), atol=1e-6)


def test_learner_does_not_alias_its_input():
    features = X.copy()
    learner = ActiveLearner(features, "margin", SVM(kernel="linear"))
    learner.teach(range(6), y[:6])
    before = learner.decision_function(X)
    features[:] = 0
    np.testing.assert_array_equal(learner.decision_function(X), before)


def test_accuracy_matches_libsvm_on_the_test_rows():
    data, svm = make_scene(), SVM(length_scale=1.2, tol=1e-8)
    run = data.run("dtrust", svm, budget=25, batch_size=10)
    assert list(run.query_counts) == [0, 10, 20, 25]
    assert not set(run.queries) & set(data.test)
    for query_count, accuracy in zip(run.query_counts, run.accuracy, strict=True):
        rows = np.concatenate([data.initial, run.queries[:query_count]])
        weights, offsets = fit_libsvm(svm, data.X[rows], data.y[rows])
        decision = compute_gram(svm, data.X[data.test], data.X[rows]) @ weights.T + offsets
        assert accuracy == np.mean(decision.argmax(axis=1) == data.y[data.test])


def test_run_pool_maps_pool_indices_to_row_indices():
    run = load_bundled("iris").run("margin", budget=5)
    picks = np.concatenate([step.picks for step in run.steps])
    assert list(run.pool[picks]) == list(run.queries) != list(picks)
    model = run.steps[-1].model
    assert list(run.pool[model.rows]) == [*run.initial, *run.queries]
    assert list(model.class_codes) == list(run.data.y[run.pool[model.rows]])


def test_run_ends_when_the_pool_is_exhausted():
    run = simulate(X, np.array(list("abc"))[y], initial=[], test=range(20, 30), budget=10**9)
    assert sorted(run.queries) == list(range(20))
    assert len(run.accuracy) == 21


@pytest.mark.parametrize("name", SCENES)
def test_scenes_are_seeded_and_start_with_one_label_per_class(name):
    scene = make_scene(name, 3, label_noise=0.2, outliers=5)
    assert list(scene.y[scene.initial]) == list(range(len(scene.class_names)))
    assert not set(scene.initial) & set(scene.test)
    clean = make_scene(name, 3, outliers=0)
    np.testing.assert_array_equal(scene.X[:-5], clean.X)
    assert np.mean(scene.y[:-5] != clean.y) == pytest.approx(0.2, abs=0.1)
    assert not np.array_equal(clean.X, make_scene(name, 4, outliers=0).X)


@pytest.mark.parametrize("name", BUNDLED_TITLES)
def test_bundled_sets_are_learned_with_the_defaults(name):
    data = load_bundled(name)
    assert data.run("margin").accuracy[-1] > 0.88
    assert data.on_plane().X.shape == (len(data.y), 2)
