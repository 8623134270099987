"""Stop when the predictions on the pool are stable (after Bloodgood and Vijay-Shanker 2009)."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dtrust_core import SVM
from dtrust_core.array_types import Floats
from dtrust_core.scenes import SCENES, make_scene
from dtrust_core.simulation import Run
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis, Style
from dtrust_ui.controls.declarations import Choice, Slider
from dtrust_ui.demos.common import shared_controls
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.common.grid import Grid
from dtrust_ui.demos.figures.run_map import build_prediction_layers
from dtrust_ui.demos.figures.run_plots import predict_by_step

BUDGET, WINDOW_SIZE = 60, 3
SCENE_TITLES = {name: SCENES[name].title for name in ("moons", "far-cluster")}
CONTROLS = (
    Choice("scene", "Scene", "moons", SCENE_TITLES),
    Choice("strategy", "Strategy", "margin", {"margin": "Margin", "random": "Random"}),
    shared_controls.KERNEL,
    Slider("threshold", "the threshold", 0.01, 0.001, 0.2, 0.001, has_widget=False),
    shared_controls.SEED,
)


@lru_cache(maxsize=16)
def get_run(scene: str, strategy: str, kernel: str, seed: int) -> tuple[Run, Floats]:
    """Return the run, and the share of the pool whose predicted class each query changes."""
    run = make_scene(scene, seed).run(strategy, SVM(10, kernel, 1.2), BUDGET, seed=seed)
    predictions = predict_by_step(run, run.data.X[run.pool])
    return run, (predictions[1:] != predictions[:-1]).mean(axis=1)


def find_stop_count(changes: Floats, threshold: float) -> int | None:
    """Count the queries until `WINDOW_SIZE` consecutive `changes` are below `threshold`."""
    is_stable = sliding_window_view(changes, WINDOW_SIZE).max(axis=1) < threshold
    return int(is_stable.argmax()) + WINDOW_SIZE if is_stable.any() else None


def build_figure(scene: str, strategy: str, kernel: str, threshold: float, seed: int) -> DemoResult:
    run, changes = get_run(scene, strategy, kernel, seed)
    stop_count = find_stop_count(changes, threshold) or BUDGET
    counts, top = np.arange(1, BUDGET + 1), max(0.25, 1.1 * changes.max())
    bar_marks = [
        layers.build_rectangles(
            "changes", (counts - 0.4, counts + 0.4), (0, changes), Style(fill="muted")
        ),
        layers.build_curves("threshold", [0, BUDGET + 1], threshold, "class3", 2, dashed=True),
        layers.build_labels("threshold", [0.8 * BUDGET, threshold], "threshold", "class3", "above"),
        layers.build_handle(
            "threshold", [0.8 * BUDGET, threshold], "the threshold", "", "threshold"
        ),
        layers.build_curves("stop", stop_count + 0.5, [0, top], "accent", 2),
        layers.build_labels("stop", [stop_count + 0.5, 0.85 * top], "stop", "accent"),
    ]
    axes = Axis("query"), Axis("predictions that it changed", "sqrt", is_percent=True)
    X, y = run.data.X[run.pool], run.data.y[run.pool]
    extent = Grid.from_points(X).extent
    is_wrong = run.view(X).predict_class_codes(run.steps[stop_count].model) != y
    map_marks = build_prediction_layers(run, [run.steps[stop_count]], extent)
    for code in range(2):
        xy = X[is_wrong & (y == code)]
        map_marks.append(layers.build_points("errors", xy, theme.build_hollow_style(code)))
    accuracy, final_accuracy = (100 * run.accuracy[[stop_count, -1]]).round()
    return build_figure_result(
        [
            layers.build_panel("changes", (0, BUDGET + 1, 0, top), bar_marks, axes, aspect=1.3),
            layers.build_panel("map", extent, map_marks, title=f"At query {stop_count}"),
        ],
        f"The run ends at query {stop_count} of {BUDGET}, with an accuracy of {accuracy:.0f}%.",
        stop_count=stop_count,
        accuracy=accuracy,
        final_accuracy=final_accuracy,
    )


FIGURE = declare_figure(
    "When to stop", "Stable predictions are a signal, and can mislead.", CONTROLS, build_figure
)
