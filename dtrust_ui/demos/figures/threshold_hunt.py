"""A hidden threshold on a line, which the student finds by clicking points to label them."""

from dataclasses import replace

import numpy as np

from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Axis, PointerGesture, Style
from dtrust_ui.controls.declarations import ControlValues, HiddenControl
from dtrust_ui.controls.url import parse_index
from dtrust_ui.demos.common import shared_controls
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.caption_text import format_count
from dtrust_ui.demos.common.figure import FigureSettings, build_figure_result, declare_figure

POOL_SIZE = 65  # both ends are labelled, which leaves 64 gaps: six halvings
INDICES = np.arange(POOL_SIZE)
# Points are staggered over three rows, so that each is large enough to click.
POOL_XY = np.column_stack([INDICES, INDICES % 3 - 1.0])
CONTROLS = HiddenControl("picks", "Queries", ""), shared_controls.SEED


def _parse_picks(text: str) -> list[int]:
    """Return the distinct, initially unlabelled pool indices in `text`, in order."""
    indices = (parse_index(word, POOL_SIZE - 1) for word in text.split())
    return list(dict.fromkeys(filter(None, indices)))


def build_figure(picks: str, seed: int) -> DemoResult:
    threshold = np.random.default_rng([seed, 1]).integers(POOL_SIZE - 1) + 0.5
    labelled = np.array([0, POOL_SIZE - 1, *_parse_picks(picks)])
    class_a, class_b = labelled[labelled < threshold], labelled[labelled > threshold]
    left, right = class_a.max(), class_b.min()
    doubt_count, queries = right - left - 1, format_count(len(labelled) - 2, "query", "queries")
    status = f"{doubt_count} in doubt after {queries}" if doubt_count else f"Found in {queries}"
    marks = [
        layers.build_rectangles("doubt", (left, right), (-2, 2), Style(fill="gold", opacity=0.35)),
        layers.build_labels("doubt", [(left + right) / 2, 2], status, "ink", "above", 1.2),
        layers.build_points("pool", POOL_XY, Style("circle", "muted", radius=4.5)),
        layers.build_points("class_a", POOL_XY[class_a], theme.build_labelled_style(0, 7)),
        layers.build_points("class_b", POOL_XY[class_b], theme.build_labelled_style(1, 7)),
        layers.build_labels("class_a", [0, -2], "A", "class0", "below", 1.2),
        layers.build_labels("class_b", [POOL_SIZE - 1, -2], "B", "class1", "below", 1.2),
    ]
    axes = Axis(is_visible=False), Axis(is_visible=False)
    panel = layers.build_panel("line", (-3, POOL_SIZE + 2, -4, 4), marks, axes, aspect=1.6)
    result = build_figure_result([panel], f"{status}.", doubt=doubt_count)
    return replace(result, animation=replace(result.animation, pointer_mode="click"))


def handle_click(
    settings: FigureSettings, user_data: object, gesture: PointerGesture
) -> ControlValues:
    """Query the point whose horizontal position is nearest to the click."""
    index = int(np.abs(INDICES - gesture.path[0, 0]).argmin())
    return {"picks": " ".join(map(str, _parse_picks(f"{settings['picks']} {index}")))}


FIGURE = declare_figure(
    "Find the threshold",
    "Click a point to ask for its label.",
    CONTROLS,
    build_figure,
    on_gesture=handle_click,
)
