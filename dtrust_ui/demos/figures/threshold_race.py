"""The search for a threshold in [0, 1]: random labels against asking in the middle."""

import numpy as np
from numpy.typing import NDArray

from dtrust_core.array_types import Floats
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis, Layer, Panel, Style
from dtrust_ui.controls.declarations import Slider
from dtrust_ui.demos.common import shared_controls
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure

type Mask = NDArray[np.bool_]

QUERY_COUNT, REPEAT_COUNT = 10, 500
COUNTS = np.arange(QUERY_COUNT + 1)
CONTROLS = (
    Slider("threshold", "the true threshold", 0.37, 0.01, 0.99, 0.005, has_widget=False),
    Slider("wrong", "Which answer is wrong (0: none)", 0, 0, QUERY_COUNT, 1),
    shared_controls.SEED,
)


def bisect(threshold: float, wrong_number: int) -> tuple[Floats, Mask]:
    """Return the queries and whether each answer is A. Answer `wrong_number`, from 1, is false."""
    ends, queries, is_a = [0.0, 1.0], [], []
    for number in COUNTS[1:]:
        queries.append(sum(ends) / 2)
        is_a.append((queries[-1] < threshold) != (number == wrong_number))
        ends[0 if is_a[-1] else 1] = queries[-1]
    return np.array(queries), np.array(is_a)


def compute_doubt(queries: Floats, is_a: Mask) -> tuple[Floats, Floats]:
    """Return both ends of the interval in doubt after each query. The last axis is the query's."""
    left = np.maximum.accumulate(np.where(is_a, queries, 0), axis=-1)
    return left, np.minimum.accumulate(np.where(is_a, 1, queries), axis=-1)


def _build_rows_panel(key: str, title: str, queries: Floats, is_a: Mask, threshold: float) -> Panel:
    """Draw one row per query, from the top, with the interval that is in doubt after it."""
    rows, ends = -COUNTS[1:], compute_doubt(queries, is_a)
    xy = np.column_stack([queries, rows])
    marks = [
        layers.build_rectangles(
            "doubt", ends, (rows - 0.4, rows + 0.4), Style(fill="gold", opacity=0.5)
        ),
        layers.build_curves("threshold", threshold, [0, -QUERY_COUNT - 1], "ink", 1.2, dashed=True),
        layers.build_points("labels", xy[is_a], theme.build_labelled_style(0, 6)),
        layers.build_points("labels", xy[~is_a], theme.build_labelled_style(1, 6)),
        layers.build_points("threshold", [threshold, 0], Style("circle", "ink", radius=5)),
        layers.build_handle("threshold", [threshold, 0], "the true threshold", "threshold"),
    ]
    axes = Axis("x"), Axis("label number", ticks=[(-n, str(n)) for n in (1, 5, QUERY_COUNT)])
    return layers.build_panel(key, (0, 1, -QUERY_COUNT - 0.7, 0.7), marks, axes, title, 0.9)


def build_figure(threshold: float, wrong: int, seed: int) -> DemoResult:
    samples = np.random.default_rng(seed).random((REPEAT_COUNT, QUERY_COUNT))
    queries, is_a = bisect(threshold, wrong)
    (left, right), random_ends = (
        compute_doubt(queries, is_a),
        compute_doubt(samples, samples < threshold),
    )
    widths, random_widths = right - left, (random_ends[1] - random_ends[0]).mean(axis=0)
    marks: list[Layer] = []
    for key, curve, colour, name in (
        ("random", random_widths, "muted", f"at random, mean of {REPEAT_COUNT} runs"),
        ("middle", widths, "accent", "in the middle"),
    ):
        marks.append(layers.build_curves(key, COUNTS, np.append(1, curve), colour, 3))
        marks.append(layers.build_labels(key, [5, curve[4]], name, colour))
    axes = Axis("labels n"), Axis("share still in doubt", "log")
    error = abs((left[-1] + right[-1]) / 2 - threshold)
    return build_figure_result(
        [
            _build_rows_panel("random", "At random", samples[0], samples[0] < threshold, threshold),
            _build_rows_panel("middle", "In the middle", queries, is_a, threshold),
            layers.build_panel("widths", (0, QUERY_COUNT, 7e-4, 1.3), marks, axes, aspect=0.9),
        ],
        f"After {QUERY_COUNT} answers, the search in the middle is {error:.4f} from the threshold.",
        random_width=random_widths[-1],
        middle_width=widths[-1],
        error=error,
    )


FIGURE = declare_figure(
    "Chance against choice", "Two ways to find a threshold on a line.", CONTROLS, build_figure
)
