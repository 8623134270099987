"""A learner's model as a scikit-learn classifier, which holds none of the unlabelled pool."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y

from dtrust_core.array_types import Floats, PoolIndex
from dtrust_core.base_learner import BaseLearner
from dtrust_core.engine.points import split_into_chunks
from dtrust_core.svm import SVM
from dtrust_core.validation import InputError, encode_labels, quote_list, to_matrix

INVERSE_TEMPERATURE = 2.5  # of the softmax that maps scores to probabilities


class Classifier(ClassifierMixin, BaseEstimator):
    """The arguments are those of `ActiveLearner`, whose `classifier()` returns a fitted one.

    A pickle is valid only for the version of this package that wrote it.
    """

    def __init__(
        self, svm: SVM | None = None, blocks: Sequence[Sequence[int]] = (), seed: int = 0
    ) -> None:
        self.svm, self.blocks, self.seed = svm, blocks, seed

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """With `deep`, also return the fields of a given `svm`, as `svm__C` and so on."""
        nested = asdict(self.svm) if deep and isinstance(self.svm, SVM) else {}
        return super().get_params(deep) | {f"svm__{name}": value for name, value in nested.items()}

    def set_params(self, **params: Any) -> Classifier:
        """`svm__C` and the like replace `svm` by a changed copy of it, or of `SVM()` if None."""
        keys = {f"svm__{field.name}": field.name for field in fields(SVM)}
        changes = {name: params.pop(key) for key, name in keys.items() if key in params}
        if unknown := [key for key in params if key.startswith("svm__")]:
            raise InputError(f"unknown parameter {unknown[0]!r}: choose from {', '.join(keys)}")
        super().set_params(**params)
        if changes:
            self.svm = replace(self.svm or SVM(), **changes)
        return self

    def fit(self, X: Any, y: Any) -> Classifier:
        """Train on `X`, (rows, features), and the labels `y`, (rows,)."""
        y = np.array(y, object) if isinstance(y, list | tuple) else y  # numbers do not become text
        with _convert_value_errors():
            y = check_X_y(X, y, accept_sparse="csr", dtype=np.float64, estimator=self)[1]
        learner = BaseLearner(X, "random", self.svm, seed=self.seed, blocks=self.blocks)
        classes, class_codes = encode_labels(y, len(learner.pool.view), "y")
        learner.update_labels(dict(enumerate(classes[class_codes].tolist())))
        return self.copy_model(learner)

    def copy_model(self, learner: BaseLearner) -> Classifier:
        """Set the fitted attributes from the current model of `learner`, and return self."""
        model, ensemble = learner.model, learner.ensemble
        # A model of one class has no support vector, but a kernel needs a row.
        support = np.flatnonzero(model.weights.any(axis=0)) if len(model.offsets) > 1 else [0]
        self.classes_, self.n_features_in_ = learner.classes, model.kernel.pool.X.shape[1]
        self.columns_ = learner.columns
        self.members_ = ensemble.training.members if ensemble else None
        self.member_weights_ = ensemble.validation.member_weights if ensemble else np.ones(1)
        self.kernel_ = model.kernel.restrict_pool(model.rows[support])
        self.weights_, self.offsets_ = model.weights[:, support], model.offsets.copy()
        return self

    def compute_scores(self, X: Any) -> Floats:
        """Return the ensemble's scores, or else the SVM's decision values, (rows, classes)."""
        return np.vstack(list(self._iter_score_chunks(X)))

    def decision_function(self, X: Any) -> Floats:
        """Return `compute_scores`; for two classes (rows,), positive for the second class."""
        scores = self.compute_scores(self._check_features(X))
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the label with the highest score, (rows,)."""
        return self.predict_with_confidence(self._check_features(X))[0]

    def predict_proba(self, X: Any) -> Floats:
        """Return the softmax of the scores, (rows, classes). It is not calibrated."""
        return softmax(INVERSE_TEMPERATURE * self.compute_scores(self._check_features(X)), axis=1)

    def predict_with_confidence(self, X: Any) -> tuple[NDArray[Any], Floats]:
        """Return each row's predicted label and its probability, in memory linear in the rows."""
        chunks = [
            (scores.argmax(axis=1), softmax(INVERSE_TEMPERATURE * scores, axis=1).max(axis=1))
            for scores in self._iter_score_chunks(X)
        ]
        class_codes, confidences = map(np.concatenate, zip(*chunks, strict=True))
        return self.classes_[class_codes], confidences

    def _check_features(self, X: Any) -> Any:
        """Return `X` itself, after the checks whose messages scikit-learn prescribes."""
        check_is_fitted(self)
        with _convert_value_errors():
            count = check_array(X, accept_sparse="csr", dtype=np.float64, input_name="X").shape[1]
        if count != self.n_features_in_:
            raise InputError(
                f"X has {count} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return X

    def _iter_score_chunks(self, X: Any) -> Iterator[Floats]:
        check_is_fitted(self)
        columns = list(getattr(X, "columns", ()))
        if columns and self.columns_ and columns != self.columns_:
            raise InputError(
                "X_new must have the same columns as X, in the same order, "
                f"got {quote_list([str(column) for column in columns])}"
            )
        X = to_matrix(X, "X_new")
        if X.shape[1] != self.n_features_in_:
            raise InputError(f"X_new has {X.shape[1]} features, but X has {self.n_features_in_}")
        support = np.arange(self.weights_.shape[1], dtype=PoolIndex)
        for chunk in split_into_chunks(X.shape[0], 1000):
            points = self.kernel_.transform(X[chunk])
            sums = self.kernel_.compute_weighted_sum(support, self.weights_, points)
            scores = sums.T + self.offsets_
            if self.members_:
                scores = self.members_.predict_scores(scores, points.X) @ self.member_weights_
            yield scores


@contextmanager
def _convert_value_errors() -> Iterator[None]:
    """Raise the ValueError of scikit-learn's input validation as an InputError."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None
