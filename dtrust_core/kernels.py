"""Kernels between the rows of a pool and any other points."""

from copy import copy
from functools import cached_property

import numpy as np
from scipy import sparse

from dtrust_core.array_types import Floats, Matrix, PoolIndex, PoolIndices
from dtrust_core.engine import loops
from dtrust_core.engine.points import Points, choose_origin, split_into_chunks, subtract_origin
from dtrust_core.validation import InputError

KERNELS = ("rbf", "linear")


class Kernel:
    """k(x, x′) = exp(−‖x − x′‖² / 2l²), or x·x′, where x is a row of the pool `X`.

    `name` is one of `KERNELS`, and `length_scale` is l, or None to choose it from `X`. The origin
    is moved into the data for precision, unless `keep_origin`. `factors`, (features,), scales each
    feature first. The attribute `pool` is `X` after both transformations.
    """

    def __init__(
        self,
        X: Matrix,
        name: str,
        length_scale: float | None,
        keep_origin: bool = False,
        factors: Floats | None = None,
    ) -> None:
        self.is_rbf, self._factors = name == "rbf", factors
        self._origin = np.zeros(X.shape[1]) if keep_origin else choose_origin(X, self.is_rbf)
        self.pool = self.transform(X)
        if length_scale is not None:
            self.length_scale = length_scale

    @cached_property
    def length_scale(self) -> float:
        """The given l, or else the 10% quantile of the distances between rows."""
        return self.compute_distance_quantile(0.1)

    def transform(self, X: Matrix) -> Points:
        """Return a copy of `X`, (points, features), in the kernel's coordinates."""
        if X.shape[1] != len(self._origin):
            raise InputError(
                f"the points have {X.shape[1]} features, but X has {len(self._origin)}"
            )
        if self._factors is None:
            return Points(subtract_origin(X, self._origin), X)
        centred = (X.toarray() if sparse.issparse(X) else X) - self._origin
        return Points(np.multiply(centred, self._factors, out=centred), X)

    def restrict_pool(self, pool_indices: PoolIndices) -> Kernel:
        """Return the same kernel with only these rows as its pool, renumbered from 0."""
        restricted = copy(self)
        restricted.pool = self.select_points(pool_indices)
        if self.is_rbf:
            restricted.length_scale = self.length_scale
        return restricted

    def select_points(self, pool_indices: PoolIndices) -> Points:
        """Return these rows of the pool, in the kernel's coordinates."""
        return Points(self.pool.X[pool_indices])

    def __call__(self, pool_indices: PoolIndices, points: Points) -> Floats:
        """Return the kernel values, (len(pool_indices), points)."""
        if self.is_rbf:
            return self.compute_rbf(pool_indices, points, self.length_scale)
        return self.pool.compute_dot_products(pool_indices, points)

    def compute_rbf(self, pool_indices: PoolIndices, points: Points, length_scale: float) -> Floats:
        """Return RBF values at any `length_scale`, even if this kernel is linear."""
        factor = -0.5 / length_scale**2
        if self.pool.is_low_dimensional and points.is_low_dimensional:
            return loops.compute_rbf(self.pool.X.take(pool_indices, 0), points.transposed, factor)
        exponents = self.pool.compute_squared_distances(pool_indices, points, factor)
        return np.exp(exponents, out=exponents)

    def compute_weighted_sum(
        self, pool_indices: PoolIndices, weights: Floats, points: Points
    ) -> Floats:
        """Return `weights @ self(pool_indices, points)`, in chunks that bound the memory."""
        if not self.is_rbf:
            return (points.X @ (weights @ self.pool.X[pool_indices]).T).T
        total = np.zeros((len(weights), len(points)))
        nonzero = np.flatnonzero(weights.any(axis=0))
        for chunk in split_into_chunks(len(nonzero), len(points)):
            total += weights[:, nonzero[chunk]] @ self(pool_indices[nonzero[chunk]], points)
        return total

    def compute_diagonal(self, points: Points) -> Floats:
        """Return k(x, x), (points,)."""
        return np.ones(len(points)) if self.is_rbf else points.squared_norms

    def compute_distance_quantile(self, quantile: float) -> float:
        """Return a quantile of the non-zero distances within a sample of 500 rows; 1 if none."""
        sample = np.random.default_rng(0).permutation(len(self.pool))[:500].astype(PoolIndex)
        squared = self.pool.compute_squared_distances(sample, self.select_points(sample))
        positive = squared[squared > 0]
        return float(np.sqrt(np.quantile(positive, quantile))) if len(positive) else 1.0
