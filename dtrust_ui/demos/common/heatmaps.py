"""Heatmap layers of scores, decision values and predicted classes."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from dtrust_core.array_types import Floats
from dtrust_ui.animation import theme
from dtrust_ui.animation.model import HeatmapLayer

_LEVEL_FRACTIONS = np.linspace(0, 1, 86)  # codes 0, 3, …, 255, as fractions of the colour map
_MIN_RELATIVE_SPAN = 0.05  # of a colour scale, as a fraction of the field's maximum


def build_score_heatmap(
    name: str,
    fields: Iterable[Floats],
    highlight: Literal["low", "high"],
    meaning: str,
    min_span: float = 0.01,
) -> HeatmapLayer:
    """Quantise scores, with one colour scale per step that has the mean near its middle.

    `fields` has one array of shape (points,) per step. `highlight` selects the end of the scale
    that is yellow, and `meaning` describes that end in the colour bar's label. A scale spans at
    least `min_span`, so that noise in a flat field is not amplified.
    """
    step_codes, step_levels = [], []
    for field in fields:
        values = field.astype(np.float32)
        minimum, maximum = float(values.min()), float(values.max())
        span = max(maximum - minimum, _MIN_RELATIVE_SPAN * abs(maximum), min_span)
        fractions = (values - minimum) / span
        midpoint = min(max(float(fractions.mean()), 0.1), 0.9)
        step_codes.append((_warp_fractions(fractions, midpoint) * 255 + 0.5).astype(np.uint8))
        step_levels.append(minimum + span * _warp_fractions(_LEVEL_FRACTIONS, 1 - midpoint))
    codes, levels = np.array(step_codes), np.array(step_levels, np.float32)
    if highlight == "low":
        codes, levels = 255 - codes, levels[:, ::-1]
    label = f"yellow = {meaning}"
    return HeatmapLayer(
        name, codes, levels, theme.SCORE_COLOUR_MAP, label, is_score=True, key="heatmap"
    )


def build_decision_heatmap(
    name: str, fields: Iterable[Floats], positive_class: int, negative_class: int | None = None
) -> HeatmapLayer:
    """Quantise decision values on a diverging scale with half intensity at y = ±1.

    `fields` has one array of shape (points,) per step. Each class is given by its style index.
    If `negative_class` is None, negative values stand for all other classes and are grey.
    """
    values = np.array([field.astype(np.float32) for field in fields])
    limits = np.abs(values).max(axis=1, keepdims=True).clip(min=2)
    intensities = np.sign(values) * _warp_fractions(np.abs(values) / limits, 1 / limits)
    codes = (128 + 127.49 * intensities).astype(np.uint8)
    fractions = ((255 * _LEVEL_FRACTIONS - 127.5) / 127.5).clip(-1, 1)
    levels = limits * np.sign(fractions) * _warp_fractions(np.abs(fractions), 1 - 1 / limits)
    colours = (
        "rest" if negative_class is None else theme.get_class_colour(negative_class, "wash"),
        "plain",
        theme.get_class_colour(positive_class, "wash"),
    )
    label = f"decision value {name}"
    return HeatmapLayer(name, codes, levels.astype(np.float32), colours, label, key="heatmap")


def build_class_heatmap(
    predictions: Iterable[np.ndarray], class_names: Sequence[str], shade: str = "tint"
) -> HeatmapLayer:
    """Colour points by class, from one array of class codes, (points,), per step.

    `shade` is passed to `theme.get_class_colour`.
    """
    class_count = len(class_names)
    codes = np.array([((2 * y + 1) * 128 // class_count).astype(np.uint8) for y in predictions])
    colours = [
        theme.get_class_colour(index, shade) for index in theme.find_style_indices(class_names)
    ]
    levels = np.zeros((1, 0), np.float32)
    return HeatmapLayer(
        "predicted", codes, levels, colours, "the predicted class", class_names, key="heatmap"
    )


def _warp_fractions(fractions: np.ndarray, midpoint: float | np.ndarray) -> np.ndarray:
    """Map 0, `midpoint` and 1 to 0, ½ and 1, monotonically. 1 − `midpoint` gives the inverse."""
    return fractions / (fractions + midpoint / (1 - midpoint) * (1 - fractions))
