"""Common incorrect solutions of the homework's tasks, keyed by their feedback messages."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from dtrust_core.array_types import ClassCodes, Floats, Indices
from dtrust_core.bounds import compute_lower_bound, compute_printed_lower_bound
from dtrust_core.strategies.committee import compute_vote_entropy
from dtrust_core.strategies.dtrust import compute_f_rank, compute_mean_balance
from dtrust_core.strategies.function import ScoringContext
from dtrust_core.strategies.hint_svm import compute_hint_slack, compute_label_slack

type Formula = Callable[..., Any]  # of the arguments of a task's function


def compute_objective(
    *case: Any,
    compute_norm: Formula = lambda w: w @ w / 2,
    compute_slack: Formula = compute_hint_slack,
    reduce: Formula = np.sum,
) -> float:
    """Return HintSVM's objective. Each keyword replaces one part of it, to make it incorrect."""
    w, b, X, t, hints, C_l, C_h, epsilon = case
    label_loss = C_l * reduce(compute_label_slack(X @ w + b, t))
    return compute_norm(w) + label_loss + C_h * reduce(compute_slack(hints @ w + b, epsilon))


def compute_votes(at: ScoringContext, resamples: Indices) -> ClassCodes:
    """Return the class that each resample's SVM predicts, (members, points)."""
    return np.array([at.train_on_labels(indices).decision.argmax(axis=1) for indices in resamples])


def _compute_entropy(at: ScoringContext, resamples: Indices) -> Floats:
    return compute_vote_entropy(compute_votes(at, resamples))


def _compute_gap(values: Floats, larger_index: int = -1, smaller_index: int = -2) -> Floats:
    """Subtract two order statistics of each row of `values`, (points, classes)."""
    ordered = np.sort(values, axis=1)
    return ordered[:, larger_index] - ordered[:, smaller_index]


def _compute_balance(at: ScoringContext) -> Floats:
    return compute_mean_balance(at.evidence.T.copy())


def _compute_f_rank(at: ScoringContext) -> Floats:
    return compute_f_rank(at.evidence.T.copy())


def _compute_f_rank_with_diagonal(at: ScoringContext) -> Floats:
    """Return eq. 18 with inner sums that include m = t."""
    D_t, D_m = at.evidence[:, :, None], at.evidence[:, None, :]
    terms = D_t * D_m * 2 * np.minimum(D_t, D_m) / (D_t + D_m + 1e-300)
    return terms.sum(axis=(1, 2)) / (at.evidence.sum(axis=1) + 1e-300)


def _compute_mean_dual(duals: Floats) -> float:
    return duals[duals > 0].mean()


MARGIN: dict[str, Formula] = {
    "that is the gap itself. The highest score is asked first, and a small gap should be, so "
    "change the sign.": lambda at: _compute_gap(at.decision),
    "you took the two smallest decision values. np.sort puts the largest last.": (
        lambda at: -_compute_gap(at.decision, 1, 0)
    ),
    "you compared the largest decision value with the smallest, and not the second largest.": (
        lambda at: -_compute_gap(at.decision, -1, 0)
    ),
    "that is the distance to the nearest boundary of any class. With more than two classes, take "
    "the gap between the two largest values.": lambda at: -np.abs(at.decision).min(axis=1),
    "you used the largest decision value alone. Subtract the second largest.": (
        lambda at: -at.decision.max(axis=1)
    ),
}
DISCOVERY: dict[str, Formula] = {
    "that is −F_disc. Return F_disc itself: the cell after this one changes the sign.": (
        lambda at: -at.evidence.max(axis=1)
    ),
    "you added up the classes' evidence. Eq. 12 takes the largest.": lambda at: at.evidence.sum(1),
    "you took the smallest evidence. Eq. 12 takes the largest; it is the points with a small "
    "F_disc that are asked.": lambda at: at.evidence.min(axis=1),
    "you took the mean evidence. Eq. 12 takes the largest.": lambda at: at.evidence.mean(axis=1),
    "you used at.decision, which has the offset and the other classes' support vectors in it. "
    "Eq. 12 uses at.evidence.": lambda at: at.decision.max(axis=1),
}
RANKING: dict[str, Formula] = {
    "that is −F_rank. Ranking asks for the highest, so keep the sign.": lambda at: (
        -_compute_f_rank(at)
    ),
    "yours is half of F_rank. Bal(a, a) must be 1.": lambda at: _compute_f_rank(at) / 2,
    "the inner sums include m = t, so that a class conflicts with itself.": (
        _compute_f_rank_with_diagonal
    ),
    "the fractions are right, but each must be multiplied by D_t.": (
        lambda at: _compute_balance(at).sum(0)
    ),
    "you took the mean over t. Eq. 18 takes the sum.": lambda at: (
        _compute_f_rank(at) / at.duals.shape[1]
    ),
}
TRANSITION: dict[str, Formula] = {
    "it is the wrong way round: ranking starts once the mean has grown.": (
        lambda duals, first_duals, eta: (
            _compute_mean_dual(duals) < eta * _compute_mean_dual(first_duals)
        )
    ),
    "your means include the duals that are 0. Those points are not support vectors.": (
        lambda duals, first_duals, eta: bool(duals.mean() > eta * first_duals.mean())
    ),
    "you compared the mean with η itself. Compare it with η times the first mean.": (
        lambda duals, first_duals, eta: _compute_mean_dual(duals) > eta
    ),
    "you compared sums, which grow with every label. Eq. 19 compares means.": (
        lambda duals, first_duals, eta: bool(duals.sum() > eta * first_duals.sum())
    ),
    "equal is not enough: with η = 1 yours would rank before the first query. Use >.": (
        lambda duals, first_duals, eta: (
            _compute_mean_dual(duals) >= eta * _compute_mean_dual(first_duals)
        )
    ),
    "η is not used.": lambda duals, first_duals, eta: (
        _compute_mean_dual(duals) > _compute_mean_dual(first_duals)
    ),
}
LOWER_BOUND: dict[str, Formula] = {
    "that is the bound as the paper prints it. No dual may pass C, so β = min(C, d).": (
        lambda y, t, C: compute_printed_lower_bound(t * y, 1.0)
    ),
    "the label t is not used. The slack is d = max(0, 1 − t·y).": lambda y, t, C: (
        compute_lower_bound(y, 1.0, C)
    ),
    "you took the worse of the two labels. Here the label t is known.": lambda y, t, C: (
        compute_lower_bound(np.abs(y), 1.0, C)
    ),
    "your d is negative outside the margin. Such a point has no slack, so d = 0.": lambda y, t, C: (
        (beta := np.minimum(C, 1 - t * y)) * (1 - t * y) - beta**2 / 2
    ),
    "½β² is the gain only where β = d. Use βd − ½β².": lambda y, t, C: (
        np.clip(1 - t * y, 0, C) ** 2 / 2
    ),
}
HINT_OBJECTIVE: dict[str, Formula] = {
    "the ½ before ‖w‖² is missing.": partial(compute_objective, compute_norm=lambda w: w @ w),
    "‖w‖ must be squared.": partial(
        compute_objective, compute_norm=lambda w: np.linalg.norm(w) / 2
    ),
    "you took the mean of the slacks. The objective takes their sum.": partial(
        compute_objective, reduce=np.mean
    ),
    "a hint has slack on both sides of the tube: use |h|.": partial(
        compute_objective, compute_slack=lambda h, epsilon: np.maximum(0, h - epsilon)
    ),
    "a hint inside the tube has no slack, and yours is negative.": partial(
        compute_objective, compute_slack=lambda h, epsilon: np.abs(h) - epsilon
    ),
    "ε is not used.": partial(compute_objective, compute_slack=lambda h, epsilon: np.abs(h)),
    "the offset b is not used. h(x) = w·x + b.": lambda w, b, *rest: compute_objective(w, 0, *rest),
}
COMMITTEE: dict[str, Formula] = {
    "that is minus the entropy, which asks where the members agree.": lambda at, resamples: (
        -_compute_entropy(at, resamples)
    ),
    "that is the entropy in bits. Use the natural logarithm.": lambda at, resamples: (
        _compute_entropy(at, resamples) / np.log(2)
    ),
    "your members always agree. Train each on its own row of resamples.": lambda at, resamples: (
        np.zeros(len(at))
    ),
}
