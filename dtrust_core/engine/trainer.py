"""Warm-started training on a growing list of labels."""

from typing import Any

import numpy as np

from dtrust_core.array_types import ClassCodes, Floats, PoolIndices
from dtrust_core.engine import decomposition, smo
from dtrust_core.engine.tiles import allocate_aligned
from dtrust_core.kernels import Kernel
from dtrust_core.solver import MAX_ITERATIONS, warn_not_converged
from dtrust_core.svm import SVM, Model


class Trainer:
    """Trains one-versus-rest models. Each list of rows must extend the previous one."""

    def __init__(self, svm: SVM, kernel: Kernel) -> None:
        self._kernel, self._fit_intercept = kernel, svm.fit_intercept
        self._C, self._tol = float(svm.C), float(svm.tol)
        self._gram = np.empty((0, 0))
        self._gram_size = 0
        self.reset_solution()

    def reset_solution(self) -> None:
        """Discard the warm start, which a corrected label or a new class makes infeasible."""
        self._weights = self._fitted = np.empty((0, 0))

    def set_C(self, C: float) -> None:
        """Set C, and scale the warm start with it, as duals at the bound mostly stay there."""
        self._weights = self._weights / self._C * C  # in this order ±C stays exactly on the bound
        self._fitted = self._fitted / self._C * C
        self._C = float(C)

    def train(
        self,
        pool_indices: PoolIndices,
        class_codes: ClassCodes,
        class_count: int,
        columns: Floats | None,
    ) -> Model:
        """Return the model of these labelled rows.

        `columns` is their kernel with the pool, (labelled, pool), or None if they are too many.
        """
        problem = class_count, self._weights, self._fitted, self._C, self._tol
        if columns is None:
            self._gram, self._gram_size = np.empty((0, 0)), 0
            solution = decomposition.solve_one_versus_rest(
                self._kernel, pool_indices, class_codes, *problem, self._fit_intercept
            )
        else:
            self._extend_gram(pool_indices, columns)
            solve = smo.solve_one_versus_rest if self._fit_intercept else _solve_without_offset
            solution = solve(self._gram, class_codes, *problem, MAX_ITERATIONS)
        self._weights, self._fitted, offsets, has_converged = solution
        if not has_converged:
            warn_not_converged()
        return Model(pool_indices, class_codes, self._weights, offsets, self._kernel)

    def _extend_gram(self, pool_indices: PoolIndices, columns: Floats) -> None:
        if len(pool_indices) >= len(self._gram):  # one row stays spare
            old_gram = self._gram[: self._gram_size, : self._gram_size]
            self._gram = allocate_aligned(*(len(pool_indices) * 3 // 2 + 64,) * 2)
            self._gram[: self._gram_size, : self._gram_size] = old_gram
        for new_index in range(self._gram_size, len(pool_indices)):
            values = columns[new_index].take(pool_indices[: new_index + 1])
            self._gram[new_index, : new_index + 1] = self._gram[: new_index + 1, new_index] = values
        self._gram_size = len(pool_indices)


def _solve_without_offset(
    gram: Floats, class_codes: ClassCodes, *problem: Any
) -> tuple[Floats, Floats, Floats, bool]:
    """`smo.solve_one_versus_rest` with the free variable of `solver` in a spare row of `gram`."""
    count = len(class_codes)
    gram[count, : count + 1] = gram[:count, count] = 0.0
    weights, fitted, offsets, has_converged = smo.solve_one_versus_rest(
        gram, np.append(class_codes, smo.FREE_VARIABLE), *problem
    )
    return (
        weights[:, :count].copy(),
        fitted[:, :count].copy(),
        np.zeros_like(offsets),
        has_converged,
    )
