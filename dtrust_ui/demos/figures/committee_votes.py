"""A committee of SVMs during a run: each member's boundary, and where the members disagree."""

from dataclasses import replace
from functools import lru_cache
from typing import cast

import numpy as np

from dtrust_core import SVM, Run
from dtrust_core.scenes import SCENES, make_scene
from dtrust_core.strategies.committee import CommitteeCriterion, compute_vote_entropy
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Layer, Style
from dtrust_ui.controls.declarations import Choice, Slider
from dtrust_ui.demos.common import shared_controls
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.common.grid import Grid
from dtrust_ui.demos.common.heatmaps import build_score_heatmap
from dtrust_ui.demos.figures import run_map

BUDGET = 20
SVMS = {"moons": SVM(10, length_scale=1.2), "far-cluster": SVM(5, "linear")}  # by scene
CONTROLS = (
    Choice("scene", "Scene", "moons", {name: SCENES[name].title for name in SVMS}),
    Slider("x", "horizontal position", 0.5, -8.0, 8.0, 0.05, has_widget=False),
    Slider("y", "vertical position", -3.0, -8.0, 8.0, 0.05, has_widget=False),
    shared_controls.SEED,
)


def _get_criteria(run: Run) -> list[CommitteeCriterion]:
    return [cast(CommitteeCriterion, step.criterion) for step in run.steps[:-1]]


@lru_cache(maxsize=4)
def _build_run_layers(scene: str, seed: int) -> tuple[Run, Grid, list[Layer]]:
    data = make_scene(scene, seed)
    run, grid = (
        data.run("committee", SVMS[scene], BUDGET + 1, seed=seed),
        Grid.from_points(data.X, 48),
    )
    criteria, view = _get_criteria(run), run.view(grid.points)
    entropies = [compute_vote_entropy(criterion.compute_votes(view)) for criterion in criteria]
    style = Style(stroke="ink", width=1.3, opacity=0.55)
    marks: list[Layer] = [
        replace(build_score_heatmap("vote entropy", entropies, "high", ""), colourbar_label=""),
        *(
            replace(grid.build_boundary_layer(map(view.decision, members), style), key="members")
            for members in zip(*(criterion.members for criterion in criteria), strict=True)
        ),
        *run_map.build_pool_layers(run),
        *run_map.build_labelled_layers(run, run.steps[:-1], 6),
        layers.build_points("query", data.X[run.queries][:, None], theme.NEXT_QUERY),
    ]
    return run, grid, marks


def build_figure(scene: str, x: float, y: float, seed: int) -> DemoResult:
    run, grid, marks = _build_run_layers(scene, seed)
    probe = np.clip([x, y], grid.extent[::2], grid.extent[1::2])
    view = run.view(probe[None])
    votes = np.hstack([criterion.compute_votes(view) for criterion in _get_criteria(run)])
    votes_a, votes_b = (votes == 0).sum(axis=0), (votes == 1).sum(axis=0)
    texts = [f"{a} for A, {b} for B" for a, b in zip(votes_a, votes_b, strict=True)]
    probe_marks = [
        layers.build_labels("probe", probe, [[text] for text in texts], "accent", "above", 1.2),
        layers.build_handle("probe", probe, "the point that is voted on", "x", "y"),
    ]
    data = run.data
    is_rare = np.isin(np.asarray(data.clusters)[run.queries], data.rare_clusters)
    return build_figure_result(
        [layers.build_panel("map", grid.extent, marks + probe_marks)],
        [f"The votes at the probe are {text}." for text in texts],
        [f"{step + 2} labels" for step in range(len(texts))],
        votes_a=votes_a,
        entropy=compute_vote_entropy(votes).round(2),
        rare_queries=np.cumsum(is_rare),
    )


FIGURE = declare_figure(
    "A committee", "Seven SVMs vote, and the closest vote is queried.", CONTROLS, build_figure
)
