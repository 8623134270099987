"""The predictions of a run and the plot of its accuracy, which the figures on pitfalls share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtrust_core.array_types import ClassCodes, Floats, Matrix
from dtrust_core.simulation import Run
from dtrust_ui.animation import layers
from dtrust_ui.animation.model import Axis, Layer, Panel, Placement, Style


class AccuracyCurve(NamedTuple):
    key: str  # of its layers and its metric
    label: str
    colour: str
    accuracy: Floats  # from 0 to 1, for the first entries of x


def predict_by_step(run: Run, X: Matrix) -> ClassCodes:
    """Return the class that each step's model predicts for `X`, (steps, points)."""
    view = run.view(X)
    return np.array([view.predict_class_codes(step.model) for step in run.steps])


def build_accuracy_panel(
    x: Sequence[int],
    curves: Sequence[AccuracyCurve],
    axis: Axis,
    cursor: tuple[str, int],
    limits: tuple[float, float],
) -> tuple[Panel, dict[str, float]]:
    """Plot `curves` over `x`, within the accuracy `limits`, with a draggable vertical line.

    `cursor` is the key of that line's slider and its value, an entry of `x`. Return the panel and
    each curve's accuracy at the cursor, in percent, by key.
    """
    (slider_key, position), (bottom, top) = cursor, limits
    values = {curve.key: curve.accuracy[x.index(position)] for curve in curves}
    marks: list[Layer] = [layers.build_curves("", position, limits, "muted", 1)]
    for key, label, colour, accuracy in curves:
        xy = [position, values[key]]
        placement: Placement = "above" if values[key] == max(values.values()) else "below"
        marks += [
            layers.build_curves(key, x[: len(accuracy)], accuracy, colour, 3),
            layers.build_points(key, xy, Style("circle", colour, "paper", radius=5)),
            layers.build_labels(key, xy, f"{label}: {values[key]:.0%}", colour, placement),
        ]
    handle_xy = [position, bottom + 0.04 * (top - bottom)]
    marks.append(layers.build_handle("", handle_xy, f"the {axis.label}", slider_key))
    left, right = (x[0] / 1.1, x[-1] * 1.1) if axis.scale == "log" else (0, x[-1] * 1.03)
    axes = axis, Axis("accuracy", is_percent=True)
    panel = layers.build_panel("curves", (left, right, *limits), marks, axes, aspect=1.4)
    return panel, {key: round(100 * value) for key, value in values.items()}
