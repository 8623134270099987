"""Positions labels beside their marks, inside the panel, and off each other and the curves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtrust_ui.animation.model import Placement

DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "above": (0, 1), "below": (0, -1), "centre": (0, 0)}
NUDGES = np.array([0, 0.35, -0.35, 0.7, -0.7, 1.05, -1.05])  # em
# Costs, as the shift in em that is worth avoiding each.
COVERAGE_COST, REORDER_COST, OVERLAP_COST = 4, 3, 6
TOLERANCE = 0.01  # points


class Label(NamedTuple):
    """A text of `width` × `height` that names the mark of `radius` at `x`, `y`. All in points."""

    x: float
    y: float
    radius: float
    width: float
    height: float
    placement: Placement


def position_labels(
    labels: Sequence[Label], size: tuple[float, float], em: float, curves: NDArray[np.floating]
) -> NDArray[np.float64]:
    """Return each label's left, bottom, right and top, (labels, 4), within a panel of `size`.

    `curves`, (points, 2), samples the lines that a label avoids if a small shift is enough.
    """
    boxes = np.full((len(labels), 4), np.nan)
    # From the top down, so that the labels of adjacent curves keep the order of the curves.
    for index in sorted(range(len(labels)), key=lambda index: -labels[index].y):
        x, y, radius, width, height, placement = labels[index]
        dx, dy = DIRECTIONS[placement]
        gap = radius + (0.35 if dx else 0.15) * em
        reach = dx * (gap + width / (1 if radius else 2))
        if not 0 <= x + reach <= size[0] and 0 <= x - reach <= size[0]:
            dx = -dx
        left = max(min(x + dx * gap - (1 - dx) / 2 * width, size[0] - width - 1), 1)
        max_bottom = size[1] - height
        bottom = max(min(y + dy * gap - (1 - dy) / 2 * height, max_bottom), 0)

        column = boxes[(boxes[:, 0] < left + width) & (left < boxes[:, 2])]
        nudges = NUDGES[NUDGES * dy >= 0] if dx or dy else NUDGES[:1]
        candidates = np.c_[np.r_[bottom + nudges * em, column[:, 1] - height, column[:, 3]]]
        candidates = candidates.clip(0, max(max_bottom + 0.4 * em, 0))
        heights = curves[(curves[:, 0] > left) & (curves[:, 0] < left + width), 1]
        covered_count = ((heights > candidates) & (heights < candidates + height)).sum(axis=1)
        overlaps = np.minimum(candidates + height, column[:, 3])
        overlaps -= np.maximum(candidates, column[:, 1])
        costs = (
            np.abs(candidates[:, 0] - bottom) / em
            + COVERAGE_COST * np.minimum(covered_count / max(width, 1), 1)
            + REORDER_COST * (candidates > column[:, 1]).any(axis=1)
            + OVERLAP_COST * (overlaps > TOLERANCE).any(axis=1)
            + OVERLAP_COST * overlaps.clip(0).sum(axis=1) / em
        )
        bottom = candidates[costs.argmin(), 0]
        boxes[index] = left, bottom, left + width, bottom + height
    return boxes


def sample_polylines(xy: NDArray[np.floating], width: float) -> NDArray[np.floating]:
    """Return a point of the polylines `xy`, (vertices, 2), at each whole x from 0 to `width`."""
    is_finite = np.isfinite(xy[:-1] + xy[1:]).all(axis=1)
    start, end = xy[:-1][is_finite], xy[1:][is_finite]
    low, high = np.ceil(np.sort([start[:, 0], end[:, 0]], axis=0).clip(0, width)).astype(int)
    indices = np.repeat(np.arange(len(low)), high - low)
    x = low[indices] + np.arange(len(indices)) - np.searchsorted(indices, indices)
    start, delta = start[indices], (end - start)[indices]
    return np.column_stack([x, start[:, 1] + (x - start[:, 0]) * delta[:, 1] / delta[:, 0]])
