"""Random sampling: the baseline for every other strategy."""

from dataclasses import dataclass

from dtrust_core.array_types import Floats
from dtrust_core.strategies.base import Criterion, Pool, Strategy
from dtrust_core.svm import Model
from dtrust_core.view import View


@dataclass(frozen=True, eq=False)
class FixedScoreCriterion(Criterion):
    """Scores that are defined only on the pool. Any other point gets its nearest row's."""

    values: Floats  # (pool,)

    def score(self, view: View) -> Floats:
        return self.values[view.nearest_pool_indices]


@dataclass(frozen=True)
class Random(Strategy):
    title = "Random"
    reason = "it was drawn by lot"
    needs_two_classes = False

    def criterion(
        self, pool: Pool, model: Model, previous: FixedScoreCriterion | None
    ) -> FixedScoreCriterion:
        return previous or FixedScoreCriterion(pool.tie_breakers)
