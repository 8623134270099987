"""A label's hinge loss beside a hint's ε-insensitive loss, as functions of h(x)."""

import numpy as np

from dtrust_core.strategies.hint_svm import compute_hint_slack, compute_label_slack
from dtrust_ui.animation import layers
from dtrust_ui.animation.model import Axis, Layer, Panel, Style
from dtrust_ui.controls.declarations import Slider
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure

GRID = np.linspace(-2.5, 2.5, 101)  # includes every kink
CONTROLS = (
    Slider("epsilon", "half-width of the tube", 0.3, 0.0, 1.0, 0.05, symbol="ε"),
    Slider("h", "the value h(x)", 0.7, -2.2, 2.2, 0.05, has_widget=False),
)


def _build_loss_panel(key: str, title: str, marks: list[Layer], h: float) -> Panel:
    marks = [
        layers.build_curves("", [h, h], [0, 4], "muted", 1, dashed=True),
        *marks,
        layers.build_handle("", [h, 0], f"the value of h at {title.lower()}", "h"),
    ]
    axes = Axis("h(x)"), Axis("slack")
    return layers.build_panel(key, (-2.5, 2.5, -0.3, 3.4), marks, axes, title)


def build_figure(epsilon: float, h: float) -> DemoResult:
    label_marks: list[Layer] = []
    for key, t, colour, text in ("label_a", 1, "class0", "A"), ("label_b", -1, "class1", "B"):
        point = [h, compute_label_slack(h, t)]
        label_marks += [
            layers.build_curves(key, GRID, compute_label_slack(GRID, t), colour, 3),
            layers.build_labels(key, [-1.0 * t, 2.9], f"label {text}", colour, "centre"),
            layers.build_points(key, point, Style("circle", colour, "paper", radius=7)),
        ]
    slack = compute_hint_slack(h, epsilon)
    hint_marks: list[Layer] = [
        layers.build_rectangles("tube", (-epsilon, epsilon), (0, 4), Style(fill="band")),
        layers.build_labels("tube", [0, 2.9], "within ε", "accent", "centre"),
        layers.build_curves("hint", GRID, compute_hint_slack(GRID, epsilon), "class2", 3),
        layers.build_points("hint", [h, slack], Style("diamond", "class2", "paper", radius=7)),
    ]
    return build_figure_result(
        [
            _build_loss_panel("label", "A label", label_marks, h),
            _build_loss_panel("hint", "A hint", hint_marks, h),
        ],
        f"At h = {h:g}, a hint's slack is {slack:.2f}.".replace("-", "−"),
        hint_slack=slack,
    )


FIGURE = declare_figure(
    "Labels push, hints pull", "The two losses of HintSVM.", CONTROLS, build_figure
)
