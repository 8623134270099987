"""What each possible label of one candidate would do to the error of a whole pool."""

from dataclasses import replace
from functools import cache
from typing import cast

import numpy as np

from dtrust_core.strategies.expected_error import (
    ExpectedErrorCriterion,
    LookAhead,
    compute_error,
    compute_probabilities,
)
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis, Layer, Style
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures import line_pool
from dtrust_ui.demos.figures import line_problem as line

CONTROLS = (replace(line.X, default=5.2),)


@cache
def _get_look_ahead() -> LookAhead:
    """Return the look-ahead with the grid as candidates, and the whole pool as targets."""
    run = line_pool.get_run("expected-error")
    criterion = cast(ExpectedErrorCriterion, run.steps[0].criterion)
    return criterion.build_look_ahead(run.view(line.GRID[:, None]))


def build_figure(x: float) -> DemoResult:
    look_ahead, index = _get_look_ahead(), int(np.abs(line.GRID - x).argmin())
    error, expected_errors = (
        compute_error(look_ahead.target_means),
        look_ahead.compute_expected_error(),
    )
    pool_marks: list[Layer] = []
    for key, means, colour in (
        ("if_a", look_ahead.compute_means_after(index, 0), "class0"),
        ("if_b", look_ahead.compute_means_after(index, 1), "class1"),
        ("pool", look_ahead.target_means, "muted"),
    ):
        xy = np.column_stack([line_pool.POOL, compute_probabilities(means)[0]])
        pool_marks.append(layers.build_points(key, xy, Style("circle", colour, radius=3.4)))
    for code, position in enumerate(line_pool.LABELLED):
        style = theme.build_labelled_style(code, 7)
        pool_marks.append(layers.build_points("points", [position, 1 - code], style))
    probe = [
        layers.build_curves("probe", [x, x], [0, 1], "accent", 1.2),
        layers.build_handle("probe", [x, 0], "the candidate", "x"),
    ]
    rug = np.column_stack([line_pool.POOL, np.full(len(line_pool.POOL), -0.02)])
    error_marks = [
        *line_pool.build_label_layers(),
        layers.build_points("pool", rug, Style("circle", "muted", radius=2.5, opacity=0.5)),
        layers.build_curves("", [line.LEFT, line.RIGHT], error, "muted", 1.4, dashed=True),
        layers.build_labels("", [-3.8, error], "error now", "muted", "above"),
        layers.build_curves("expected", line.GRID, expected_errors, "accent", 3),
    ]
    error_axes = Axis("the candidate x"), Axis("expected error of the pool", is_percent=True)
    extent = line.LEFT, line.RIGHT, -0.04, 1.2 * error
    return build_figure_result(
        [
            line.build_line_panel("pool", pool_marks + probe, (-0.08, 1.08), "probability of A"),
            layers.build_panel("error", extent, error_marks + probe, error_axes, aspect=1.5),
        ],
        f"The error is {error:.0%} now, and should then be {expected_errors[index]:.0%}.",
        error=round(100 * error),
        expected_error=round(100 * expected_errors[index]),
        best_error=round(100 * expected_errors.min()),
        pool_size=len(line_pool.POOL),
        look_aheads=2 * (len(line_pool.POOL) - 2),
    )


FIGURE = declare_figure(
    "Looking ahead", "What one label would do for the whole pool.", CONTROLS, build_figure
)
