"""Margin sampling on a line, where it misses a cluster (after Dasgupta and Hsu 2008)."""

from typing import Any

import numpy as np

from dtrust_core import SVM
from dtrust_core.array_types import Floats, RowIndex
from dtrust_core.simulation import Dataset, Run
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis, Layer, Style
from dtrust_ui.controls.declarations import Choice, Slider
from dtrust_ui.demos.common import shared_controls
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures.run_plots import predict_by_step

BUDGET, EXPLORATION_PERIOD = 30, 4
CLUSTER_SIZES, HIDDEN_CLUSTER = (300, 70, 60, 60, 230), 1
LEFT, RIGHT = -5.8, 5.2
BIN_EDGES, GRID = np.linspace(LEFT, RIGHT, 89), np.linspace(LEFT, RIGHT, 221)
TOP, BOTTOM = 50.0, -32.0  # of the panel, in points per bin; the queries are drawn below 0
STRATEGY = Choice(
    "strategy",
    "Strategy",
    "margin",
    {"margin": "Margin", "exploring": "Margin, and some exploration", "random": "Random"},
)
HIDDEN_X = Slider("x", "the small cluster", -2.2, -3.0, -0.4, 0.05, has_widget=False)


def score_with_exploration(at: Any) -> Floats:
    """Margin sampling, but every `EXPLORATION_PERIOD`th query is the farthest from all labels."""
    is_exploring = (at.step + 1) % EXPLORATION_PERIOD == 0
    return -at.similarity.max(axis=1) if is_exploring else -np.abs(at.decision[:, 0])


def simulate_run(strategy: str, x: float, seed: int) -> Run:
    """Run `strategy` with the hidden cluster at `x`. Every second row is a test row."""
    clusters = np.repeat(np.arange(len(CLUSTER_SIZES)), 2 * np.array(CLUSTER_SIZES))
    centres, sigmas = np.array([[-4.2, x, -0.25, 0.25, 3.5], [0.45, 0.2, 0.3, 0.3, 0.5]])
    X = np.random.default_rng(seed).normal(centres[clusters], sigmas[clusters])[:, None]
    y, rows = np.array([0, 1, 0, 1, 1])[clusters], np.arange(len(X), dtype=RowIndex)
    data = Dataset("", X, y, ("A", "B"), rows[[0, -2]], rows[1::2], clusters)
    svm = SVM(10, length_scale=1.2)
    return data.run(
        score_with_exploration if strategy == "exploring" else strategy, svm, BUDGET, seed=seed
    )


def _build_histogram_layers(run: Run) -> list[Layer]:
    """Draw the pool's histogram in grey, and over it the stacked histograms of its classes."""
    x, y = run.data.X[run.pool, 0], run.data.y[run.pool]
    count_a, total = (np.histogram(values, BIN_EDGES)[0] for values in (x[y == 0], x))
    edges = BIN_EDGES[:-1], BIN_EDGES[1:]
    return [
        layers.build_rectangles("pool", edges, (0, total), Style(fill="rest")),
        layers.build_rectangles("classes", edges, (0, count_a), Style(fill="class0")),
        layers.build_rectangles("classes", edges, (count_a, total), Style(fill="class1")),
        layers.build_labels("pool", [1.8, 10], "the pool", "muted", "centre"),
    ]


def build_figure(strategy: str, x: float, seed: int) -> DemoResult:
    run = simulate_run(strategy, x, seed)
    data, labelled = run.data, np.append(run.initial, run.queries)
    query_numbers = (np.arange(len(labelled)) - 1).clip(0)
    xy = np.column_stack([data.X[labelled, 0], (3 + query_numbers) * BOTTOM / (BUDGET + 9)])
    is_labelled = query_numbers <= np.arange(BUDGET + 1)[:, None]
    predictions = predict_by_step(run, GRID[:, None])[:, None]
    marks: list[Layer] = []
    for code in range(2):
        heights = np.where(predictions == code, TOP, BOTTOM)
        style, scale = theme.build_labelled_style(code, 4), is_labelled & (data.y[labelled] == code)
        marks += [
            layers.build_areas("predicted", GRID, heights, f"class{code}", BOTTOM, 0.12),
            layers.build_points("queries", xy, style, scale),
        ]
    marks += [
        *_build_histogram_layers(run),
        layers.build_labels("predicted", [-5.6, 46], "predicted A", "class0"),
        layers.build_labels("predicted", [5, 46], "predicted B", "class1", "left"),
        layers.build_labels("queries", [5, -29.5], "labels, first to last ↓", "muted", "left"),
        layers.build_handle("classes", [x, 26], "the small cluster", "x"),
    ]
    is_hidden = np.asarray(data.clusters) == HIDDEN_CLUSTER
    is_wrong = predict_by_step(run, data.X[run.test]) != data.y[run.test]
    axes = Axis("x"), Axis(is_visible=False)
    return build_figure_result(
        [layers.build_panel("line", (LEFT, RIGHT, BOTTOM, TOP), marks, axes, aspect=1.5)],
        [f"The model is right on {accuracy:.0%} of new points." for accuracy in run.accuracy],
        [f"Query {count}" for count in run.query_counts],
        accuracy=(100 * run.accuracy).round(),
        hidden_queries=np.cumsum([0, *is_hidden[run.queries]]),
        hidden_errors=is_wrong[:, is_hidden[run.test]].sum(axis=1),
        other_errors=is_wrong[:, ~is_hidden[run.test]].sum(axis=1),
    )


FIGURE = declare_figure(
    "Sure, and wrong",
    "A learner never asks where it is sure.",
    (STRATEGY, HIDDEN_X, shared_controls.SEED),
    build_figure,
)
