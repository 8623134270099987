"""An SVM on a line as a sum of bumps, and the dual of one point at each of its positions."""

from dataclasses import replace
from functools import cache

import numpy as np

from dtrust_core.array_types import Floats
from dtrust_ui.animation import layers
from dtrust_ui.animation.model import Axis, Layer, Panel, Style
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures import line_problem as line

MOVED_INDEX = 3  # into `line.POSITIONS`
CONTROLS = line.C, replace(line.X, default=-0.5)


def _move_point(x: float) -> Floats:
    return np.where(np.arange(len(line.SIGNS)) == MOVED_INDEX, x, line.POSITIONS)


def build_figure(C: float, x: float) -> DemoResult:
    positions = _move_point(x)
    weights = line.fit_svm(C, positions).weights
    bumps = weights[:, None] * line.compute_kernel(positions, line.GRID)
    y, dual = bumps.sum(axis=0), weights[MOVED_INDEX]
    value = np.interp(x, line.GRID, y)
    marks = [
        *line.build_bump_layers(bumps),
        *line.build_margin_layers(),
        *line.build_point_layers(positions),
        layers.build_curves("sum", line.GRID, y, "ink"),
        layers.build_labels("sum", [4.0, np.interp(4, line.GRID, y)], "y(x)", "ink", "above"),
        layers.build_curves("dual", [x, x], [0, dual], "accent", 3),
        layers.build_labels("dual", [x, dual], f"a_n = {dual:.2f}", "accent", "above"),
        layers.build_handle("handle", [x, 0], "a point of class A", "x"),
    ]
    where = "outside" if dual == 0 else "inside" if dual == C else "on"
    return build_figure_result(
        [line.build_line_panel("line", marks, (-3.3, 3.6), ""), _build_dual_panel(C, x, dual)],
        f"The dragged point is {where} the margin, and its dual is {dual:.2f}.",
        dual=dual,
        value=value,
    )


@cache
def _compute_dual_curve(C: float) -> Floats:
    """Return the moved point's dual with it at each position of `line.GRID`."""
    return np.array([line.fit_svm(C, _move_point(x)).weights[MOVED_INDEX] for x in line.GRID])


def _build_dual_panel(C: float, x: float, dual: float) -> Panel:
    duals = _compute_dual_curve(C)
    cases = (
        ("outside", duals == 0, "muted", "outside: 0"),
        ("on", (duals > 0) & (duals < C), "ink", "on the margin"),
        ("inside", duals == C, "accent", "inside: C"),
    )
    marks: list[Layer] = [layers.build_curves("", line.GRID, duals, "muted", 1)]
    for key, mask, colour, text in cases:
        marks.append(layers.build_curves(key, line.GRID, np.where(mask, duals, np.nan), colour, 4))
        if mask.any():
            index = np.flatnonzero(mask)[-12 if key == "on" else mask.sum() // 2]
            xy = [line.GRID[index], duals[index]]
            marks.append(
                layers.build_labels(key, xy, text, colour, "below" if key == "outside" else "above")
            )
    marks += [
        layers.build_points("dual", [x, dual], Style("circle", "accent", "paper", radius=7)),
        layers.build_handle("handle", [x, dual], "the same point, on the curve", "x"),
    ]
    axes = Axis("position of the dragged point"), Axis("its dual a_n")
    return layers.build_panel("cases", (line.LEFT, line.RIGHT, -0.5, 3.5), marks, axes)


FIGURE = declare_figure(
    "A sum of bumps", "Each point adds a bump, as high as its dual.", CONTROLS, build_figure
)
