"""The learner that is given no SVM: its feature weights, its ensemble and its classifier."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import load_wine, make_blobs
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import balanced_accuracy_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale

from benchmarks.label_counts import make_bands, make_category
from dtrust_core import STRATEGIES, SVM, ActiveLearner, DTrust, InputError, simulate, split
from dtrust_core.classifier import Classifier
from dtrust_core.engine.forest import Forest
from dtrust_core.ensemble_members import RIDGE, Deskewing, WhitenedRidge, Whitening
from dtrust_core.feature_weighting import NOISE, compute_leave_one_out_errors
from dtrust_core.kernels import Kernel
from dtrust_core.labelling.table_learner import TableLearner
from dtrust_core.view import View

X, Y = make_blobs(900, 4, centers=3, cluster_std=2, random_state=1)
NOISY = np.hstack([scale(X), np.random.default_rng(0).normal(size=(900, 100))])


def train_learner(features, y, label_count, seed=0, **options):
    initial, test = split(y, seed)
    pool = np.delete(np.arange(len(y)), test)
    learner, rows = ActiveLearner(features[pool], **options), np.searchsorted(pool, initial)
    while len(learner.model.rows) < label_count:
        learner.teach(rows, y[pool][rows])
        rows = learner.query(3)
    return learner, np.mean(learner.predict(features[test]) == y[test])


def test_noise_columns_cost_little_and_get_little_weight():
    learner, accuracy = train_learner(NOISY, Y, 150)
    assert accuracy > train_learner(NOISY[:, :4], Y, 150)[1] - 0.03
    assert learner.feature_weights[
        :4
    ].sum() > 0.5 and learner.feature_weights.sum() == pytest.approx(1)


def test_accuracy_is_independent_of_feature_units():
    wine, y = load_wine(return_X_y=True)
    raw, scaled, given_svm = (
        np.mean([train_learner(features, y, 40, seed, svm=svm)[1] for seed in range(4)])
        for features, svm in ((wine, None), (scale(wine), None), (wine, SVM()))
    )
    assert raw > scaled - 0.02 > given_svm + 0.1


@pytest.mark.parametrize("informative", ["block", "columns"])
def test_block_weight_is_high_only_if_the_block_is_informative(informative):
    rng = np.random.default_rng(0)
    signal = scale(X) if informative == "block" else rng.normal(size=X.shape)
    block = signal @ rng.normal(size=(4, 60)) + 2 * rng.normal(size=(900, 60))
    columns = scale(X) if informative == "columns" else rng.normal(size=X.shape)
    learner, accuracy = train_learner(np.hstack([columns, block]), Y, 60, blocks=[range(4, 64)])
    assert (learner.feature_weights[4:].sum() > 0.5) == (informative == "block") and accuracy > 0.93


def test_a_given_svm_and_simulate_use_the_features_as_they_are():
    learner, _ = train_learner(NOISY, Y, 40, svm=SVM(length_scale=9))
    model = learner.model
    K = rbf_kernel(NOISY[:5], learner.pool.view.points.original_X[model.rows], gamma=0.5 / 81)
    assert learner.decision_function(NOISY[:5]) == pytest.approx(
        K @ model.weights.T + model.offsets
    )
    assert learner.feature_weights is None
    assert list(simulate(NOISY, Y, budget=30).queries) == list(
        simulate(NOISY, Y, svm=SVM(), budget=30).queries
    )


@pytest.mark.usefixtures("two_fold_ensemble")
@pytest.mark.parametrize("name", STRATEGIES)
def test_every_strategy_continues_after_feature_weighting(name):
    learner, accuracy = train_learner(NOISY[:, :12], Y, 45, strategy=name)
    assert len(set(learner.model.rows)) == len(learner.model.rows) and accuracy > 0.8


def test_feature_weighting_preserves_the_schedule_and_the_original_points():
    learner, _ = train_learner(NOISY, Y, 60, strategy=DTrust(lambda0=1, turning_point=1000))
    assert learner.criterion.lam == pytest.approx(1 - 0.01 * 57)
    contexts = []
    learner = ActiveLearner(NOISY, lambda at: contexts.append(at) or at.points[:, 0])
    learner.teach(range(30), Y[:30])
    assert learner.query() == 30 + NOISY[30:, 0].argmax()
    assert (contexts[-1].points == NOISY).all()


@pytest.mark.parametrize("svm", [None, SVM(), SVM(kernel="linear")])
@pytest.mark.parametrize("make_matrix", [np.asarray, lambda X: sparse.csr_array(X * (X > 1))])
def test_classifier_is_a_small_picklable_snapshot(svm, make_matrix):
    features, names = make_matrix(np.tile(NOISY, (5, 1))), np.array(list("abc"))[np.tile(Y, 5)]
    learner = ActiveLearner(features, "margin", svm)
    learner.teach(range(40), names[:40])
    classifier, predicted, decision = (
        learner.classifier(),
        learner.predict(),
        learner.decision_function(),
    )
    assert (learner.classes[decision.argmax(axis=1)] == predicted).all()
    learner.teach(range(40, 90), names[41:91])
    saved = pickle.dumps(classifier)
    assert len(saved) < 500_000
    assert pickle.loads(saved).compute_scores(features) == pytest.approx(decision, abs=1e-9)
    assert classifier.predict_proba(features).sum(axis=1) == pytest.approx(1)
    refitted = clone(classifier).fit(features[:40], names[:40])
    assert np.mean(refitted.predict(features) == predicted) > 0.9


def test_degenerate_labels_and_features_fit_without_a_warning(recwarn):
    features = np.column_stack([X, np.ones(900), 1e90 * X[:, 0], 1e-90 * X[:, 1], 1e9 + X[:, 2]])
    assert Classifier().fit(features[:60], Y[:60]).score(features, Y) > 0.9
    assert (
        Classifier().fit(X[:30], np.arange(30).astype(str)).score(X[:30], np.arange(30).astype(str))
        > 0.5
    )
    assert Classifier().fit(np.ones((30, 5)), Y[:30]).predict(np.ones((1, 5))).shape == (1,)
    assert Classifier().fit(X[:30], ["a"] * 30).predict(X[:2]).tolist() == ["a", "a"]
    assert not recwarn.list
    with pytest.raises(InputError, match="blocks must be"):
        ActiveLearner(X, blocks=[[0, 1], [1, 2]])


def test_leave_one_out_errors_match_refitting():
    K, targets = rbf_kernel(X[:12]), np.eye(3)[Y[:12]]
    others = np.arange(1, 12)
    refitted = KernelRidge(NOISE, kernel="precomputed").fit(K[1:, others], targets[1:])
    assert compute_leave_one_out_errors(K, targets)[0] == pytest.approx(
        targets[0] - refitted.predict(K[:1, others])[0]
    )


def make_rare_threshold(row_count):
    """A rare class, set by thresholds on two of eight skewed features."""
    features = np.random.default_rng(0).lognormal(sigma=2, size=(row_count, 8))
    return features, ((features[:, 0] < 0.1) & (features[:, 1] < 1)).astype(int)


@pytest.mark.parametrize(
    ("make_table", "label_count"),
    [
        (make_rare_threshold, 1000),
        (make_rare_threshold, 1001),
        (make_rare_threshold, 2500),
        (make_bands, 1200),
        (make_category, 1001),
    ],
)
def test_balanced_accuracy_is_within_two_points_of_a_forest(make_table, label_count):
    features, y = make_table(4000)
    train, test = slice(label_count), slice(label_count, None)
    forest = RandomForestClassifier(30, random_state=0).fit(features[train], y[train])
    expected = balanced_accuracy_score(y[test], forest.predict(features[test]))
    labels = [str(label) for label in y[train]] + [None] * (len(y) - label_count)
    predictions = (
        TableLearner(features, labels, "random").sync_answers().predict_labels(features[test])
    )
    assert balanced_accuracy_score(y[test].astype(str), predictions) > expected - 0.02


def test_the_ensemble_chooses_the_queries_and_any_view_agrees_with_the_pick():
    features, y = make_rare_threshold(600)
    learner, _ = train_learner(features, y, 40)
    pool, criterion = learner.pool, learner.criterion
    top_two = np.sort(learner.decision_function())[:, -2:]
    gaps = top_two[:, 1] - top_two[:, 0]
    assert np.corrcoef(criterion.target_gaps, gaps)[0, 1] == pytest.approx(1)
    reversed_view = View(pool.kernel, pool.kernel.transform(pool.view.points.original_X[::-1]))
    scores = criterion.score(reversed_view)[::-1]
    assert scores == pytest.approx(criterion.score(pool.view), rel=1e-3)
    scores[learner.model.rows] = -np.inf
    assert learner.query() == scores.argmax()


@pytest.mark.parametrize(("row", "label"), [(0, (Y[0] + 1) % 3), (400, 3), (400, -1)])
def test_a_correction_or_a_new_class_reaches_the_ensemble_at_once(row, label):
    learner = ActiveLearner(X, "random")
    learner.teach(range(400), Y[:400])
    learner.predict()
    learner.teach([row], [label])
    training = learner.model.ensemble.training
    assert learner.classes[training.class_codes[row]] == label
    assert learner.decision_function().shape == (900, len(learner.classes))


def test_predicting_does_not_change_later_results():
    eager, lazy_learner = ActiveLearner(X, "margin"), ActiveLearner(X, "margin")
    for rows in np.split(np.arange(310), [300, 301, 304, 309]):
        eager.teach(rows, Y[rows])
        eager.predict()
        lazy_learner.teach(rows, Y[rows])
    assert (eager.decision_function() == lazy_learner.decision_function()).all()


def test_the_forest_fits_its_labels_and_is_as_accurate_as_scikit_learns():
    forest = Forest(NOISY[:300, :20], Y[:300], tree_count=50, seed=0)
    assert forest.predict_proba(NOISY[:300, :20]) == pytest.approx(np.eye(3)[Y[:300]])
    oracle = RandomForestClassifier(50, random_state=0).fit(NOISY[:300, :20], Y[:300])
    accuracy = np.mean(forest.predict_proba(NOISY[300:, :20]).argmax(axis=1) == Y[300:])
    assert accuracy > oracle.score(NOISY[300:, :20], Y[300:]) - 0.02
    # Pure leaves have removed all of the root's Gini impurity.
    impurity = 1 - np.sum((np.bincount(Y[:300]) / 300) ** 2)
    assert forest.importances.sum() == pytest.approx(50 * 300 * impurity)


@pytest.mark.parametrize("feature_count", [0, 2])
def test_identical_rows_share_a_leaf(feature_count):
    rows = np.ones((4, feature_count))
    forest = Forest(rows, np.array([0, 1, 1, 1]), tree_count=3, seed=0)
    assert forest.predict_proba(rows[:1])[0] == pytest.approx([0.25, 0.75])


def test_whitened_ridge_matches_scikit_learn():
    whitening = Whitening(X[:40], Y[:40])
    whitened = whitening.transform(X)
    length_scale = 2 * Kernel(whitened, "rbf", None).length_scale
    K = np.exp(-cdist(whitened, whitened[:40]) / length_scale) + 1
    oracle = KernelRidge(RIDGE, kernel="precomputed").fit(K[:40], np.eye(3)[Y[:40]] - 1 / 3)
    predictions = WhitenedRidge(X[:40], Y[:40], whitening, X).predict_proba(X)
    assert predictions == pytest.approx(oracle.predict(K) + 1 / 3, abs=1e-3)


def test_deskewing_keeps_the_order_and_leaves_binary_features_and_blocks():
    features = make_rare_threshold(500)[0][:, :3]
    features[:, 1] = features[:, 1] > 1
    deskewed = Deskewing(features, np.array([False, False, True])).transform(features)
    assert (deskewed[:, 0].argsort() == features[:, 0].argsort()).all()
    assert np.median(deskewed[:, 0]) - deskewed[:, 0].min() > features[:, 0].std()
    assert (deskewed[:, 1:] == features[:, 1:]).all()
