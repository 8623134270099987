"""One batch of queries from a pool that has near duplicates."""

from dataclasses import replace

import numpy as np

from dtrust_core import SVM
from dtrust_core.array_types import Floats, Indices
from dtrust_core.scenes import make_scene
from dtrust_ui.animation import layers
from dtrust_ui.animation.model import Style
from dtrust_ui.controls.declarations import Choice, Slider
from dtrust_ui.demos.common import shared_controls
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures.run_map import build_prediction_layers

BATCH_SIZE, DUPLICATE_COUNT, DUPLICATE_SIGMA = 8, 120, 0.15
HANDLE_OFFSET = 0.8  # from the duplicates' centre along x, so that the handle hides no query
EXTENT = -4.2, 4.2, -3.3, 3.3
CONTROLS = (
    Choice(
        "strategy", "Strategy", "margin", {"margin": "Margin", "herded-margin": "Herded margin"}
    ),
    Slider("spacing", "Least distance between queries", 0.0, 0.0, 1.2, 0.05),
    Slider("x", "horizontal position", HANDLE_OFFSET, -2.5, 3.5, 0.05, has_widget=False),
    Slider("y", "vertical position", 1.2, -2.5, 2.5, 0.05, has_widget=False),
    shared_controls.SEED,
)


def select_spaced_batch(xy: Floats, scores: Floats, spacing: float) -> Indices:
    """Pick `BATCH_SIZE` indices greedily by `scores`, each over `spacing` from the earlier ones."""
    picks = []
    for _ in range(BATCH_SIZE):
        picks.append(scores.argmax())
        scores = np.where(np.linalg.norm(xy - xy[picks[-1]], axis=1) > spacing, scores, -np.inf)
    return np.array(picks)


def build_figure(strategy: str, spacing: float, x: float, y: float, seed: int) -> DemoResult:
    scene = make_scene("far-cluster", seed, minority=0, overlap=2)
    centre = x - HANDLE_OFFSET, y
    duplicates = np.random.default_rng(seed).normal(centre, DUPLICATE_SIGMA, (DUPLICATE_COUNT, 2))
    data = replace(
        scene, X=np.vstack([scene.X, duplicates]), y=np.append(scene.y, duplicates[:, 0] > 0)
    )
    svm = SVM(10, length_scale=3.0)
    run = data.run(strategy, svm, BATCH_SIZE, BATCH_SIZE, seed, max_steps=1)
    batch: Indices = run.pool[run.steps[0].picks]
    if spacing:
        row_indices = np.setdiff1d(run.pool, run.initial)
        scores = run.steps[0].criterion.score(run.view(data.X[row_indices]))
        batch = row_indices[select_spaced_batch(data.X[row_indices], scores, spacing)]
    circles = (data.X[batch] @ [1, 1j])[:, None] + spacing * np.exp(np.linspace(0, 2j * np.pi, 40))
    marks = [
        *build_prediction_layers(run, run.steps, EXTENT),
        layers.build_polylines(
            "batch", circles.real, circles.imag, Style(fill="accent", opacity=0.1)
        ),
        layers.build_points("batch", data.X[batch], Style("circle", "accent", "paper", radius=4)),
        layers.build_curves("duplicates", [x - HANDLE_OFFSET / 2, x], y, "ink", 1.2),
        layers.build_labels("duplicates", [x + 0.15, y], "near copies"),
        layers.build_handle("duplicates", [x, y], "the near copies", "x", "y"),
    ]
    duplicate_count = (batch >= len(scene.y)).sum()
    return build_figure_result(
        [layers.build_panel("map", EXTENT, marks)],
        f"The near copies get {duplicate_count} of the {BATCH_SIZE} queries.",
        duplicate_queries=duplicate_count,
    )


FIGURE = declare_figure(
    "A batch of near copies", "The best points can all say the same.", CONTROLS, build_figure
)
