"""The ensemble of a learner that is given no SVM: a weighted mean of five models' predictions.

The members are the SVM, two forests, logistic regression and kernel ridge regression. With few
labels their weights stay near `PRIOR_WEIGHTS`. With many, cross-validation decides, so that the
ensemble follows whichever member suits the table. Features are in the kernel's coordinates.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from dtrust_core.array_types import ClassCodes, Floats, Mask, PoolIndices
from dtrust_core.engine.forest import Forest
from dtrust_core.engine.trainer import Trainer
from dtrust_core.ensemble_members import Deskewing, LinearModel, WhitenedRidge, Whitening
from dtrust_core.kernels import Kernel
from dtrust_core.svm import SVM

# Of the SVM, the two forests, logistic regression and kernel ridge regression, in this order.
PRIOR_WEIGHTS = np.array([1.0, 2.0, 1.0, 1.0, 1.5])
PRIOR_WEIGHTS_ON_BLOCKS = np.array([1.0, 0.0, 0.0, 4.0, 0.5])
PRIOR_STRENGTH = 80.0  # the penalty on the squared distance of the weights from their prior
MIN_TREES, MAX_TREES, MAX_TREE_ROWS = 40, 100, 400_000  # the last bounds trees × labels
REFIT_GROWTH = 1.01  # the members are refitted when the labels have grown by this factor
FOLD_COUNT, MAX_TRAINING_ROWS, MAX_VALIDATION_ROWS = 5, 5000, 2000
MAX_SAMPLE_ROWS, MAX_SCALE_ROWS = 1000, 150  # of the pool: to deskew, and to set a length scale


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """The pool's features, as weighted by `kernel`."""

    kernel: Kernel
    in_block: Mask
    block_share: float  # of the squared distance, for all blocks together

    @cached_property
    def sample(self) -> Floats:
        pool = self.kernel.pool
        return pool.X[np.random.default_rng(0).permutation(len(pool))[:MAX_SAMPLE_ROWS]]

    @cached_property
    def deskewing(self) -> Deskewing:
        return Deskewing(self.sample, self.in_block)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Labelled rows of the pool. What they determine is fitted on first use."""

    space: FeatureSpace
    pool_indices: PoolIndices
    class_codes: ClassCodes  # every class from 0 to `class_codes.max()` occurs
    seed: int

    @cached_property
    def members(self) -> Members:
        return Members(self)

    @cached_property
    def member_weights(self) -> Floats:
        """Stacking (Breiman 1996): non-negative least squares on cross-validated scores."""
        share = self.space.block_share
        prior = (1 - share) * PRIOR_WEIGHTS + share * PRIOR_WEIGHTS_ON_BLOCKS
        scores, targets = _cross_validate(self)
        penalty = np.sqrt(PRIOR_STRENGTH) * np.eye(len(prior))
        weights, _ = nnls(
            np.vstack([scores, penalty]), np.append(targets, penalty @ prior / prior.sum())
        )
        weights = weights if weights.any() else prior  # all are 0 if no member beats chance
        return weights / weights.sum()


class Members:
    """The fitted members other than the SVM. They hold none of the pool."""

    def __init__(self, training: TrainingSet) -> None:
        space, class_codes, seed = training.space, training.class_codes, training.seed
        X = space.kernel.pool.X[training.pool_indices]
        # The forests omit blocks, whose features mean nothing one by one.
        self._deskewing, self._plain_features = space.deskewing, np.flatnonzero(~space.in_block)
        plain, deskewed = X[:, self._plain_features], self._deskewing.transform(X)
        tree_count = int(np.clip(MAX_TREE_ROWS // len(X), MIN_TREES, MAX_TREES))
        self._forest = Forest(plain, class_codes, tree_count, seed)
        # A tree splits on one feature at a time. Discriminants let it split obliquely.
        self._whitening = Whitening(deskewed, class_codes)
        extended = np.hstack([plain, deskewed @ self._whitening.discriminants])
        self._oblique_forest = Forest(extended, class_codes, tree_count // 3, seed + 1)
        # In a block's many dimensions, a class with few labels is otherwise hardly ever predicted.
        self._linear = LinearModel(deskewed, class_codes, is_balanced=space.block_share > 0.5)
        sample = self._deskewing.transform(space.sample[:MAX_SCALE_ROWS])
        self._ridge = WhitenedRidge(deskewed, class_codes, self._whitening, sample)

    def predict_scores(self, decision: Floats, X: Floats) -> Floats:
        """(rows, classes, members): the SVM's `decision` at `X`, then probabilities as 2p − 1."""
        plain, deskewed = X[:, self._plain_features], self._deskewing.transform(X)
        extended = np.hstack([plain, deskewed @ self._whitening.discriminants])
        probabilities = (
            self._forest.predict_proba(plain),
            self._oblique_forest.predict_proba(extended),
            self._linear.predict_proba(deskewed),
            self._ridge.predict_proba(deskewed),
        )
        return np.stack([decision, *(2 * p - 1 for p in probabilities)], axis=2)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The members are fitted to `training`, and their weights to the earlier `validation`."""

    training: TrainingSet
    validation: TrainingSet

    def add_labels(self, pool_indices: PoolIndices, class_codes: ClassCodes) -> Ensemble:
        """The ensemble for labels that extend or correct those of `training`."""
        fitted_count = len(self.training.pool_indices)
        is_extension = np.array_equal(class_codes[:fitted_count], self.training.class_codes)
        has_new_class = class_codes.max() > self.training.class_codes.max()
        if is_extension and not has_new_class and len(pool_indices) < REFIT_GROWTH * fitted_count:
            return self
        return replace(
            self,
            training=replace(self.training, pool_indices=pool_indices, class_codes=class_codes),
        )

    def compute_scores(self, decision: Floats, X: Floats) -> Floats:
        """(rows, classes), on the scale of `decision`, the SVM's decision values at `X`."""
        return self.training.members.predict_scores(decision, X) @ self.validation.member_weights


def _cross_validate(labelled: TrainingSet) -> tuple[Floats, Floats]:
    """The members' scores on held-out rows, (rows × classes, members), and their ±1 targets."""
    kernel, pool_indices, class_codes = (
        labelled.space.kernel,
        labelled.pool_indices,
        labelled.class_codes,
    )
    class_count = int(class_codes.max()) + 1
    order = np.random.default_rng(labelled.seed).permutation(len(pool_indices))
    # Each class's first row is in every training set, so no fold lacks a class.
    firsts = order[np.unique(class_codes[order], return_index=True)[1]]
    others = order[~np.isin(order, firsts)]
    scores, tested = [np.empty((0, class_count, len(PRIOR_WEIGHTS)))], others[:0]
    for test in np.array_split(others, FOLD_COUNT):
        if not len(test) or len(tested) >= MAX_VALIDATION_ROWS:
            break
        train = np.append(firsts, others[~np.isin(others, test)][:MAX_TRAINING_ROWS])
        test = test[:MAX_VALIDATION_ROWS]
        svm = Trainer(SVM(), kernel).train(
            pool_indices[train], class_codes[train], class_count, None
        )
        points = kernel.select_points(pool_indices[test])
        decision = kernel.compute_weighted_sum(svm.rows, svm.weights, points).T + svm.offsets
        members = replace(
            labelled, pool_indices=pool_indices[train], class_codes=class_codes[train]
        ).members
        scores.append(members.predict_scores(decision, points.X))
        tested = np.append(tested, test)
    # Only the differences between classes matter, so each row's scores and targets are centred.
    centred = np.vstack(scores)
    centred -= centred.mean(axis=1, keepdims=True)
    targets = 2 * (np.eye(class_count)[class_codes[tested]] - 1 / class_count)
    return centred.reshape(-1, len(PRIOR_WEIGHTS)), targets.ravel()
