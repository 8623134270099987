"""Least-confident sampling (Lewis and Gale 1994): query the row with the weakest prediction."""

from dataclasses import dataclass

import numpy as np

from dtrust_core.array_types import Floats
from dtrust_core.strategies.base import Pool, Strategy
from dtrust_core.strategies.uncertainty import UncertaintyCriterion
from dtrust_core.svm import Model


def compute_least_confidence(y: Floats) -> Floats:
    """1 − max_m p_m, (points,), where p = softmax(y) of the decision values, (classes, points)."""
    return 1 - 1 / np.exp(y - y.max(axis=0)).sum(axis=0)


@dataclass(frozen=True)
class LeastConfident(Strategy):
    title = "Least confident"
    reason = "its likeliest class has the lowest probability"

    def criterion(self, pool: Pool, model: Model, previous: object) -> UncertaintyCriterion:
        return UncertaintyCriterion(model, compute_least_confidence)
