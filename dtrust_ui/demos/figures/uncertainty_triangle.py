"""Least confidence, margin and entropy on the triangle of three classes' probabilities."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import softmax

from dtrust_core import SVM
from dtrust_core.array_types import Floats
from dtrust_core.scenes import CLASS_NAMES, make_scene
from dtrust_core.strategies.least_confident import compute_least_confidence
from dtrust_core.strategies.uncertainty import compute_un_all, compute_un_pair
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis, Layer, Panel, Placement, Style
from dtrust_ui.controls.declarations import Slider
from dtrust_ui.demos.common import shared_controls
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.common.grid import Grid
from dtrust_ui.demos.common.heatmaps import build_score_heatmap

CORNERS = np.array([(-1, 0), (1, 0), (0, 3**0.5)])  # where each class has probability 1
GRID = Grid((-1.15, 1.15, -0.3, 2.0))
AXES = Axis(is_visible=False), Axis(is_visible=False)
# Each maps decision values, (classes, points), to a score whose maximum is queried.
MEASURES = {
    "least_confident": ("Least confident", compute_least_confidence),
    "margin": ("Margin", lambda y: np.exp(-compute_un_pair(y))),
    "entropy": ("Entropy", compute_un_all),
}
CONTROLS = (
    Slider("x", "horizontal position", -0.3, -1.0, 1.0, 0.01, has_widget=False),
    Slider("y", "vertical position", 0.3, 0.0, 1.73, 0.01, has_widget=False),
    shared_controls.SEED,
)


def compute_probabilities(xy: Floats) -> Floats:
    """Return the barycentric coordinates of `xy`, (3, points), moved into the triangle."""
    p = np.linalg.solve(np.vstack([CORNERS.T, np.ones(3)]), np.vstack([xy.T, np.ones(len(xy))]))
    return softmax(np.log(p.clip(min=1e-6)), axis=0)


@cache
def _get_pool_decision(seed: int) -> Floats:
    """Return the decision values of a pool after 30 random labels, (3, points)."""
    data = make_scene("figure-1", seed, majority=80, minority=0)
    run = data.run("random", SVM(10, length_scale=2.0), 30, seed=seed)
    return run.view(data.X[np.setdiff1d(run.pool, run.queries)]).decision(run.steps[-1].model)


@cache
def _build_background(key: str) -> list[Layer]:
    title, measure = MEASURES[key]
    field = measure(np.log(compute_probabilities(GRID.points)))
    heatmap = build_score_heatmap(title, [field], "high", "")
    # The heatmap is rectangular, so a frame with a triangular hole covers the rest.
    frame = np.array([(-2, -1), (-2, 3), (2, 3), (2, -1), (-2, -1), *CORNERS, CORNERS[0]])
    marks = [
        replace(heatmap, colourbar_label=""),
        layers.build_polylines("", frame[:, 0], frame[:, 1], Style(fill="paper")),
        layers.build_curves("", CORNERS[[0, 1, 2, 0], 0], CORNERS[[0, 1, 2, 0], 1], "muted", 1.2),
    ]
    for code, corner in enumerate(CORNERS):
        colour = theme.get_class_colour(code)
        side: Placement = "above" if corner[1] else "below"
        marks.append(layers.build_labels("", corner, CLASS_NAMES[code], colour, side, 1.2))
    return marks


def _build_panel(key: str, y: Floats, probe: Floats) -> Panel:
    title, measure = MEASURES[key]
    xy = softmax(y, axis=0).T @ CORNERS
    marks = [
        *_build_background(key),
        layers.build_points("pool", xy, Style("circle", "ink", radius=2.2, opacity=0.5)),
        layers.build_points("query", xy[measure(y).argmax()], theme.NEXT_QUERY),
        layers.build_handle("probe", probe, f"the probabilities, under {title}", "x", "y"),
    ]
    return layers.build_panel(key, GRID.extent, marks, AXES, title)


def build_figure(x: float, y: float, seed: int) -> DemoResult:
    [p], decision = compute_probabilities(np.array([[x, y]])).T, _get_pool_decision(seed)
    panels = [_build_panel(key, decision, p @ CORNERS) for key in MEASURES]
    shares = ", ".join(f"{name} {share:.0%}" for name, share in zip(CLASS_NAMES, p, strict=False))
    return build_figure_result(
        panels,
        f"The probabilities at the probe are {shares}.",
        **dict(zip(("p_a", "p_b", "p_e"), p.round(2), strict=True)),
        least_confidence=compute_least_confidence(np.log(p[:, None])).round(2),
        gap=compute_un_pair(np.log(p[:, None])).round(2),
        entropy=compute_un_all(np.log(p[:, None])).round(2),
        distinct_picks=len({measure(decision).argmax() for _, measure in MEASURES.values()}),
    )


FIGURE = declare_figure(
    "Three measures of uncertainty", "They differ from three classes on.", CONTROLS, build_figure
)
