"""Theorem 1's bounds for a new point at each position on the line."""

from dataclasses import replace
from functools import cache

import numpy as np

from dtrust_core.array_types import Floats
from dtrust_core.bounds import compute_lower_bound
from dtrust_ui.animation import layers
from dtrust_ui.animation.model import Layer, Style
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures import line_problem as line

C = line.C.default
CONTROLS = (replace(line.X, default=3.2),)


@cache
def _compute_curves() -> Floats:
    """Return the lower bound, the change and the upper bound for t = +1, (3, grid)."""
    bounds = line.get_svm(C).compute_bounds(line.GRID[:, None], np.ones(len(line.GRID)))
    return np.array([(each.lower, each.change, each.upper) for each in bounds]).T


def _build_named_curve(key: str, y: Floats, colour: str, name: str, index: int) -> list[Layer]:
    """Draw `y` over the grid, with `name` above its vertex `index`."""
    return [
        layers.build_curves(key, line.GRID, y, colour),
        layers.build_labels(key, [line.GRID[index], y[index]], name, colour, "above"),
    ]


def build_figure(x: float) -> DemoResult:
    y = line.get_svm(C).compute_decision(line.GRID[:, None])
    if_a, if_b = (compute_lower_bound(t * y, 1.0, C) for t in (1, -1))
    either, (lower, change, upper) = np.minimum(if_a, if_b), _compute_curves()
    index = np.abs(line.GRID - x).argmin()
    shared = [
        *line.build_point_layers(),
        layers.build_curves("probe", [x, x], [0, 99], "accent", 1.2),
        layers.build_points("probe", [x, 0], Style("circle", "accent", "paper", radius=6)),
        layers.build_handle("probe", [x, 0], "the new point", "x"),
    ]
    worse_marks = [
        *_build_named_curve("if_a", if_a, "class0", "if it is A", 165),
        *_build_named_curve("if_b", if_b, "class1", "if it is B", 14),
        layers.build_areas("either", line.GRID, either, "gold", opacity=0.6),
        layers.build_labels("either", [4.9, either[-1] / 2], "sure gain", "ink", "centre"),
    ]
    both_marks = [
        *_build_named_curve("upper", upper, "class3", "upper bound", int(upper.argmax())),
        *_build_named_curve("change", change, "ink", "real ΔG", int(change.argmax())),
        *_build_named_curve("lower", lower, "class0", "lower bound", int(lower.argmax())),
    ]
    top, label = 1.15 * upper.max(), "rise in G, for a new A"
    return build_figure_result(
        [
            line.build_line_panel("worse", worse_marks + shared, (-0.1, 1.4), "lower bound"),
            line.build_line_panel("both", both_marks + shared, (-0.07 * top, top), label),
        ],
        f"Whatever its label, the new point raises G by at least {either[index]:.2f}.",
        either=either[index],
        between=either[np.abs(line.GRID) < 0.5].max(),
        far=either[-1],
        change=change[index],
        upper=upper[index],
    )


FIGURE = declare_figure(
    "Bounds along a line", "Where a label is sure to change the SVM.", CONTROLS, build_figure
)
