"""Every pool point on the plane of its evidence for A and for B, linked to the map."""

from dataclasses import replace
from functools import cache

import numpy as np

from dtrust_core import SVM
from dtrust_core.array_types import Floats, PoolIndex
from dtrust_core.bounds import OffsetFreeSVM
from dtrust_core.strategies.dtrust import compute_evidence
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis, HandleDrag, Layer, Style
from dtrust_ui.controls.declarations import ControlValues, Slider
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.common.grid import Grid

LABELLED_XY = np.array([(-0.6, 0.5), (-0.7, -0.9), (-2.1, 0), (0.6, 0.6), (0.5, -0.8), (2, -0.3)])
CLUSTER_CENTRES = np.repeat([(-1.2, 0), (1.2, 0), (-3, 3.3), (3, -3.3)], [160, 160, 25, 25], axis=0)
SIGNS = np.repeat([1.0, -1.0], 3)
MAX_UNSURE_VALUE = 0.3  # of |y(x)|, for the points that are highlighted
MAX_UNKNOWN_EVIDENCE = 0.5  # separates the highlighted points into unknown and conflict
REACH = 4.4  # of the probe
EXTENT = -4.6, 4.6, -4.6, 4.6
CONTROLS = (
    Slider("x", "horizontal position", -1.5, -REACH, REACH, 0.05, has_widget=False),
    Slider("y", "vertical position", 1.2, -REACH, REACH, 0.05, has_widget=False),
)


@cache
def _get_svm() -> OffsetFreeSVM:
    return OffsetFreeSVM(LABELLED_XY, SIGNS, SVM(10, length_scale=1.2))


def _compute_evidence(xy: Floats) -> Floats:
    """Return D_A and D_B at `xy`, (points, 2)."""
    svm = _get_svm()
    K = svm.kernel(np.arange(len(SIGNS), dtype=PoolIndex), svm.kernel.transform(xy))
    return compute_evidence(np.abs(svm.weights), np.array([SIGNS, -SIGNS]), K).T


@cache
def _get_pool() -> tuple[Floats, Floats]:
    """Return the pool's coordinates and its evidence, both (points, 2)."""
    sigmas = np.where(CLUSTER_CENTRES[:, 1:], 0.4, 0.85)
    xy = np.random.default_rng(0).normal(CLUSTER_CENTRES, sigmas)
    return xy, _compute_evidence(xy)


def _build_pool_layers(xy: Floats, D: Floats) -> list[Layer]:
    """Mark the pool at `xy`, and highlight the points at which y = D_A − D_B is near 0."""
    is_unsure = np.abs(D[:, 0] - D[:, 1]) < MAX_UNSURE_VALUE
    is_unknown = D.max(axis=1) < MAX_UNKNOWN_EVIDENCE
    return [
        layers.build_points("pool", xy, Style("circle", "muted", radius=2.4, opacity=0.55)),
        layers.build_points(
            "unknown",
            xy[is_unsure & is_unknown],
            Style("diamond", theme.DISCOVERY_COLOUR, radius=3.6),
        ),
        layers.build_points(
            "conflict", xy[is_unsure & ~is_unknown], Style("circle", "accent", radius=3.6)
        ),
    ]


@cache
def _build_static_layers() -> tuple[list[Layer], list[Layer]]:
    """Return the layers of the map and of the plane that do not depend on the probe."""
    (xy, D), grid = _get_pool(), Grid(EXTENT)
    top = D.max()
    *_, boundary = grid.build_margin_layers(_get_svm().compute_decision(grid.points)[None])
    map_layers = [
        replace(boundary, key="diagonal"),
        *_build_pool_layers(xy, D),
        layers.build_points("", LABELLED_XY[:3], theme.build_labelled_style(0, 6.5)),
        layers.build_points("", LABELLED_XY[3:], theme.build_labelled_style(1, 6.5)),
    ]
    plane_layers = [
        layers.build_curves("diagonal", [0, 2 * top], [0, 2 * top], "ink", 1.6),
        layers.build_labels("diagonal", [1.02 * top, 1.02 * top], "y = 0", "ink", "left"),
        *_build_pool_layers(D, D),
        layers.build_labels(
            "unknown", [0.08 * top, 0.07 * top], "unknown", theme.DISCOVERY_COLOUR, size=1.2
        ),
        layers.build_labels("conflict", [0.6 * top, 0.52 * top], "conflict", "accent", size=1.2),
    ]
    return map_layers, plane_layers


def build_figure(x: float, y: float) -> DemoResult:
    (map_layers, plane_layers), [probe] = (
        _build_static_layers(),
        _compute_evidence(np.array([[x, y]])),
    )
    style, top = Style("circle", "ink", "paper", radius=6), 1.1 * _get_pool()[1].max()
    map_probe = [
        layers.build_points("probe", [x, y], style),
        layers.build_handle("probe", [x, y], "the probe, on the map", "x", "y"),
    ]
    plane_probe = [
        layers.build_points("probe", probe, style),
        layers.build_handle("probe", probe, "the probe, on the plane of evidence"),
    ]
    extent = -0.05 * top, top, -0.05 * top, top
    axes = Axis("D_A, evidence for A"), Axis("D_B, evidence for B")
    d_a, d_b = probe.round(2)
    return build_figure_result(
        [
            layers.build_panel("map", EXTENT, map_layers + map_probe),
            layers.build_panel("plane", extent, plane_layers + plane_probe, axes),
        ],
        f"At the probe, the evidence is {d_a:.2f} for A and {d_b:.2f} for B.",
        d_a=d_a,
        d_b=d_b,
    )


def handle_drag(settings: object, user_data: object, drag: HandleDrag) -> ControlValues:
    """Move the probe to the pool point whose evidence is nearest to the pointer."""
    xy, D = _get_pool()
    x, y = xy[np.linalg.norm(D - [drag.x, drag.y], axis=1).argmin()].clip(-REACH, REACH).round(1)
    return {"x": float(x), "y": float(y)}


FIGURE = declare_figure(
    "The plane of evidence",
    "Margin sampling sees one line, where D-TRUST sees two places.",
    CONTROLS,
    build_figure,
    on_drag=handle_drag,
)
