"""Graph density (Ebert, Fritz and Schiele, CVPR 2012): query dense regions that have no label."""

from dataclasses import dataclass

import numpy as np

from dtrust_core.array_types import Floats, Mask, PoolIndices
from dtrust_core.engine.neighbours import find_nearest_neighbours
from dtrust_core.kernels import Kernel
from dtrust_core.strategies.base import Criterion, Pool, Strategy
from dtrust_core.svm import Model
from dtrust_core.validation import declare_parameter
from dtrust_core.view import View


class NeighbourGraph:
    """The symmetric nearest-neighbour graph, and each row's mean edge weight."""

    def __init__(self, kernel: Kernel, neighbour_count: int) -> None:
        edges = find_nearest_neighbours(kernel.pool, neighbour_count)  # Manhattan distances
        weights = np.exp(-edges.data / kernel.pool.X.shape[1])
        edges.data = np.maximum(weights, 1e-300)  # SciPy would drop a zero
        self._edges = edges = edges.maximum(edges.T).tocsr()
        self.density: Floats = edges.sum(axis=1) / np.maximum(np.diff(edges.indptr), 1)

    def discount_density(self, density: Floats, labelled: PoolIndices) -> Floats:
        """Return a copy of `density`, with each labelled row's subtracted from its neighbours'."""
        density, indptr = density.copy(), self._edges.indptr
        for row in labelled:
            density[self._edges.indices[indptr[row] : indptr[row + 1]]] -= density[row]
        return density


@dataclass(frozen=True, eq=False)
class DensityCriterion(Criterion):
    """Density is defined only on the pool. Any other point gets its nearest row's."""

    graph: NeighbourGraph
    model: Model

    def score(self, view: View) -> Floats:
        view.check_model(self.model)
        return self.graph.discount_density(self.graph.density, self.model.rows)[
            view.nearest_pool_indices
        ]

    def pick(self, pool: Pool, is_allowed: Mask, n: int) -> PoolIndices:
        is_allowed, density, picks = is_allowed.copy(), self.score(pool.view), []
        for _ in range(n):
            picks.append(pool.select_best(density, is_allowed))
            is_allowed[picks[-1]] = False
            density = self.graph.discount_density(density, picks[-1])
        return np.concatenate(picks)


@dataclass(frozen=True)
class GraphDensity(Strategy):
    """`neighbours` per row. They are exact up to 5,000 rows; a larger pool is partitioned first."""

    neighbours: int = declare_parameter(10, minimum=1, maximum=100, is_integer=True)

    title = "Graph density"
    reason = "it is in the most crowded place that has no label nearby"

    def criterion(
        self, pool: Pool, model: Model, previous: DensityCriterion | None
    ) -> DensityCriterion:
        graph = previous.graph if previous else NeighbourGraph(pool.kernel, self.neighbours)
        return DensityCriterion(graph, model)
