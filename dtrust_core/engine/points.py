"""Inner products and distances between dense or sparse points, without loss of precision."""

from functools import cached_property

import numpy as np
from scipy import sparse

from dtrust_core.array_types import Floats, Indices, Matrix
from dtrust_core.engine.compilation import jit
from dtrust_core.validation import to_matrix

CHUNK_SIZE = 4_000_000  # kernel values computed at a time, to bound temporary memory
MAX_COLUMN_OFFSET = 1000  # in units of the data's radius; a larger offset loses precision
MAX_SCALED_NORM = 1e6  # of ‖x‖² / 2l²; a row beyond it is remote, and loses precision
PREFETCH_COUNT = 8  # memory-bound products for this many rows cost little more than for one
type CompressedSparse = tuple[Indices, Indices, Floats]  # SciPy's indptr, indices and data


class Points:
    """Points with their squared norms, which every kernel evaluation reuses."""

    def __init__(self, X: Matrix, original_X: Matrix = None) -> None:
        self.X, self.original_X = X, original_X  # the latter before `Kernel.transform`
        self.is_sparse = sparse.issparse(X)
        self.squared_norms: Floats = (
            (X * X).sum(axis=1) if self.is_sparse else np.einsum("ij,ij->i", X, X)
        )
        # Reading such points from memory takes longer than multiplying them.
        self.is_memory_bound = not self.is_sparse and X.shape[1] >= 32 and X.size > 250_000
        self.is_low_dimensional = not self.is_sparse and X.shape[1] <= 8  # too few for BLAS to gain

    def __len__(self) -> int:
        return len(self.squared_norms)

    def compute_dot_products(self, indices: Indices, others: Points) -> Floats:
        """Return X[indices] @ others.Xᵀ, (len(indices), others)."""
        if self.is_sparse and others.is_sparse:
            by_row = self.X.indptr, self.X.indices, self.X.data
            return _compute_sparse_dots(indices, by_row, others._by_feature, len(others))
        selected = self.X[indices] if self.is_sparse else self.X.take(indices, axis=0)  # faster
        if len(indices) == PREFETCH_COUNT and others.is_memory_bound and not self.is_sparse:
            return _compute_few_dots(selected, others.X)
        return np.ascontiguousarray(selected @ others.X.T)

    def compute_squared_distances(
        self, indices: Indices, others: Points, factor: float = 1.0
    ) -> Floats:
        """Return factor · ‖x − x′‖², (len(indices), others), as ‖x‖² + ‖x′‖² − 2x·x′."""
        values = self.compute_dot_products(indices, others)
        if (
            _convert_dots_to_distances(
                values, self.squared_norms[indices], others.squared_norms, factor
            )
            and factor < 0
        ):
            self._recompute_remote_pairs(values, indices, others, factor)
        return values

    def _recompute_remote_pairs(
        self, values: Floats, indices: Indices, others: Points, factor: float
    ) -> None:
        """Recompute from x − x′ the distances between nearby points far from the origin."""
        scaled_norms = factor * self.squared_norms[indices]
        for index in np.flatnonzero(scaled_norms < -MAX_SCALED_NORM):
            near = np.flatnonzero(values[index] > scaled_norms[index] / MAX_SCALED_NORM)
            values[index, near] = (
                factor
                * Points(others.X[near] - self.X[np.full(len(near), indices[index])]).squared_norms
            )

    @cached_property
    def transposed(self) -> Floats:
        """A dense `X` as a contiguous array, (features, points)."""
        return np.ascontiguousarray(self.X.T)

    @cached_property
    def _by_feature(self) -> CompressedSparse:
        columns = self.X.tocsc()
        return columns.indptr, columns.indices, columns.data


def split_into_chunks(item_count: int, values_per_item: int, first_index: int = 0) -> list[slice]:
    """Split `range(first_index, item_count)` into slices of about `CHUNK_SIZE` values."""
    size = 1 + CHUNK_SIZE // values_per_item
    if 0 < item_count - first_index <= size:  # the usual case
        return [slice(first_index, item_count)]
    return [
        slice(start, min(start + size, item_count))
        for start in range(first_index, item_count, size)
    ]


def choose_origin(X: Matrix, is_rbf: bool) -> Floats:
    """Return an origin within the data, (features,): inner products lose precision far from it.

    Centring fills in sparse zeros and changes the linear kernel's evidence, so in those cases only
    columns beyond `MAX_COLUMN_OFFSET` are centred.
    """
    sample, is_sparse = X[:: 1 + X.shape[0] // 32], sparse.issparse(X)
    median, columns = np.zeros(X.shape[1]), np.arange(X.shape[1])
    if is_sparse:
        columns = np.flatnonzero(2 * np.bincount(sample.indices) >= sample.shape[0])
    values, half = sample[:, columns].toarray() if is_sparse else sample, sample.shape[0] // 2
    median[columns] = np.sort(values, axis=0)[half]
    radius = np.sort(np.linalg.norm(values - median[columns], axis=1))[half] or 1.0
    if is_rbf and not is_sparse:
        mean = X.mean(axis=0)  # replaced by the median where an outlier dominates it
        return np.where(np.abs(mean - median) > 10 * radius, median, mean)
    return np.where(np.abs(median) > MAX_COLUMN_OFFSET * radius, median, 0.0)


def subtract_origin(X: Matrix, origin: Floats) -> Matrix:
    if not sparse.issparse(X):
        return X - origin
    ones = sparse.csr_array(np.ones((X.shape[0], 1)))
    return to_matrix(X - ones @ sparse.csr_array(origin[None]))


@jit
def _convert_dots_to_distances(
    dots: Floats, left_norms: Floats, norms: Floats, factor: float
) -> bool:
    """Convert `dots` in place, and return whether any left row exceeds `MAX_SCALED_NORM`."""
    has_remote_row = False
    for row in range(dots.shape[0]):
        has_remote_row |= left_norms[row] * abs(factor) > MAX_SCALED_NORM
        for point in range(dots.shape[1]):
            norm_sum = left_norms[row] + norms[point]
            squared = norm_sum - 2 * dots[row, point]
            # A distance below the rounding error is that of a duplicate row.
            dots[row, point] = factor * squared if squared > 1e-14 * norm_sum else 0.0
    return has_remote_row


@jit
def _compute_few_dots(A: Floats, X: Floats) -> Floats:
    """Return A @ Xᵀ for a multiple of four rows `A`. BLAS would first copy all of `X`."""
    dots = np.empty((len(A), len(X)))
    for point in range(len(X)):
        for group in range(len(A) // 4):
            row, a, b, c, d = 4 * group, 0.0, 0.0, 0.0, 0.0
            for feature in range(X.shape[1]):
                value = X[point, feature]
                a, b = a + value * A[row, feature], b + value * A[row + 1, feature]
                c, d = c + value * A[row + 2, feature], d + value * A[row + 3, feature]
            dots[row, point], dots[row + 1, point], dots[row + 2, point], dots[row + 3, point] = (
                a,
                b,
                c,
                d,
            )
    return dots


@jit
def _compute_sparse_dots(
    indices: Indices, by_row: CompressedSparse, by_feature: CompressedSparse, point_count: int
) -> Floats:
    """Return sparse inner products. SciPy takes far longer just to slice out one row."""
    row_starts, features, values = by_row
    feature_starts, points, point_values = by_feature
    dots = np.zeros((len(indices), point_count))
    for r, row in enumerate(indices):
        for entry in range(row_starts[row], row_starts[row + 1]):
            for other in range(
                feature_starts[features[entry]], feature_starts[features[entry] + 1]
            ):
                dots[r, points[other]] += values[entry] * point_values[other]
    return dots
