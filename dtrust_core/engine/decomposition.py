"""Training on more labels than a Gram matrix could hold (Osuna, Freund and Girosi 1997).

Working sets, each with its own Gram matrix, are optimised until no row violates the optimality
conditions.
"""

import numpy as np

from dtrust_core.array_types import ClassCodes, Floats, Indices, PoolIndices
from dtrust_core.engine import smo
from dtrust_core.engine.compilation import jit
from dtrust_core.kernels import Kernel
from dtrust_core.solver import append_free_variable, compute_box

MIN_WORKING_SET, MAX_WORKING_SET = 400, 4000
MAX_ROUNDS = 500
_compute_gradient_range, _solve_block = jit(smo.compute_gradient_range), jit(smo.solve_block)


def solve_one_versus_rest(
    kernel: Kernel,
    pool_indices: PoolIndices,
    class_codes: ClassCodes,
    class_count: int,
    old_weights: Floats,
    old_fitted: Floats,
    C: float,
    tol: float,
    fit_intercept: bool,
) -> tuple[Floats, Floats, Floats, bool]:
    """As `smo.solve_one_versus_rest`, but evaluating `kernel` on demand."""
    old_count = old_weights.shape[1]
    weights, fitted = np.zeros((2, class_count, len(pool_indices)))
    if old_count:
        weights[:, :old_count], fitted[:, :old_count] = old_weights, old_fitted
    if 0 < old_count < len(pool_indices):
        new_points = kernel.select_points(pool_indices[old_count:])
        fitted[:, old_count:] = kernel.compute_weighted_sum(
            pool_indices[:old_count], old_weights, new_points
        )
    labelled, offsets = kernel.select_points(pool_indices), np.zeros(class_count)
    unsolved = np.arange(class_count if class_count > 2 else class_count - 1)
    for round_index in range(MAX_ROUNDS):
        # Small sets are cheap, but heavily overlapping classes converge only with large ones.
        previous_weights, set_size = weights[unsolved], MIN_WORKING_SET * (1 + round_index // 2)
        for m in unsolved:
            targets = np.where(class_codes == m, 1.0, -1.0)
            offsets[m] = _optimise_working_set(
                kernel,
                pool_indices,
                targets,
                weights[m],
                fitted[m],
                C,
                tol,
                set_size,
                fit_intercept,
            )
        change = weights[unsolved] - previous_weights
        is_changed = change.any(axis=1)
        unsolved = unsolved[is_changed]
        if not len(unsolved):
            break
        # All classes at once, as they share many support vectors and so many kernel values.
        fitted[unsolved] += kernel.compute_weighted_sum(pool_indices, change[is_changed], labelled)
    if class_count == 2:
        weights[1], offsets[1] = -weights[0], -offsets[0]
    return weights, fitted, offsets, not len(unsolved)


def _optimise_working_set(
    kernel: Kernel,
    pool_indices: PoolIndices,
    targets: Floats,
    beta: Floats,
    fitted: Floats,
    C: float,
    tol: float,
    set_size: int,
    fit_intercept: bool,
) -> float:
    """Optimise one working set in place, unless `beta` is optimal. Return the prior offset."""
    lower, upper = compute_box(targets, C)
    gradient = targets - fitted
    max_gradient, min_gradient, offset = _compute_gradient_range(gradient, lower, upper, beta)
    if not fit_intercept:  # the free variable's gradient is 0
        max_gradient, min_gradient, offset = max(max_gradient, 0.0), min(min_gradient, 0.0), 0.0
    if max_gradient - min_gradient >= tol:
        working_set, has_all_violators = _select_working_set(
            gradient - offset, lower, upper, beta, set_size
        )
        rows = pool_indices[working_set]
        K = kernel(rows, kernel.select_points(rows))
        block = K, gradient[working_set], lower[working_set], upper[working_set], beta[working_set]
        block = block if fit_intercept else append_free_variable(*block)
        # A set that omits violators needs only an approximate solution.
        set_tol = tol / 2 if has_all_violators else max(tol / 2, (max_gradient - min_gradient) / 10)
        _solve_block(*block, set_tol, 10 * len(K))
        beta[working_set] = block[-1][: len(K)]
    return offset


def _select_working_set(
    residual: Floats, lower: Floats, upper: Floats, beta: Floats, set_size: int
) -> tuple[Indices, bool]:
    """Return indices into `beta`, and whether they include every violator.

    The worst violators are near each other and redundant, so the set samples all ranks evenly.
    """
    free = np.flatnonzero((lower < beta) & (beta < upper))
    half_size = min(max(set_size, len(free)), MAX_WORKING_SET) // 2
    halves, violators = [], []
    for violation, can_move in ((residual, beta < upper), (-residual, beta > lower)):
        by_violation = np.flatnonzero(can_move)[np.argsort(-violation[can_move])]
        violators.append(by_violation[violation[by_violation] > 0])
        last_rank = max(len(violators[-1]), min(half_size, len(by_violation))) - 1
        halves.append(by_violation[np.linspace(0, last_rank, half_size).round().astype(int)])
    working_set = np.union1d(*halves)
    if len(with_free := np.union1d(working_set, free)) <= MAX_WORKING_SET:
        working_set = with_free
    return working_set, bool(np.isin(np.concatenate(violators), working_set).all())
