"""The three terms of eq. 14 on one model, and the query that each further term selects."""

from dataclasses import replace
from functools import cache

import numpy as np

from dtrust_core.array_types import Floats
from dtrust_core.strategies.dtrust import compute_augmented_f_disc, compute_f_disc
from dtrust_core.strategies.uncertainty import compute_un_all, compute_un_pair
from dtrust_core.view import View
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis, Layer, Placement, Style
from dtrust_ui.controls.declarations import Slider
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures import scene_run

SEED, STEP_INDEX = 16, 5  # a model for which each term moves the query
BEST_COUNT = 20
LEFT, RIGHT = -1.9, 1.9  # of the axis of y_m, which the bar of shares also spans
PICK_LABELS: tuple[tuple[str, str, str, Placement], ...] = (
    ("f_disc", "F_disc alone", theme.DISCOVERY_COLOUR, "above"),
    ("un_pair", "with λ", "accent", "right"),
    ("un_all", "with γ", "class3", "below"),
)
CONTROLS = (
    Slider("lambda", "weight of the gap", 2.0, 0.0, 3.0, 0.25, symbol="λ"),
    Slider("gamma", "weight of the entropy", 0.0, 0.0, 4.0, 0.25, symbol="γ"),
    Slider("x", "horizontal position", -1.2, -6.0, 6.0, 0.2, has_widget=False),
    Slider("y", "vertical position", 1.6, -5.0, 7.0, 0.2, has_widget=False),
)


@cache
def _get_candidates() -> tuple[Floats, View]:
    """Return the coordinates of the unlabelled pool points, and their view."""
    run = scene_run.get_run(scene_run.DTRUST, SEED)
    xy = np.delete(run.data.X[run.pool], run.steps[STEP_INDEX].model.rows, axis=0)
    return xy, run.view(xy)


def _build_value_layers(y: Floats, class_names: tuple[str, ...]) -> list[Layer]:
    """Draw the decision values `y`, (classes,), their top gap, and their softmax as one bar."""
    second, first = np.sort(y)[-2:]
    shares = np.exp(y) / np.exp(y).sum()
    edges = LEFT + (RIGHT - LEFT) * np.cumsum([0, *shares])
    gap_text = f"UN_pair = {first - second:.2f}"
    entropy_text = f"UN_all = {compute_un_all(y):.2f} (max {np.log(len(y)):.2f})"
    marks: list[Layer] = [
        layers.build_rectangles("un_pair", (second, first), (2.7, 6), Style(fill="band")),
        layers.build_curves("un_pair", [second, first], 6, "accent", 4),
        layers.build_labels("un_pair", [(first + second) / 2, 6.1], gap_text, "accent", "above"),
        layers.build_labels("un_all", [0, 1.3], entropy_text, "class3", "above"),
    ]
    for code, name in enumerate(class_names):
        colour, height, span = theme.get_class_colour(code), 5.3 - code, edges[code : code + 2]
        bar_style = Style(fill=theme.get_class_colour(code, "wash"))
        marks += [
            layers.build_curves("", [LEFT, RIGHT], height, "rule", 1),
            layers.build_points("", [y[code], height], theme.build_labelled_style(code, 7)),
            layers.build_labels("", [y[code], height], f"y_{name}", colour, "left"),
            layers.build_rectangles("shares", tuple(span), (0.3, 1.2), bar_style),
            layers.build_labels(
                "shares", [span.mean(), 0.75], f"{shares[code]:.0%}", "ink", "centre"
            ),
        ]
    return marks


def build_figure(lambda_: float, gamma: float, x: float, y: float) -> DemoResult:
    run, (xy, candidates) = scene_run.get_run(scene_run.DTRUST, SEED), _get_candidates()
    model, probe = run.steps[STEP_INDEX].model, run.view(np.array([[x, y]]))

    def compute_score(view: View, lam: float = lambda_, gamma: float = gamma) -> Floats:
        f_disc = compute_f_disc(view.evidence(model))
        return compute_augmented_f_disc(f_disc, view.decision(model), lam, gamma)

    # The candidate index that F_disc selects alone, with λ, and with both λ and γ.
    picks = [
        compute_score(candidates, *w).argmin() for w in ((0, 0), (lambda_, 0), (lambda_, gamma))
    ]
    best_xy = xy[np.argsort(compute_score(candidates))[:BEST_COUNT]]
    marks: list[Layer] = [
        layers.build_points("best", best_xy, Style("circle", "gold", "ink", 0.5, 3.4)),
        layers.build_points("query", xy[picks[-1]], theme.NEXT_QUERY),
        layers.build_points("probe", [x, y], Style("circle", "ink", "paper", radius=6)),
        layers.build_handle("probe", [x, y], "the probe", "x", "y"),
    ]
    for index, (key, text, colour, placement) in enumerate(PICK_LABELS):
        pick_xy, is_new = xy[picks[index]], picks[index] not in picks[:index]
        marks += [
            layers.build_points(key, pick_xy, Style("circle", "", colour, 2.5, 11), is_new),
            layers.build_labels(key, pick_xy, text * is_new, colour, placement, 1.15),
        ]
    map_panel = scene_run.build_map(
        run, [STEP_INDEX], marks, f"Gold: the {BEST_COUNT} lowest scores"
    )
    decision = probe.decision(model)
    value_layers = _build_value_layers(decision[:, 0], run.data.class_names)
    axes = Axis(is_visible=False), Axis(is_visible=False)
    un_pair, un_all = compute_un_pair(decision)[0], compute_un_all(decision)[0]
    pick_values = np.sort(candidates.decision(model)[:, picks[-1]])
    return build_figure_result(
        [
            replace(map_panel, heatmap=None),
            layers.build_panel(
                "values", (LEFT - 0.1, RIGHT + 0.1, 0, 7), value_layers, axes, "At the probe", 0.7
            ),
        ],
        f"At the probe, UN<sub>pair</sub> is {un_pair:.2f} and UN<sub>all</sub> is {un_all:.2f}.",
        f_disc=compute_score(probe, 0, 0).round(2),
        pair_term=round(lambda_ * un_pair, 2),
        entropy_term=round(gamma * un_all, 2),
        query_gap=pick_values[-1] - pick_values[-2],
        query_spread=np.ptp(pick_values),
        query_shift=np.linalg.norm(xy[picks[-1]] - xy[picks[1 if gamma else 0]]),
    )


FIGURE = declare_figure(
    "The terms of discovery", "What λ and γ each add to its score.", CONTROLS, build_figure
)
