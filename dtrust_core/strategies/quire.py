"""QUIRE: query informative and representative examples (Huang, Jin and Zhou, NeurIPS 2010).

It queries the row that minimises the loss of kernel ridge regression, taking the worst case over
its own label and the best case over the other unlabelled rows'. Those rows cancel algebraically, so
the paper's pool × pool inverse is not needed.
"""

from dataclasses import dataclass

import numpy as np

from dtrust_core.array_types import Floats, LabelIndices
from dtrust_core.engine.cholesky import IncrementalCholesky, WhitenedColumns
from dtrust_core.strategies.base import Criterion, Pool, Strategy
from dtrust_core.svm import Model
from dtrust_core.validation import declare_parameter
from dtrust_core.view import View


@dataclass(frozen=True, eq=False)
class QuireCriterion(Criterion):
    model: Model
    factor: IncrementalCholesky
    label_indices: LabelIndices  # the labels in `factor`

    def score(self, view: View) -> Floats:
        """−max_m [t_mᵀA·t_m + (1 − μ_m)² / v], where A = (K + λI)⁻¹ = L⁻ᵀL⁻¹."""
        view.check_model(self.model)
        pool_indices = self.model.rows[self.label_indices]
        class_codes = self.model.class_codes[self.label_indices]
        class_count = len(self.model.offsets)
        whitened = view.get_or_build(
            self.factor, lambda view: WhitenedColumns(self.factor, len(view))
        )
        whitened.extend(pool_indices, lambda new: view.kernel(new, view.points))
        k = whitened.values[: len(pool_indices)]
        t = self.factor.solve(np.where(class_codes[:, None] == np.arange(class_count), 1.0, -1.0)).T
        variance = view.kernel.compute_diagonal(view.points) - np.einsum("nx,nx->x", k, k)
        loss_increase = (1 - t @ k) ** 2 / (np.maximum(variance, 0.0) + self.factor.ridge)
        return -(loss_increase + (t * t).sum(axis=1)[:, None]).max(axis=0)


@dataclass(frozen=True)
class Quire(Strategy):
    """`ridge` is the paper's λ."""

    ridge: float = declare_parameter(1.0, greater_than=0, maximum=1e100)

    title = "QUIRE"
    reason = "whatever its label turns out to be, it fits in best with the rest of the data"

    def criterion(
        self, pool: Pool, model: Model, previous: QuireCriterion | None
    ) -> QuireCriterion:
        factor = previous.factor if previous else IncrementalCholesky(self._compute_ridge(pool))
        factor.extend(model.rows, lambda new, old: pool.kernel(new, pool.kernel.select_points(old)))
        return QuireCriterion(model, factor, factor.label_indices)

    def _compute_ridge(self, pool: Pool) -> float:
        """Return `ridge`, raised if it would be lost to rounding beside a large linear kernel."""
        return max(self.ridge, 1e-10 * pool.kernel.compute_diagonal(pool.kernel.pool).max())
