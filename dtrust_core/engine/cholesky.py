"""An incremental Cholesky factorisation of the kernel, for QUIRE and herded margin."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import get_blas_funcs, solve_triangular

from dtrust_core.array_types import Floats, LabelIndex, PoolIndices
from dtrust_core.engine.kernel_cache import MAX_GRAM_LABELS
from dtrust_core.engine.points import split_into_chunks

MIN_NEW_ROWS = 20  # added per call of `extend`, even beyond MAX_GRAM_LABELS


class IncrementalCholesky:
    """The factor L of K + ridge·I over the labelled rows. It is append-only, so steps share it.

    Its cost is cubic, so beyond `MAX_GRAM_LABELS` it takes an evenly spaced sample of new labels.
    """

    def __init__(self, ridge: float) -> None:
        self.ridge = ridge
        self.lower = np.empty((0, 0))
        self.label_indices = np.empty(0, LabelIndex)  # the labels in the factor
        self._seen_label_count = 0

    def __len__(self) -> int:
        return len(self.lower)

    def extend(
        self, labelled: PoolIndices, compute_kernel: Callable[[PoolIndices, PoolIndices], Floats]
    ) -> None:
        """Append the new rows of `labelled`. `compute_kernel(a, b)` returns (len(a), len(b))."""
        new, self._seen_label_count = (
            np.arange(self._seen_label_count, len(labelled), dtype=LabelIndex),
            len(labelled),
        )
        max_new_count = max(MAX_GRAM_LABELS - len(self), MIN_NEW_ROWS)
        if len(new) > max_new_count:
            new = new[np.linspace(0, len(new) - 1, max_new_count).astype(int)]
        if len(new):
            self.label_indices = np.concatenate([self.label_indices, new])
            self._append_rows(compute_kernel(labelled[new], labelled[self.label_indices]))

    def _append_rows(self, cross_gram: Floats) -> None:
        old_count, total_count = len(self), cross_gram.shape[1]
        lower = np.zeros((total_count, total_count))
        lower[:old_count, :old_count] = self.lower
        lower_left, new_gram = self.solve(cross_gram[:, :old_count].T).T, cross_gram[:, old_count:]
        new_gram = new_gram + self.ridge * np.eye(len(new_gram))
        try:
            lower[old_count:] = np.hstack(
                [lower_left, np.linalg.cholesky(new_gram - lower_left @ lower_left.T)]
            )
        except np.linalg.LinAlgError:  # indefinite by rounding: treat the rows as independent
            lower[old_count:, old_count:] = np.diag(np.sqrt(new_gram.diagonal()))
        self.lower = lower

    def solve(self, rhs: Floats) -> Floats:
        """Return L⁻¹·rhs, using the leading `len(rhs)` rows and columns of L."""
        if not rhs.size:
            return rhs
        lower = self.lower[: len(rhs), : len(rhs)]
        return solve_triangular(lower, rhs, lower=True, check_finite=False)


class WhitenedColumns:
    """L⁻¹·k_L(x) at fixed points, as `values`, (labelled, points). Each label appends a row."""

    def __init__(
        self, factor: IncrementalCholesky, point_count: int, dtype: type = np.float64
    ) -> None:
        self._factor = factor
        self._buffer: Floats = np.empty((0, point_count), dtype)
        self.values = self._buffer

    def __len__(self) -> int:
        return len(self.values)

    def extend(
        self, pool_indices: PoolIndices, compute_columns: Callable[[PoolIndices], Floats]
    ) -> None:
        """Append the missing rows of the factor's `pool_indices`, from their kernel columns."""
        old_count, point_count = self.values.shape
        if len(pool_indices) > len(self._buffer):
            self._buffer = np.empty((2 * len(pool_indices), point_count), self._buffer.dtype)
            self._buffer[:old_count] = self.values
        for chunk in split_into_chunks(len(pool_indices) - old_count, point_count):
            self._append_rows(compute_columns(pool_indices[old_count:][chunk]))

    def _append_rows(self, columns: Floats) -> None:
        old_count, total_count = len(self), len(self) + len(columns)
        new = self._buffer[old_count:total_count]
        lower = self._factor.lower[old_count:total_count].astype(new.dtype)
        new[:] = columns
        if old_count:
            new -= lower[:, :old_count] @ self.values
        # Transposed, the rows are in the order that BLAS solves in place.
        triangular_solve = get_blas_funcs("trsm", [new])
        triangular_solve(1.0, lower[:, old_count:total_count].T, new.T, side=1, overwrite_b=True)
        self.values = self._buffer[:total_count]
