"""Six labelled points on a line and their SVM without offset, which several figures share."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from dtrust_core import SVM
from dtrust_core.array_types import Floats, PoolIndex
from dtrust_core.bounds import OffsetFreeSVM
from dtrust_core.kernels import Kernel
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis, Layer, Panel
from dtrust_ui.controls.declarations import Slider

POSITIONS = np.array([-3.6, -2.9, -2.2, -0.5, 0.5, 1.9])  # x_n
SIGNS = np.array([1.0, 1, 1, 1, -1, -1])  # t_n
LENGTH_SCALE = 0.8
LEFT, RIGHT = -5.0, 6.0
GRID = np.linspace(LEFT, RIGHT, 221)  # includes every position of `X`

C = Slider("C", "cost of slack", 3.0, 0.2, 3.0, 0.1, symbol="C")
X = Slider("x", "position", 0.0, LEFT, RIGHT, 0.05, has_widget=False)


def fit_svm(C: float, positions: Floats = POSITIONS, signs: Floats = SIGNS) -> OffsetFreeSVM:
    return OffsetFreeSVM(positions[:, None], signs, SVM(C, length_scale=LENGTH_SCALE))


get_svm = cache(fit_svm)  # call it with C alone


def compute_kernel(centres: ArrayLike, x: ArrayLike, length_scale: float = LENGTH_SCALE) -> Floats:
    """Return the RBF kernel's values, (centres, len(x)). A scalar counts as one point."""
    kernel = Kernel(np.reshape(centres, (-1, 1)), "rbf", length_scale)
    return kernel(
        np.arange(len(kernel.pool), dtype=PoolIndex), kernel.transform(np.reshape(x, (-1, 1)))
    )


def build_point_layers(positions: Floats = POSITIONS, signs: Floats = SIGNS) -> list[Layer]:
    """Mark the labelled points on the axis y = 0."""
    xy = np.column_stack([positions, np.zeros(len(positions))])
    return [
        layers.build_curves("", [LEFT, RIGHT], 0, "muted", 1),
        layers.build_points("points", xy[signs > 0], theme.build_labelled_style(0, 6)),
        layers.build_points("points", xy[signs < 0], theme.build_labelled_style(1, 6)),
    ]


def build_bump_layers(bumps: Floats, signs: Floats = SIGNS) -> list[Layer]:
    """Fill each row of `bumps`, (points, grid), in the colour of its sign."""
    return [
        layers.build_areas("bumps_a", GRID, bumps[signs > 0], "class0"),
        layers.build_areas("bumps_b", GRID, bumps[signs < 0], "class1"),
    ]


def build_margin_layers() -> list[Layer]:
    return [
        layers.build_curves("margin", [LEFT, RIGHT], [[1], [-1]], "muted", 1.2, dashed=True),
        layers.build_labels("margin", [[5.2, 1], [5.2, -1]], ["y = 1", "y = −1"], "muted", "above"),
    ]


def build_line_panel(
    key: str, marks: list[Layer], limits: tuple[float, float], y_label: str, aspect: float = 1.5
) -> Panel:
    """Return a panel over the whole line, whose y axis has `limits`."""
    axes = Axis("x"), Axis(y_label)
    return layers.build_panel(key, (LEFT, RIGHT, *limits), marks, axes, aspect=aspect)
