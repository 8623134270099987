"""An SVM on a line with and without offset, and the queries of margin sampling and F_disc."""

from dataclasses import replace

import numpy as np

from dtrust_core import SVM, ActiveLearner
from dtrust_core.strategies.dtrust import compute_f_disc
from dtrust_core.view import View
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Layer, Style
from dtrust_ui.controls.declarations import Control, Slider
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures import line_problem as line

FIXED_POSITIONS, SIGNS = [-3.9, -2.0, -0.3], np.array([1.0, 1, -1, 1])  # the last sign is that of x
POOL = np.r_[np.linspace(-4.3, 0.6, 19), np.linspace(4.2, 5.2, 5)]
MIN_FAR_POSITION = 4.0
MARGIN_COLOUR = theme.get_strategy_colour("Margin")
CONTROLS = (
    Control("offset", "With the offset b", True),
    Slider("x", "the label's position", -3.0, -4.8, -1.0, 0.05, has_widget=False),
)


def build_figure(offset: bool, x: float) -> DemoResult:
    positions = np.array([*FIXED_POSITIONS, x])
    svm = SVM(10, length_scale=line.LENGTH_SCALE, tol=1e-6, fit_intercept=offset)
    learner = ActiveLearner(positions[:, None], "random", svm, budget=0)
    learner.teach(np.arange(len(SIGNS)), SIGNS < 0)
    model = learner.model
    grid_view, pool_view = (
        View(model.kernel, model.kernel.transform(points[:, None])) for points in (line.GRID, POOL)
    )
    b, D = model.offsets[0], grid_view.evidence(model)
    margin_pick = POOL[np.abs(pool_view.decision(model)[0]).argmin()]
    disc_pick = POOL[compute_f_disc(pool_view.evidence(model)).argmin()]
    marks: list[Layer] = [
        layers.build_areas("evidence_a", line.GRID, D[0], "class0"),
        layers.build_areas("evidence_b", line.GRID, -D[1], "class1"),
        layers.build_points("pool", np.c_[POOL, 0 * POOL], Style("circle", "muted", radius=2.6)),
        *line.build_point_layers(positions, SIGNS),
        layers.build_labels("pool", [4.4, -0.05], "unlabelled", "muted", "below"),
        layers.build_curves("sum", line.GRID, grid_view.decision(model)[0], "ink"),
        layers.build_labels("sum", [-2.9, 1.3], "y(x)", "ink", "centre"),
        layers.build_curves("offset", [line.LEFT, line.RIGHT], b, "class3", 2, dashed=True),
        layers.build_labels("offset", [2.6, b], f"b = {b:z.2f}", "class3", "above"),
        layers.build_points(
            "margin_pick", [margin_pick, 0], replace(theme.NEXT_QUERY, stroke=MARGIN_COLOUR)
        ),
        layers.build_curves("margin_pick", margin_pick, [0, 1.6], MARGIN_COLOUR, 1.2),
        layers.build_labels(
            "margin_pick", [margin_pick, 1.6], "smallest |y|", MARGIN_COLOUR, "above"
        ),
        layers.build_curves("f_disc", disc_pick, [0, -0.9], theme.DISCOVERY_COLOUR, 2),
        layers.build_points(
            "f_disc", [disc_pick, 0], Style("diamond", theme.DISCOVERY_COLOUR, radius=6)
        ),
        layers.build_labels(
            "f_disc", [disc_pick, -0.9], "smallest F_disc", theme.DISCOVERY_COLOUR, "below"
        ),
        layers.build_handle("points", [x, 0], "a label of class A", "x"),
    ]
    return build_figure_result(
        [line.build_line_panel("line", marks, (-2.0, 2.0), "")],
        f"Far from the labels y is {b:z.2f}. Margin sampling queries x = {margin_pick:z.1f}, "
        f"and F<sub>disc</sub> queries x = {disc_pick:z.1f}.",
        b=b.round(2),
        margin_is_far=int(margin_pick > MIN_FAR_POSITION),
        disc_is_far=int(disc_pick > MIN_FAR_POSITION),
    )


FIGURE = declare_figure(
    "The offset", "Far from all labels, y(x) fades to b and not to 0.", CONTROLS, build_figure
)
