"""Reference implementations that use only scikit-learn and SciPy, and test data."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.svm import SVC


def make_clusters(seed, row_count=120, class_count=3, feature_count=2, sigma=1.0):
    """Return X and y, with one Gaussian cluster per class. Row i has class i % class_count."""
    rng = np.random.default_rng(seed)
    y = np.arange(row_count) % class_count
    centres = 2 * rng.normal(size=(class_count, feature_count))
    return centres[y] + sigma * rng.normal(size=(row_count, feature_count)), y


def compute_gram(svm, A, B):
    if svm.kernel == "linear":
        return A @ B.T
    return np.exp(-cdist(A, B, "sqeuclidean") / (2 * svm.length_scale**2))


def fit_libsvm(svm, X, y, tol=1e-9):
    """Return the one-versus-rest weights a·t, (classes, rows), and the offsets."""
    labels = np.unique(y)
    weights, offsets = np.zeros((len(labels), len(y))), np.zeros(len(labels))
    for m, label in enumerate(labels):
        svc = SVC(C=svm.C, kernel="precomputed", tol=tol).fit(compute_gram(svm, X, X), y == label)
        weights[m, svc.support_], offsets[m] = svc.dual_coef_[0], svc.intercept_[0]
    return weights, offsets


def compute_top_two_gap(values):
    ordered = sorted(values)
    return ordered[-1] - ordered[-2]


def compute_softmax_entropy(values):
    p = np.exp(values) / np.exp(values).sum()
    return -sum(share * np.log(share) for share in p)


def compute_dissonance(D):
    def compute_balance(a, b):
        return 1 - abs(a - b) / (a + b) if a * b != 0 else 0

    total = 0.0
    for t in range(len(D)):
        others = [D[m] for m in range(len(D)) if m != t]
        if sum(others) > 0:
            total += (
                D[t] * sum(other * compute_balance(other, D[t]) for other in others) / sum(others)
            )
    return total


def to_dataframe(table):
    """Return a Table's cells as strings."""
    return pd.DataFrame({name: table[name].to_pylist() for name in table.columns})
