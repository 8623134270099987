"""An approximate nearest-neighbour graph: a large pool is searched in disjoint cells."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
lazy from sklearn.neighbors import NearestNeighbors

from dtrust_core.array_types import Floats, Indices, PoolIndex, PoolIndices
from dtrust_core.engine.points import Points

MAX_CELL_ROWS = 5000  # the search within a cell is quadratic in its rows


def find_nearest_neighbours(pool: Points, neighbour_count: int) -> sparse.coo_array:
    """Return each row's Manhattan distances to its nearest neighbours, (pool, pool)."""
    edges = [
        _find_edges(pool, cell, neighbour_count)
        for cell in _partition_rows(pool, np.arange(len(pool), dtype=PoolIndex))
    ]
    sources, targets, distances = map(np.concatenate, zip(*edges, strict=True))
    return sparse.coo_array((distances, (sources, targets)), shape=(len(pool), len(pool)))


def _partition_rows(pool: Points, pool_indices: PoolIndices) -> Iterator[PoolIndices]:
    """Bisect along the line between two distant rows, until each cell has `MAX_CELL_ROWS`."""
    if len(pool_indices) <= MAX_CELL_ROWS:
        yield pool_indices
        return
    points = Points(pool.X[pool_indices])
    first_distances = pool.compute_squared_distances(pool_indices[:1], points)[0]
    second_distances = pool.compute_squared_distances(
        pool_indices[[first_distances.argmax()]], points
    )[0]
    del points
    for half in np.array_split(
        pool_indices[np.argsort(first_distances - second_distances, kind="stable")], 2
    ):
        yield from _partition_rows(pool, half)


def _find_edges(
    pool: Points, pool_indices: PoolIndices, max_count: int
) -> tuple[Indices, Indices, Floats]:
    """Return (sources, targets, Manhattan distances) of the edges within one cell."""
    neighbour_count = min(max_count, len(pool_indices) - 1)
    search = NearestNeighbors(n_neighbors=neighbour_count, metric="manhattan").fit(
        pool.X[pool_indices]
    )
    distances, nearest = search.kneighbors()
    return (
        np.repeat(pool_indices, neighbour_count),
        pool_indices[nearest.ravel()],
        distances.ravel(),
    )
