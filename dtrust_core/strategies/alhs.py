"""ALHS: active learning with a hinted SVM (Li, Ferng and Lin, ACML 2012).

A random sample of the unlabelled rows are hints, which draw the boundary of the query function h
towards data that has no label. The row nearest that boundary is queried, and the ordinary SVM
predicts. The optimisation problem for h is in `hint_svm`.
"""

from dataclasses import dataclass

import numpy as np

from dtrust_core.array_types import Floats, Mask, PoolIndex, PoolIndices
from dtrust_core.engine.kernel_cache import MAX_GRAM_LABELS
from dtrust_core.solver import solve_dual
from dtrust_core.strategies.base import Criterion, Pool, Strategy
from dtrust_core.strategies.hint_svm import build_hint_svm_dual
from dtrust_core.strategies.uncertainty import compute_margin_score
from dtrust_core.svm import Model
from dtrust_core.validation import declare_parameter
from dtrust_core.view import View

MAX_HINTS = 1000  # the hints' Gram matrix is quadratic in their number
DROP_RADIUS_QUANTILE = 0.05  # of the distances between rows: the automatic drop radius


class Hints:
    """The hints, sampled at the start of a run as a `share` of the rows not yet `labelled`."""

    def __init__(
        self, pool: Pool, labelled: PoolIndices, share: float, radius: float | None
    ) -> None:
        unlabelled = np.setdiff1d(np.arange(len(pool.view)), labelled)
        hint_count = min(round(share * len(unlabelled)), MAX_HINTS)
        rng, kernel = np.random.default_rng([pool.seed, 1]), pool.kernel
        self.pool_indices = rng.permutation(unlabelled)[:hint_count].astype(PoolIndex)
        self.radius = (
            kernel.compute_distance_quantile(DROP_RADIUS_QUANTILE) if radius is None else radius
        )
        self.points = kernel.select_points(self.pool_indices)
        self.gram = kernel(self.pool_indices, self.points)

    def mask_distant(self, pool: Pool, labelled: PoolIndices) -> Mask:
        """Return whether each hint is neither `labelled` nor within `radius` of such a row."""
        squared_distances = pool.kernel.pool.compute_squared_distances(labelled, self.points)
        is_other_row = labelled[:, None] != self.pool_indices
        return ((squared_distances >= self.radius**2) & is_other_row).all(axis=0)


@dataclass(frozen=True, eq=False)
class HintedCriterion(Criterion):
    """ALHS at one step. With no active hint it is margin sampling on `model`."""

    model: Model
    initial_label_count: int
    hints: Hints
    is_active: Mask  # (hints,): False once dropped
    c_label: float  # C_l
    hinted_model: Model  # the weights a·t and the offsets of h
    hint_weights: Floats  # u − v, (classes, hints)

    def compute_query_decision(self, view: View) -> Floats:
        """h(x) = Σ_n a_n t_n k(x_n, x) + Σ_j (u_j − v_j) k(x̃_j, x) + b, (classes, points)."""
        if not self.is_active.any():
            return view.decision(self.model)
        view.check_model(self.model)
        label_sum = self.hinted_model.weights @ view.columns(self.model.rows)
        hint_sum = view.compute_weighted_sum(self.hints.pool_indices, self.hint_weights)
        return label_sum + hint_sum + self.hinted_model.offsets[:, None]

    def score(self, view: View) -> Floats:
        return compute_margin_score(self.compute_query_decision(view))


@dataclass(frozen=True)
class ALHS(Strategy):
    """Query the row nearest the hinted boundary.

    Args:
        c_hint: C_h, the cost of a hint's slack.
        epsilon: ε, the largest |h| at a hint that has no cost.
        hint_share: The share of the pool that starts as hints, up to `MAX_HINTS` rows.
        drop_radius: Hints within this distance of a labelled row are dropped. None follows the
            data's scale, and 0 drops only the labelled ones.
        stop_after: All hints are dropped after this many queries, or `MAX_GRAM_LABELS` labels.
        floor_at_c: Keep C_l at or above the SVM's C, so that ALHS tends to margin sampling as C_h
            tends to 0.
    """

    c_hint: float = declare_parameter(1.0, minimum=0, maximum=1e9)
    epsilon: float = declare_parameter(0.1, minimum=0)
    hint_share: float = declare_parameter(0.5, minimum=0, maximum=1)
    drop_radius: float | None = declare_parameter(None, minimum=0, maximum=1e100)
    stop_after: int = declare_parameter(15, minimum=0, is_integer=True)
    floor_at_c: bool = False

    title = "ALHS"
    reason = "it is nearest the query boundary, which hints pull towards unexplored data"

    def compute_label_cost(self, hint_count: int, label_count: int) -> float:
        """C_l = max(|D_h| / |D_l|, 1) · C_h, so that the labels weigh as much as the hints."""
        return max(hint_count / label_count, 1.0) * self.c_hint

    def criterion(
        self, pool: Pool, model: Model, previous: HintedCriterion | None
    ) -> HintedCriterion:
        label_count = len(model.rows)
        if previous:
            initial_count, hints = previous.initial_label_count, previous.hints
        else:
            share = self.hint_share if self.c_hint else 0.0
            initial_count, hints = label_count, Hints(pool, model.rows, share, self.drop_radius)
        is_active = previous.is_active if previous else np.ones(len(hints.pool_indices), bool)
        if label_count - initial_count >= self.stop_after or label_count > MAX_GRAM_LABELS:
            is_active = np.zeros_like(is_active)
        if is_active.any():
            newly_labelled = model.rows[len(previous.model.rows) if previous else 0 :]
            is_active = is_active & hints.mask_distant(pool, newly_labelled)
        if not is_active.any():
            zeros = np.broadcast_to(0.0, (len(model.offsets), len(is_active)))
            return HintedCriterion(model, initial_count, hints, is_active, pool.svm.C, model, zeros)
        c_label = self.compute_label_cost(int(is_active.sum()), label_count)
        if self.floor_at_c:
            c_label = max(c_label, pool.svm.C)
        solution = self._train_hint_svm(pool, model, hints, is_active, c_label, previous)
        return HintedCriterion(model, initial_count, hints, is_active, c_label, *solution)

    def _train_hint_svm(
        self,
        pool: Pool,
        model: Model,
        hints: Hints,
        is_active: Mask,
        c_label: float,
        previous: HintedCriterion | None,
    ) -> tuple[Model, Floats]:
        """Solve each class against the rest, and return `hinted_model` and `hint_weights`."""
        class_count, label_count = model.weights.shape
        hint_count, active = len(is_active), np.flatnonzero(is_active)
        # K and `weights` list all hints and then the labels. Both u_j and v_j use hint j's row.
        columns = pool.view.columns(model.rows)
        cross_gram = columns[:, hints.pool_indices]
        K = np.block([[hints.gram, cross_gram.T], [cross_gram, columns[:, model.rows]]])
        gram_indices = np.concatenate([hint_count + np.arange(label_count), active, active])

        weights, offsets = np.zeros((class_count, len(K))), np.zeros(class_count)
        if previous and len(previous.hint_weights) == class_count:  # warm start
            old_weights = np.hstack([previous.hint_weights, previous.hinted_model.weights])
            weights[:, : old_weights.shape[1]] = old_weights
        for m in range(class_count if class_count > 2 else 1):
            t = np.where(model.class_codes == m, 1.0, -1.0)
            p, lower, upper = build_hint_svm_dual(
                t, len(active), c_label, self.c_hint, self.epsilon
            )
            beta = np.clip(weights[m, gram_indices], lower, upper)
            beta = _restore_zero_sum(beta) if pool.svm.fit_intercept else beta
            offsets[m] = solve_dual(
                K, p, lower, upper, beta, pool.svm.tol, gram_indices, pool.svm.fit_intercept
            )
            weights[m] = np.bincount(gram_indices, beta, len(K))
        if class_count == 2:
            weights[1], offsets[1] = -weights[0], -offsets[0]
        hinted_model = model._replace(weights=weights[:, hint_count:], offsets=offsets)
        return hinted_model, weights[:, :hint_count]


def _restore_zero_sum(beta: Floats) -> Floats:
    """Return `beta` with Σβ = 0, by shrinking, in order, the variables with the sum's sign."""
    excess = beta.sum()
    reducible = np.maximum(np.sign(excess) * beta, 0.0)
    preceding = np.cumsum(reducible) - reducible
    return beta - np.sign(excess) * np.clip(abs(excess) - preceding, 0.0, reducible)
