"""Uncertainty sampling by margin (Tong and Koller 2001; Joshi et al. 2009) and by entropy.

`y` is the decision values, (classes, points), and each result is (points,).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dtrust_core.array_types import Floats
from dtrust_core.strategies.base import Criterion, Pool, Strategy
from dtrust_core.svm import Model
from dtrust_core.view import View


def compute_un_pair(y: Floats) -> Floats:
    """D-TRUST's eq. 13: UN_pair = the largest y_m − the second largest. Small is uncertain."""
    largest, second = np.maximum(y[0], y[-1]), np.minimum(y[0], y[-1])
    for y_m in y[1:-1]:  # several times faster than sorting each point's values
        largest, second = np.maximum(largest, y_m), np.maximum(second, np.minimum(largest, y_m))
    return largest - second


def compute_un_all(y: Floats) -> Floats:
    """UN_all = −Σ_m p_m log p_m, in nats, where p = softmax(y). Large is uncertain."""
    logits = y - y.max(axis=0)
    odds = np.exp(logits)
    total = odds.sum(axis=0)  # p = odds / total, and log p = logits − log(total)
    return np.log(total) - (odds * logits).sum(axis=0) / total


def compute_margin_score(y: Floats) -> Floats:
    """−UN_pair, which is highest at a decision boundary."""
    return -compute_un_pair(y)


@dataclass(frozen=True, eq=False)
class UncertaintyCriterion(Criterion):
    """A score that is a function of the decision values alone."""

    model: Model
    compute_score: Callable[[Floats], Floats]

    def score(self, view: View) -> Floats:
        return self.compute_score(view.decision(self.model))


@dataclass(frozen=True)
class Margin(Strategy):
    """Query the row with the smallest UN_pair."""

    title = "Margin"
    reason = "its two likeliest classes are the closest to a tie"

    def criterion(self, pool: Pool, model: Model, previous: object) -> UncertaintyCriterion:
        return UncertaintyCriterion(model, compute_margin_score)


@dataclass(frozen=True)
class Entropy(Strategy):
    """Query the row with the largest UN_all."""

    title = "Entropy"
    reason = "the model's belief is spread most evenly over the classes there"

    def criterion(self, pool: Pool, model: Model, previous: object) -> UncertaintyCriterion:
        return UncertaintyCriterion(model, compute_un_all)
