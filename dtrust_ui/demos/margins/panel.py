"""The panel of one one-against-the-rest problem over a sweep of C, as in Figures 2 and 5."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from dtrust_core.array_types import Floats
from dtrust_core.margins import BinaryProblem
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Handle, LineLayer, Panel, ScatterLayer, Style
from dtrust_ui.demos.common import legend, support_vectors
from dtrust_ui.demos.common.grid import Grid
from dtrust_ui.demos.common.heatmaps import build_decision_heatmap
from dtrust_ui.demos.margins.edits import EditedPoints

MISCLASSIFIED_STYLE = Style("x", stroke="ink", width=1.6, radius=5.5)
FORCE_STYLE = Style(stroke="accent", width=2)


def build_margin_legend(
    class_names: tuple[str, ...], positive_class: int, shows_forces: bool
) -> legend.Legend:
    """Build the legend. `positive_class` is the class code of the first panel's problem."""
    entries = [
        *legend.build_class_entries(class_names),
        *legend.MARGIN,
        *support_vectors.build_legend(),
    ]
    entries.append(("misclassified", replace(MISCLASSIFIED_STYLE, radius=4.5)))
    if len(class_names) > 2:
        colour = theme.get_class_colour(theme.find_style_indices(class_names)[positive_class])
        ring_style = replace(theme.SUPPORT_VECTOR, stroke=colour, width=2, radius=7)
        entries.append(("support vector of the class that is +1", ring_style))
    return [*entries, ("force, length ∝ aₙ", FORCE_STYLE)] if shows_forces else entries


def build_point_layers(
    class_names: Sequence[str], points: EditedPoints, tooltip_values: Mapping[str, Floats]
) -> list[ScatterLayer]:
    """Build one layer per class. Each array of `tooltip_values` has shape (steps, points)."""
    style_indices = theme.find_style_indices(class_names)
    radius = 4.2 if len(points.y) < 250 else 3
    return [
        ScatterLayer.from_points(
            points.xy[points.y == code],
            theme.build_labelled_style(style_indices[code], radius),
            tooltip=f"class {name}",
            tooltip_values={
                symbol: values[:, points.y == code] for symbol, values in tooltip_values.items()
            },
            key="labelled",
        )
        for code, name in enumerate(class_names)
    ]


def build_problem_panel(
    grid: Grid,
    class_names: Sequence[str],
    points: EditedPoints,
    problems: Sequence[BinaryProblem],
    fields: Floats,
    shows_forces: bool,
) -> Panel:
    """Draw one class's `problems`, one per C. `fields` is y(x), of shape (costs, grid points)."""
    is_positive = problems[0].t > 0
    [positive_class], negative_classes = (
        np.unique(points.y[is_positive]),
        np.unique(points.y[~is_positive]),
    )
    negative_class = negative_classes[0] if len(negative_classes) == 1 else None
    style_indices = theme.find_style_indices(class_names)
    positive_index = style_indices[positive_class]
    negative_index = None if negative_class is None else style_indices[negative_class]
    per_C = [
        (problem.duals, problem.slack, problem.values, problem.misclassified, problem.C)
        for problem in problems
    ]
    duals, slack, values, misclassified, C = map(np.array, zip(*per_C, strict=True))
    is_coloured = is_positive & (len(class_names) > 2)
    at_C, below_C = support_vectors.build_ring_layers(points.xy, duals * ~is_coloured, C[:, None])
    coloured_at_C, coloured_below_C = (
        replace(
            rings,
            style=replace(
                rings.style, stroke=theme.get_class_colour(positive_index), width=2, opacity=1
            ),
        )
        for rings in support_vectors.build_ring_layers(points.xy, duals * is_coloured, C[:, None])
    )
    markers = build_point_layers(
        class_names, points, {"aₙ": duals, "slack ξₙ": slack, "y(x)": values}
    )
    negative_name = "the rest" if negative_class is None else class_names[negative_class]
    return Panel(
        f"{class_names[positive_class]} (+1) against {negative_name} (−1)",
        grid.extent,
        build_decision_heatmap("y(x)", fields, positive_index, negative_index),
        grid.build_margin_layers(fields)
        + ([_build_force_arrows(grid, points.xy, problems)] if shows_forces else []),
        [
            at_C,
            coloured_at_C,
            *markers,
            below_C,
            coloured_below_C,
            ScatterLayer.from_points(
                points.xy, MISCLASSIFIED_STYLE, misclassified, key="misclassified"
            ),
        ],
        handles=[_build_handle(points)],
        key="map",
    )


def _build_handle(points: EditedPoints) -> Handle:
    """Index the points by id, which a removal does not change."""
    xy = np.full((points.ids.max() + 1, 2), np.nan)
    xy[points.ids] = points.xy
    return layers.build_handle("labelled", xy, "a training point")


def _build_force_arrows(grid: Grid, xy: Floats, problems: Sequence[BinaryProblem]) -> LineLayer:
    """Draw each support vector's force. At each C, the longest is 1/8 of the panel's width."""
    max_length, polylines = (grid.extent[1] - grid.extent[0]) / 8, []
    for problem in problems:
        is_support = problem.duals > 0
        shafts = problem.compute_forces(xy)[is_support] * max_length / problem.duals.max()
        tails, barbs = xy[is_support], 0.1 * shafts[:, ::-1] * [1, -1]
        tips, necks, separators = tails + shafts, tails + 0.8 * shafts, np.full_like(tails, np.nan)
        vertices = np.stack([tails, tips, necks + barbs, necks - barbs, tips, separators], axis=1)
        polylines.append(vertices.reshape(-1, 2))
    return LineLayer.from_steps(polylines, FORCE_STYLE, "forces")
