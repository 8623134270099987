"""The queries that one wrong label, or a ring of outliers, attracts."""

from dataclasses import replace

import numpy as np

from dtrust_core import SVM
from dtrust_core.scenes import make_scene
from dtrust_ui.animation import layers
from dtrust_ui.animation.model import Style
from dtrust_ui.controls.declarations import Choice, Control, Slider
from dtrust_ui.demos.common import shared_controls
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.common.grid import Grid
from dtrust_ui.demos.figures.run_map import build_prediction_layers

BUDGET, RADIUS = 20, 1.3  # a query within `RADIUS` of the marked label counts as near it
CONTROLS = (
    Control("is_wrong", "The marked label is wrong", False),
    Choice(
        "strategy",
        "Strategy",
        "margin",
        {"margin": "Margin", "density-weighted": "Density-weighted"},
    ),
    Slider("outliers", "Outliers", 0, 0, 60, 5),
    Slider("x", "horizontal position", -2.6, -4.0, 4.0, 0.05, has_widget=False),
    Slider("y", "vertical position", 1.1, -3.0, 3.0, 0.05, has_widget=False),
    shared_controls.SEED,
)


def build_figure(
    is_wrong: bool, strategy: str, outliers: int, x: float, y: float, seed: int
) -> DemoResult:
    scene = make_scene("far-cluster", seed, majority=400, minority=0, overlap=2, outliers=outliers)
    data = replace(
        scene,
        X=np.vstack([scene.X, [x, y]]),
        y=np.append(scene.y, (x > 0) != is_wrong),  # class B is to the right of x = 0
        initial=np.append(scene.initial, len(scene.y)),
    )
    run = data.run(strategy, SVM(10, length_scale=1.2), BUDGET, seed=seed)
    extent = Grid.from_points(scene.X).extent if outliers else (-4.6, 4.6, -3.6, 3.6)
    ring = x + y * 1j + RADIUS * np.exp(np.linspace(0, 2j * np.pi, 60))
    marks = [
        *build_prediction_layers(run, run.steps, extent),
        layers.build_curves("marked", ring.real, ring.imag, "accent", 2, dashed=True),
        layers.build_labels(
            "marked",
            [x, y + RADIUS],
            f"a {'wrong' if is_wrong else 'correct'} label",
            "accent",
            "above",
        ),
        layers.build_handle("marked", [x, y], "the marked label", "x", "y"),
    ]
    xy, is_outlier = data.X[run.queries], np.asarray(scene.clusters)[run.queries] < 0
    is_queried = np.arange(BUDGET) < run.query_counts[:, None]  # (steps, queries)
    outlier_style = Style("circle", stroke="accent", width=2, radius=8)
    marks.append(layers.build_points("outliers", xy, outlier_style, is_queried & is_outlier))
    near_counts = (is_queried & (np.linalg.norm(xy - [x, y], axis=1) < RADIUS)).sum(axis=1)
    outlier_counts = (is_queried & is_outlier).sum(axis=1)
    caption = "Queries so far in the dashed circle: {}. On outliers: {}."
    return build_figure_result(
        [layers.build_panel("map", extent, marks)],
        list(map(caption.format, near_counts, outlier_counts, strict=True)),
        [f"Query {count}" for count in run.query_counts],
        near_queries=near_counts,
        outlier_queries=outlier_counts,
        accuracy=(100 * run.accuracy).round(),
    )


FIGURE = declare_figure(
    "Wrong labels and outliers", "Both attract queries.", CONTROLS, build_figure
)
