"""Shows support vectors: rings sized by aₙ/C, a magnified inset, and a strip plot of duals."""

from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from dtrust_core.array_types import Floats
from dtrust_ui.animation import theme
from dtrust_ui.animation.model import Chart, Panel, ScatterLayer, StripPlot, format_number
from dtrust_ui.demos.common.layer_builder import LayerBuilder
from dtrust_ui.demos.common.legend import Legend

MIN_RING_SCALE = 0.48  # relative to the ring at aₙ = C; still larger than the point's marker
INSET_REACH = 0.35  # from its corner, as a fraction of the panel's width
INSET_HALF_WIDTH = 1 / 18  # of the magnified square, as a fraction of the panel's width
MIN_INSET_POINTS = 10  # support vectors in that square, below which the inset is hidden


def compute_ring_scale(dual_fractions: ArrayLike) -> Floats:
    """Map aₙ/C to a factor on the ring's radius, such that the area is linear in aₙ/C."""
    return np.sqrt(MIN_RING_SCALE**2 + (1 - MIN_RING_SCALE**2) * np.asarray(dual_fractions))


def build_legend(class_name: str | None = None) -> Legend:
    """Return the rings' entry. `class_name` names the only problem whose duals they show."""
    problem = "" if class_name is None else f" of {class_name} against the rest"
    return [(f"support vector{problem} (size: aₙ)", replace(theme.SUPPORT_VECTOR, radius=7))]


def build_ring_layers(xy: Floats, duals: Floats, C: float | Floats) -> list[ScatterLayer]:
    """Return two layers of rings: for aₙ = C, and for 0 < aₙ < C.

    `xy` has shape (points, 2), `duals` (steps, points), and `C` is a scalar or (steps, 1).
    """
    fractions = duals / C
    scale = compute_ring_scale(fractions) * (fractions > 0) * (fractions < 1)
    return [
        ScatterLayer.from_points(
            xy, theme.SUPPORT_VECTOR_AT_C, fractions == 1, key="support_vectors"
        ),
        ScatterLayer.from_points(xy, theme.SUPPORT_VECTOR, scale, key="support_vectors"),
    ]


def add_inset(panel: Panel, builder: LayerBuilder) -> Panel:
    """Return `panel` with its densest group of support vectors magnified in an empty corner.

    If every corner has points, there is no inset.
    """
    left, right, bottom, top = panel.extent
    unit_xy = (builder.xy[builder.run.pool] - [left, top]) / [right - left, bottom - top]
    empty_corners = [
        corner
        for corner in product((1, 0), (0, 1))
        if np.abs(unit_xy - corner).max(axis=1).min() > INSET_REACH
    ]
    if not empty_corners:
        return panel
    xy, half_width = builder.xy[builder.labelled_indices], INSET_HALF_WIDTH * (right - left)
    is_neighbour = np.abs(xy[:, None] - xy).max(axis=2) < half_width
    is_support = builder.compute_duals().any(axis=1)
    counts = (is_support.astype(np.float32) @ is_neighbour.astype(np.float32)) * is_support
    in_group = is_neighbour[counts.argmax(axis=1)] & is_support
    centres = (in_group @ xy) / in_group.sum(axis=1, keepdims=True).clip(min=1)
    snapped = np.round(centres / (half_width / 4)) * (half_width / 4)  # prevents jitter
    inset = np.column_stack([snapped, half_width * (counts.max(axis=1) >= MIN_INSET_POINTS)])
    return replace(panel, inset=inset.astype(np.float32), inset_corner=empty_corners[0])


def build_dual_strip_plot(builder: LayerBuilder, C: float, reference_lines: Chart) -> StripPlot:
    """Plot the duals of every one-against-the-rest problem. Two classes share one problem."""
    duals = builder.compute_duals()
    problem_count = duals.shape[1] if duals.shape[1] > 2 else 1
    indices = np.tile(builder.labelled_indices, problem_count)
    return StripPlot(
        "All duals: one per class and point, on a √ scale",
        "aₙ",
        C,
        duals[:, :problem_count].reshape(len(duals), -1).astype(np.float32),
        builder.xy[indices].astype(np.float32),
        [theme.get_class_colour(builder.style_indices[code]) for code in builder.data.y[indices]],
        [
            (0, "0"),
            (C / 10, format_number(C / 10)),
            (C / 2, format_number(C / 2)),
            (C, f"C = {format_number(C)}"),
        ],
        reference_lines,
    )
