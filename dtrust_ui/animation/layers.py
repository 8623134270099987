"""Builds plots from curves, areas, bars, points, labels and handles.

Each function takes the layer's `key` first. Leading axes of an array may be omitted: coordinates
of shape (vertices,) or (curves, vertices) stand for (1, 1, vertices) or (1, curves, vertices).
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from dtrust_ui.animation.model import (
    Axis,
    Extent,
    Handle,
    HeatmapLayer,
    Layer,
    LineLayer,
    Panel,
    Placement,
    ScatterLayer,
    Style,
    TextLayer,
)


def build_panel(
    key: str,
    extent: Extent,
    layers: Iterable[Layer],
    axes: tuple[Axis, Axis] | None = None,
    title: str = "",
    aspect: float = 1.0,
) -> Panel:
    """Return a panel of `layers`. Layers of one type keep their order, from back to front."""
    layers = list(layers)

    def select_layers[L](layer_type: type[L]) -> list[L]:
        return [layer for layer in layers if isinstance(layer, layer_type)]

    return Panel(
        title,
        extent,
        next(iter(select_layers(HeatmapLayer)), None),
        select_layers(LineLayer),
        select_layers(ScatterLayer),
        select_layers(TextLayer),
        select_layers(Handle),
        key,
        axes,
        aspect,
    )


def build_polylines(key: str, x: ArrayLike, y: ArrayLike, style: Style) -> LineLayer:
    """Join the vertices `x` and `y`, which broadcast to (steps, curves, vertices)."""
    step_count, curve_count, vertex_count = (1, 1, 1, *np.broadcast(x, y).shape)[-3:]
    xy = np.full((step_count, curve_count, vertex_count + 1, 2), np.nan, np.float32)
    xy[:, :, :-1, 0], xy[:, :, :-1, 1] = x, y
    offsets = np.arange(step_count + 1, dtype=np.int32) * (curve_count * (vertex_count + 1))
    return LineLayer(xy.reshape(-1, 2), offsets, style, key=key)


def build_curves(
    key: str, x: ArrayLike, y: ArrayLike, colour: str, width: float = 2.5, dashed: bool = False
) -> LineLayer:
    """Draw curves through `x` and `y`, which broadcast to (steps, curves, vertices)."""
    return build_polylines(key, x, y, Style(stroke=colour, width=width, dashed=dashed))


def build_areas(
    key: str, x: ArrayLike, y: ArrayLike, colour: str, base: ArrayLike = 0.0, opacity: float = 0.25
) -> LineLayer:
    """Fill between `base` and `y` over `x`. All broadcast to (steps, curves, vertices)."""
    x, y, base = np.broadcast_arrays(x, y, base)
    x, y = (np.concatenate([out, back[..., ::-1]], -1) for out, back in ((x, x), (y, base)))
    return build_polylines(key, x, y, Style(fill=colour, opacity=opacity))


def build_rectangles(
    key: str, x: tuple[ArrayLike, ArrayLike], y: tuple[ArrayLike, ArrayLike], style: Style
) -> LineLayer:
    """Draw bars or bands between the two `x` and the two `y`, which broadcast to (steps, bars)."""
    left, right, bottom, top = np.broadcast_arrays(*x, *y)
    corners = (left, right, right, left, left), (bottom, bottom, top, top, bottom)
    return build_polylines(key, np.stack(corners[0], -1), np.stack(corners[1], -1), style)


def build_points(key: str, xy: ArrayLike, style: Style, scale: ArrayLike = 1.0) -> ScatterLayer:
    """Mark `xy`, (steps, points, 2). `scale`, (steps, points), multiplies the radius; 0 hides."""
    return replace(ScatterLayer.from_points(xy, style, scale), key=key)


def build_labels(
    key: str,
    xy: ArrayLike,
    texts: str | Sequence[str] | Sequence[Sequence[str]],
    colour: str = "ink",
    placement: Placement = "right",
    size: float = 1.0,
) -> TextLayer:
    """Write `texts`, (steps, labels), beside `xy`, (steps, labels, 2)."""
    by_step = np.array(texts, str, ndmin=2).tolist()
    return TextLayer(np.array(xy, np.float32, ndmin=3), by_step, colour, placement, size, key=key)


def build_handle(key: str, xy: ArrayLike, label: str, x_key: str = "", y_key: str = "") -> Handle:
    """Make `xy`, (steps, points, 2), draggable. `Handle` describes the other parameters."""
    return Handle(np.array(xy, np.float32, ndmin=3), label, x_key, y_key, key=key)
