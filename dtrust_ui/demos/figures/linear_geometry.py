"""The geometry of a linear function w·x + b in the plane, which the figures on margins share."""

from collections.abc import Sequence

import numpy as np

from dtrust_core.array_types import Floats

HALF_LINE_LENGTH = 30  # exceeds the extent of every panel


def compute_level_lines(w: Floats, b: float, levels: Sequence[float]) -> Floats:
    """Return two distant ends of each line w·x + b = level, (levels, 2 ends, 2)."""
    centres = np.outer(np.subtract(levels, b), w) / (w @ w)
    direction = np.array([-w[1], w[0]]) / np.linalg.norm(w)
    return centres[:, None] + np.outer([-HALF_LINE_LENGTH, HALF_LINE_LENGTH], direction)


def compute_slack_segments(xy: Floats, shifts: Floats, w: Floats) -> Floats:
    """Join each of `xy` to the nearest point at which w·x is larger by its entry of `shifts`.

    Returns (points with a non-zero shift, 2 ends, 2).
    """
    return np.stack([xy, xy + np.outer(shifts, w) / (w @ w)], axis=1)[shifts != 0]
