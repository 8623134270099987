"""A run on a scene as a map, and curves over its queries, which several figures share."""

from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from dtrust_core import SVM, DTrust, Run, Strategy
from dtrust_core.array_types import Floats
from dtrust_core.scenes import make_scene
from dtrust_core.simulation import Step
from dtrust_core.view import View
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis, HeatmapLayer, Layer, Panel
from dtrust_ui.controls.declarations import Slider
from dtrust_ui.demos.common.grid import Grid
from dtrust_ui.demos.figures import run_map

BUDGET = 60
CONTRAST = 4  # the exponent from a score's quantile to its position on the colour map
PLOT_ASPECT = 1.15
# The defaults of the D-TRUST page.
SCENE_SVM = SVM(10, length_scale=1.2)
DTRUST = DTrust(lambda0=2, turning_point=5)

QUERIES = Slider("queries", "Queries", 0, 0, BUDGET, 1, has_widget=False)
SEED = Slider("seed", "Seed", 0, 0, 19, 1)
ETA = Slider("eta", "when to start ranking", DTRUST.eta, 1.1, 4.0, 0.1, symbol="η")


@lru_cache(maxsize=256)
def get_run(
    strategy: Strategy | str, seed: int, scene: str = "figure-1", svm: SVM = SCENE_SVM
) -> Run:
    return make_scene(scene, seed).run(strategy, svm, BUDGET, seed=seed)


def _build_heatmap(grid_scores: Iterable[Floats], pool_scores: Iterable[Floats]) -> HeatmapLayer:
    """Colour each step's scores by their quantile in the pool, so that only the best are yellow."""
    quantiles = np.linspace(0, 1, 86) ** (1 / CONTRAST)
    levels = np.array([np.quantile(scores, quantiles) for scores in pool_scores])
    codes = np.array(
        [
            np.interp(scores, step_levels, np.linspace(0, 255, len(quantiles)))
            for scores, step_levels in zip(grid_scores, levels, strict=True)
        ],
        np.uint8,
    )
    colours = theme.SCORE_COLOUR_MAP
    return HeatmapLayer(
        "score", codes, levels.astype(np.float32), colours, "", is_score=True, key="heatmap"
    )


def build_map(
    run: Run,
    step_indices: Iterable[int],
    marks: Iterable[Layer] = (),
    title: str = "",
    compute_score: Callable[[Step, View], Floats] = lambda step, view: step.criterion.score(view),
    grid: Grid | None = None,
) -> Panel:
    """Return the pool, the labels, the boundary and `marks` at each of `step_indices`.

    The heatmap shows `compute_score`, by default the score by which the step selects its query.
    `grid` defaults to one that covers the pool.
    """
    steps = [run.steps[index] for index in step_indices]
    xy = run.data.X[run.pool]
    grid = grid or Grid.from_points(xy)
    view, pool_view = run.view(grid.points), run.view(xy)
    map_layers: list[Layer] = [
        _build_heatmap(
            (compute_score(step, view) for step in steps),
            (compute_score(step, pool_view) for step in steps),
        ),
        grid.build_boundary_layer(view.decision(step.model) for step in steps),
        *run_map.build_pool_layers(run),
        *run_map.build_labelled_layers(run, steps),
    ]
    return layers.build_panel("map", grid.extent, [*map_layers, *marks], title=title)


def build_curve(key: str, values: ArrayLike, queries: int, colour: str, label: str) -> list[Layer]:
    """Draw `values`, (steps,), up to step `queries`, with `label` at the curve's end."""
    values = np.asarray(values)[: queries + 1]
    return [
        layers.build_curves(key, np.arange(queries + 1), values, colour, 3),
        layers.build_labels(key, [queries, values[-1]], label, colour),
    ]


def build_query_plot(marks: Iterable[Layer], queries: int, top: float, title: str) -> Panel:
    """Return a plot of `marks` from 0 to `top`, with a handle that sets the control `QUERIES`."""
    cursor = [
        layers.build_curves("", queries, [0, top], "muted", 1),
        layers.build_handle("", [queries, 0], "the number of queries", "queries"),
    ]
    extent = -0.04 * BUDGET, 1.3 * BUDGET, -0.05 * top, top
    ticks = [(count, str(count)) for count in range(0, BUDGET + 1, 20)]
    axes = Axis("queries", ticks=ticks), Axis()
    return layers.build_panel("plot", extent, [*cursor, *marks], axes, title, PLOT_ASPECT)
