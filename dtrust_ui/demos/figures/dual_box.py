"""The dual objective G over two duals, with the other duals held at their optimum."""

import numpy as np

from dtrust_core.bounds import compute_dual_loss
from dtrust_core.strategies.hint_svm import compute_label_slack
from dtrust_ui.animation import layers
from dtrust_ui.animation.model import Axis, LineLayer, Style
from dtrust_ui.controls.declarations import Slider
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.common.grid import Grid
from dtrust_ui.demos.figures import line_problem as line

FREE_INDICES = [3, 4]  # into `line.POSITIONS`: the two points that face each other
GRID = Grid((-0.25, 3.25, -0.25, 3.25), 40)
CONTOUR_DEPTHS = 0.03 * np.arange(1, 16) ** 2  # below the maximum of G on the grid
CONTROLS = (
    line.C,
    Slider("first", "dual a₁", 0.5, 0.0, 3.0, 0.01, has_widget=False),
    Slider("second", "dual a₂", 2.5, 0.0, 3.0, 0.01, has_widget=False),
)


def build_figure(C: float, first: float, second: float) -> DemoResult:
    K, best_weights = line.compute_kernel(line.POSITIONS, line.POSITIONS), line.get_svm(C).weights
    duals, best_duals = np.minimum([first, second], C), np.abs(best_weights[FREE_INDICES])
    # One row of a_n·t_n for the dragged duals, one for the optimum, and one per grid point.
    weights = np.tile(best_weights, (2 + len(GRID.points), 1))
    weights[:, FREE_INDICES] = np.vstack([duals, best_duals, GRID.points]) * [1, -1]
    half_squared_norms = ((weights @ K) * weights).sum(axis=1) / 2
    slacks = compute_label_slack(weights[:2] @ K, line.SIGNS)
    L, best_L = half_squared_norms[:2] + C * slacks.sum(axis=1)
    G, best_G = (compute_dual_loss(K, row) for row in weights[:2])
    field = (weights @ line.SIGNS - half_squared_norms)[2:]

    contours = GRID.compute_contours(field[None], (field.max() - CONTOUR_DEPTHS).tolist())
    box_marks = [
        layers.build_rectangles("box", (0, C), (0, C), Style(fill="band", stroke="accent")),
        layers.build_labels("box", [C, 0], "C", "accent", "below"),
        LineLayer.from_steps(contours, Style(stroke="muted"), key="contours"),
        layers.build_points("best", best_duals, Style("star", "gold", "ink", radius=8)),
        layers.build_labels("best", best_duals, "best", "ink", "right"),
        layers.build_points("handle", duals, Style("circle", "accent", "paper", radius=7)),
        layers.build_labels("contours", duals, f"G = {G:.2f}", "accent", "below"),
        layers.build_handle("handle", duals, "the two duals", "first", "second"),
    ]
    bumps = weights[0, :, None] * line.compute_kernel(line.POSITIONS, line.GRID)
    tops = np.column_stack([line.POSITIONS, weights[0]])[FREE_INDICES]
    line_marks = [
        *line.build_bump_layers(bumps),
        *line.build_margin_layers(),
        *line.build_point_layers(),
        layers.build_curves("sum", line.GRID, bumps.sum(axis=0), "ink"),
        layers.build_labels("bumps_a", tops[0], "a_1", "class0", "above"),
        layers.build_labels("bumps_b", tops[1], "a_2", "class1", "below"),
    ]
    return build_figure_result(
        [
            layers.build_panel("box", GRID.extent, box_marks, (Axis("a_1"), Axis("a_2"))),
            line.build_line_panel("line", line_marks, (-3.6, 3.6), "y(x)", aspect=1),
        ],
        f"Here G = {G:.2f} and L = {L:.2f}. At the star, G = {best_G:.2f} and L = {best_L:.2f}.",
        G=G,
        L=L,
        best_G=best_G,
        best_L=best_L,
        best_first=best_duals[0],
    )


FIGURE = declare_figure(
    "The dual problem", "The duals maximise G, inside a box of side C.", CONTROLS, build_figure
)
