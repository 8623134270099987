"""The paper's Figure 2: the support vectors of one data set at three values of C."""

from dataclasses import replace
from typing import Any

import numpy as np

from dtrust_core import SVM
from dtrust_core.bounds import OffsetFreeSVM
from dtrust_core.scenes import make_scene
from dtrust_ui.animation import layers, theme
from dtrust_ui.controls.declarations import Slider
from dtrust_ui.demos.common import shared_controls
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.common.grid import Grid
from dtrust_ui.demos.figures.line_problem import LENGTH_SCALE

COSTS = {"small": 0.1, "medium": 1, "large": 100}  # by panel key and metric suffix
GRID = Grid((-2.8, 2.8, -2.8, 2.8), 48)
CONTROLS = (
    Slider("x", "horizontal position", -1.0, -2.6, 2.6, 0.02, has_widget=False),
    Slider("y", "vertical position", 2.0, -2.6, 2.6, 0.02, has_widget=False),
    shared_controls.SEED,
)


def build_figure(x: float, y: float, seed: int) -> DemoResult:
    data = make_scene("blobs", seed, majority=20, overlap=0.9)
    xy, codes = np.vstack([(x, y), data.X * [-1, 1.4]]), np.append(0, data.y)
    panels = []
    metrics: dict[str, Any] = {}
    for key, C in COSTS.items():
        svm = OffsetFreeSVM(xy, 1 - 2 * codes, SVM(C, length_scale=2.5 * LENGTH_SCALE))
        duals, field = np.abs(svm.weights), svm.compute_decision(GRID.points)
        marks = [
            *GRID.build_margin_layers(field[None]),
            layers.build_points(
                "at_cost",
                xy[duals == C],
                replace(theme.SUPPORT_VECTOR, radius=11, fill="band", stroke="accent", width=2),
            ),
            layers.build_points(
                "below_cost",
                xy[(duals > 0) & (duals < C)],
                replace(theme.SUPPORT_VECTOR, radius=11, width=2),
            ),
            *(
                layers.build_points("", xy[codes == code], theme.build_labelled_style(code, 5.5))
                for code in (0, 1)
            ),
            layers.build_handle("handle", [x, y], f"a point of class A, at C = {C:g}", "x", "y"),
        ]
        panels.append(layers.build_panel(key, GRID.extent, marks, title=f"C = {C:g}"))
        metrics |= {
            f"support_{key}": np.count_nonzero(duals),
            f"at_C_{key}": (duals == C).sum(),
            f"free_{key}": ((duals > 0) & (duals < C)).sum(),
        }
    counts = ", ".join(str(metrics[f"support_{key}"]) for key in COSTS)
    return build_figure_result(panels, f"Support vectors, from the left: {counts}.", **metrics)


FIGURE = declare_figure(
    "Three values of C", "The paper's Figure 2: who is a support vector.", CONTROLS, build_figure
)
