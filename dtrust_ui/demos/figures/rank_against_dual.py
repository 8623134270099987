"""Each candidate's F_rank against the dual that it gets when it is labelled."""

from copy import copy
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dtrust_core.array_types import Floats
from dtrust_core.engine.trainer import Trainer
from dtrust_core.strategies.dtrust import compute_f_rank
from dtrust_core.strategies.uncertainty import compute_un_pair
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis, Layer, Style
from dtrust_ui.controls.declarations import Slider
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.common.grid import Grid
from dtrust_ui.demos.figures import scene_run

TOP_COUNT = 20
MARGIN_COLOUR = theme.get_strategy_colour("Margin")
CENTRE_GRID = Grid((-3.0, 3.0, -3.0, 3.0))  # covers the three large clusters
CONTROLS = (
    replace(scene_run.QUERIES, default=20, step=5, has_widget=True),
    Slider("share", "Ranking score of the probe", 1.0, 0.0, 1.0, 0.01, has_widget=False),
    scene_run.SEED,
)


class Candidates(NamedTuple):
    """The unlabelled pool points. `dual` and `slack` are the largest over the class problems."""

    xy: Floats
    f_rank: Floats
    un_pair: Floats
    slack: Floats  # of its true label, before retraining
    dual: Floats  # after retraining with its true label


@lru_cache(maxsize=64)
def get_candidates(queries: int, seed: int) -> Candidates:
    run = scene_run.get_run(scene_run.DTRUST, seed)
    model, xy, codes = run.steps[queries].model, run.data.X[run.pool], run.data.y[run.pool]
    indices, class_count = np.arange(len(xy), dtype=model.rows.dtype), len(model.offsets)
    K, trainer = run.kernel(indices, run.kernel.pool), Trainer(scene_run.SCENE_SVM, run.kernel)
    trainer.train(model.rows, codes[model.rows], class_count, K[model.rows])
    indices, duals = np.delete(indices, model.rows), []
    for index in indices:  # each copy of the trainer warm-starts from `model`
        rows = np.append(model.rows, index)
        duals.append(
            copy(trainer).train(rows, codes[rows], class_count, K[rows]).duals[:, -1].max()
        )
    view = run.view(xy[indices])
    y, t = view.decision(model), np.where(np.arange(class_count)[:, None] == codes[indices], 1, -1)
    slack, f_rank = (1 - t * y).max(axis=0).clip(0), compute_f_rank(view.evidence(model))
    return Candidates(xy[indices], f_rank, compute_un_pair(y), slack, np.array(duals))


def build_figure(queries: int, share: float, seed: int) -> DemoResult:
    run, C = scene_run.get_run(scene_run.DTRUST, seed), scene_run.SCENE_SVM.C
    xy, f_rank, un_pair, slack, dual = get_candidates(queries, seed)
    plot_xy = np.c_[f_rank / f_rank.max(), dual]
    probe_index = np.abs(plot_xy[:, 0] - share).argmin()
    top_indices, margin_indices = np.argsort(-f_rank)[:TOP_COUNT], np.argsort(un_pair)[:TOP_COUNT]

    def build_selection_layers(points: Floats) -> list[Layer]:
        return [
            layers.build_points("top", points[top_indices], Style("circle", "accent", radius=4)),
            layers.build_points(
                "margin", points[margin_indices], Style("diamond", MARGIN_COLOUR, radius=4.5)
            ),
            layers.build_points("probe", points[probe_index], theme.SUPPORT_VECTOR, 0.7),
        ]

    dots = layers.build_points("all", plot_xy, Style("circle", "muted", radius=2.4, opacity=0.5))
    plot_marks = [
        replace(dots, linked_xy=xy.astype(np.float32)),
        *build_selection_layers(plot_xy),
        layers.build_labels("top", [0.85, 1.1 * C], "F_rank's top 20", "accent", "centre"),
        layers.build_labels("margin", [0.22, 1.1 * C], "margin's top 20", MARGIN_COLOUR, "centre"),
        layers.build_curves("probe", share, [-C, 1.04 * C], "muted", 1, dashed=True),
        layers.build_handle("probe", [share, -0.1 * C], "the probe", "share"),
    ]
    map_panel = scene_run.build_map(
        run,
        [queries],
        build_selection_layers(xy),
        f"Centre of the map, at query {queries}",
        lambda step, view: compute_f_rank(view.evidence(step.model)),
        CENTRE_GRID,
    )
    ticks = [(0, "0"), (C / 2, f"{C / 2:g}"), (C, "C")]
    axes = Axis("F_rank ÷ the highest"), Axis("the real dual β", ticks=ticks)
    correlation = np.corrcoef(f_rank, dual)[0, 1]
    return build_figure_result(
        [
            layers.build_panel(
                "plot",
                (-0.05, 1.07, -0.17 * C, 1.18 * C),
                plot_marks,
                axes,
                aspect=scene_run.PLOT_ASPECT,
            ),
            map_panel,
        ],
        f"At query {queries}, the correlation of F<sub>rank</sub> with the real dual is "
        f"{correlation:z.2f}.",
        correlation=correlation.round(2),
        margin_correlation=np.corrcoef(-un_pair, dual)[0, 1].round(2),
        mean_dual=dual.mean().round(1),
        top_dual=dual[top_indices].mean().round(1),
        top_zero_count=int((dual[top_indices] == 0).sum()),
        margin_zero_count=int((dual[margin_indices] == 0).sum()),
        f_rank=f_rank[probe_index],
        d=slack[probe_index].round(2),
        beta=dual[probe_index].round(2),
    )


FIGURE = declare_figure(
    "Ranking against the real dual", "How well does its score predict?", CONTROLS, build_figure
)
