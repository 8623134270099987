"""Layers and legends for scatter plots of a user's data."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dtrust_core.array_types import Floats, Indices
from dtrust_core.validation import sanitise_text
from dtrust_ui.animation import theme
from dtrust_ui.animation.model import Animation, Panel, ScatterLayer, Style
from dtrust_ui.animation.serialization import serialize_animations
from dtrust_ui.demos.common import legend

MAX_PLOTTED_POINTS = 2000
UNLABELLED_STYLE = replace(theme.build_neutral_style(theme.build_unlabelled_style(0)), radius=2.2)


def build_payload(
    title: str,
    extent: tuple[float, float, float, float],
    layers: list[ScatterLayer],
    caption: str,
    **options: Any,
) -> bytes:
    """Return the player's payload for one panel. `options` are keywords of `Animation`."""
    return serialize_animations(
        Animation([Panel(title, extent, scatters=layers)], [caption], **options)
    )


def sample_indices(count: int) -> Indices:
    """Return a deterministic random sample of at most MAX_PLOTTED_POINTS indices below `count`."""
    return np.random.default_rng(0).permutation(count)[:MAX_PLOTTED_POINTS]


def format_sample_note(count: int) -> str:
    """Return a sentence to append to a caption if `count` rows are sampled, or else ""."""
    note = f" A sample of {MAX_PLOTTED_POINTS:,} of the {count:,} rows is shown."
    return note if count > MAX_PLOTTED_POINTS else ""


def build_class_layers(
    xy: Floats,
    codes: Indices,
    class_names: Sequence[str],
    build_style: Callable[[int], Style],
    tooltip_template: str = "{}",
) -> list[ScatterLayer]:
    """Return one layer for each class that occurs in `codes`.

    Args:
        xy: The coordinates, (points, 2).
        codes: Each point's index into `class_names`, or -1 if it is unlabelled, (points,).
        class_names: The names for tooltips.
        build_style: Returns the style of a style index.
        tooltip_template: A format string that takes the class name.
    """
    style_indices = theme.find_style_indices(class_names)
    return [
        ScatterLayer.from_points(
            xy[codes == code],
            build_style(style_indices[code]),
            tooltip=tooltip_template.format(sanitise_text(class_names[code], 40)),
        )
        if code >= 0
        else ScatterLayer.from_points(xy[codes == code], UNLABELLED_STYLE, tooltip="unlabelled")
        for code in np.unique(codes).tolist()
    ]


def build_class_legend(class_names: Sequence[str]) -> legend.Legend:
    """Return one entry per class, or none if there are more than `legend.MAX_CLASSES`."""
    return (
        legend.build_class_entries(tuple(sanitise_text(name, 20) for name in class_names))
        if len(class_names) <= legend.MAX_CLASSES
        else []
    )
