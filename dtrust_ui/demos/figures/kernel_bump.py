"""The RBF kernel, as a bump around one point."""

import numpy as np

from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis
from dtrust_ui.controls.declarations import Slider
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures.line_problem import compute_kernel

CONTROLS = (
    Slider("length_scale", "length scale", 1.0, 0.2, 3.0, 0.1, symbol="l"),
    Slider("x", "the point x", 1.0, -4.0, 4.0, 0.05, has_widget=False),
)


def build_figure(length_scale: float, x: float) -> DemoResult:
    grid = np.linspace(-4, 4, 161)
    [bump], k = compute_kernel(0.0, grid, length_scale), compute_kernel(0.0, x, length_scale).item()
    marks = [
        layers.build_areas("bump", grid, bump, "class0"),
        layers.build_points("bump", [0, 0], theme.build_labelled_style(0, 7)),
        layers.build_labels("bump", [0, 0], "x_n", "class0", "below"),
        layers.build_curves("x", [x, x], [0, k], "accent"),
        layers.build_labels("x", [x, k], "k", "accent"),
        layers.build_handle("x", [x, 0], "the point x", x_key="x"),
    ]
    axes = Axis("x"), Axis("k(x_n, x)")
    panel = layers.build_panel("line", (-4, 4, -0.15, 1.15), marks, axes, aspect=1.7)
    return build_figure_result([panel], f"At a distance of {abs(x):g}, k is {k:.2f}.", k=k)


FIGURE = declare_figure("The kernel", "How alike two points are.", CONTROLS, build_figure)
