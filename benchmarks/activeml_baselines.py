"""`committee` and `expected-error` written with scikit-activeml, on an SVM's RBF kernel."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.linalg import solve
from scipy.special import softmax
from skactiveml.base import SkactivemlClassifier
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import MonteCarloEER, QueryByCommittee
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from dtrust_core import SVM
from dtrust_core.array_types import Floats, Indices

type QueryFunction = Callable[[Floats, Floats], Any]  # (X, labels or NaN) to the rows to query


def compute_gamma(svm: SVM) -> float:
    assert svm.length_scale is not None
    return 0.5 / svm.length_scale**2


@dataclass
class CommitteeQuery:
    """The vote entropy of seven `SVC`s, each on a bootstrap sample of every class's labels.

    `SVC` is one-versus-one, which is several times faster than `OneVsRestClassifier` around it.
    """

    svm: SVM
    classes: Indices
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def __call__(self, X: Floats, labels: Floats) -> Any:
        by_class = [np.flatnonzero(labels == label) for label in self.classes]
        members = []
        for _ in range(7):
            resample = np.concatenate([self.rng.choice(rows, len(rows)) for rows in by_class])
            svc = SVC(C=self.svm.C, gamma=compute_gamma(self.svm))
            member = SklearnClassifier(svc, classes=self.classes)
            members.append(member.fit(X[resample], labels[resample]))
        sampler = QueryByCommittee("vote_entropy", random_state=0)
        return sampler.query(X, labels, members, fit_ensemble=False)


class KernelRidgeClassifier(SkactivemlClassifier):
    """Kernel ridge regression on 0/1 targets, with ridge 0.1 and probabilities softmax(10·μ)."""

    def __init__(self, gamma: float, classes: Indices) -> None:
        super().__init__(classes=classes)
        self.gamma = gamma

    def fit(self, X: Floats, y: Floats, sample_weight: None = None) -> Self:
        self.classes_, is_labelled = self.classes, ~np.isnan(y)
        self.X_ = X[is_labelled]
        gram = rbf_kernel(self.X_, gamma=self.gamma) + 0.1 * np.eye(len(self.X_))
        self.weights_ = solve(gram, 1.0 * (y[is_labelled, None] == self.classes), assume_a="pos")
        return self

    def predict_proba(self, X: Floats) -> Floats:
        return softmax(10 * rbf_kernel(X, self.X_, gamma=self.gamma) @ self.weights_, axis=1)


def build_expected_error_query(svm: SVM, classes: Indices) -> partial[Any]:
    """Return Roy and McCallum's query, which refits the ridge model per candidate and class."""
    sampler = MonteCarloEER(subtract_current=True, random_state=0)
    return partial(sampler.query, clf=KernelRidgeClassifier(compute_gamma(svm), classes))
