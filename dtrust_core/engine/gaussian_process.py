"""The posterior covariance of a Gaussian process over the pool, for herded margin.

It depends on which rows are labelled, but not on their labels.
"""

from copy import copy

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import sgemm

from dtrust_core.array_types import Floats, PoolIndices
from dtrust_core.engine.cholesky import IncrementalCholesky, WhitenedColumns
from dtrust_core.engine.compilation import jit
from dtrust_core.engine.points import Points, split_into_chunks
from dtrust_core.kernels import Kernel
from dtrust_core.view import View

NOISE = 0.2  # the variance of a label about the smooth function
OFFSET = 1.0  # the variance of a constant term, which corresponds to the SVM's offset
MAX_COVARIANCES = 2_250_000  # enough for all pairs of a pool of up to 1,500 rows
type Singles = NDArray[np.float32]  # halves the memory that each step reads


class Posterior:
    """The posterior covariance between the targets u and a view's points x, and their variances."""

    def __init__(self, process: GaussianProcess, view: View) -> None:
        targets = process.target_pool_indices
        self._covariance: Singles = np.empty((len(targets), len(view)), np.float32)
        for chunk in split_into_chunks(len(targets), len(view)):
            self._covariance[chunk] = process.compute_prior(targets[chunk], view.points)
        self.is_target = self._covariance.max(axis=0) == 1 + OFFSET
        # For each point that is a target, its index among the targets.
        self.target_indices = self._covariance[:, self.is_target].argmax(axis=0)
        self._target_share = len(targets) / len(view.kernel.pool)
        self._pending_updates: list[tuple[Singles, Singles]] = []  # rank-one, not yet applied
        self.target_variance: Floats = np.full(len(targets), 1 + OFFSET + NOISE)
        self.variance: Floats = np.full(len(view), 1 + OFFSET + NOISE)

    def copy(self) -> Posterior:
        clone = copy(self)
        clone._covariance, clone._pending_updates = (
            self._covariance.copy(),
            self._pending_updates.copy(),
        )
        return clone

    def condition(self, whitened_targets: Floats, whitened_points: Floats, sign: int = 1) -> None:
        """Condition on labels, given their rows of L⁻¹·k. `sign=-1` reverses that."""
        left, right = (
            (sign * whitened_targets).astype(np.float32),
            np.asarray(whitened_points, np.float32),
        )
        if len(left) == 1 and not self._pending_updates:  # fused with the next scoring pass
            self._pending_updates.append((left[0], right[0]))
        else:
            sgemm(-1.0, right.T, left, 1.0, self._covariance.T, overwrite_c=True)
        self.target_variance = _reduce_variance(self.target_variance, whitened_targets, sign)
        self.variance = _reduce_variance(self.variance, whitened_points, sign)

    def compute_variance_reduction(self, weights: Floats, point_weights: Floats) -> Floats:
        """Return Σ_u w(u) · cov(u, x)² / v(x): the weighted variance that a label at x removes.

        The targets are a sample of the pool, so the large term u = x is added for every x from
        `point_weights`. Otherwise the targets themselves would be favoured.
        """
        zeros = (np.zeros(size, np.float32) for size in self._covariance.shape)
        update = self._pending_updates.pop() if self._pending_updates else zeros
        squares = _update_and_sum(self._covariance, *update, weights.astype(np.float32))
        self_term = point_weights * (self.variance - NOISE) ** 2
        return (squares + (self._target_share - self.is_target) * self_term) / self.variance


class GaussianProcess:
    """The state that all steps of a run share: the `targets` and the labels' Cholesky factor."""

    def __init__(self, kernel: Kernel, targets: PoolIndices) -> None:
        self.target_pool_indices = targets
        self._kernel, self._target_points = kernel, kernel.select_points(self.target_pool_indices)
        # With a longer scale all covariances are nearly equal, and so are all scores.
        self._length_scale = min(kernel.length_scale, kernel.compute_distance_quantile(0.1))
        self.factor = IncrementalCholesky(NOISE)
        self.whitened_targets = WhitenedColumns(self.factor, len(self.target_pool_indices))

    def compute_prior(self, pool_indices: PoolIndices, points: Points) -> Floats:
        """Return the prior covariance, (len(pool_indices), points)."""
        values = self._kernel.compute_rbf(pool_indices, points, self._length_scale)
        values += OFFSET
        return values

    def extend(self, labelled: PoolIndices) -> PoolIndices:
        """Add the new rows of `labelled`, and return the rows that are conditioned on."""
        self.factor.extend(
            labelled, lambda new, old: self.compute_prior(new, self._kernel.select_points(old))
        )
        conditioning = labelled[self.factor.label_indices]
        self.whitened_targets.extend(
            conditioning, lambda new: self.compute_prior(new, self._target_points)
        )
        return conditioning

    def get_posterior(self, view: View, labelled: PoolIndices) -> Posterior:
        """Return the posterior at `view`. The next call with that view modifies it in place."""
        return self.get_cache(view).get_posterior(view, labelled)

    def get_cache(self, view: View) -> PosteriorCache:
        return view.get_or_build(self, lambda view: PosteriorCache(self, view))


class PosteriorCache:
    """One view's posterior, updated forwards or backwards with one pass per label."""

    def __init__(self, process: GaussianProcess, view: View) -> None:
        self._posterior, self._label_count = Posterior(process, view), 0
        self._process = process
        self.whitened_points = WhitenedColumns(process.factor, len(view), np.float32)

    def get_posterior(self, view: View, labelled: PoolIndices) -> Posterior:
        process = self._process
        self.whitened_points.extend(labelled, lambda new: process.compute_prior(new, view.points))
        if len(labelled) != self._label_count:
            changed = slice(*sorted((self._label_count, len(labelled))))
            sign = 1 if len(labelled) > self._label_count else -1
            whitened_targets, whitened_points = (
                process.whitened_targets.values,
                self.whitened_points.values,
            )
            self._posterior.condition(whitened_targets[changed], whitened_points[changed], sign)
            self._label_count = len(labelled)
        return self._posterior


class BatchPosterior:
    """The pool's posterior, conditioned also on the picks of a batch so far."""

    def __init__(self, process: GaussianProcess, view: View, labelled: PoolIndices) -> None:
        self.posterior = process.get_posterior(view, labelled)
        self._process, self._view = process, view
        self._whitened = [process.get_cache(view).whitened_points.values[: len(labelled)]]

    def add_pick(self, pool_index: PoolIndices) -> None:
        if len(self._whitened) == 1:  # a query must not modify the view's cached posterior
            self.posterior = self.posterior.copy()
        explained = sum(block[:, pool_index].T @ block for block in self._whitened)
        covariance = self._process.compute_prior(pool_index, self._view.points) - explained
        whitened = covariance / np.sqrt(self.posterior.variance[pool_index])
        self._whitened.append(np.clip(whitened, -2, 2, out=whitened))  # only rounding exceeds 2
        self.posterior.condition(whitened[:, self._process.target_pool_indices], whitened)


def _reduce_variance(variance: Floats, whitened: Floats, sign: int) -> Floats:
    return np.maximum(variance - sign * np.einsum("nx,nx->x", whitened, whitened), NOISE)


@jit
def _update_and_sum(
    covariance: Singles, left: Singles, right: Singles, weights: Singles
) -> Singles:
    """Set covariance −= left·rightᵀ and return Σ_u w(u)·covariance², in one pass over memory."""
    total = np.zeros(len(right), np.float32)
    for u in range(len(left)):
        weight, factor, values = weights[u], left[u], covariance[u]
        for x in range(len(total)):
            value = values[x] - factor * right[x]
            values[x] = value
            total[x] += weight * value * value
    return total
