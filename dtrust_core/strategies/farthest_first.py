"""Farthest-first traversal, which a learner uses until it has labels of two classes."""

from dataclasses import dataclass

import numpy as np

from dtrust_core.array_types import Floats, Mask, PoolIndices
from dtrust_core.engine.points import split_into_chunks
from dtrust_core.strategies.base import Criterion, Pool
from dtrust_core.svm import Model
from dtrust_core.view import View


@dataclass(frozen=True, eq=False)
class FarthestFirstCriterion(Criterion):
    """The score is the squared distance, in kernel space, to the nearest labelled row."""

    model: Model
    reason = "fewer than two classes are known, and it is the least like any labelled row"

    def score(self, view: View) -> Floats:
        view.check_model(self.model)
        pool_indices, cached = self.model.rows, view.cache.get_columns(self.model.rows)
        distances = np.full(len(view), np.inf if len(pool_indices) else 0.0)
        for chunk in split_into_chunks(len(pool_indices), len(view)):
            columns = (
                view.kernel(pool_indices[chunk], view.points) if cached is None else cached[chunk]
            )
            distances = np.minimum(
                distances, _compute_min_distances(view, pool_indices[chunk], columns)
            )
        return distances

    def pick(self, pool: Pool, is_allowed: Mask, n: int) -> PoolIndices:
        is_allowed, picks = is_allowed.copy(), []
        distances = (
            self.score(pool.view) if len(self.model.rows) else np.full(len(is_allowed), 1e300)
        )
        for _ in range(n):
            pick = pool.select_best(distances, is_allowed)
            picks.append(pick)
            is_allowed[pick] = False
            column = pool.kernel(pick, pool.view.points)
            distances = np.minimum(distances, _compute_min_distances(pool.view, pick, column))
        return np.concatenate(picks)


def _compute_min_distances(view: View, pool_indices: PoolIndices, columns: Floats) -> Floats:
    """Return min_n k(x_n, x_n) − 2k(x_n, x) + k(x, x), where `columns` is k(x_n, x)."""
    diagonal = view.kernel.compute_diagonal(view.kernel.pool)[pool_indices, None]
    return (diagonal - 2 * columns).min(axis=0) + view.kernel.compute_diagonal(view.points)
