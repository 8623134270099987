"""The contract of every registered strategy, including degenerate inputs."""

import pickle

import numpy as np
import pandas as pd
import pytest
from oracles import make_clusters
from scipy import sparse

from dtrust_core import STRATEGIES, SVM, ActiveLearner, NothingLeftToLabel, simulate
from dtrust_core.view import View

pytestmark = [
    pytest.mark.parametrize("name", STRATEGIES),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]
RBF, LINEAR = SVM(length_scale=1.5, tol=1e-8), SVM(kernel="linear", tol=1e-8)
parametrize_kernels = pytest.mark.parametrize("svm", [RBF, LINEAR], ids=["rbf", "linear"])
X, y = make_clusters(0, 90, feature_count=3)


def make_learner(name, data=X, labels=y, svm=RBF, label_count=9, seed=0):
    learner = ActiveLearner(data, name, svm, seed=seed)
    learner.teach(range(label_count), labels[:label_count])
    return learner


def answer_queries(learner, labels, step_count, batch_size=1):
    """Answer queries, checking the scores and the batch at each step. Return the queries."""
    queries = []
    for _ in range(step_count):
        scores, rows = learner.scores(), learner.query(batch_size)
        assert set(np.flatnonzero(~np.isfinite(scores))) == set(learner.model.rows)
        assert scores[rows[0]] == np.nanmax(scores)
        assert len(set(rows) - set(learner.model.rows)) == batch_size
        learner.teach(rows, labels[rows])
        queries.extend(rows)
    return queries


def test_strategy_defines_title_and_reason(name):
    assert {"title", "reason"} <= set(vars(STRATEGIES[name]))


@parametrize_kernels
@pytest.mark.parametrize("class_count", [2, 3, 12])
@pytest.mark.parametrize("batch_size", [1, 5])
def test_highest_score_is_queried_first(name, svm, class_count, batch_size):
    data, labels = make_clusters(1, 150, class_count)
    answer_queries(make_learner(name, data, labels, svm, class_count), labels, 12, batch_size)


@pytest.mark.parametrize("label_count", [0, 1, 4])
def test_learner_explores_until_it_has_two_classes(name, label_count):
    labels = (np.arange(80) >= 50).astype(int)
    data = np.random.default_rng(0).normal(size=(80, 2)) + 12 * labels[:, None]
    learner = make_learner(name, data, labels, label_count=label_count)
    answer_queries(learner, labels, 8)
    assert list(learner.classes) == [0, 1]


def test_a_class_may_first_appear_mid_run(name):
    data, labels = make_clusters(0, 90, sigma=0.2)
    learner = ActiveLearner(data, name, RBF)
    learner.teach([1, 2], labels[[1, 2]])
    for _ in range(4):
        row = learner.query(exclude=np.flatnonzero(labels == 0))
        learner.teach(row, labels[row])
    learner.teach([0], [0])  # sorts first, so every other class is renumbered
    answer_queries(learner, labels, 4)
    assert learner.predict(data[:3]).tolist() == [0, 1, 2]


def test_text_labels_give_the_same_queries_as_numbers(name):
    text_labels = np.array(["NA", "None", "other"])[y]
    learner = make_learner(name, labels=text_labels)
    assert answer_queries(learner, text_labels, 6) == answer_queries(make_learner(name), y, 6)
    assert set(learner.predict()) == set(text_labels)


@parametrize_kernels
def test_duplicate_rows_with_conflicting_labels(name, svm):
    data = np.repeat(X[:10], 9, axis=0)
    answer_queries(make_learner(name, data, svm=svm), y, 5, batch_size=12)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("value", [0.0, 7.0])
def test_identical_rows(name, kernel, value):
    answer_queries(
        make_learner(name, np.full((30, 2), value), svm=SVM(kernel=kernel), label_count=0), y, 6, 4
    )


@pytest.mark.parametrize("size", [1, 2, 3, 12])
def test_oversized_batch_returns_all_remaining_rows(name, size):
    learner = make_learner(name, X[:size], svm=SVM(), label_count=min(size - 1, 2))
    rows = learner.query(50)
    assert sorted(rows) == list(range(min(size - 1, 2), size))
    learner.teach(rows, y[rows])
    assert np.isnan(learner.scores()).all()
    with pytest.raises(NothingLeftToLabel, match="nothing left"):
        learner.query()


def test_excluded_rows_are_not_queried(name):
    learner = make_learner(name)
    scores, excluded = learner.scores(), learner.query(20)
    rows = learner.query(5, exclude=excluded)
    scores[excluded] = np.nan
    assert not set(rows) & set(excluded)
    assert scores[rows[0]] == np.nanmax(scores)


@pytest.mark.parametrize("index", [np.arange(90)[::-1], [f"r{i}" for i in range(90)], [7] * 90])
def test_a_dataframes_index_is_ignored(name, index):
    learner = ActiveLearner(pd.DataFrame(X, index=index), name, RBF)
    learner.teach(range(9), pd.Series(y, index=index).iloc[:9])
    assert answer_queries(learner, y, 4) == answer_queries(make_learner(name), y, 4)


@parametrize_kernels
def test_sparse_and_dense_input_have_equal_scores(name, svm):
    data = np.where(np.abs(X) > 0.3, X, 0.0)
    sparse_data = sparse.csr_array(data)  # with 64-bit indices, as LIBSVM files are read
    sparse_data.indices, sparse_data.indptr = (
        sparse_data.indices.astype(np.int64),
        sparse_data.indptr.astype(np.int64),
    )
    learner = make_learner(name, sparse_data, svm=svm)
    expected = make_learner(name, data, svm=svm).scores()
    assert learner.scores() == pytest.approx(expected, rel=1e-3, abs=1e-5, nan_ok=True)
    answer_queries(learner, y, 4, batch_size=3)


@pytest.mark.filterwarnings("ignore::dtrust_core.ConvergenceWarning")
@pytest.mark.parametrize(
    ("data", "svm"),
    [
        (X * [1e9, 1, 1e-9], SVM()),
        (X * 1e-9, SVM()),
        (X + 1e9, SVM()),
        (X * 1e6, RBF),
        (X * 1e-6, RBF),
        (X * [1e9, 1, 1e-9], SVM(kernel="linear")),
        (sparse.csr_array(X + 1e7), RBF),
    ],
    ids=["mixed", "tiny", "far", "all-apart", "all-alike", "linear", "far-sparse"],
)
def test_badly_scaled_features(name, data, svm):
    answer_queries(make_learner(name, data, svm=svm, label_count=3), y, 3, batch_size=8)


def test_query_has_no_side_effects(name):
    reference, queried = make_learner(name), make_learner(name)
    for _ in range(8):
        queried.query(7), queried.query(exclude=range(40))
        queried.scores()[:] = 0
        assert list(queried.query(3)) == list(queried.query(3))
        row = reference.query()
        assert queried.query() == row
        reference.teach(row, y[row]), queried.teach(row, y[row])
    np.testing.assert_array_equal(reference.scores(), queried.scores())


def test_queries_are_determined_by_the_seed(name):
    def get_queries(data, seed):
        return answer_queries(make_learner(name, data, seed=seed), y, 5, batch_size=2)

    ties = np.repeat(X[:9], 10, axis=0)[np.arange(90) * 11 % 90]
    assert get_queries(X, 1) == get_queries(X, 1)
    assert get_queries(ties, 1) == get_queries(ties, 1) != get_queries(ties, 2)


@pytest.mark.parametrize("wrong_label", [1, 5], ids=["known class", "class that vanishes"])
def test_corrected_label_gives_the_same_model_as_a_correct_one(name, wrong_label):
    learner, reference = make_learner(name, labels=np.r_[wrong_label, y[1:]]), make_learner(name)
    learner.query()
    learner.teach([0], y[:1])
    assert learner.decision_function() == pytest.approx(reference.decision_function(), abs=1e-6)
    if "dtrust" not in name:  # its threshold comes from the first model, with the wrong label
        assert learner.scores() == pytest.approx(
            reference.scores(), rel=1e-3, abs=1e-5, nan_ok=True
        )
    answer_queries(learner, y, 3)


@parametrize_kernels
@pytest.mark.parametrize("order", [1, -1], ids=["forwards", "backwards"])
def test_another_view_reproduces_the_scores_of_each_step(name, svm, order):
    learner, history = make_learner(name, svm=svm, label_count=0), []
    for step in range(10):
        history.append((learner.criterion, learner.scores()))
        answer_queries(learner, y, 1, batch_size=1 + step % 3)
    kernel, distant_points = learner.pool.kernel, np.random.default_rng(0).normal(0, 30, (20, 3))
    grid = View(kernel, kernel.transform(np.vstack([X[::-1], distant_points])))
    for criterion, scores in history[::order]:
        grid_scores, unlabelled = criterion.score(grid), ~np.isnan(scores)
        assert np.isfinite(grid_scores).all()
        assert grid_scores[: len(X)][::-1][unlabelled] == pytest.approx(
            scores[unlabelled], 1e-4, 1e-6
        )


def test_learners_and_runs_round_trip_through_pickle(name):
    learner = make_learner(name)
    answer_queries(learner, y, 2)
    assert answer_queries(pickle.loads(pickle.dumps(learner)), y, 5) == answer_queries(
        learner, y, 5
    )

    run = simulate(X, y, name, RBF, budget=6)
    copy = pickle.loads(pickle.dumps(run))
    grid_scores = [each.steps[3].criterion.score(each.view(X)) for each in (run, copy)]
    assert grid_scores[0] == pytest.approx(grid_scores[1])


def test_run_size_is_linear_in_the_pool_size(name):
    def get_pickle_size(row_count):
        return len(
            pickle.dumps(simulate(*make_clusters(0, row_count), name, RBF, test=[], budget=5))
        )

    assert get_pickle_size(4800) < 3 * get_pickle_size(2400)
