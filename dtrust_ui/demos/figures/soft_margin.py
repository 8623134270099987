"""A linear SVM on a few points: its margin, its slacks and its support vectors."""

import numpy as np

from dtrust_core import SVM
from dtrust_core.array_types import Floats, Indices
from dtrust_core.margins import Sweep
from dtrust_core.strategies.hint_svm import compute_label_slack
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis, Panel, Style
from dtrust_ui.controls.declarations import (
    Control,
    SelectSlider,
    Slider,
    build_log_series,
    build_number_options,
)
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures.linear_geometry import compute_level_lines, compute_slack_segments

CLASS_A = [(-3.6, 1.9), (-2.9, -0.2), (-2.2, 1.1), (-3.8, -1.3), (-1.0, 1.9), (-2.0, -1.9)]
CLASS_B = [(3.4, 1.6), (2.6, 0.1), (2.0, 1.2), (3.7, -1.1), (0.7, -1.6), (2.3, -2.0)]
COSTS = build_number_options(*build_log_series(0.02, 20))
CONTROLS = (
    SelectSlider("C", "cost of slack", 10.0, COSTS, symbol="C"),
    Slider("x", "horizontal position", -1.9, -4.0, 4.0, 0.02, has_widget=False),
    Slider("y", "vertical position", 0.0, -2.5, 2.5, 0.02, has_widget=False),
    Control("support_only", "Keep only the support vectors", False),
)


def _fit_line(xy: Floats, codes: Indices, C: float) -> tuple[Floats, float, Floats]:
    """Return w, b and the duals, for class code 0 as t = +1."""
    [[problem, _]] = Sweep(xy, codes, SVM(kernel="linear"), [C]).problems
    w = problem.weights @ xy
    return w, problem.values[0] - xy[0] @ w, problem.duals


def build_figure(C: float, x: float, y: float, support_only: bool) -> DemoResult:
    xy, codes = np.array([(x, y), *CLASS_A, *CLASS_B]), np.repeat([0, 1], [7, 6])
    w, b, duals = _fit_line(xy, codes, C)
    is_kept, t = (duals > 0) | (not support_only), 1 - 2 * codes
    if support_only:
        w, b, _ = _fit_line(xy[is_kept], codes[is_kept], C)
    decisions, norm = xy @ w + b, np.linalg.norm(w)
    slacks = compute_label_slack(decisions, t).round(5)

    ends = compute_level_lines(w, b, [1, 0, -1])
    band, centres = np.concatenate([ends[0], ends[2, ::-1]]), ends.mean(axis=1)
    slack_ends = compute_slack_segments(xy, t * slacks, w)
    label_xy = centres + np.outer(-2.5 - centres[:, 1], [-w[1] / w[0], 1])
    marks = [
        layers.build_polylines("margin", band[:, 0], band[:, 1], Style(fill="muted", opacity=0.12)),
        layers.build_curves("margin", ends[::2, :, 0], ends[::2, :, 1], "muted", 1.4, dashed=True),
        layers.build_labels("margin", label_xy[0], "y = 1", "muted", "left"),
        layers.build_labels("margin", label_xy[2], "y = −1", "muted", "right"),
        layers.build_curves("boundary", ends[1, :, 0], ends[1, :, 1], "ink"),
        layers.build_labels("boundary", label_xy[1] + [-5 * w[1] / w[0], 5], "y = 0"),
        layers.build_curves("slack", slack_ends[..., 0], slack_ends[..., 1], "class2", 3),
        layers.build_points("support_vectors", xy[duals > 0], theme.SUPPORT_VECTOR),
        *(
            layers.build_points(key, xy[is_kept & (codes == code)], style)
            for code, key in enumerate(["class_a", "class_b"])
            for style in [theme.build_labelled_style(code, 6.5)]
        ),
        layers.build_labels("class_a", [-3.5, 2.5], "class A", "class0", "centre"),
        layers.build_labels("class_b", [3.4, 2.5], "class B", "class1", "centre"),
        layers.build_handle("handle", [x, y], "a point of class A", "x", "y"),
    ]
    support_count = np.count_nonzero(duals)
    return build_figure_result(
        [
            layers.build_panel("map", (-4.35, 4.35, -2.9, 2.9), marks, aspect=1.5),
            _build_hinge_panel(t[0] * decisions[0], slacks[0]),
        ],
        f"The margin is {2 / norm:.2f} wide. {support_count} of the points are support vectors.",
        width=2 / norm,
        half_squared_norm=norm**2 / 2,
        total_slack=slacks.sum(),
        loss=norm**2 / 2 + C * slacks.sum(),
        C=C,
        point_slack=slacks[0],
        support_vectors=support_count,
        points=is_kept.sum(),
    )


def _build_hinge_panel(margin: float, slack: float) -> Panel:
    """Plot the slack against t·y(x), with the dragged point's `margin` and `slack` marked."""
    reach = max(3.0, abs(margin) + 0.3)
    marks = [
        layers.build_curves("hinge", [-reach, 1, reach], [1 + reach, 0, 0], "ink"),
        layers.build_curves("slack", [margin, margin], [0, slack], "class2", 3),
        layers.build_points("class_a", [margin, slack], theme.build_labelled_style(0, 8)),
    ]
    axes = Axis("t·y(x) of the dragged point"), Axis("its slack ξ")
    return layers.build_panel("hinge", (-reach, reach, -0.3, 1 + reach), marks, axes, aspect=0.8)


FIGURE = declare_figure(
    "The margin", "A linear SVM trades the width of its margin for slack.", CONTROLS, build_figure
)
