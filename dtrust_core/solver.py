"""The one dual problem of this package:

    maximise  pᵀβ − ½βᵀKβ   subject to  lower ≤ β ≤ upper,  Σβ constant

The SVM (eq. 5) has β = a·t and p = t, with β between 0 and C·t. HintSVM adds two variables per
hint. The distance to a convex hull has Σβ = 1. The solver is warm-started from the given β.

The offset b is the multiplier of the constraint on Σβ. A problem without offset has no such
constraint, so it gets one more variable that absorbs any sum: unbounded, with p = 0 and a zero row
of K. That variable's gradient is always 0, and so is b.
"""

import warnings

import numpy as np

from dtrust_core.array_types import Floats, Indices
from dtrust_core.engine import smo
from dtrust_core.engine.compilation import jit

MAX_ITERATIONS = 1_000_000
_maximise_dual = jit(smo.maximise_dual)


class ConvergenceWarning(UserWarning):
    """The solver stopped at `MAX_ITERATIONS`."""


def warn_not_converged() -> None:
    warnings.warn(
        "the solver reached its iteration cap, so this model is approximate: "
        "scale the features or lower C",
        ConvergenceWarning,
        stacklevel=3,
    )


def compute_box(t: Floats, C: float) -> tuple[Floats, Floats]:
    """Return `lower` and `upper` for β = a·t, given 0 ≤ a ≤ C and the ±1 targets `t`."""
    return np.minimum(0.0, C * t), np.maximum(0.0, C * t)


def solve_dual(
    K: Floats,
    p: Floats,
    lower: Floats,
    upper: Floats,
    beta: Floats,
    tol: float,
    gram_indices: Indices | None = None,
    fit_intercept: bool = True,
) -> float:
    """Optimise the feasible `beta` in place, and return the offset b.

    `p`, `lower`, `upper` and `beta` are (variables,). Variable v uses row `gram_indices[v]` of the
    Gram matrix `K`, by default row v, so several variables may share a row. `tol` bounds the
    violation of the optimality conditions. Unless `fit_intercept`, Σβ is unconstrained and b = 0.
    """
    gram_indices = np.arange(len(p)) if gram_indices is None else gram_indices
    if not fit_intercept:
        problem = append_free_variable(K, p, lower, upper, beta)
        solve_dual(*problem, tol, np.append(gram_indices, len(K)))
        beta[:] = problem[-1][:-1]
        return 0.0
    fitted = np.bincount(gram_indices, beta, len(K)) @ K
    offset, has_converged = _maximise_dual(
        K, gram_indices, p, lower, upper, beta, fitted, tol, MAX_ITERATIONS
    )
    if not has_converged:
        warn_not_converged()
    return offset


def append_free_variable(
    K: Floats, p: Floats, lower: Floats, upper: Floats, beta: Floats
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Return copies of the arguments, with a last variable that lifts the constraint on Σβ."""
    lower, upper = np.append(lower, -smo.UNBOUNDED), np.append(upper, smo.UNBOUNDED)
    return np.pad(K, (0, 1)), np.append(p, 0.0), lower, upper, np.append(beta, 0.0)
