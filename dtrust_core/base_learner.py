"""A learner's state: its labels, and the model and criterion that follow from them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from dtrust_core.array_types import ClassCode, Matrix, PoolIndex
from dtrust_core.engine.trainer import Trainer
from dtrust_core.strategies import DEFAULT_STRATEGY, StrategyLike, resolve_strategy
from dtrust_core.strategies.base import Criterion, Pool
from dtrust_core.strategies.farthest_first import FarthestFirstCriterion
from dtrust_core.svm import SVM, Model
from dtrust_core.validation import InputError, check_classes, check_number, sort_classes, to_matrix
lazy from dtrust_core.ensemble import Ensemble, FeatureSpace, TrainingSet
lazy from dtrust_core.feature_weighting import FeatureWeighting

# The feature weights and the ensemble's weights are tuned when the labels have grown by both.
TUNING_GROWTH, MIN_NEW_LABELS = 1.4, 10


class BaseLearner:
    """Incremental training, for `ActiveLearner` and `Classifier.fit`. See the first's arguments."""

    def __init__(
        self,
        X: Any,
        strategy: StrategyLike = DEFAULT_STRATEGY,
        svm: SVM | None = None,
        budget: int = 100,
        seed: int = 0,
        blocks: Sequence[Sequence[int]] = (),
    ) -> None:
        check_number("budget", budget, minimum=0, is_integer=True)
        check_number("seed", seed, minimum=0, is_integer=True)
        if not isinstance(svm, SVM | None):
            raise InputError(f"svm must be an SVM(...) or None, got {svm!r}")
        self.strategy, self.columns = resolve_strategy(strategy), list(getattr(X, "columns", ()))
        self._svm, self._budget, self._seed, self._blocks = svm, budget, seed, blocks
        self._X, self._weighting = to_matrix(X), None
        if svm is None and not _is_mostly_zeros(self._X):
            self._X = self._X.toarray() if sparse.issparse(self._X) else self._X.copy()
            self._weighting = FeatureWeighting(self._X, blocks)
        pool_size = self._X.shape[0]
        self._labels: dict[int, Any] = {}  # by pool index
        self._code_by_label: dict[Any, int] = {}
        # Filled in the order taught. Each model holds a prefix of both, without copying it.
        self._pool_indices = np.empty(pool_size, PoolIndex)
        self._class_codes = np.empty(pool_size, ClassCode)
        self._is_unlabelled = np.ones(pool_size, bool)
        self._tuned_label_count = self._initial_label_count = 0
        self.ensemble: Ensemble | None = None
        self._reset_pool(self._weighting.initial_factors if self._weighting else None)
        self.criterion = self._build_criterion()

    @property
    def classes(self) -> NDArray[Any]:
        """The distinct labels so far, sorted. A class code is an index into them."""
        return np.array(list(self._code_by_label))

    def update_labels(self, labels: dict[int, Any]) -> None:
        """Add or correct `labels`, by pool index, and retrain. Unlike `teach`, it trusts both."""
        has_known_classes = self._code_by_label.keys() >= {*labels.values()}
        if has_known_classes and self._labels.keys().isdisjoint(labels):
            self._append_labels(labels)
        elif not labels.items() <= self._labels.items():
            self._replace_labels(self._labels | labels)
        else:
            return
        if labels:
            if self._is_tuning_due():
                self._tune_weights()
            self._update_ensemble()
            self._train_model(len(self._labels))

    def _is_tuning_due(self) -> bool:
        last_count = self._tuned_label_count
        return (
            self._weighting is not None
            and len(self._code_by_label) > 1
            and len(self._labels) >= max(TUNING_GROWTH * last_count, last_count + MIN_NEW_LABELS)
        )

    def _tune_weights(self) -> None:
        """Refit the feature weights, and invalidate the ensemble's weights.

        The kernel changes with the feature weights, so the strategy's first model is retrained.
        """
        assert self._weighting
        label_count = self._tuned_label_count = len(self._labels)
        self.ensemble = None
        if not self._weighting.depends_on_labels:
            return
        # Free the old kernel's caches before the new ones are allocated.
        del self.pool, self.model, self.criterion, self._trainer, self._previous_criterion
        X, codes = self._X[self._pool_indices[:label_count]], self._class_codes[:label_count]
        self._reset_pool(self._weighting.compute_factors(X, codes, self._seed))
        if 0 < self._initial_label_count < label_count:
            self._train_model(self._initial_label_count)

    def _update_ensemble(self) -> None:
        pool_indices = self._pool_indices[: len(self._labels)]
        class_codes = self._class_codes[: len(self._labels)]
        if not self._weighting or len(self._code_by_label) < 2:
            self.ensemble = None
        elif self.ensemble and self._tuned_label_count:
            self.ensemble = self.ensemble.add_labels(pool_indices, class_codes)
        else:
            in_block = self._weighting.in_block
            block_share = self._weighting.compute_shares(self._factors)[in_block].sum()
            space = FeatureSpace(self.pool.kernel, in_block, block_share)
            labelled = TrainingSet(space, pool_indices, class_codes, self._seed)
            self.ensemble = Ensemble(training=labelled, validation=labelled)

    def _reset_pool(self, factors: Any) -> None:
        """Rebuild the kernel with the features scaled by `factors`, and start an empty model."""
        svm = self._svm or SVM()
        self._factors, self.pool = factors, Pool(self._X, svm, self._budget, self._seed, factors)
        self._trainer = Trainer(svm, self.pool.kernel)
        self._previous_criterion: Criterion | None = None
        self.model = Model(
            self._pool_indices[:0],
            self._class_codes[:0],
            np.empty((0, 0)),
            np.empty(0),
            self.pool.kernel,
        )

    def _train_model(self, label_count: int) -> None:
        """Train on the first `label_count` labels, and update the criterion."""
        pool_indices, codes = self._pool_indices[:label_count], self._class_codes[:label_count]
        columns = self.pool.view.cache.get_columns(pool_indices)
        self.model = self._trainer.train(pool_indices, codes, len(self._code_by_label), columns)
        if self.ensemble:
            self.model = self.model._replace(ensemble=self.ensemble)
        self.criterion = self._build_criterion()

    def _append_labels(self, labels: dict[int, Any]) -> None:
        for label_index, (pool_index, label) in enumerate(labels.items(), len(self._labels)):
            self._pool_indices[label_index] = pool_index
            self._class_codes[label_index] = self._code_by_label[label]
            self._is_unlabelled[pool_index] = False
        self._labels.update(labels)

    def _replace_labels(self, labels: dict[int, Any]) -> None:
        """Re-encode all classes after a correction or a new class. The rows keep their order."""
        check_classes(labels.values(), "labels", is_complete=False)
        self._code_by_label = {
            label: code for code, label in enumerate(sort_classes(labels.values()))
        }
        self._labels, self._class_codes = {}, self._class_codes.copy()  # old models keep theirs
        self._append_labels(labels)
        self._trainer.reset_solution()

    def _build_criterion(self) -> Criterion:
        if self.strategy.needs_two_classes and len(self._code_by_label) < 2:
            self._previous_criterion = None
            return FarthestFirstCriterion(self.model)
        if self._previous_criterion is None:
            self._initial_label_count = len(self.model.rows)
        self._previous_criterion = self.strategy.criterion(
            self.pool, self.model, self._previous_criterion
        )
        return self._previous_criterion


def _is_mostly_zeros(X: Matrix) -> bool:
    return sparse.issparse(X) and 2 * X.nnz <= X.shape[0] * X.shape[1]
