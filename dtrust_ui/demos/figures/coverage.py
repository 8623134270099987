"""Density and coverage on a line: how much of the pool a label would reach, and reach newly."""

from dataclasses import replace

import numpy as np

from dtrust_ui.animation import layers
from dtrust_ui.animation.model import Style
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures import line_pool
from dtrust_ui.demos.figures import line_problem as line

CONTROLS = (replace(line.X, default=0.3),)


def build_figure(x: float) -> DemoResult:
    pool = line_pool.POOL
    [bump], [k] = line.compute_kernel(x, line.GRID), line.compute_kernel(x, pool)
    cover, c = (line.compute_kernel(line_pool.LABELLED, u).max(axis=0) for u in (line.GRID, pool))
    stems_x = np.column_stack([pool, pool])
    marks = [
        layers.build_areas("covered", line.GRID, cover, "muted", opacity=0.2),
        layers.build_labels("covered", [-3.5, 0.7], "c(u)", "muted", "left"),
        layers.build_curves("density", stems_x, np.column_stack([0 * k, k]), "class2", 1.2),
        layers.build_curves("gain", stems_x, np.column_stack([c, np.maximum(k, c)]), "class2", 1.2),
        layers.build_curves("probe", line.GRID, bump, "accent"),
        layers.build_labels("probe", [x, 1], "k(x, u)", "accent", "above"),
        layers.build_points(
            "pool",
            np.column_stack([pool, 0 * pool]),
            Style("circle", "muted", radius=3, opacity=0.6),
        ),
        *line_pool.build_label_layers(),
        layers.build_handle("probe", [x, 0], "the candidate", "x"),
    ]
    gain = np.maximum(k - c, 0).sum()
    return build_figure_result(
        [line.build_line_panel("line", marks, (-0.1, 1.15), "")],
        f"A label here would newly cover {gain:.1f} points' worth of the pool.",
        density=k.mean().round(2),
        gain=gain.round(1),
    )


FIGURE = declare_figure(
    "Density and coverage", "How much of the pool one label speaks for.", CONTROLS, build_figure
)
