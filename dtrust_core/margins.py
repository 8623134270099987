"""The geometry of a trained SVM: its margin, slacks, forces and generalisation bound."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtrust_core.array_types import ClassCode, Floats, Indices, Matrix, PoolIndex
from dtrust_core.engine.trainer import Trainer
from dtrust_core.svm import SVM, Model
from dtrust_core.view import View

TOLERANCE = 1e-7  # so that removing a non-support vector has no visible effect
DELTA = 0.05  # δ: the probability that the margin bound does not hold


class MarginBound(NamedTuple):
    """The three terms of eq. 17, whose sum bounds the error on new data only for a fixed ρ."""

    margin_loss: float
    complexity: float
    confidence: float


@dataclass(frozen=True, eq=False)
class BinaryProblem:
    """The solution for one class against the rest, at one C. Arrays are (points,)."""

    C: float
    t: Floats  # −1 or +1
    weights: Floats  # a_n · t_n
    values: Floats  # y(x_n)
    offset: float
    kernel_trace: float  # Σ k(x_n, x_n)

    @property
    def duals(self) -> Floats:
        return np.abs(self.weights)

    @property
    def slack(self) -> Floats:
        """ξ_n of eq. 4. Only a point whose dual is at C has any."""
        return np.maximum(0.0, 1 - self.t * self.values) * (self.duals == self.C)

    @property
    def on_margin(self) -> NDArray[np.bool_]:
        return (self.duals > 0) & (self.duals < self.C)

    @property
    def inside_margin(self) -> NDArray[np.bool_]:
        return (self.duals == self.C) & ~self.misclassified

    @property
    def misclassified(self) -> NDArray[np.bool_]:
        return self.t * self.values < 0

    @property
    def norm(self) -> float:
        """‖w‖, from ‖w‖² = Σ a_n t_n (y(x_n) − b)."""
        return math.sqrt(max(float(self.weights @ (self.values - self.offset)), 0.0))

    @property
    def width(self) -> float:
        """2/‖w‖, the distance in kernel space from y = −1 to y = +1."""
        return 2 / self.norm if self.norm > 1e-4 else np.inf

    def compute_margin_bound(self) -> MarginBound:
        """Eq. 17 with ρ = 1/‖w‖, and √(trace K)/n as the Rademacher complexity's upper bound."""
        n = len(self.t)
        return MarginBound(
            margin_loss=float(np.minimum(self.slack, 1).mean()),
            complexity=2 * self.norm * math.sqrt(self.kernel_trace) / n,
            confidence=3 * math.sqrt(math.log(2 / DELTA) / (2 * n)),
        )

    def compute_forces(self, xy: Floats) -> Floats:
        """a_n t_n ŵ (eq. 2), (points, 2), for the linear kernel on the points `xy`; 0 if w is."""
        w = self.weights @ xy
        return np.outer(self.weights, w / self.norm if np.isfinite(self.width) else 0 * w)

    def compute_torques(self, xy: Floats) -> Floats:
        """s_n × a_n t_n ŵ (eq. 3), (points,), about the origin of `xy`."""
        forces = self.compute_forces(xy)
        return xy[:, 0] * forces[:, 1] - xy[:, 1] * forces[:, 0]


class Sweep:
    """Warm-started models of `X` and the class codes `y` at each of `c_values`, ascending."""

    def __init__(self, X: Matrix, y: Indices, svm: SVM, c_values: Iterable[float]) -> None:
        self.kernel, class_codes = svm.build_kernel(X), y.astype(ClassCode)
        pool_indices, class_count = (
            np.arange(len(class_codes), dtype=PoolIndex),
            int(class_codes.max()) + 1,
        )
        view = View(self.kernel, self.kernel.pool)
        trainer = Trainer(replace(svm, tol=TOLERANCE), self.kernel)
        trace = float(self.kernel.compute_diagonal(view.points).sum())
        targets = np.where(class_codes == np.arange(class_count)[:, None], 1.0, -1.0)
        self.models: list[Model] = []
        self.problems: list[list[BinaryProblem]] = []  # by C, then by class
        for C in sorted(c_values):
            trainer.set_C(C)
            model = trainer.train(
                pool_indices, class_codes, class_count, view.columns(pool_indices)
            )
            by_class = zip(targets, model.weights, view.decision(model), model.offsets, strict=True)
            self.models.append(model)
            self.problems.append(
                [BinaryProblem(C, t, a_t, y, b, trace) for t, a_t, y, b in by_class]
            )

    def compute_decisions(self, X: Matrix) -> Floats:
        """Return y_m(x) for the rows of `X`, (values of C, classes, points)."""
        weights = np.concatenate([model.weights for model in self.models])
        offsets = np.array([model.offsets for model in self.models])
        sums = self.kernel.compute_weighted_sum(
            self.models[0].rows, weights, self.kernel.transform(X)
        )
        return sums.reshape(*offsets.shape, X.shape[0]) + offsets[..., None]
