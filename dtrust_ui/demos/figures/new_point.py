"""The proof of Theorem 1's lower bound: the old duals are frozen, and the new one is raised."""

from dataclasses import replace

import numpy as np

from dtrust_core.bounds import Bounds
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis, Panel, Style
from dtrust_ui.controls.declarations import Choice, Slider
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures import line_problem as line

MAX_BETA = 3.0
CONTROLS = (
    line.C,
    Choice("t", "Its label", 1, {1: "A: t = +1", -1: "B: t = −1"}),
    replace(line.X, default=2.7),
    Slider("beta", "the new dual", 0.3, 0.0, MAX_BETA, 0.01, symbol="β", has_widget=False),
)


def build_figure(C: float, t: int, x: float, beta: float) -> DemoResult:
    svm, beta = line.get_svm(C), min(beta, C)
    y, [bump] = svm.compute_decision(line.GRID[:, None]), line.compute_kernel(x, line.GRID)
    value, [bounds] = np.interp(x, line.GRID, y), svm.compute_bounds(np.array([[x]]), [t])
    new_svm = line.fit_svm(C, np.append(line.POSITIONS, x), np.append(line.SIGNS, t))
    slope, code = 1 - t * value, int(t < 0)
    d, gain = max(slope, 0.0), beta * slope - beta**2 / 2
    marks = [
        *line.build_margin_layers(),
        *line.build_point_layers(),
        layers.build_curves("old", line.GRID, y, "muted", 2, dashed=True),
        layers.build_labels("old", [2.2, np.interp(2.2, line.GRID, y)], "old y(x)", "muted"),
        layers.build_curves(
            "retrained", line.GRID, new_svm.compute_decision(line.GRID[:, None]), "ink"
        ),
        layers.build_areas("beta", line.GRID, y + beta * t * bump, "accent", base=y),
        layers.build_curves("beta", line.GRID, y + beta * t * bump, "accent"),
        layers.build_curves("slack", [x, x], [value, value + t * d], "class2", 4),
        layers.build_labels("slack", [x, value + 0.75 * t * d], f"d = {d:.2f}", "class2"),
        layers.build_points("new", [x, 0], theme.build_answer_style(code), 0.75),
        layers.build_handle("new", [x, 0], "the new point", "x"),
    ]
    return build_figure_result(
        [
            line.build_line_panel("line", marks, (-2.6, 2.6), "", aspect=1.2),
            _build_parabola_panel(C, slope, beta, bounds),
        ],
        f"G must rise by at least {bounds.lower:.2f}. Retraining raises it by {bounds.change:.2f}.",
        d=d,
        best_beta=min(C, d),
        gain=gain,
        lower=bounds.lower,
        printed_lower=bounds.printed_lower,
        change=bounds.change,
    )


def _build_parabola_panel(C: float, slope: float, beta: float, bounds: Bounds) -> Panel:
    """Plot the gain β·`slope` − ½β², where `slope` is 1 − t·y(x)."""
    betas = np.linspace(0, MAX_BETA + 0.3, 80)
    top = 1.25 * max(bounds.change, bounds.printed_lower, 0.4)
    dragged = [beta, max(beta * slope - beta**2 / 2, -0.3 * top)]  # the handle stays in the panel
    lower, printed = [np.clip(slope, 0, C), bounds.lower], [max(slope, 0), bounds.printed_lower]
    marks = [
        layers.build_rectangles("cap", (C, betas[-1]), (-top, top), Style(fill="shade")),
        layers.build_labels("cap", [C, -0.2 * top], "β > C", "muted"),
        layers.build_curves("", betas[[0, -1]], 0, "muted", 1),
        layers.build_curves("gain", betas, betas * slope - betas**2 / 2, "accent"),
        layers.build_curves("change", betas[[0, -1]], bounds.change, "ink", 1.5, dashed=True),
        layers.build_labels("change", [2.5, bounds.change], "real ΔG", "ink", "above"),
        layers.build_points("printed", printed, Style("circle", "paper", "class3", 2.5, 8)),
        layers.build_labels("printed", printed, "as printed", "class3", "above"),
        layers.build_points("lower", lower, Style("star", "gold", "ink", radius=9)),
        layers.build_labels("lower", lower, "lower bound", "ink", "below"),
        layers.build_points("beta", dragged, Style("circle", "accent", "paper", radius=8)),
        layers.build_handle("beta", dragged, "the new dual β", "beta"),
    ]
    axes = Axis("the new dual β"), Axis("gain in G")
    return layers.build_panel("parabola", (-0.1, betas[-1], -0.35 * top, top), marks, axes)


FIGURE = declare_figure(
    "One more point", "Raising its dual alone gives the lower bound.", CONTROLS, build_figure
)
