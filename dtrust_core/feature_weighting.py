"""The scale factor of each feature, for a learner that is given no SVM.

With one length scale for all features, irrelevant ones dominate the distances. So each feature is
standardised, and then multiplied by a weight that grows with its importance to a forest. A block
of features, such as a text's, has one weight, chosen by leave-one-out error.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax
from sklearn.metrics.pairwise import euclidean_distances

from dtrust_core.array_types import ClassCodes, Floats, Indices, Mask
from dtrust_core.engine.forest import Forest
from dtrust_core.validation import InputError

PRIOR_LABELS = 40  # with fewer labels than this, the weights stay nearer to equal
TREE_COUNT = 30
MAX_LABELS, MAX_LABELS_FOR_BLOCKS = 5000, 400  # the weights are estimated from a sample
MAX_CORRELATED_ROWS, MAX_CORRELATED_FEATURES = 1000, 2000
BLOCK_VARIANCE = 2.0  # before any labels, a block counts as much as two numeric features
BLOCK_SHARES = np.array([0.01, 0.2, 0.5, 0.8, 0.99])  # candidate shares of the squared distance
NOISE = 0.5  # the ridge of `compute_leave_one_out_errors`


class FeatureWeighting:
    """The statistics of the pool `X`, (rows, features), from which labels give scale factors."""

    def __init__(self, X: Floats, blocks: Sequence[Sequence[int]] = ()) -> None:
        self.in_block = _mask_blocks(blocks, X.shape[1])
        low, high, self._variance = X.min(axis=0), X.max(axis=0), X.var(axis=0)
        self._blocks = [list(block) for block in blocks if (high > low)[list(block)].any()]
        self._plain = np.flatnonzero((high > low) & ~self.in_block)  # those weighted one by one
        is_binary = np.all((low == X) | (high == X), axis=0)
        # Dividing a nearly constant feature by its tiny deviation would let it dominate.
        deviation = np.sqrt(self._variance)
        typical = np.quantile(deviation[self._plain], 0.75) if len(self._plain) else 0.0
        units = np.maximum(deviation, np.minimum((high - low) / 4, typical))
        units = np.where(is_binary, high - low, units)
        for block in self._blocks:
            units[block] = np.sqrt(self._variance[block].sum() / BLOCK_VARIANCE)
        self.initial_factors = np.divide(1, units, out=np.zeros_like(units), where=high > low)
        # Each value of a category concerns few rows, and so has little importance by itself.
        groups = _group_one_hot(X, self._plain, is_binary, high)
        variances = (deviation * self.initial_factors)[self._plain] ** 2
        self._one_hot_corrections = np.sqrt(np.bincount(groups, variances)[groups] / variances)
        self._centre = (low + high) / 2
        rows = np.random.default_rng(0).permutation(len(X))[:MAX_CORRELATED_ROWS]
        sample = X[rows][:, self._plain]
        sample -= sample.mean(axis=0)
        self._unit_columns = sample / np.maximum(np.linalg.norm(sample, axis=0), 1e-300)

    @property
    def depends_on_labels(self) -> bool:
        """False for two plain features, whose weights would reflect chance more than labels."""
        return len(self._plain) > 2 or len(self._blocks) + bool(len(self._plain)) > 1

    def compute_factors(self, X: Floats, class_codes: ClassCodes, seed: int) -> Floats:
        """The multiplier of each feature, given the labelled rows `X` and their `class_codes`."""
        sample = np.random.default_rng(seed).permutation(len(class_codes))[:MAX_LABELS]
        X, class_codes, factors = (
            X[sample] - self._centre,
            class_codes[sample],
            self.initial_factors.copy(),
        )
        if len(self._plain) > 2:
            standardised = (X * factors)[:, self._plain]
            factors[self._plain] *= np.sqrt(
                self._compute_relevance(standardised, class_codes, seed)
            )
        X, class_codes = X[:MAX_LABELS_FOR_BLOCKS], class_codes[:MAX_LABELS_FOR_BLOCKS]
        for block in self._blocks:
            share = self.compute_shares(factors)[block].sum()
            if share < 1:
                best = _choose_block_share(X * factors, class_codes, block, share)
                factors[block] *= np.sqrt(best / (1 - best) * (1 - share) / share)
        return factors

    def compute_shares(self, factors: Floats) -> Floats:
        """Each feature's share of the mean squared distance between two rows."""
        variances = self._variance * factors**2
        return variances / (variances.sum() or 1.0)

    def _compute_relevance(self, X: Floats, class_codes: ClassCodes, seed: int) -> Floats:
        """The squared weight of each plain feature, which are the columns of `X`."""
        importance = Forest(X, class_codes, TREE_COUNT, seed).importances
        if not importance.any():
            return np.ones(len(importance))
        if len(importance) <= MAX_CORRELATED_FEATURES:
            # A tree takes one of several correlated features by chance, so they share importance.
            r_squared = (self._unit_columns.T @ self._unit_columns) ** 2
            np.fill_diagonal(r_squared, 1)
            importance = r_squared @ importance / r_squared.sum(axis=1)
        importance = importance * self._one_hot_corrections
        relevance = importance**1.5 / np.mean(importance**1.5)
        confidence = len(class_codes) / (len(class_codes) + PRIOR_LABELS)
        return confidence * relevance + 0.3 * (1 - confidence)


def _group_one_hot(X: Floats, features: Indices, is_binary: Mask, high: Floats) -> Indices:
    """A group index for each of `features`. Adjacent, mutually exclusive binary ones share one."""
    groups, group = np.empty(len(features), np.intp), -1
    is_set = np.ones(len(X), bool)  # the rows in which a feature of the current group is `high`
    for index, feature in enumerate(features):
        column = X[:, feature] == high[feature] if is_binary[feature] else np.ones(len(X), bool)
        if (column & is_set).any():
            group, is_set = group + 1, column
        else:
            is_set |= column
        groups[index] = group
    return groups


def _choose_block_share(
    X: Floats, class_codes: ClassCodes, block: list[int], share: float
) -> float:
    """The best share of the squared distance for `block`, which has `share` of it in `X`.

    A forest cannot say: among so many features it always finds some that fit by chance.
    """
    inside = euclidean_distances(X[:, block], squared=True) / share
    outside = euclidean_distances(np.delete(X, block, axis=1), squared=True) / (1 - share)
    targets, errors = np.eye(class_codes.max() + 1)[class_codes], []
    for candidate in BLOCK_SHARES:
        squared = candidate * inside + (1 - candidate) * outside
        scale = np.quantile(squared[squared > 0], 0.1) if squared.any() else 1.0
        kernel = np.exp(-squared / (2 * scale))
        errors.append(np.sum(compute_leave_one_out_errors(kernel, targets) ** 2))
    return float(softmax(-len(class_codes) / 2 * np.log(errors)) @ BLOCK_SHARES)


def compute_leave_one_out_errors(kernel: Floats, targets: Floats) -> Floats:
    """Each row of `targets` less its prediction by kernel ridge regression on the other rows."""
    inverse = np.linalg.inv(kernel + NOISE * np.eye(len(kernel)))
    return inverse @ targets / inverse.diagonal()[:, None]


def _mask_blocks(blocks: Sequence[Sequence[int]], feature_count: int) -> Mask:
    in_block = np.zeros(feature_count, bool)
    for block in map(list, blocks):
        if not block or not set(block) <= set(range(feature_count)) or in_block[block].any():
            raise InputError(
                f"blocks must be disjoint, non-empty lists of feature indices below "
                f"{feature_count}, got {blocks!r}"
            )
        in_block[block] = True
    return in_block
