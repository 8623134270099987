"""Test scores of a run, by its SVM or by another classifier (the D-TRUST paper's Figure 8)."""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.neighbors import KNeighborsClassifier

from dtrust_core.array_types import ClassCodes, Floats, Indices
from dtrust_core.simulation import Dataset, Run

SCORERS = {"svm": "SVM", "logistic": "Logistic regression", "knn": "k-nearest neighbours"}
NEIGHBOUR_COUNT = 5


class Scores(NamedTuple):
    """Scores on the test rows, from 0 to 1. Each array has the shape (steps,)."""

    accuracy: Floats
    balanced_accuracy: Floats  # the mean of the classes' recalls
    rarest_recall: Floats  # the lowest recall of a rare cluster, or else of a smallest class


def compute_scores(data: Dataset, run: Run, scorer: str) -> Scores:
    """Score each step of `run` with `scorer`, a key of `SCORERS`, trained on that step's labels."""
    y = data.y[run.test]
    classes, class_sizes = np.unique(y, return_counts=True)
    is_correct = np.array([predicted == y for predicted in _predict_each_step(data, run, scorer)])

    def compute_recalls(groups: Indices, selected_groups: Indices) -> Floats:
        """Return the accuracy within each selected group, of shape (selected groups, steps)."""
        return np.array([is_correct[:, groups == group].mean(axis=1) for group in selected_groups])

    clusters = np.empty(0, np.intp) if data.clusters is None else data.clusters[run.test]
    if len(rare_clusters := np.intersect1d(clusters, data.rare_clusters)):
        rare_recalls = compute_recalls(clusters, rare_clusters)
    else:
        rare_recalls = compute_recalls(y, classes[class_sizes == class_sizes.min()])
    return Scores(
        accuracy=is_correct.mean(axis=1),
        balanced_accuracy=compute_recalls(y, classes).mean(axis=0),
        rarest_recall=rare_recalls.min(axis=0),
    )


def _predict_each_step(data: Dataset, run: Run, scorer: str) -> Iterator[ClassCodes]:
    """Yield the predicted class codes of the test rows, one array per step."""
    X_test = data.X[run.test]
    if scorer == "svm":
        view = run.view(X_test)
        yield from (step.classes[view.predict_class_codes(step.model)] for step in run.steps)
        return
    labelled_indices = np.concatenate([run.initial, run.queries])
    X, y = data.X[labelled_indices], data.y[labelled_indices]

    with threadpool_limits(1), warnings.catch_warnings():
        # Every run starts with one label per class, which scikit-learn takes for regression.
        warnings.filterwarnings("ignore", "The number of unique classes")
        for label_count in len(run.initial) + run.query_counts:
            model = (
                LogisticRegression(max_iter=1000)
                if scorer == "logistic"
                # With uniform weights, the initial labels would tie at one vote per class.
                else KNeighborsClassifier(min(NEIGHBOUR_COUNT, label_count), weights="distance")
            )
            yield model.fit(X[:label_count], y[:label_count]).predict(X_test)
