"""MC-CH: multi-class sampling with convex hulls (Shi and Yu, ICDM 2018).

A row scores highly if its top two classes are close, or if it is far outside the convex hull of its
predicted class's support vectors. The distance's weight grows with the number of queries.
"""

from dataclasses import dataclass

import numpy as np

from dtrust_core.array_types import Floats, Mask, PoolIndices
from dtrust_core.engine.hulls import HullDistances
from dtrust_core.strategies.base import Criterion, Pool, Strategy
from dtrust_core.strategies.uncertainty import compute_un_pair
from dtrust_core.svm import Model
from dtrust_core.validation import declare_parameter
from dtrust_core.view import View


def compute_pair_entropy(decision: Floats) -> Floats:
    """The entropy, in bits, of the two largest softmax probabilities, renormalised."""
    gap = compute_un_pair(decision)
    odds = np.exp(-gap)
    return (np.log1p(odds) + gap * odds / (1 + odds)) / np.log(2)


@dataclass(frozen=True, eq=False)
class HullCriterion(Criterion):
    model: Model
    initial_label_count: int
    entropy_weight: float
    hull_weight: float
    tol: float

    def score(self, view: View) -> Floats:
        distances = HullDistances(view, self.model, self.tol).compute_all()
        return self._compute_uncertainty(view) + self.hull_weight * distances

    def pick(self, pool: Pool, is_allowed: Mask, n: int) -> PoolIndices:
        """Return the best rows by `score`, without exact distances for the others."""
        hulls, uncertainty = (
            HullDistances(pool.view, self.model, self.tol),
            self._compute_uncertainty(pool.view),
        )
        return pool.select_best(
            *hulls.score_candidates(uncertainty, self.hull_weight, is_allowed, n), n
        )

    def _compute_uncertainty(self, view: View) -> Floats:
        return self.entropy_weight * compute_pair_entropy(view.decision(self.model))


@dataclass(frozen=True)
class MCCH(Strategy):
    """The hull's weight starts at 0 and grows by `hull_step` / classes with each query."""

    entropy_weight: float = declare_parameter(0.9, minimum=0, maximum=1e9)
    hull_step: float = declare_parameter(0.03, minimum=0, maximum=1e9)

    title = "MC-CH"
    reason = "it is both uncertain and far outside the known examples of its likeliest class"

    def criterion(self, pool: Pool, model: Model, previous: HullCriterion | None) -> HullCriterion:
        initial_label_count = previous.initial_label_count if previous else len(model.rows)
        hull_weight = self.hull_step * (len(model.rows) - initial_label_count) / len(model.offsets)
        return HullCriterion(
            model, initial_label_count, self.entropy_weight, hull_weight, pool.svm.tol
        )
