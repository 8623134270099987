"""The models that join the SVM in the ensemble, and the transforms of their features.

Each is fitted to `X`, (rows, features), and `class_codes`, in which every class occurs.
Its `predict_proba` gives (rows, classes). The forest is in `engine.forest`.
"""

import warnings

import numpy as np
from scipy.special import ndtri, softmax
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from dtrust_core.array_types import ClassCodes, Floats, Indices, Mask
from dtrust_core.engine.points import Points
from dtrust_core.feature_weighting import PRIOR_LABELS
from dtrust_core.kernels import Kernel

MAX_KNOTS = 32  # of a feature's map to normal scores
WHITENING = 10.0  # its strength: 0 leaves the features as they are
RIDGE = 0.05
MAX_CENTRES = 500  # labelled rows that kernel ridge regression rests on; it is fitted to all


class Deskewing:
    """Moves each feature halfway to its normal score, so that a long tail does not dominate.

    `sample` holds rows of the pool. Features that are binary or `in_block` stay as they are.
    """

    def __init__(self, sample: Floats, in_block: Mask) -> None:
        self._knots: dict[int, tuple[Floats, Floats]] = {}  # a feature's values, and their scores
        for feature in np.flatnonzero(~in_block).tolist():
            column = sample[:, feature]
            values, indices, counts = np.unique(column, return_inverse=True, return_counts=True)
            if len(values) > 2:
                scores = ndtri((counts.cumsum() - counts / 2) / len(column))
                scores *= column.std() / scores[indices].std()
                kept = _space_evenly(len(values), MAX_KNOTS)
                self._knots[feature] = values[kept], scores[kept]

    def transform(self, X: Floats) -> Floats:
        deskewed = X.copy()
        for feature, knots in self._knots.items():
            deskewed[:, feature] = (X[:, feature] + np.interp(X[:, feature], *knots)) / 2
        return deskewed


class LinearModel:
    """Logistic regression, which extrapolates trends where a kernel sees only distances."""

    def __init__(self, X: Floats, class_codes: ClassCodes, is_balanced: bool) -> None:
        scale = np.sqrt(X.var(axis=0).sum()) / 2 or 1.0
        model = LogisticRegression(
            alpha=1 if is_balanced else 0.2,
            class_weight="balanced" if is_balanced else None,
            max_iter=60,
        )
        with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
            warnings.simplefilter("ignore", ConvergenceWarning)  # an approximate fit is enough
            warnings.filterwarnings("ignore", "The number of unique classes")
            model.fit(X / scale, class_codes)
        self._coefficients, self._intercepts = model.coef_.T / scale, model.intercept_

    def predict_proba(self, X: Floats) -> Floats:
        logits = X @ self._coefficients + self._intercepts
        # With two classes there is one logit, that of the second against the first.
        return softmax(logits * [0, 1] if logits.shape[1] == 1 else logits, axis=1)


class Whitening:
    """Shrinks the directions in which rows of one class differ, as discriminant analysis does."""

    def __init__(self, X: Floats, class_codes: ClassCodes) -> None:
        indicators = np.eye(class_codes.max() + 1)[class_codes]
        means = indicators.T @ X / indicators.sum(axis=0)[:, None]
        residuals = (X - means[class_codes])[_space_evenly(len(X), MAX_CENTRES)]
        _, singular_values, self._directions = np.linalg.svd(residuals, full_matrices=False)
        scatter = singular_values**2  # the eigenvalues of the within-class scatter matrix
        relative = scatter * scatter.sum() / (np.sum(scatter**2) or 1.0)
        confidence = len(X) / (len(X) + PRIOR_LABELS)
        self._shrinkage = 1 - (1 + WHITENING * confidence * relative) ** -0.5
        # (features, classes): X times this is each whitened row's product with each class mean.
        self.discriminants = self.transform(self.transform(means - X.mean(axis=0))).T

    def transform(self, X: Floats) -> Floats:
        return X - (X @ self._directions.T * self._shrinkage) @ self._directions


class WhitenedRidge:
    """Kernel ridge regression of the class indicators, with a Laplace kernel on whitened features.

    The length scale is chosen from `pool_sample`. The predictions sum to 1, but can be negative.
    """

    def __init__(
        self, X: Floats, class_codes: ClassCodes, whitening: Whitening, pool_sample: Floats
    ) -> None:
        self._whitening, class_count = whitening, class_codes.max() + 1
        centres = _space_evenly(len(X), MAX_CENTRES)
        self._centres = Points(self._whitening.transform(X[centres]))
        sample = self._whitening.transform(pool_sample)
        self._length_scale = 2 * Kernel(sample, "rbf", None).length_scale
        K, targets = self._compute_kernel(X), np.eye(class_count)[class_codes] - 1 / class_count
        # The normal equations (Nyström's method). The jitter allows for duplicate centres.
        normal = K.T @ K + RIDGE * K[centres] + 1e-8 * len(X) * np.eye(len(centres))
        self._coefficients = np.linalg.solve(normal, K.T @ targets)

    def predict_proba(self, X: Floats) -> Floats:
        return self._compute_kernel(X) @ self._coefficients + 1 / self._coefficients.shape[1]

    def _compute_kernel(self, X: Floats) -> Floats:
        """exp(−‖x − c‖ / l) + 1, (rows, centres). The constant provides the offset."""
        points = Points(self._whitening.transform(X))
        distances = np.sqrt(points.compute_squared_distances(np.arange(len(X)), self._centres))
        return np.exp(-distances / self._length_scale) + 1


def _space_evenly(count: int, max_count: int) -> Indices:
    """At most `max_count` indices below `count`, with the first and the last."""
    return np.linspace(0, count - 1, min(count, max_count)).round().astype(np.intp)
