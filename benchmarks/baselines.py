"""Baselines for `benchmarks.engine`: the same runs, written with scikit-learn and scikit-activeml.

Each `run_*` function returns the test accuracy at every step.
"""

import warnings

import numpy as np
from scipy.special import entr, softmax
from sklearn import config_context
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.svm import SVC, SVR
lazy from skactiveml.classifier import SklearnClassifier
lazy from skactiveml.pool import UncertaintySampling

from dtrust_core import ALHS, SVM, DTrust
from dtrust_core.array_types import Floats, Matrix
from dtrust_core.simulation import Dataset
from dtrust_core.strategies.alhs import MAX_HINTS

TUBE_WIDTH = 50.0  # an SVR with an ε-tube this wide is equivalent to HintSVM


def _compute_kernel(svm: SVM, A: Matrix, B: Matrix) -> Floats:
    if svm.kernel == "linear":
        return linear_kernel(A, B)
    assert svm.length_scale is not None
    return rbf_kernel(A, B, gamma=0.5 / svm.length_scale**2)


class _RefitLoop:
    """Keeps kernel columns, and refits `SVC(kernel="precomputed")` per class at each step."""

    def __init__(self, data: Dataset, svm: SVM, budget: int) -> None:
        self.data, self.svm = data, svm
        self.labelled: list[int] = []
        self.is_unlabelled = np.ones(len(data.y), bool)
        self.is_unlabelled[data.test] = False
        self.columns = np.empty((len(data.initial) + budget, len(data.y)))
        self.squared_norms = np.asarray((data.X * data.X).sum(axis=1))
        self.accuracy: list[float] = []
        for row in data.initial:
            self.add_label(row)

    def add_label(self, row: int) -> None:
        X = self.data.X
        column = X @ (X[row] if isinstance(X, np.ndarray) else X[[row]].toarray()[0])
        if self.svm.length_scale:
            squared = self.squared_norms + self.squared_norms[row] - 2 * column
            column = np.exp(-squared / (2 * self.svm.length_scale**2))
        self.columns[len(self.labelled)] = column
        self.labelled.append(row)
        self.is_unlabelled[row] = False

    def refit(self) -> tuple[Floats, Floats]:
        """Record the test accuracy, and return the weights and the decision values at every row."""
        y, class_count = self.data.y, len(self.data.class_names)
        columns = self.columns[: len(self.labelled)]
        gram = np.ascontiguousarray(columns[:, self.labelled])
        weights, offsets = np.zeros((class_count, len(gram))), np.zeros(class_count)
        for m in range(class_count if class_count > 2 else 1):
            with config_context(assume_finite=True, skip_parameter_validation=True):
                svc = SVC(C=self.svm.C, kernel="precomputed").fit(gram, y[self.labelled] == m)
            weights[m, svc.support_], offsets[m] = svc.dual_coef_[0], svc.intercept_[0]
        if class_count == 2:
            weights[1], offsets[1] = -weights[0], -offsets[0]
        decision = weights @ columns + offsets[:, None]
        test = self.data.test
        self.accuracy.append(np.mean(decision[:, test].argmax(axis=0) == y[test]))
        return weights, decision


def _compute_un_pair(decision: Floats) -> Floats:
    second, first = np.partition(decision, -2, axis=0)[-2:]
    return first - second


def _compute_f_rank(D: Floats) -> Floats:
    score = np.zeros(D.shape[1])
    for t, D_t in enumerate(D):
        D_m = np.delete(D, t, axis=0)
        balance = 2 * np.minimum(D_m, D_t) / (D_m + D_t + 1e-300)
        score += D_t * (D_m * balance).sum(axis=0) / (D_m.sum(axis=0) + 1e-300)
    return score


def run_refit_dtrust(data: Dataset, strategy: DTrust, svm: SVM, budget: int) -> list[float]:
    loop, threshold = _RefitLoop(data, svm, budget), None
    for step in range(budget):
        weights, decision = loop.refit()
        pool = np.flatnonzero(loop.is_unlabelled)
        evidence = (np.maximum(weights, 0) @ loop.columns[: len(loop.labelled)])[:, pool]
        mean_dual = np.abs(weights[weights != 0]).mean()
        threshold = threshold or strategy.eta * mean_dual
        if mean_dual > threshold:
            score = _compute_f_rank(np.maximum(evidence, 0))
        else:
            lam, gamma = strategy.compute_schedule(step, budget)
            entropy = entr(softmax(decision[:, pool], axis=0)).sum(axis=0)
            score = (
                gamma * entropy - lam * _compute_un_pair(decision[:, pool]) - evidence.max(axis=0)
            )
        loop.add_label(pool[score.argmax()])
    loop.refit()
    return loop.accuracy


def run_refit_alhs(
    data: Dataset, strategy: ALHS, svm: SVM, budget: int, radius: float
) -> list[float]:
    """Refits the wide-tube `SVR` per class at each query that has hints."""
    loop, X, class_count = _RefitLoop(data, svm, budget), data.X, len(data.class_names)
    pool = np.random.default_rng(0).permutation(np.flatnonzero(loop.is_unlabelled))
    hints = pool[: min(round(strategy.hint_share * len(pool)), MAX_HINTS)]
    hint_columns = _compute_kernel(svm, X[hints], X)
    is_active = np.ones(len(hints), bool)
    for step in range(budget):
        _, decision = loop.refit()
        labelled = np.array(loop.labelled)
        for row in labelled[-1 if step else 0 :]:
            is_active &= np.linalg.norm(X[hints] - X[row], axis=1) >= radius
        if step < strategy.stop_after and is_active.any():
            hint_count, hint_target = int(is_active.sum()), TUBE_WIDTH - strategy.epsilon
            rows = np.concatenate([labelled, hints[is_active], hints[is_active]])
            columns = np.vstack([loop.columns[: len(labelled)], *[hint_columns[is_active]] * 2])
            gram = np.ascontiguousarray(columns[:, rows])
            costs = [strategy.compute_label_cost(hint_count, len(labelled)), strategy.c_hint]
            costs_by_row = np.repeat(costs, [len(labelled), 2 * hint_count])
            for m in range(class_count if class_count > 2 else 1):
                signs = np.where(data.y[labelled] == m, 1, -1)
                targets = np.concatenate(
                    [signs * (1 + TUBE_WIDTH), np.repeat([-hint_target, hint_target], hint_count)]
                )
                svr = SVR(kernel="precomputed", C=1, epsilon=TUBE_WIDTH).fit(
                    gram, targets, costs_by_row
                )
                decision[m] = svr.dual_coef_[0] @ columns[svr.support_] + svr.intercept_[0]
            if class_count == 2:
                decision[1] = -decision[0]
        pool = np.flatnonzero(loop.is_unlabelled)
        loop.add_label(pool[_compute_un_pair(decision[:, pool]).argmin()])
    loop.refit()
    return loop.accuracy


def run_activeml_margin(data: Dataset, svm: SVM, budget: int) -> list[float]:
    """scikit-activeml's margin loop. It needs class probabilities, so the SVC is calibrated."""
    assert svm.length_scale is not None
    pool = data.pool
    labels = np.where(np.isin(pool, data.initial), data.y[pool], np.nan)
    sampler, accuracy = UncertaintySampling("margin_sampling", random_state=0), []
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        svc = SVC(C=svm.C, gamma=0.5 / svm.length_scale**2, probability=True, random_state=0)
        classifier = SklearnClassifier(svc, classes=np.unique(data.y))
        for _ in range(budget):
            classifier.fit(data.X[pool], labels)
            accuracy.append(classifier.score(data.X[data.test], data.y[data.test]))
            row = sampler.query(data.X[pool], labels, classifier, fit_clf=False)
            labels[row] = data.y[pool][row]
    return accuracy
