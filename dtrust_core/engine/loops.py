"""Compiled loops over the points of a view, each of which runs at every step."""

import math

import numpy as np

from dtrust_core.array_types import Floats, Mask
from dtrust_core.engine.compilation import jit, jitable, maximum


@jitable
def _compute_exp(x: float) -> float:
    """exp(x) for x ≤ 0, as 2ᵏ · exp(r) with |r| ≤ ½ log 2. Unlike `np.exp`, it vectorises."""
    x = maximum(x, -746.0)  # which underflows to 0
    k = np.int32(x * (1 / math.log(2)) - 0.5)
    r = x - k * math.log(2)
    # (even + odd) / (even − odd) is the [6/6] Padé approximant of exp(r), exact to rounding.
    even = 665280 + r**2 * (75600 + r**2 * (840 + r**2))
    odd = r * (332640 + r**2 * (10080 + r**2 * 42))
    # 2ᵏ may be subnormal, so the exponent bits are those of 2ᵏ⁺⁶⁴.
    power = np.int64((np.int64(k) + 64 + 1023) << 52).view(np.float64)
    return (even + odd) / (even - odd) * power * 2.0**-64


@jit
def compute_rbf(X: Floats, by_feature: Floats, factor: float) -> Floats:
    """Return exp(factor · ‖x − x′‖²) for each row x of `X` and column x′ of `by_feature`."""
    values = np.zeros((len(X), by_feature.shape[1]))
    for row in range(len(X)):
        for feature in range(len(by_feature)):
            centre = X[row, feature]
            for x in range(values.shape[1]):
                values[row, x] += (by_feature[feature, x] - centre) ** 2
        for x in range(values.shape[1]):
            values[row, x] = _compute_exp(factor * values[row, x])
    return values


@jit
def find_top_two(y: Floats) -> Floats:
    """Return each column's largest value, its second largest and its argmax, (3, points)."""
    top = np.full((3, y.shape[1]), -1e300)
    for m in range(len(y)):
        for x in range(y.shape[1]):
            top[2, x] = maximum(top[2, x], m * (y[m, x] > top[0, x]))
            top[1, x] = maximum(top[1, x], min(top[0, x], y[m, x]))
            top[0, x] = maximum(top[0, x], y[m, x])
    return top


@jit
def compute_augmented_f_disc(f_disc: Floats, y: Floats, lam: float, gamma: float) -> Floats:
    """`strategies.dtrust.compute_augmented_f_disc`, for two or more classes."""
    top, totals, logit_sums = find_top_two(y), np.zeros(len(f_disc)), np.zeros(len(f_disc))
    for m in range(len(y) if gamma else 0):
        for x in range(len(f_disc)):
            odds = _compute_exp(y[m, x] - top[0, x])
            totals[x] += odds
            logit_sums[x] += odds * (y[m, x] - top[0, x])
    scores = np.empty(len(f_disc))
    for x in range(len(f_disc)):
        un_all = math.log(totals[x]) - logit_sums[x] / totals[x] if gamma else 0.0
        scores[x] = f_disc[x] + lam * (top[0, x] - top[1, x]) - gamma * un_all
    return scores


@jit
def compute_f_rank(D: Floats) -> Floats:
    """`strategies.dtrust.compute_f_rank`, in one pass over each pair of classes."""
    class_count, point_count = D.shape
    numerators, denominators = np.zeros(D.shape), np.zeros(D.shape)
    for t in range(class_count):
        for m in range(t):
            for x in range(point_count):
                D_m, D_t = maximum(D[m, x], 0.0), maximum(D[t, x], 0.0)
                balance = 2 * min(D_m, D_t) / maximum(D_m + D_t, 1e-300)
                numerators[t, x] += D_m * balance
                numerators[m, x] += D_t * balance
                denominators[t, x] += D_m
                denominators[m, x] += D_t
    f_rank = np.zeros(point_count)
    for t in range(class_count):
        for x in range(point_count):
            numerators[t, x] /= maximum(denominators[t, x], 1e-300)
        # A separate loop, or the compiler would multiply before dividing, which underflows.
        for x in range(point_count):
            f_rank[x] += D[t, x] * numerators[t, x]
    return f_rank


@jit
def compute_coverage_gain(K: Floats, coverage: Floats, weights: Floats) -> Floats:
    """Return `weights @ np.maximum(K - coverage[:, None], 0)` without a temporary as large as K."""
    gain = np.zeros(K.shape[1])
    for u in range(len(K)):
        covered, weight, row = coverage[u], weights[u], K[u]
        for x in range(len(gain)):
            gain[x] += weight * max(row[x] - covered, 0.0)
    return gain


@jit
def find_best_index(scores: Floats, is_allowed: Mask, tie_breakers: Floats) -> int:
    """Return the allowed index with the highest (score, tie-breaker)."""
    best = 0
    while not is_allowed[best] and best + 1 < len(is_allowed):
        best += 1
    best_score = scores[best]
    for index in range(len(scores)):
        if (
            scores[index] >= best_score
            and is_allowed[index]
            and (scores[index] > best_score or tie_breakers[index] > tie_breakers[best])
        ):
            best, best_score = index, scores[index]
    return best
