"""Theorem 1: how much one more labelled point can change the dual loss of the offset-free SVM."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from dtrust_core.array_types import Floats, Matrix, PoolIndex
from dtrust_core.solver import compute_box, solve_dual
from dtrust_core.svm import SVM
from dtrust_core.validation import InputError, to_labels, to_matrix

MAX_TOLERANCE = 1e-9  # the change is a small difference of two losses, so SVM.tol is too loose


@dataclass(frozen=True)
class Bounds:
    """lower ≤ change ≤ upper. `printed_lower` is eq. 7 as published, which fails for small C."""

    lower: float
    change: float
    upper: float
    printed_lower: float

    @property
    def hold(self) -> bool:
        """Whether lower ≤ change ≤ upper, within rounding error."""
        return self.lower - self._tolerance <= self.change <= self.upper + self._tolerance

    @property
    def printed_lower_fails(self) -> bool:
        """Whether `printed_lower` exceeds `change` by more than rounding error."""
        return self.printed_lower > self.change + self._tolerance

    @property
    def _tolerance(self) -> float:
        return 1e-6 * (1 + self.change)


def compute_lower_bound(margin: Any, k_xx: Any, C: float) -> Any:
    """Eq. 7, corrected to keep the new dual within C. `margin` is t·y(x) before adding x."""
    hinge_loss = np.maximum(0.0, 1 - margin)
    beta = np.minimum(C, hinge_loss / np.maximum(k_xx, 1e-100))
    return beta * hinge_loss - beta**2 * k_xx / 2


def compute_printed_lower_bound(margin: Any, k_xx: Any) -> Any:
    """Eq. 7 as published. It is infinite where k(x, x) = 0: at the linear kernel's origin."""
    with np.errstate(divide="ignore"):
        return np.maximum(0.0, 1 - margin) ** 2 / (2 * k_xx)


def compute_upper_bound(dual: float, margin: float, k_xx: float) -> float:
    """Eq. 6. `dual` and `margin` are the new point's a and t·y(x) after adding it."""
    return dual * (1 - margin) + dual**2 * k_xx / 2


def compute_dual_loss(K: Floats, weights: Floats) -> float:
    """G(a) of eq. 5, from the Gram matrix `K` and `weights` = a·t."""
    return float(np.abs(weights).sum() - weights @ K @ weights / 2)


class OffsetFreeSVM:
    """The two-class SVM without offset, y(x) = Σ a_n t_n k(x_n, x), for which Theorem 1 holds.

    It is trained on `X`, (rows, features), with the labels `t`, each −1 or +1.
    """

    def __init__(self, X: Any, t: Any, svm: SVM | None = None) -> None:
        X = to_matrix(X)
        self.svm = replace(svm or SVM(), fit_intercept=False)
        self.kernel = self.svm.build_kernel(X)
        self.t = _to_signs(t, X.shape[0], "t")
        self._pool_indices = np.arange(len(self.t), dtype=PoolIndex)
        self._K = self.kernel(self._pool_indices, self.kernel.pool)
        self.weights = self._solve_weights(self._K, self.t, np.zeros(len(self.t)))
        self.loss = compute_dual_loss(self._K, self.weights)

    def compute_decision(self, X: Matrix) -> Floats:
        """Return y(x) for each row of `X`."""
        return self.weights @ self._compute_kernel_values(X)[0]

    def compute_label_free_bound(self, X: Matrix) -> Floats:
        """The smaller of the lower bounds for t = +1 and t = −1 (Corollary 1)."""
        columns, diagonal = self._compute_kernel_values(X)
        return compute_lower_bound(np.abs(self.weights @ columns), diagonal, self.svm.C)

    def compute_bounds(self, X_new: Matrix, t_new: Any) -> list[Bounds]:
        """Theorem 1 for each row of `X_new`, added alone with its label in `t_new`."""
        columns, diagonal = self._compute_kernel_values(X_new)
        signs = _to_signs(t_new, len(diagonal), "t_new")
        return [
            self._compute_point_bounds(*point)
            for point in zip(columns.T, diagonal, signs, strict=True)
        ]

    def _compute_point_bounds(self, column: Floats, k_xx: float, t: float) -> Bounds:
        margin = t * (self.weights @ column)
        if margin >= 1:  # outside the margin, the old solution is still optimal
            return Bounds(0.0, 0.0, 0.0, 0.0)
        K = np.block([[self._K, column[:, None]], [column, k_xx]])
        weights = self._solve_weights(K, np.append(self.t, t), np.append(self.weights, 0.0))
        return Bounds(
            lower=float(compute_lower_bound(margin, k_xx, self.svm.C)),
            change=compute_dual_loss(K, weights) - self.loss,
            upper=float(compute_upper_bound(abs(weights[-1]), t * (weights @ K[-1]), k_xx)),
            printed_lower=float(compute_printed_lower_bound(margin, k_xx)),
        )

    def _solve_weights(self, K: Floats, t: Floats, weights: Floats) -> Floats:
        """Optimise `weights` in place, and return them."""
        tol = min(self.svm.tol, MAX_TOLERANCE)
        solve_dual(K, t, *compute_box(t, self.svm.C), weights, tol, fit_intercept=False)
        return weights

    def _compute_kernel_values(self, X: Matrix) -> tuple[Floats, Floats]:
        """Return k(x_n, x), (labelled, points), and k(x, x), (points,)."""
        points = self.kernel.transform(X)
        return self.kernel(self._pool_indices, points), self.kernel.compute_diagonal(points)


def loss_bounds(X: Any, t: Any, x_new: Any, t_new: int, svm: SVM | None = None) -> Bounds:
    """Theorem 1 for adding the point `x_new` with label `t_new`. Labels are −1 or +1."""
    point = to_matrix(x_new if sparse.issparse(x_new) else np.atleast_2d(x_new), "x_new")
    if point.shape[0] != 1:
        raise InputError(f"x_new must be one point, got {point.shape[0]}")
    return OffsetFreeSVM(X, t, svm).compute_bounds(point, t_new)[0]


def _to_signs(t: Any, count: int, name: str) -> Floats:
    signs = to_labels(t, count, f"labels in {name}")
    for sign in signs:
        if sign not in (-1, 1):
            raise InputError(f"{name} must be -1 or +1, got {sign!r}")
    return np.array(signs, dtype=float)
