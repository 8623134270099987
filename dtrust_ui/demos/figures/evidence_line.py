"""The bumps of an SVM on a line as each class's evidence, which gives F_disc and F_rank."""

from dataclasses import replace

import numpy as np

from dtrust_core.strategies.dtrust import compute_evidence, compute_f_disc, compute_f_rank
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Layer, Style
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures import line_problem as line

CONTROLS = (replace(line.X, default=-1.0),)


def build_figure(x: float) -> DemoResult:
    duals = np.abs(line.get_svm(line.C.default).weights)
    K = line.compute_kernel(line.POSITIONS, line.GRID)
    D = compute_evidence(duals, np.array([line.SIGNS, -line.SIGNS]), K)
    y, f_disc, f_rank = D[0] - D[1], compute_f_disc(D), compute_f_rank(D)
    index = np.abs(line.GRID - x).argmin()
    d_a, d_b = D[:, index]
    marks: list[Layer] = [
        *line.build_point_layers(),
        layers.build_areas("evidence_a", line.GRID, D[0], "class0", opacity=0.35),
        layers.build_labels("evidence_a", [-2.9, 0.55], "D_A", "class0", "centre", 1.2),
        layers.build_areas("evidence_b", line.GRID, D[1], "class1", opacity=0.35),
        layers.build_labels("evidence_b", [1.8, 0.55], "D_B", "class1", "centre", 1.2),
        layers.build_curves("sum", line.GRID, y, "ink"),
        layers.build_labels("sum", [2.3, -0.9], "y(x)"),
        layers.build_curves("f_disc", line.GRID, f_disc, theme.DISCOVERY_COLOUR, 3.5),
        layers.build_labels(
            "f_disc", [1.4, 1.75], "F_disc: ask where it is lowest", theme.DISCOVERY_COLOUR
        ),
        layers.build_curves("f_rank", line.GRID, f_rank, "accent", 3.5),
        layers.build_labels("f_rank", [0.2, 2.7], "F_rank: ask at its peak", "accent"),
        layers.build_curves("probe", [x, x], [-2, 4], "muted", 1.2, dashed=True),
        layers.build_points("probe", [x, 0], Style("circle", "ink", "paper", radius=6)),
        layers.build_handle("probe", [x, 0], "the probe", "x"),
    ]
    return build_figure_result(
        [line.build_line_panel("line", marks, (-1.6, 3.2), "")],
        f"At the probe, the evidence is {d_a:.2f} for A and {d_b:.2f} for B.",
        d_a=d_a,
        d_b=d_b,
        f_disc=f_disc[index],
        f_rank=f_rank[index],
    )


FIGURE = declare_figure(
    "Evidence", "The same bumps give both of D-TRUST's scores.", CONTROLS, build_figure
)
