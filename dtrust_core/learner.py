"""The active learner: it is taught labels, selects the rows to label next, and predicts."""

from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtrust_core.array_types import Floats, PoolIndices
from dtrust_core.base_learner import BaseLearner
from dtrust_core.validation import InputError, check_number, to_labels, to_row_indices
lazy from dtrust_core.classifier import Classifier


class NothingLeftToLabel(InputError):
    """Every row is labelled or excluded."""


class ActiveLearner(BaseLearner):
    """Pool-based active learning. The pool is all of `X`, so a pool index is a row index of `X`.

    Args:
        X: An array, a DataFrame or a sparse matrix, (rows, features).
        strategy: A `Strategy`, a key of `STRATEGIES`, or a function that scores points.
        svm: Used as given. With None, the learner weights the features (`feature_weighting`) and
            predicts with an `ensemble`, unless `X` is sparse and mostly zeros.
        budget: The expected number of queries. It scales a strategy's schedule, and is no limit.
        seed: For tie-breaking and all sampling.
        blocks: Lists of feature indices that share one weight, such as an embedding's.
    """

    _classifier: Classifier | None = None

    def __repr__(self) -> str:
        labelled = f"{len(self._labels):,} of {len(self._is_unlabelled):,} rows labelled"
        return f"ActiveLearner({self.strategy.title}: {labelled}, {len(self.classes)} classes)"

    def teach(self, rows: Any, labels: Any) -> None:
        """Set the `labels`, numbers or text, of the row indices `rows`. A repeat corrects a row."""
        rows = to_row_indices(rows, len(self._is_unlabelled))
        self.update_labels(dict(zip(rows, to_labels(labels, len(rows)), strict=True)))

    def query(self, n: int = 1, exclude: Any = None) -> PoolIndices:
        """Return the indices of up to `n` unlabelled rows to label next, without side effects.

        The row indices `exclude` are skipped. Raises NothingLeftToLabel if no row remains.
        """
        if type(n) is not int or n < 1:
            check_number("n", n, minimum=1, is_integer=True)
        is_allowed = self._is_unlabelled
        allowed_count = len(is_allowed) - len(self._labels)
        if exclude is not None:
            is_allowed = is_allowed.copy()
            is_allowed[to_row_indices(exclude, len(is_allowed), "exclude")] = False
            allowed_count = int(is_allowed.sum())
        if not allowed_count:
            raise NothingLeftToLabel("there is nothing left to label: no unlabelled row remains")
        return self.criterion.pick(self.pool, is_allowed, min(n, allowed_count))

    def scores(self) -> Floats:
        """Return each row's score, (rows,). The highest is queried first; labelled rows are NaN."""
        return np.where(self._is_unlabelled, self.criterion.score(self.pool.view), np.nan)

    def decision_function(self, X_new: Any = None) -> Floats:
        """Return ensemble scores or y_m(x), (rows, classes), for `X_new` or by default `X`."""
        if X_new is None and self._labels and not self._weighting:
            return self.pool.view.decision(self.model).T
        return self.classifier().compute_scores(self._X if X_new is None else X_new)

    def predict(self, X_new: Any = None) -> NDArray[Any]:
        """Return the predicted labels, (rows,), for `X_new` or by default `X`."""
        if X_new is None and self._labels and not self._weighting:
            return self.classes[self.pool.view.predict_class_codes(self.model)]
        return self.classifier().predict_with_confidence(self._X if X_new is None else X_new)[0]

    def classifier(self) -> Classifier:
        """Return a picklable snapshot of the model, as a fitted scikit-learn classifier."""
        if not self._labels:
            raise InputError("there are no labels yet: teach some rows first")
        if self._classifier is None:
            self._classifier = Classifier(self._svm, self._blocks, self._seed).copy_model(self)
        return copy(self._classifier)  # refitting it must not change this learner

    @property
    def feature_weights(self) -> Floats | None:
        """Each feature's share of the squared distances, (features,); None if not weighted."""
        return self._weighting.compute_shares(self._factors) if self._weighting else None

    def _train_model(self, label_count: int) -> None:
        self._classifier = None
        super()._train_model(label_count)
