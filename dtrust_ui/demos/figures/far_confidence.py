"""Two labels on a line: far from both, a linear SVM grows surer and an RBF SVM less sure."""

import numpy as np

from dtrust_core import SVM
from dtrust_core.margins import Sweep
from dtrust_ui.animation import layers
from dtrust_ui.animation.model import Layer, Style
from dtrust_ui.controls.declarations import Slider
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures import line_problem as line

POSITIONS, SIGNS = np.array([-0.5, 2.5]), np.array([1.0, -1.0])
CONTROLS = (Slider("x", "the far point", -4.0, line.LEFT, line.RIGHT, 0.05, has_widget=False),)


def build_figure(x: float) -> DemoResult:
    marks: list[Layer] = [*line.build_margin_layers(), *line.build_point_layers(POSITIONS, SIGNS)]
    values = {}
    for kernel, colour, text in ("linear", "accent", "linear"), ("rbf", "class3", "RBF"):
        sweep = Sweep(POSITIONS[:, None], np.arange(2), SVM(kernel=kernel, length_scale=1.2), [10])
        y = sweep.compute_decisions(line.GRID[:, None])[0, 0]
        values[kernel] = np.interp(x, line.GRID, y)
        marks += [
            layers.build_curves(kernel, line.GRID, y, colour, 3),
            layers.build_points(
                kernel, [x, values[kernel]], Style("circle", colour, "paper", radius=6)
            ),
            layers.build_labels(kernel, [x, values[kernel]], text, colour, "above"),
        ]
    marks.append(layers.build_handle("probe", [x, 0], "the far point", "x"))
    caption = "Here |y| is {linear:.2f} with the linear kernel, and {rbf:.2f} with RBF."
    return build_figure_result(
        [line.build_line_panel("line", marks, (-3.5, 4.6), "y(x)")],
        caption.format_map({kernel: abs(value) for kernel, value in values.items()}),
        linear=values["linear"],
        rbf=values["rbf"],
    )


FIGURE = declare_figure(
    "Far from the labels", "The kernel decides how sure an SVM is there.", CONTROLS, build_figure
)
