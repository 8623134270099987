"""Distances to the convex hulls of a model's classes, with caching and pruning."""

import numpy as np

from dtrust_core.array_types import Floats, Indices, LabelIndex, LabelIndices, Mask
from dtrust_core.engine.points import Points, split_into_chunks
from dtrust_core.engine.smo import compute_hull_distances
from dtrust_core.solver import MAX_ITERATIONS
from dtrust_core.svm import Model
from dtrust_core.view import View

MAX_VERTICES = 1000  # per hull; more are sampled evenly
PRUNING_ITERATIONS = (1, 6, 24)  # the solver's iteration limit in each round of pruning


class _DistanceCache:
    """Each point's last distance, and the id of the hull that it was measured to."""

    def __init__(self, view: View) -> None:
        self.hull_id_by_key: dict[bytes, int] = {}
        self.hull_ids, self.distances = np.full(len(view), -1), np.zeros(len(view))
        self.grams: dict[int, tuple[bytes, Floats]] = {}  # by class code, with its vertices' key


class HullDistances:
    """Squared distances from each point to the hull of its predicted class's support vectors."""

    def __init__(self, view: View, model: Model, tol: float) -> None:
        self._view, self._model, self._tol = view, model, tol
        self._predicted = view.predict_class_codes(model)
        self._cache = view.get_or_build(_DistanceCache, _DistanceCache)

    def compute_all(self) -> Floats:
        """Return the distances, (points,), recomputing those whose hull has changed."""
        cache = self._cache
        keys = (self._select_vertices(m).tobytes() for m in range(len(self._model.offsets)))
        hull_ids = np.array(
            [cache.hull_id_by_key.setdefault(key, len(cache.hull_id_by_key)) for key in keys]
        )
        stale = np.flatnonzero(cache.hull_ids != hull_ids[self._predicted])
        cache.distances[stale] = self._compute_distances(stale, MAX_ITERATIONS)
        cache.hull_ids = hull_ids[self._predicted]
        return cache.distances.copy()

    def score_candidates(
        self, base_scores: Floats, weight: float, is_allowed: Mask, n: int
    ) -> tuple[Floats, Mask]:
        """Return base_scores + weight · distance, and a mask of where it was computed.

        The mask includes the best `n` allowed points. A truncated solve overestimates a distance,
        so a point whose estimate is below the n-th best exact score is pruned.
        """

        def compute_scores(indices: Indices, max_iterations: int) -> Floats:
            return base_scores[indices] + weight * self._compute_distances(indices, max_iterations)

        indices, cutoff = np.flatnonzero(is_allowed), -np.inf
        for max_iterations in PRUNING_ITERATIONS:
            if len(indices) > 4 * n:
                upper_bounds = compute_scores(indices, max_iterations)
                top_indices = indices[np.argpartition(upper_bounds, -n)[-n:]]
                cutoff = max(cutoff, compute_scores(top_indices, MAX_ITERATIONS).min())
                indices = indices[upper_bounds >= cutoff - 1e-9 * (1 + cutoff)]
        scores, is_candidate = np.zeros(len(base_scores)), np.zeros(len(base_scores), bool)
        scores[indices], is_candidate[indices] = compute_scores(indices, MAX_ITERATIONS), True
        return scores, is_candidate

    def _select_vertices(self, m: int) -> LabelIndices:
        """Return the support vectors of class `m`, as indices into the labelled rows."""
        vertices = np.flatnonzero(self._model.weights[m] > 0)
        vertices = vertices if len(vertices) else np.flatnonzero(self._model.class_codes == m)
        return vertices[:: 1 + len(vertices) // MAX_VERTICES].astype(LabelIndex)

    def _compute_distances(self, point_indices: Indices, max_iterations: int) -> Floats:
        view, kernel, grams = self._view, self._view.kernel, self._cache.grams
        columns = view.cache.get_columns(self._model.rows)
        diagonal = kernel.compute_diagonal(view.points)
        distances, class_codes = np.empty(len(point_indices)), self._predicted[point_indices]
        for m in np.unique(class_codes):
            vertices, members = self._select_vertices(m), np.flatnonzero(class_codes == m)
            rows = self._model.rows[vertices]
            if m not in grams or grams[m][0] != vertices.tobytes():
                grams[m] = vertices.tobytes(), kernel(rows, kernel.select_points(rows))
            K = grams[m][1]
            tol = self._tol * (K.max() or 1.0)
            for chunk in split_into_chunks(len(members), len(vertices)):
                indices = point_indices[members[chunk]]
                if columns is None:
                    cross_gram = kernel(rows, Points(view.points.X[indices])).T.copy()
                else:
                    cross_gram = np.ascontiguousarray(columns[vertices, indices[:, None]])
                distances[members[chunk]] = compute_hull_distances(
                    K, cross_gram, diagonal[indices], tol, max_iterations
                )
        return distances
