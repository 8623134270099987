"""Expected error reduction (Roy and McCallum, ICML 2001): query the label that would help most.

Retraining the SVM for every candidate and class is too slow, so the look-ahead uses kernel ridge
regression on 0/1 targets, where one more label has a closed form (Zhu, Lafferty and Ghahramani
2003). Its kernel is the RBF at the SVM's length scale, even if the SVM is linear.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from dtrust_core.array_types import Floats, Indices, LabelIndices, Mask, PoolIndex, PoolIndices
from dtrust_core.engine.cholesky import IncrementalCholesky, WhitenedColumns
from dtrust_core.engine.look_ahead import compute_errors_after_labels
from dtrust_core.engine.points import Points, split_into_chunks
from dtrust_core.kernels import Kernel
from dtrust_core.strategies.base import Criterion, Pool, Strategy
from dtrust_core.svm import Model
from dtrust_core.validation import declare_parameter
from dtrust_core.view import View

RIDGE, SHARPNESS = 0.1, 10.0
MAX_GAIN = 0.5 / RIDGE**0.5  # |g(u, x)| exceeds this only by rounding
MAX_OUTCOMES, MIN_CANDIDATES = 50_000, 100  # per query; an outcome is a candidate and a class


def compute_probabilities(means: Floats) -> Floats:
    """p = softmax(10·μ), from the ridge model's predictions μ. Both are (classes, points)."""
    return softmax(SHARPNESS * means, axis=0)


def compute_error(means: Floats) -> float:
    """The model's estimate of its own error rate: the mean over the points of 1 − max_m p_m."""
    return float(np.mean(1 - compute_probabilities(means).max(axis=0)))


class LookAhead(NamedTuple):
    """The ridge model at the targets u, where the error is estimated, and at the candidates x."""

    target_means: Floats  # μ(u), (classes, targets)
    means: Floats  # μ(x), (classes, candidates)
    gains: Floats  # g(u, x) = cov(u, x) / (var(x) + ridge), (targets, candidates)

    def compute_means_after(self, candidate_index: int, class_code: int) -> Floats:
        """μ(u) + g(u, x)·(t − μ(x)), (classes, targets), where t is 1 for `class_code`, else 0."""
        t = np.arange(len(self.means)) == class_code
        residual = t - self.means[:, candidate_index]
        return self.target_means + np.outer(residual, self.gains[:, candidate_index])

    def compute_errors_after(self) -> Floats:
        """`compute_error` of every `compute_means_after`, (classes, candidates), compiled."""
        return compute_errors_after_labels(self.target_means, self.means, self.gains, SHARPNESS)

    def compute_expected_error(self) -> Floats:
        """Σ_t p_t(x) × the error after x gets class t, (candidates,)."""
        return (compute_probabilities(self.means) * self.compute_errors_after()).sum(axis=0)


@dataclass(frozen=True, eq=False)
class ExpectedErrorCriterion(Criterion):
    model: Model
    factor: IncrementalCholesky  # L, where LLᵀ = K + ridge·I
    label_indices: LabelIndices  # the labels in `factor`
    target_pool_indices: PoolIndices
    seed: int

    def score(self, view: View) -> Floats:
        """The expected fall in the error rate, in percentage points.

        Of a large pool only a sample is evaluated, and the other rows score below all of it.
        """
        if view.points is not view.kernel.pool:
            return self._compute_reductions(view, np.arange(len(view)))
        is_unlabelled = np.ones(len(view), bool)
        is_unlabelled[self.model.rows] = False
        return self._score_sample(view, is_unlabelled, 1)

    def pick(self, pool: Pool, is_allowed: Mask, n: int) -> PoolIndices:
        return pool.select_best(self._score_sample(pool.view, is_allowed, n), is_allowed, n)

    def build_look_ahead(self, view: View, point_indices: Indices | None = None) -> LookAhead:
        """Return the look-ahead whose candidates are these points of `view`, by default all."""
        view.check_model(self.model)
        point_indices = np.arange(len(view)) if point_indices is None else point_indices
        kernel, targets = view.kernel, self.target_pool_indices
        labelled = self.model.rows[self.label_indices]
        whitened = view.get_or_build(self.factor, lambda _: WhitenedColumns(self.factor, len(view)))
        whitened.extend(labelled, partial(_compute_rbf, kernel, points=view.points))
        # Each of these is multiplied by L⁻¹, so that aᵀ(K + ridge·I)⁻¹b is a plain inner product.
        k_x = whitened.values[: len(labelled)].take(point_indices, axis=1)
        k_u = self.factor.solve(_compute_rbf(kernel, labelled, kernel.select_points(targets)))
        class_codes = self.model.class_codes[self.label_indices]
        t = self.factor.solve(np.eye(len(self.model.offsets))[class_codes])
        gains = _compute_rbf(kernel, targets, Points(view.points.X[point_indices])) - k_u.T @ k_x
        gains /= np.maximum(1 - np.einsum("nx,nx->x", k_x, k_x), 0) + RIDGE
        return LookAhead(t.T @ k_u, t.T @ k_x, gains.clip(-MAX_GAIN, MAX_GAIN, out=gains))

    def _compute_reductions(self, view: View, point_indices: Indices) -> Floats:
        reductions = np.empty(len(point_indices))
        values_per_point = len(self.target_pool_indices) + len(self.label_indices)
        for chunk in split_into_chunks(len(point_indices), values_per_point):
            look_ahead = self.build_look_ahead(view, point_indices[chunk])
            current_error = compute_error(look_ahead.target_means)
            reductions[chunk] = 100 * (current_error - look_ahead.compute_expected_error())
        return reductions

    def _score_sample(self, view: View, is_allowed: Mask, min_count: int) -> Floats:
        """Score the pool, or if it is large a sample of at least `min_count` allowed rows."""
        count = max(MAX_OUTCOMES // len(self.model.offsets), MIN_CANDIDATES, min_count)
        if len(view) <= count:
            return self._compute_reductions(view, np.arange(len(view)))
        order = np.random.default_rng([self.seed, 5, len(self.model.rows)]).permutation(len(view))
        candidates = np.sort(order[is_allowed[order]][:count])
        reductions = self._compute_reductions(view, candidates)
        scores = np.full(len(view), reductions.min(initial=0) - 1e-6)
        scores[candidates] = reductions
        return scores


@dataclass(frozen=True)
class ExpectedError(Strategy):
    """The error is estimated on `target_count` rows of the pool, drawn again at each step."""

    target_count: int = declare_parameter(150, minimum=1, maximum=10_000, is_integer=True)

    title = "Expected error"
    reason = "its label is expected to leave a lower error on the pool than any other tried"

    def criterion(
        self, pool: Pool, model: Model, previous: ExpectedErrorCriterion | None
    ) -> ExpectedErrorCriterion:
        kernel, size = pool.kernel, len(pool.view)
        factor = previous.factor if previous else IncrementalCholesky(RIDGE)
        factor.extend(
            model.rows, lambda new, old: _compute_rbf(kernel, new, kernel.select_points(old))
        )
        rng = np.random.default_rng([pool.seed, 4, len(model.rows)])
        targets = np.sort(rng.choice(size, min(self.target_count, size), replace=False))
        return ExpectedErrorCriterion(
            model, factor, factor.label_indices, targets.astype(PoolIndex), pool.seed
        )


def _compute_rbf(kernel: Kernel, pool_indices: PoolIndices, points: Points) -> Floats:
    return kernel.compute_rbf(pool_indices, points, kernel.length_scale)
