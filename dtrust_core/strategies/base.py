"""The strategy interface: given a model, a strategy returns a criterion that scores any points."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from dtrust_core.array_types import Floats, Mask, Matrix, PoolIndex, PoolIndices
from dtrust_core.engine import loops
from dtrust_core.svm import SVM, Model
from dtrust_core.validation import ValidatedParameters
from dtrust_core.view import View

MAX_PREALLOCATED_VALUES = 100_000_000  # kernel values; pages that are never written use no memory
MIN_SAMPLE_SIZE = 400


class Pool:
    """What is constant during a run: the rows `X`, the SVM, the budget and the seed.

    `factors`, (features,), scales the features. `view` evaluates models at every row of `X`.
    """

    def __init__(
        self, X: Matrix, svm: SVM, budget: int, seed: int, factors: Floats | None = None
    ) -> None:
        size = X.shape[0]
        self.svm, self.budget, self.seed = svm, budget, seed
        self.kernel = svm.build_kernel(X, factors)
        capacity = min(size, budget + 128, MAX_PREALLOCATED_VALUES // size)
        self.view = View(self.kernel, self.kernel.pool, capacity)
        self.tie_breakers: Floats = np.random.default_rng([seed, 0]).random(size)

    def sample_indices(self, max_pairs: int) -> PoolIndices:
        """Return a sorted random sample, with sample size × pool size at most about `max_pairs`."""
        size = len(self.view)
        sample_size = max(max_pairs // size, MIN_SAMPLE_SIZE)
        sample = np.random.default_rng([self.seed, 2]).permutation(size)[:sample_size]
        return np.sort(sample).astype(PoolIndex)

    def select_best(self, scores: Floats, is_allowed: Mask, n: int = 1) -> PoolIndices:
        """Return the `n` allowed rows with the highest scores, best first. Inputs are (pool,)."""
        if n == 1:
            best_index = loops.find_best_index(scores, is_allowed, self.tie_breakers)
            if self.view.points.is_memory_bound:
                self.view.cache.prefetch_columns(best_index, scores, is_allowed)
            return np.array([best_index], PoolIndex)
        indices = np.flatnonzero(is_allowed).view(PoolIndex)
        indices = indices[scores[indices] >= np.partition(scores[indices], -n)[-n]]
        return indices[np.lexsort((-self.tie_breakers[indices], -scores[indices]))[:n]]


class Criterion(ABC):
    """A strategy's scoring rule at one step. It is immutable, so a run can be replayed."""

    __slots__ = ()

    @abstractmethod
    def score(self, view: View) -> Floats:
        """Return one finite score per point of `view`. The highest is queried first."""

    def pick(self, pool: Pool, is_allowed: Mask, n: int) -> PoolIndices:
        """Return `n` distinct rows for which `is_allowed`, (pool,), is set: by default the best."""
        return pool.select_best(self.score(pool.view), is_allowed, n)


class Strategy(ValidatedParameters, ABC):
    """A strategy's parameters. Any state is passed from one criterion to the next."""

    title: ClassVar[str] = "Custom strategy"
    reason: ClassVar[str] = "it has the highest score"  # completes "This row is next because …"
    needs_two_classes: ClassVar[bool] = True  # until then the learner queries farthest first

    @abstractmethod
    def criterion(self, pool: Pool, model: Model, previous: Any) -> Criterion:
        """Return the rule for the next query. `previous` is the last one returned, or None.

        Since then `model.rows` may have grown, and earlier rows' classes may have changed.
        """
