"""Herded margin: query the row whose label most reduces the uncertainty of the rest of the pool.

Like Uncertainty Herding (Bae, Oliveira and Sutherland 2025), it weights each row by the model's
uncertainty, here a function of the top-two gap of the SVM or the ensemble. The gain from a label is
the variance that it removes in a Gaussian process (Cohn, Ghahramani and Jordan 1996; Seo et al.
2000).
"""

from dataclasses import dataclass

import numpy as np

from dtrust_core.array_types import Floats, Mask, PoolIndices
from dtrust_core.engine.gaussian_process import (
    MAX_COVARIANCES,
    BatchPosterior,
    GaussianProcess,
    Posterior,
)
from dtrust_core.strategies.base import Criterion, Pool, Strategy
from dtrust_core.strategies.uncertainty import compute_un_pair
from dtrust_core.svm import Model
from dtrust_core.view import View

GAP_SCALE = 0.65  # w(u) falls by a factor e over a gap of this many standard deviations
ENSEMBLE_SCALE = 1.25  # an ensemble's scores lie closer together than an SVM's decision values
MAX_GREEDY_PICKS = 200  # per batch; further picks are the next highest scores


def compute_uncertainty_weights(gap: Floats, variance: Floats) -> Floats:
    """Return w(u) = exp(−gap / 0.65σ) / σ: the density of a tie, if the gap's error has scale σ.

    σ is large far from all labels, so there even a wide gap has some weight.
    """
    sigma = np.sqrt(variance)
    return np.exp(-np.minimum(gap / (GAP_SCALE * sigma), 40)) / sigma  # capped against underflow


@dataclass(frozen=True, eq=False)
class HerdedCriterion(Criterion):
    model: Model
    process: GaussianProcess
    conditioning_pool_indices: PoolIndices  # the labelled rows that `process` is conditioned on
    target_gaps: Floats  # UN_pair at the process's targets

    def score(self, view: View) -> Floats:
        return self._compute_scores(
            self._compute_gaps(view),
            self.process.get_posterior(view, self.conditioning_pool_indices),
        )

    def pick(self, pool: Pool, is_allowed: Mask, n: int) -> PoolIndices:
        """Pick greedily, conditioning on each pick: variance does not depend on the label."""
        batch = BatchPosterior(self.process, pool.view, self.conditioning_pool_indices)
        is_allowed, gaps, picks = is_allowed.copy(), self._compute_gaps(pool.view), []
        for _ in range(min(n, MAX_GREEDY_PICKS) - 1):
            picks.append(pool.select_best(self._compute_scores(gaps, batch.posterior), is_allowed))
            is_allowed[picks[-1]] = False
            batch.add_pick(picks[-1])
        remaining_picks = pool.select_best(
            self._compute_scores(gaps, batch.posterior), is_allowed, n - len(picks)
        )
        return np.concatenate([*picks, remaining_picks])

    def _compute_gaps(self, view: View) -> Floats:
        """Return the SVM's UN_pair, replaced at the targets by the ensemble's if there is one."""
        gaps = compute_un_pair(view.decision(self.model))
        if self.model.ensemble:
            posterior = self.process.get_posterior(view, self.conditioning_pool_indices)
            gaps[posterior.is_target] = self.target_gaps[posterior.target_indices]
        return gaps

    def _compute_scores(self, gaps: Floats, posterior: Posterior) -> Floats:
        """Return the weighted variance that a label at x removes, divided by σ(x).

        The division favours uncertain points near labels over points that are only remote.
        """
        target_weights = compute_uncertainty_weights(self.target_gaps, posterior.target_variance)
        point_weights = compute_uncertainty_weights(gaps, posterior.variance)
        return posterior.compute_variance_reduction(target_weights, point_weights) / np.sqrt(
            posterior.variance
        )


@dataclass(frozen=True)
class HerdedMargin(Strategy):
    title = "Herded margin"
    reason = "its label would tell the most about the many rows that the model is unsure of"

    def criterion(
        self, pool: Pool, model: Model, previous: HerdedCriterion | None
    ) -> HerdedCriterion:
        process = (
            previous.process
            if previous
            else GaussianProcess(pool.kernel, pool.sample_indices(MAX_COVARIANCES))
        )
        decision = pool.view.decision(model).take(process.target_pool_indices, axis=1)
        if model.ensemble:
            scores = model.ensemble.compute_scores(
                decision.T, pool.kernel.pool.X[process.target_pool_indices]
            )
            decision = np.ascontiguousarray(ENSEMBLE_SCALE * scores.T)
        gaps = compute_un_pair(decision)
        return HerdedCriterion(model, process, process.extend(model.rows), gaps)
