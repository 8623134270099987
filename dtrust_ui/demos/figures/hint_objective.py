"""HintSVM on a few points: its query boundary, each slack, and the terms of its objective."""

import numpy as np

from dtrust_core import ALHS, SVM, simulate
from dtrust_core.array_types import Floats
from dtrust_core.strategies.alhs import HintedCriterion
from dtrust_core.strategies.hint_svm import compute_hint_slack, compute_label_slack
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Layer, Style
from dtrust_ui.controls.declarations import (
    Control,
    SelectSlider,
    Slider,
    build_log_series,
    build_number_options,
)
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures.linear_geometry import compute_level_lines, compute_slack_segments

CLUSTER_SIZE, EPSILON = 8, 0.2
CLASS_CODES = np.repeat([0, 1, 1], CLUSTER_SIZE)  # the third cluster is the far one
LABELLED = np.array([0, CLUSTER_SIZE])
SIGNS = np.array([1, -1])  # of `LABELLED`
OFFSETS = 0.45 * np.random.default_rng(3).standard_normal((3, CLUSTER_SIZE, 2))  # from the centres
OFFSETS[:, 0] = 0  # so that each labelled point is the centre of its cluster
BASIS = np.array([(0.0, 0.0), (1, 0), (0, 1)])  # a linear function's values here give b and w
CONTROLS = (
    SelectSlider(
        "c_hint",
        "cost of a hint's slack",
        1.0,
        build_number_options(*build_log_series(0.001, 2)),
        symbol="Cₕ",
    ),
    Slider("x", "the far cluster's x₁", -4.0, -5.0, 5.0, 0.05, has_widget=False),
    Slider("y", "the far cluster's x₂", 4.5, 2.0, 5.0, 0.05, has_widget=False),
    Control("drop", "Drop the hints near a label", False),
)


def _get_line(values: Floats) -> tuple[Floats, float]:
    """Return w and b of the linear function with `values` at `BASIS`."""
    return values[1:] - values[0], values[0]


def _build_level_lines(key: str, w: Floats, b: float, levels: list[float], style: Style) -> Layer:
    """Draw the lines w·x + b = level."""
    ends = compute_level_lines(w, b, levels)
    return layers.build_polylines(key, ends[..., 0], ends[..., 1], style)


def _build_slack_lines(key: str, xy: Floats, shifts: Floats, w: Floats, colour: str) -> Layer:
    ends = compute_slack_segments(xy, shifts, w)
    return layers.build_curves(key, ends[..., 0], ends[..., 1], colour, 1.8)


def build_figure(c_hint: float, x: float, y: float, drop: bool) -> DemoResult:
    X = (np.array([(-2, 0), (2, 0), (x, y)])[:, None] + OFFSETS).reshape(-1, 2)
    strategy = ALHS(c_hint, EPSILON, hint_share=1, drop_radius=1.5 * drop, floor_at_c=True)
    run = simulate(X, CLASS_CODES, strategy, SVM(5, "linear", tol=1e-6), LABELLED, [], budget=1)
    criterion, basis = run.steps[0].criterion, run.view(BASIS)
    assert isinstance(criterion, HintedCriterion)
    w, b = _get_line(criterion.compute_query_decision(basis)[0])
    all_hints = X[criterion.hints.pool_indices]
    hints, labels = all_hints[criterion.is_active], X[LABELLED]
    h = hints @ w + b
    hint_slacks = compute_hint_slack(h, EPSILON)
    label_slacks = compute_label_slack(labels @ w + b, SIGNS).round(4)
    tube_style = Style(stroke="accent", width=1.2, dashed=True)
    marks = [
        _build_level_lines(
            "boundary", *_get_line(basis.decision(criterion.model)[0]), [0], theme.BOUNDARY
        ),
        _build_level_lines("query_boundary", w, b, [0], Style(stroke="accent", width=3.2)),
        layers.build_labels("boundary", [0, 5.5], "the SVM: y = 0"),
        layers.build_labels("query_boundary", [(1.4 * w[1] - b) / w[0], -1.4], "h = 0", "accent"),
        _build_level_lines("tube", w, b, [-EPSILON, EPSILON], tube_style),
        _build_slack_lines("hint_slack", hints, -hint_slacks * np.sign(h), w, "class2"),
        _build_slack_lines("labels", labels, SIGNS * label_slacks, w, "ink"),
        layers.build_points("hints", hints, Style("diamond", "muted", radius=4.5)),
        layers.build_points(
            "dropped", all_hints[~criterion.is_active], Style("x", stroke="muted", radius=3.5)
        ),
        *(
            layers.build_points("labels", xy, theme.build_labelled_style(code, 8))
            for code, xy in enumerate(labels)
        ),
        layers.build_points("query", X[run.queries], theme.NEXT_QUERY),
        layers.build_handle("far_cluster", [x, y], "the far cluster", "x", "y"),
    ]
    is_far = run.queries[0] >= 2 * CLUSTER_SIZE
    return build_figure_result(
        [layers.build_panel("map", (-6.4, 6.4, -1.8, 6.2), marks)],
        f"The first query is {'in' if is_far else 'not in'} the far cluster.",
        half_squared_norm=w @ w / 2,
        label_cost=criterion.c_label * label_slacks.sum(),
        hint_cost=c_hint * hint_slacks.sum(),
        c_label=criterion.c_label,
        hints=len(hints),
    )


FIGURE = declare_figure(
    "HintSVM", "Unlabelled hints pull the query boundary towards them.", CONTROLS, build_figure
)
