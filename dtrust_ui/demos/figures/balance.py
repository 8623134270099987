"""F_rank for three classes: each class's evidence counts as far as the others balance it."""

import numpy as np

from dtrust_core.scenes import CLASS_NAMES
from dtrust_core.strategies.dtrust import compute_balance, compute_f_rank, compute_mean_balance
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis, Layer, Style
from dtrust_ui.controls.declarations import Slider
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure

CONTROLS = tuple(
    Slider(key, f"evidence for the {key} class", default, 0.0, 3.0, 0.02, has_widget=False)
    for key, default in (("first", 2.0), ("second", 1.0), ("third", 0.0))
)


def build_figure(first: float, second: float, third: float) -> DemoResult:
    D = np.array([[first], [second], [third]])
    contested, f_rank = (D * compute_mean_balance(D))[:, 0], compute_f_rank(D).item()
    marks: list[Layer] = []
    for code, (control, height) in enumerate(zip(CONTROLS, D[:, 0], strict=True)):
        colour, sides = theme.get_class_colour(code), (code - 0.32, code + 0.32)
        # Separate keys, so that a screen can begin with two classes.
        key, label = control.key, f"the {control.description}"
        marks += [
            layers.build_rectangles(key, sides, (0, height), Style(fill=colour, opacity=0.3)),
            layers.build_rectangles(key, sides, (0, contested[code]), Style(fill=colour)),
            layers.build_labels(key, [code, -0.05], f"D_{CLASS_NAMES[code]}", colour, "below", 1.2),
            layers.build_handle(key, [code, height], label, y_key=key),
        ]
    return build_figure_result(
        [
            layers.build_panel(
                "bars",
                (-0.6, 2.6, -0.4, 3.2),
                marks,
                (Axis(is_visible=False), Axis("evidence at one point")),
                aspect=1.4,
            )
        ],
        "The solid parts of the bars are contested. "
        f"They add up to F<sub>rank</sub> = {f_rank:.2f}.",
        f_disc=D.max(),
        balance=compute_balance(D[0], D[1]).item(),
        f_rank=f_rank,
    )


FIGURE = declare_figure(
    "Balance", "How much of three classes' evidence is in conflict.", CONTROLS, build_figure
)
