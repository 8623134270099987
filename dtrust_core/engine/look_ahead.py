"""The compiled form of `strategies.expected_error.compute_error` after every possible label."""

import numpy as np

from dtrust_core.array_types import Floats
from dtrust_core.engine.compilation import jit, jitable

TILE_WIDTH = 128  # points, so that a tile's values for all classes stay in the CPU's cache


@jit
def compute_errors_after_labels(
    target_means: Floats, means: Floats, gains: Floats, sharpness: float
) -> Floats:
    """Return the targets' mean error after each point x gets each class t, (classes, points).

    `target_means` is μ(u), (classes, targets), and `means` is μ(x), (classes, points). `gains` is
    g(u, x), (targets, points), with |sharpness · g| ≤ 20. The label t multiplies only class t's
    odds, by exp(sharpness · g), so all labels together cost one softmax.
    """
    class_count, point_count = means.shape
    errors = np.empty((class_count, point_count))
    # Every loop covers a whole tile, so that duplicate points get identical rounding.
    mean, gain = np.zeros((class_count, TILE_WIDTH)), np.zeros(TILE_WIDTH)
    odds, confidence = np.empty((class_count, TILE_WIDTH)), np.empty((class_count, TILE_WIDTH))
    top, second = np.empty(TILE_WIDTH), np.empty(TILE_WIDTH)
    total, factor = np.empty(TILE_WIDTH), np.empty(TILE_WIDTH)
    for start in range(0, point_count, TILE_WIDTH):
        width = min(TILE_WIDTH, point_count - start)
        for m in range(class_count):
            for x in range(width):
                mean[m, x] = means[m, start + x]
            for x in range(TILE_WIDTH):
                confidence[m, x] = 0.0
        for u in range(len(gains)):
            source = gains[u, start:]
            for x in range(width):
                gain[x] = sharpness * source[x]
            for x in range(TILE_WIDTH):
                top[x], second[x], total[x], factor[x] = -1e300, -1e300, 0.0, _compute_exp(gain[x])
            for m in range(class_count):
                prior_logit = sharpness * target_means[m, u]
                for x in range(TILE_WIDTH):
                    odds[m, x] = logit = prior_logit - gain[x] * mean[m, x]
                    second[x] = max(second[x], min(top[x], logit))
                    top[x] = max(top[x], logit)
            for m in range(class_count):
                for x in range(TILE_WIDTH):
                    odds[m, x] = value = _compute_exp(odds[m, x] - top[x])
                    total[x] += value
            for x in range(TILE_WIDTH):
                second[x] = _compute_exp(second[x] - top[x])
            for t in range(class_count):
                for x in range(TILE_WIDTH):
                    value, second_odds = odds[t, x], second[x]
                    best_other = second_odds if value >= 1.0 else 1.0
                    other_total = max(total[x] - value, best_other)
                    value *= factor[x]
                    confidence[t, x] += max(value, best_other) / (other_total + value)
        for t in range(class_count):
            for x in range(width):
                errors[t, start + x] = 1 - confidence[t, x] / len(gains)
    return errors


@jitable
def _compute_exp(x: float) -> float:
    """exp(x) for x ≤ 20, as a Taylor series of exp(x / 64) to the power 64. C's is not vectorised.

    The relative error is below 1e-6 for |x| ≤ 20. Below −50 it returns about exp(−50).
    """
    y = max(x, -50.0) * (1 / 64)
    tail = 1 / 24 + y * (1 / 120 + y * (1 / 720 + y * (1 / 5040)))
    value = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * tail)))
    for _ in range(6):
        value *= value
    return value
