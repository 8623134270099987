"""Evaluation of models at a fixed set of points: the pool, the test rows or a heatmap's grid.

A strategy scores a `View` without knowing which of these it is, so a heatmap cannot disagree with
a pick.
"""

from collections.abc import Callable, Hashable
from functools import cached_property, partial
from typing import Any

import numpy as np
lazy from sklearn.metrics import pairwise_distances_argmin

from dtrust_core.array_types import ClassCode, ClassCodes, Floats, PoolIndex, PoolIndices
from dtrust_core.engine import loops
from dtrust_core.engine.kernel_cache import KernelColumns, WeightedSums
from dtrust_core.engine.points import CHUNK_SIZE, Points
from dtrust_core.kernels import Kernel
from dtrust_core.svm import Model
from dtrust_core.validation import InputError


class View:
    """Evaluates the models of one `kernel` at `points`, and caches their kernel values.

    `capacity` is the number of labelled rows to preallocate the cache for.
    """

    def __init__(self, kernel: Kernel, points: Points, capacity: int = 0) -> None:
        self.kernel, self.points = kernel, points
        self.cache = KernelColumns(kernel, points, capacity)
        self._decision = WeightedSums(self.cache)
        self._evidence = WeightedSums(self.cache, is_incremental=False)
        self._memo: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.points)

    def check_model(self, model: Model) -> None:
        """Raise InputError unless `model` was trained with this view's kernel."""
        if model.kernel is not self.kernel:
            raise InputError(f"model must be from this view's run, got {model!r} of another run")

    def decision(self, model: Model, *, copy: bool = True) -> Floats:
        """Eq. 1, (classes, points): y_m(x) = Σ_n a_nm t_nm k(x_n, x) + b_m.

        With `copy=False` it is the cache itself: do not modify it, or keep it past the next call.
        """
        self.check_model(model)
        return np.array(
            self._decision.compute_sums(model.rows, model.weights, model.offsets), copy=copy
        )

    def evidence(self, model: Model, *, copy: bool = True) -> Floats:
        """Eq. 11, (classes, points): `strategies.dtrust.compute_evidence`, cached by class.

        `copy` is as in `decision`.
        """
        self.check_model(model)
        positive_duals = np.maximum(model.weights, 0.0)  # a·t is positive where t = +1
        return np.array(
            self._evidence.compute_sums(model.rows, positive_duals, np.zeros(len(model.offsets))),
            copy=copy,
        )

    def predict_class_codes(self, model: Model) -> ClassCodes:
        """Return the class with the largest y_m(x), (points,)."""
        return loops.find_top_two(self.decision(model, copy=False))[2].astype(ClassCode)

    def columns(self, rows: PoolIndices) -> Floats:
        """Return k(x_n, x) for the pool indices `rows`, (len(rows), points), read-only."""
        rows = np.asarray(rows, PoolIndex)
        cached = self.cache.get_columns(rows)
        columns = self.kernel(rows, self.points) if cached is None else cached
        columns.flags.writeable = False
        return columns

    def compute_weighted_sum(self, pool_indices: PoolIndices, weights: Floats) -> Floats:
        """Return weights @ k(pool_indices, x), (len(weights), points), for any rows of the pool.

        The kernel values are cached for these `pool_indices`, up to 2 × `CHUNK_SIZE` of them.
        """
        if self.kernel.is_rbf and len(pool_indices) * len(self) <= 2 * CHUNK_SIZE:
            build_columns = partial(KernelColumns, self.kernel, self.points, len(pool_indices))
            sums = self.get_or_build(
                pool_indices.tobytes(), lambda _: WeightedSums(build_columns())
            )
            return sums.compute_sums(
                pool_indices, np.array(weights, float, order="C"), np.zeros(len(weights))
            ).copy()
        return self.kernel.compute_weighted_sum(pool_indices, weights, self.points)

    def get_or_build[T](self, key: Hashable, build: Callable[[View], T]) -> T:
        """Return `build(self)`, memoised by `key`, so that a run need not store large arrays."""
        if key not in self._memo:
            self._memo[key] = build(self)
        return self._memo[key]

    @cached_property
    def nearest_pool_indices(self) -> PoolIndices:
        """Each point's nearest pool row, to draw scores that are defined only on the pool."""
        if self.points is self.kernel.pool:
            return np.arange(len(self), dtype=PoolIndex)
        return pairwise_distances_argmin(self.points.X, self.kernel.pool.X)
