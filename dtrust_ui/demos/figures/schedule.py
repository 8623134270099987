"""The weights λ and γ at each query (eqs. 15 and 16)."""

from dataclasses import replace

import numpy as np

from dtrust_ui.animation import layers
from dtrust_ui.animation.model import Axis, Layer
from dtrust_ui.controls.declarations import Slider
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures.scene_run import DTRUST

BUDGET, TOP = 100, 2.4
CONTROLS = (
    Slider("turning_point", "turning point", 30, 0, 80, 1, symbol="T", has_widget=False),
    Slider("gamma", "weight of the entropy, at first", 0.5, 0.0, 2.0, 0.25, symbol="γ₀"),
)


def build_figure(turning_point: int, gamma: float) -> DemoResult:
    strategy, n = replace(DTRUST, turning_point=turning_point, gamma0=gamma), np.arange(BUDGET + 1)
    lambdas, gammas = np.transpose(
        [strategy.compute_schedule(index, BUDGET) for index in n.tolist()]
    )
    marks: list[Layer] = [
        layers.build_curves("turning_point", turning_point, [-1, TOP], "ink", 1.4, dashed=True),
        layers.build_labels("turning_point", [turning_point, 2.25], "T", size=1.2),
        layers.build_curves("lambda", n, lambdas, "accent", 3.5),
        layers.build_labels("lambda", [12, lambdas[12] - 0.05], "λ", "accent", "below", 1.3),
        layers.build_curves("gamma", n, gammas, "class3", 3.5),
        layers.build_labels("gamma", [95, gammas[95]], "γ", "class3", "above", 1.3),
        layers.build_handle("turning_point", [turning_point, 2.25], "T", "turning_point"),
    ]
    axes = Axis("queries n"), Axis("weight")
    return build_figure_result(
        [layers.build_panel("plot", (-2, BUDGET, -0.1, TOP), marks, axes, aspect=1.5)],
        f"λ falls from {lambdas[0]:g} to {lambdas[-1]:.2f}. γ is 0 up to query {turning_point}, "
        f"and ends at {gammas[-1]:.2f}.",
        last_lambda=lambdas[-1],
        last_gamma=gammas[-1],
    )


FIGURE = declare_figure(
    "The schedule", "λ fades, and γ starts at the turning point.", CONTROLS, build_figure
)
