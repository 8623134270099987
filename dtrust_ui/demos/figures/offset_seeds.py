"""The queries that reach all rare clusters, by strategy, with and without offset, per seed."""

from dataclasses import replace
from functools import cache

import numpy as np

from dtrust_core import DTrust
from dtrust_core.array_types import Floats
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis, Layer, Style
from dtrust_ui.controls.declarations import Control
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures import scene_run

MAX_QUERIES = 40
MARGIN_COLOUR = theme.get_strategy_colour("Margin")
STRATEGIES = {"margin": "margin", "f_disc": DTrust(lambda0=0, gamma_step=0, phases="discover")}
# The strategy, fit_intercept, label and colour of each row, by layer key.
ROWS = {
    "margin": ("margin", True, "margin sampling, with b", MARGIN_COLOUR),
    "margin_no_offset": ("margin", False, "margin sampling, without b", MARGIN_COLOUR),
    "f_disc": ("f_disc", True, "F_disc, with b", theme.DISCOVERY_COLOUR),
    "f_disc_no_offset": ("f_disc", False, "F_disc, without b", theme.DISCOVERY_COLOUR),
}
CONTROLS = (
    Control("offset", "With the offset b", True),
    replace(scene_run.QUERIES, default=3, maximum=MAX_QUERIES),
)


@cache
def get_query_counts(name: str, fit_intercept: bool) -> Floats:
    """Return the queries until every rare cluster has a label, (seeds,); inf if one never does."""
    svm = replace(scene_run.SCENE_SVM, fit_intercept=fit_intercept)
    runs = [scene_run.get_run(STRATEGIES[name], s, svm=svm) for s in scene_run.SEED.list_values()]
    counts = [
        run.data.count_queries_to_clusters(run.queries, run.data.rare_clusters) for run in runs
    ]
    return np.array([count or np.inf for count in counts], float)


def build_figure(offset: bool, queries: int) -> DemoResult:
    run = scene_run.get_run("margin", 0, svm=replace(scene_run.SCENE_SVM, fit_intercept=offset))
    marks: list[Layer] = [
        layers.build_curves("", queries, [0, len(ROWS)], "rule", 1.5),
        layers.build_handle("", [queries, 0], "the number of queries", "queries"),
    ]
    medians = {}
    for row_index, (key, (name, fit_intercept, label, colour)) in enumerate(ROWS.items()):
        counts, y = get_query_counts(name, fit_intercept), len(ROWS) - row_index - 0.6
        medians[key] = np.median(counts)
        xy = np.c_[counts, y + np.linspace(-0.18, 0.18, len(counts))]
        marks += [
            layers.build_points(key, xy, Style("circle", colour, radius=4, opacity=0.6)),
            layers.build_labels(key, [0, y + 0.38], f"{label}: {medians[key]:g}", colour),
        ]
    title = f"Margin sampling, {'with' if offset else 'without'} b"
    axes = Axis("queries to reach all rare clusters"), Axis(is_visible=False)
    extent = -1.5, MAX_QUERIES + 1.5, -0.2, len(ROWS)
    return build_figure_result(
        [
            scene_run.build_map(run, [queries], title=title),
            layers.build_panel(
                "runs", extent, marks, axes, "20 runs, and their median", scene_run.PLOT_ASPECT
            ),
        ],
        "Margin sampling reaches all rare clusters in a median of {margin:g} queries with the "
        "offset, and {margin_no_offset:g} without it.".format_map(medians),
        **medians,
    )


FIGURE = declare_figure(
    "The offset hides rare clusters",
    "Margin sampling depends on it, and discovery does not.",
    CONTROLS,
    build_figure,
)
