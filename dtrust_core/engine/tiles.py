"""Weighted sums of kernel columns, tiled over the points so that all classes share cached data."""

import numpy as np

from dtrust_core.array_types import Floats, Indices
from dtrust_core.engine.compilation import jit, jitable

TILE_WIDTH = 1024  # points
LINE_LENGTH = 8  # float64 values per cache line


def allocate_aligned(row_count: int, point_count: int) -> Floats:
    """Return an empty array, (row_count, at least point_count), with rows on cache lines."""
    # An odd number of lines spreads the rows over the cache sets.
    width = (-(-point_count // LINE_LENGTH) | 1) * LINE_LENGTH
    buffer = np.empty(row_count * width + LINE_LENGTH)
    start = -buffer.ctypes.data // buffer.itemsize % LINE_LENGTH
    return buffer[start : start + row_count * width].reshape(row_count, width)


@jit
def update_sums(
    sums: Floats,
    columns: Floats,
    weights: Floats,
    offsets: Floats,
    old_weights: Floats,
    old_offsets: Floats,
    is_reversed: bool,
    is_incremental: bool,
) -> None:
    """Set `sums` = weights @ columns + offsets, given that it holds that of the old values.

    `old_weights` has no more columns than `weights`. Unchanged classes are skipped. If
    `is_incremental`, a class adds only its change when that has fewer than half as many terms.
    `is_reversed` visits the tiles from last to first.
    """
    (class_count, label_count), old_count = weights.shape, old_weights.shape[1]
    # Class m's new sum is keep[m] × its old sum + constants[m] + its term_counts[m] terms.
    indices = np.empty((class_count, label_count), np.intp)
    coefficients, change = np.empty((class_count, label_count)), np.empty(label_count)
    term_counts = np.empty(class_count, np.intp)
    keep, constants = np.empty(class_count), np.empty(class_count)
    for m in range(class_count):
        nonzero_count = changed_count = 0
        for n in range(label_count):
            change[n] = weights[m, n]
            nonzero_count += weights[m, n] != 0
        for n in range(old_count):
            change[n] -= old_weights[m, n]
        for n in range(label_count):
            changed_count += change[n] != 0
        if changed_count == 0 and offsets[m] == old_offsets[m]:
            term_counts[m] = -1
            continue
        is_update = is_incremental and 2 * changed_count < nonzero_count
        keep[m], constants[m] = is_update, offsets[m] - is_update * old_offsets[m]
        term_count, source = 0, change if is_update else weights[m]
        for n in range(label_count):
            indices[m, term_count], coefficients[m, term_count] = n, source[n]
            term_count += source[n] != 0
        term_counts[m] = term_count
    last_start = (sums.shape[1] - 1) // TILE_WIDTH * TILE_WIDTH
    for distance in range(0, sums.shape[1], TILE_WIDTH):
        start = last_start - distance if is_reversed else distance
        for m in range(class_count):
            if term_counts[m] >= 0:
                tile = sums[m, start : start + TILE_WIDTH]
                for x in range(len(tile)):
                    tile[x] = keep[m] * tile[x] + constants[m]
                _add_terms(tile, columns, start, indices[m, : term_counts[m]], coefficients[m])


@jitable
def _add_terms(tile: Floats, K: Floats, start: int, indices: Indices, w: Floats) -> None:
    """tile += Σ_n w[n] · K[indices[n], start:], four terms per pass to save loads and stores."""
    for n in range(0, len(indices) - 3, 4):
        k0, k1 = K[indices[n], start:], K[indices[n + 1], start:]
        k2, k3 = K[indices[n + 2], start:], K[indices[n + 3], start:]
        w0, w1, w2, w3 = w[n], w[n + 1], w[n + 2], w[n + 3]
        for x in range(len(tile)):
            tile[x] += w0 * k0[x] + w1 * k1[x] + w2 * k2[x] + w3 * k3[x]
    for n in range(len(indices) // 4 * 4, len(indices)):
        k0, w0 = K[indices[n], start:], w[n]
        for x in range(len(tile)):
            tile[x] += w0 * k0[x]
