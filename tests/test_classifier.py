"""`Classifier` as a scikit-learn estimator."""

import numpy as np
import pytest
from oracles import make_clusters
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from dtrust_core import SVM, ActiveLearner, InputError
from dtrust_core.classifier import Classifier

X, y = make_clusters(1, 90, class_count=2, sigma=2)


def make_learner(svm):
    learner = ActiveLearner(X, "margin", svm)
    learner.teach(range(12), y[:12])
    return learner


@pytest.mark.parametrize("svm", [None, SVM()], ids=["ensemble", "svm"])
def test_estimator_checks_pass(svm):
    results = check_estimator(make_learner(svm).classifier(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


def test_grid_search_over_c_matches_libsvm():
    pipeline = make_pipeline(StandardScaler(), make_learner(SVM(length_scale=1)).classifier())
    costs = [0.01, 1, 1000]
    search = GridSearchCV(pipeline, {"classifier__svm__C": costs}, cv=3, error_score="raise")
    expected = [
        cross_val_score(make_pipeline(StandardScaler(), SVC(C=C, gamma=0.5)), X, y, cv=3).mean()
        for C in costs
    ]
    assert search.fit(X, y).cv_results_["mean_test_score"] == pytest.approx(expected)
    assert max(expected) > min(expected)


def test_nested_parameters_replace_the_svm():
    classifier = Classifier().set_params(svm__C=3, seed=2)
    assert (classifier.svm, classifier.seed) == (SVM(3), 2)
    assert classifier.set_params(svm__tol=0.1, svm=SVM(5)).svm == SVM(5, tol=0.1)
    assert classifier.get_params()["svm__C"] == 5
    with pytest.raises(InputError, match="'svm__gamma': choose from svm__C"):
        classifier.set_params(svm__gamma=1)


def test_refitting_the_classifier_leaves_the_learner_unchanged():
    learner = make_learner(None)
    expected = learner.predict(X)
    learner.classifier().fit(X, 1 - y)
    np.testing.assert_array_equal(learner.predict(X), expected)


def test_invalid_input_raises_input_error():
    with pytest.raises(InputError, match="mix numbers and text"):
        Classifier().fit(X[:2], [1, "oak"])
    with pytest.raises(InputError, match="NaN"):
        make_learner(SVM()).classifier().predict([[0, np.nan]])
