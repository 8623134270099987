"""MaxHerding (Bae, Noh and Sutherland, ECCV 2024): query so as to maximise coverage of the pool.

The coverage c(u) of a row u is its largest similarity to a labelled row. Similarity is the RBF
kernel at the SVM's length scale, even if the SVM is linear.
"""

from dataclasses import dataclass

import numpy as np

from dtrust_core.array_types import Floats, Mask, PoolIndex, PoolIndices
from dtrust_core.engine.loops import compute_coverage_gain
from dtrust_core.strategies.base import Criterion, Pool, Strategy
from dtrust_core.svm import Model
from dtrust_core.view import View

MAX_KERNEL_VALUES = 25_000_000  # enough for all pairs of a pool of up to 5,000 rows


class CoverageTargets:
    """The rows u to cover: a sample of the pool, limited to `max_values` kernel values."""

    def __init__(self, pool: Pool, max_values: int) -> None:
        self.pool_indices = pool.sample_indices(max_values)

    def get_similarity(self, view: View) -> Floats:
        """k(u, x), (targets, points)."""
        kernel, length_scale = view.kernel, view.kernel.length_scale
        return view.get_or_build(
            self, lambda _: kernel.compute_rbf(self.pool_indices, view.points, length_scale)
        )

    def compute_coverage(
        self, pool: Pool, model: Model, previous: CoverageCriterion | None
    ) -> Floats:
        """Return c(u), (targets,), by updating that of `previous` with the new labels."""
        coverage = previous.coverage if previous else np.zeros(len(self.pool_indices))
        newly_labelled = model.rows[len(previous.model.rows) if previous else 0 :]
        return np.maximum(
            coverage, self.get_similarity(pool.view)[:, newly_labelled].max(axis=1, initial=0)
        )


@dataclass(frozen=True, eq=False)
class CoverageCriterion(Criterion):
    targets: CoverageTargets
    model: Model
    coverage: Floats  # c(u)
    weights: Floats  # w(u)
    total: float  # divides the score

    def score(self, view: View) -> Floats:
        """Σ_u w(u)·max(k(x, u) − c(u), 0)."""
        view.check_model(self.model)
        return (
            compute_coverage_gain(self.targets.get_similarity(view), self.coverage, self.weights)
            / self.total
        )

    def pick(self, pool: Pool, is_allowed: Mask, n: int) -> PoolIndices:
        """Pick greedily, updating the coverage after each pick."""
        K, is_allowed, coverage = (
            self.targets.get_similarity(pool.view),
            is_allowed.copy(),
            self.coverage,
        )
        picks = np.empty(n, PoolIndex)
        for pick_index in range(n):
            picks[pick_index] = pool_index = pool.select_best(
                compute_coverage_gain(K, coverage, self.weights), is_allowed
            )[0]
            is_allowed[pool_index], coverage = False, np.maximum(coverage, K[:, pool_index])
        return picks


@dataclass(frozen=True)
class MaxHerding(Strategy):
    title = "MaxHerding"
    reason = "it resembles the most rows that no labelled row resembles yet"
    needs_two_classes = False  # coverage does not depend on the classes

    def criterion(
        self, pool: Pool, model: Model, previous: CoverageCriterion | None
    ) -> CoverageCriterion:
        """The score is the mean gain over the unlabelled u; a labelled u gains nothing."""
        targets = previous.targets if previous else CoverageTargets(pool, MAX_KERNEL_VALUES)
        unlabelled_count = int((~np.isin(targets.pool_indices, model.rows)).sum())
        coverage = targets.compute_coverage(pool, model, previous)
        return CoverageCriterion(
            targets, model, coverage, np.ones_like(coverage), max(unlabelled_count, 1)
        )
