"""Density-weighted sampling (Settles and Craven, EMNLP 2008): uncertainty × density.

Similarity is the RBF kernel at the SVM's length scale, even if the SVM is linear.
"""

from dataclasses import dataclass

import numpy as np

from dtrust_core.array_types import Floats, PoolIndices
from dtrust_core.engine.points import split_into_chunks
from dtrust_core.strategies.base import Criterion, Pool, Strategy
from dtrust_core.strategies.uncertainty import compute_un_pair
from dtrust_core.svm import Model
from dtrust_core.view import View

MAX_KERNEL_VALUES = 4_000_000  # enough for all pairs of a pool of up to 2,000 rows


def compute_density(view: View, pool_indices: PoolIndices) -> Floats:
    """The mean of k(u, x) over the pool rows u in `pool_indices`, (points,)."""
    kernel, total = view.kernel, np.zeros(len(view))
    for chunk in split_into_chunks(len(pool_indices), len(view)):
        total += kernel.compute_rbf(pool_indices[chunk], view.points, kernel.length_scale).sum(0)
    return total / len(pool_indices)


@dataclass(frozen=True, eq=False)
class DensityWeightedCriterion(Criterion):
    model: Model
    sample_pool_indices: PoolIndices  # the rows u, which are the same at every step

    def score(self, view: View) -> Floats:
        return self.compute_uncertainty(view) * self.get_density(view)

    def compute_uncertainty(self, view: View) -> Floats:
        """exp(−UN_pair), (points,). The entropy varies so little that density would dominate."""
        return np.exp(-compute_un_pair(view.decision(self.model)))

    def get_density(self, view: View) -> Floats:
        """Return `compute_density`, (points,), which `view` caches."""
        sample = self.sample_pool_indices
        return view.get_or_build(
            (compute_density, sample.tobytes()), lambda view: compute_density(view, sample)
        )


@dataclass(frozen=True)
class DensityWeighted(Strategy):
    title = "Density-weighted"
    reason = "its uncertainty, multiplied by how crowded its neighbourhood is, is the highest"

    def criterion(
        self, pool: Pool, model: Model, previous: DensityWeightedCriterion | None
    ) -> DensityWeightedCriterion:
        return DensityWeightedCriterion(
            model,
            previous.sample_pool_indices if previous else pool.sample_indices(MAX_KERNEL_VALUES),
        )
