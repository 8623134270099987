"""The layers of a run's map, which several figures share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dtrust_core.simulation import Run, Step
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Extent, Layer
from dtrust_ui.demos.common.grid import Grid
from dtrust_ui.demos.common.heatmaps import build_class_heatmap


def build_pool_layers(run: Run) -> list[Layer]:
    """Mark the pool's points in the colours of their true classes."""
    xy, codes = run.data.X[run.pool], run.data.y[run.pool]
    return [
        layers.build_points("pool", xy[codes == code], theme.build_unlabelled_style(code))
        for code in range(len(run.data.class_names))
    ]


def build_labelled_layers(run: Run, steps: Sequence[Step], radius: float = 4.6) -> list[Layer]:
    """Mark the points that are labelled at each of `steps`, which are in ascending order."""
    row_indices = run.pool[steps[-1].model.rows]
    xy, codes = run.data.X[row_indices], run.data.y[row_indices]
    is_labelled = np.arange(len(xy)) < [[len(step.model.rows)] for step in steps]
    return [
        layers.build_points(
            "labelled",
            xy[codes == code],
            theme.build_labelled_style(code, radius),
            is_labelled[:, codes == code],
        )
        for code in range(len(run.data.class_names))
    ]


def build_prediction_layers(run: Run, steps: Sequence[Step], extent: Extent) -> list[Layer]:
    """Draw the pool in grey, and the labels and predicted classes at each of `steps`."""
    data, grid = run.data, Grid(extent)
    view = run.view(grid.points)
    decisions = [view.decision(step.model) for step in steps]
    heatmap = build_class_heatmap([y.argmax(axis=0) for y in decisions], data.class_names)
    return [
        replace(heatmap, colourbar_label=""),
        grid.build_boundary_layer(decisions),
        layers.build_points("pool", data.X[run.pool], theme.UNKNOWN_CLASS),
        *build_labelled_layers(run, steps),
    ]
