"""The support vectors of the fully labelled pool, and those that a run has labelled."""

from dataclasses import replace
from functools import cache

import numpy as np

from dtrust_core.array_types import RowIndices
from dtrust_core.recovery import find_pool_support_vectors
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Layer, Style
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.common.grid import Grid
from dtrust_ui.demos.figures import run_map, scene_run

# The strategy, label and colour of each curve, by layer key.
CURVES = {
    "random": ("random", "random", "muted"),
    "margin": ("margin", "margin", theme.get_strategy_colour("Margin")),
    "dtrust": (scene_run.DTRUST, "D-TRUST", "accent"),
}
CONTROLS = replace(scene_run.QUERIES, default=15), scene_run.SEED


@cache
def _get_support_indices(seed: int) -> RowIndices:
    data = scene_run.get_run(scene_run.DTRUST, seed).data
    return find_pool_support_vectors(data, scene_run.SCENE_SVM)


def build_figure(queries: int, seed: int) -> DemoResult:
    run, support_indices = scene_run.get_run(scene_run.DTRUST, seed), _get_support_indices(seed)
    plot_marks: list[Layer] = []
    found_counts = {}
    for key, (strategy, label, colour) in CURVES.items():
        is_support = np.isin(scene_run.get_run(strategy, seed).queries, support_indices)
        counts = np.cumsum([0, *is_support])
        found_counts[key] = counts[queries]
        plot_marks += scene_run.build_curve(key, counts, queries, colour, label)
    X, queried_indices = run.data.X, run.queries[:queries]
    is_found = np.isin(queried_indices, support_indices)
    map_marks = [
        *run_map.build_pool_layers(run),
        layers.build_points("support", X[support_indices], Style("circle", "", "ink", 0.9, 4)),
        layers.build_points(
            "other", X[queried_indices[~is_found]], Style("diamond", "ink", "paper", radius=3.6)
        ),
        layers.build_points(
            "dtrust", X[queried_indices[is_found]], Style("circle", "accent", "paper", radius=4.4)
        ),
    ]
    extent, title = Grid.from_points(X[run.pool]).extent, f"D-TRUST, at query {queries}"
    return build_figure_result(
        [
            layers.build_panel("map", extent, map_marks, title=title),
            scene_run.build_query_plot(
                plot_marks, queries, scene_run.BUDGET, "True support vectors found"
            ),
        ],
        f"{found_counts['dtrust']} of D-TRUST's first {queries} queries are among the pool's "
        f"{len(support_indices)} support vectors.",
        support_count=len(support_indices),
        pool_size=len(run.pool),
        **found_counts,
    )


FIGURE = declare_figure(
    "The true support vectors", "Which of them does a run find?", CONTROLS, build_figure
)
