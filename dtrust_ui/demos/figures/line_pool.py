"""An uneven pool on a line with two labels, which the look-ahead and coverage figures share."""

from functools import cache

import numpy as np
from scipy.special import ndtri

from dtrust_core import SVM, Run, simulate
from dtrust_core.array_types import Floats
from dtrust_ui.animation.model import Layer
from dtrust_ui.demos.figures import line_problem as line


def _space_normally(centre: float, sigma: float, count: int) -> Floats:
    """Return evenly spaced quantiles of a normal distribution."""
    return centre + sigma * ndtri((np.arange(count) + 0.5) / count)


LABELLED = np.array([-2.6, -0.6])  # of classes A and B
SIGNS = np.array([1.0, -1.0])
# A cluster around each label, a large one without a label, and one isolated point.
POOL = np.concatenate(
    [
        LABELLED,
        _space_normally(-2.6, 0.4, 20),
        _space_normally(-0.6, 0.4, 20),
        _space_normally(1.7, 0.45, 50),
        [5.2],
    ]
)


@cache
def get_run(strategy: str) -> Run:
    """Return one query by `strategy`. Its first step has only the labels `LABELLED`."""
    svm = SVM(length_scale=line.LENGTH_SCALE)
    return simulate(POOL[:, None], np.greater(POOL, -1.6), strategy, svm, [0, 1], [], budget=1)


def build_label_layers() -> list[Layer]:
    return line.build_point_layers(LABELLED, SIGNS)
