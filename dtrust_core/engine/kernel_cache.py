"""Cached kernel values between labelled rows and fixed points, and weighted sums of them."""

import numpy as np

from dtrust_core.array_types import Floats, Mask, PoolIndices
from dtrust_core.engine import loops
from dtrust_core.engine.points import PREFETCH_COUNT, Points, split_into_chunks
from dtrust_core.engine.tiles import allocate_aligned, update_sums
from dtrust_core.kernels import Kernel

MAX_GRAM_LABELS = 2000  # beyond this, no cost may be quadratic in the number of labels
MAX_PREFETCHED_COLUMNS = 48
MAX_CACHED_VALUES = 25_000_000  # applies only beyond MAX_GRAM_LABELS


class KernelColumns:
    """k(x_n, `points`) for an append-only list of pool rows, preallocated for `capacity` rows."""

    def __init__(self, kernel: Kernel, points: Points, capacity: int) -> None:
        self.kernel, self.points = kernel, points
        self.point_count = len(points)
        self.buffer = allocate_aligned(capacity, self.point_count)
        self.is_reversed = False  # alternates, so that a pass starts with data in the CPU's cache
        self._cached_key = b""  # the cached pool indices, as bytes for a fast prefix test
        self._prefetched: dict[int, Floats] = {}  # by pool index

    def get_columns(self, pool_indices: PoolIndices) -> Floats | None:
        """Return a slice of the cache, (rows, points), or None if `cache_columns` fails."""
        is_cached = self.cache_columns(pool_indices)
        return self.buffer[: len(pool_indices), : self.point_count] if is_cached else None

    def cache_columns(self, pool_indices: PoolIndices) -> bool:
        """Compute the missing columns. Return False if they are too many, or of another list."""
        key = pool_indices.tobytes()
        if self._cached_key.startswith(key):
            return True
        row_count, cached_count = len(pool_indices), len(self._cached_key) // pool_indices.itemsize
        if row_count > MAX_GRAM_LABELS and row_count * self.point_count > MAX_CACHED_VALUES:
            self.buffer, self._cached_key = allocate_aligned(0, self.point_count), b""
            return False
        if not key.startswith(self._cached_key):
            return False
        if row_count > len(self.buffer):
            old_buffer, self.buffer = self.buffer, allocate_aligned(2 * row_count, self.point_count)
            self.buffer[:cached_count] = old_buffer[:cached_count]
        if self._prefetched and (next_index := pool_indices[cached_count]) in self._prefetched:
            self.buffer[cached_count, : self.point_count] = self._prefetched.pop(next_index)
            cached_count += 1
        for chunk in split_into_chunks(row_count, self.point_count, cached_count):
            self.buffer[chunk, : self.point_count] = self.kernel(pool_indices[chunk], self.points)
        self._cached_key = key
        return True

    def prefetch_columns(self, best_index: int, scores: Floats, is_allowed: Mask) -> None:
        """Compute the column of `best_index` with those of the next best `scores`, in one pass."""
        if best_index in self._prefetched or not len(self.buffer):
            return
        for oldest_index in list(self._prefetched)[:-MAX_PREFETCHED_COLUMNS]:
            del self._prefetched[oldest_index]
        indices, is_candidate = [best_index], is_allowed.copy()
        is_candidate[list(self._prefetched)] = False
        while len(indices) < PREFETCH_COUNT:
            is_candidate[indices[-1]] = False
            indices.append(loops.find_best_index(scores, is_candidate, scores))
        for index, column in zip(indices, self.kernel(np.array(indices), self.points), strict=True):
            self._prefetched[index] = column.copy()


class WeightedSums:
    """weights @ k(pool_indices, points) + offsets, recomputed only for the classes that changed.

    With `is_incremental` a class may add only its change, which loses the precision of tiny sums.
    """

    def __init__(self, columns: KernelColumns, is_incremental: bool = True) -> None:
        self._columns, self._is_incremental = columns, is_incremental
        self._sums = self._weights = np.empty((0, 0))
        self._offsets = np.empty(0)

    def compute_sums(self, pool_indices: PoolIndices, weights: Floats, offsets: Floats) -> Floats:
        """Return the sums, (classes, points), in a buffer that the next call overwrites."""
        if weights is self._weights and offsets.tobytes() == self._offsets.tobytes():
            return self._sums
        columns = self._columns
        if len(offsets) != len(self._offsets) or len(pool_indices) < self._weights.shape[1]:
            self._sums = np.zeros((len(offsets), columns.point_count))
            self._weights, self._offsets = np.empty((len(offsets), 0)), np.zeros(len(offsets))
        if columns.cache_columns(pool_indices):
            columns.is_reversed ^= True
            update_sums(
                self._sums,
                columns.buffer,
                weights,
                offsets,
                self._weights,
                self._offsets,
                columns.is_reversed,
                self._is_incremental,
            )
        else:
            self._add_change(pool_indices, weights, offsets)
        self._weights, self._offsets = weights, offsets.copy()
        return self._sums

    def _add_change(self, pool_indices: PoolIndices, weights: Floats, offsets: Floats) -> None:
        """Update without cached columns, evaluating the kernel only where a weight has changed."""
        change, kernel, points = weights.copy(), self._columns.kernel, self._columns.points
        change[:, : self._weights.shape[1]] -= self._weights
        is_changed = change.any(axis=1)
        self._sums[is_changed] += kernel.compute_weighted_sum(
            pool_indices, change[is_changed], points
        )
        self._sums += (offsets - self._offsets)[:, None]
