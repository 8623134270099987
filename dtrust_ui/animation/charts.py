"""Converts charts and strip plots to panels, the only kind of plot that renderers know."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import (
    Axis,
    BarChart,
    Chart,
    Layer,
    LineLayer,
    Panel,
    Placement,
    ScatterLayer,
    Series,
    StripPlot,
    Style,
)
from dtrust_ui.animation.ticks import compute_ticks

# The layers that follow the step. A preview has only these, and is drawn over the last run's.
CURSOR_KEY = "cursor"
CHART_ASPECT, STRIP_ASPECT = 1.7, 4.0
MAX_BAR_ROWS = 6
LINE_WIDTHS = {"bold": 2.6, "thin": 1.4, "dashed": 1.4}
GOLDEN_RATIO = 0.618034  # its multiples, modulo 1, are spread evenly
CURSOR_STYLE = Style(stroke="ink", width=1.2, opacity=0.45)
BAND_STYLE = Style(fill="band")


def build_chart_panel(chart: Chart) -> Panel:
    """Return `chart` as a panel, with each series' name and current value beside it."""
    is_bar_chart = any(series.kind == "bar" for series in chart.series)
    x_axis, (left, right) = _fit_axis(
        Axis(chart.x_title, "log" if chart.log_x else "linear"),
        [series.x for series in chart.series],
        padding=0.0 if chart.follows_step or is_bar_chart else 0.04,
        max_intervals=7,
    )
    y_axis, (bottom, top) = _fit_axis(
        Axis(scale="log" if chart.log_y else "linear", is_percent=chart.is_percent),
        [series.y for series in chart.series],
        padding=0.08,
        max_intervals=5,
    )
    marks: list[Layer] = []
    if is_bar_chart:
        y_axis, bottom, top = Axis(is_visible=False), len(chart.series) - 0.4, -0.6
        marks += _build_bar_layers(chart.series)
    elif not chart.follows_step or any(len(series.x) > 1 for series in chart.series):
        if chart.bands:
            starts, ends = np.transpose(chart.bands)
            marks.append(layers.build_rectangles("", (starts, ends), (bottom, top), BAND_STYLE))
        for series in reversed(chart.series):  # the first is on top
            marks += _build_series_layers(chart, series)
    if chart.follows_step and chart.series:
        marks += _build_cursor_layers(chart, bottom, top)
    extent = left, right, bottom, top
    return layers.build_panel(chart.key, extent, marks, (x_axis, y_axis), chart.title, CHART_ASPECT)


def build_strip_panel(strip: StripPlot) -> Panel:
    """Return `strip` as a panel. The values above its last reference line are shaded."""
    marks: list[Layer] = []
    chart = strip.reference_lines
    for series, readouts in zip(chart.series, chart.format_readouts(), strict=True):
        x = np.minimum(_get_step_points(series)[:, 1:], strip.max_value)  # (steps, 1)
        if series is chart.series[-1]:
            marks.insert(0, layers.build_rectangles("", (x, strip.max_value), (0, 1), BAND_STYLE))
        marks.append(layers.build_polylines("", x[:, None], [0, 1], _build_line_style(series)))
        # The labels of the lowest and the highest line face away from each other.
        is_lowest = series.y <= np.min([other.y for other in chart.series], axis=0)
        xy = np.stack([x, np.full_like(x, 1.3)], axis=-1)
        masks: dict[Placement, NDArray[np.bool]] = {"left": is_lowest, "right": ~is_lowest}
        for placement, mask in masks.items():
            texts = np.where(mask, [f"{series.name}: {text}" for text in readouts], "")[:, None]
            marks.append(layers.build_labels("", xy, texts.tolist(), series.colour, placement))
    heights = 0.15 + 0.7 * (np.arange(1, len(strip.colours) + 1) * GOLDEN_RATIO % 1)
    radii = np.where(np.count_nonzero(strip.values, axis=1) > 200, 1.8, 3.1)[:, None]
    for colour in dict.fromkeys(strip.colours):
        mask = np.array(strip.colours) == colour
        values = strip.values[:, mask]
        markers = ScatterLayer.from_points(
            np.stack(np.broadcast_arrays(np.minimum(values, strip.max_value), heights[mask]), -1),
            Style("circle", colour, radius=1, opacity=0.75),
            radii * (values > 0),
            tooltip_values={strip.value_name: values},
        )
        marks.append(replace(markers, linked_xy=strip.xy[mask]))
    axes = Axis(scale="sqrt", ticks=strip.ticks), Axis(is_visible=False)
    extent = 0, strip.max_value, 0, 1.35
    return layers.build_panel(strip.key, extent, marks, axes, strip.title, STRIP_ASPECT)


def build_bar_panel(chart: BarChart) -> Panel:
    """Return `chart` as a panel, with each bar between its name and its value."""
    column_count = 1 if len(chart.names) <= MAX_BAR_ROWS else 2
    row_count = math.ceil(len(chart.names) / column_count)
    marks: list[Layer] = []
    for index, (name, colour) in enumerate(zip(chart.names, chart.colours, strict=True)):
        column, y = divmod(index, row_count)
        start, end = column + 0.2, column + 0.87 - 0.1 * column_count
        for lengths, style in (
            (1.0, Style(fill="dim")),
            (chart.lengths[:, [index]], Style(fill=colour, opacity=0.35)),
            (chart.solid_lengths[:, [index]], Style(fill=colour)),
        ):
            x = start, start + (end - start) * lengths
            marks.append(layers.build_rectangles("", x, (y - 0.36, y + 0.36), style))
        name = name if len(name) * column_count <= 10 else name[: 9 // column_count] + "…"
        marks.append(layers.build_labels("", [start, y], name, placement="left"))
        marks.append(layers.build_labels("", [end, y], [[row[index]] for row in chart.texts]))
    axes, extent = (Axis(is_visible=False),) * 2, (0, column_count, row_count - 0.5, -0.5)
    return layers.build_panel(chart.key, extent, marks, axes, chart.title, 15 / row_count)


def _fit_axis(
    axis: Axis, columns: Sequence[NDArray[np.floating]], padding: float, max_intervals: int
) -> tuple[Axis, tuple[float, float]]:
    """Return `axis` with ticks, and limits around `columns`, extended by the fraction `padding`."""
    is_log = axis.scale == "log"
    values = np.concatenate([[], *columns])
    values = values[np.isfinite(values) & (values > 0 if is_log else True)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (1.0, 1.0)
    if is_log:
        low, high = math.log(low), math.log(high)
    is_count = not axis.is_percent and not (values % 1).any()
    is_constant = math.isclose(low, high, rel_tol=1e-6, abs_tol=1e-9)
    min_margin = 1 if is_count or is_log else 0.1 * abs(low) or 0.1
    margin = min_margin if is_constant else padding * (high - low)
    low, high = low - margin, high + margin
    if is_log:
        low, high = math.exp(low), math.exp(high)
    ticks = compute_ticks(axis, low, high, max_intervals, min_spacing=int(is_count))
    if axis.is_percent:
        ticks = tuple(tick for tick in ticks if tick[0] < 1.001)
    return replace(axis, ticks=ticks), (low, high)


def _get_step_points(series: Series) -> NDArray[np.floating]:
    """Return the series' point at each step of the animation, (steps, 2)."""
    return np.column_stack([series.x, series.y])[list(series.step_indices) or slice(None)]


def _build_line_style(series: Series) -> Style:
    return Style(
        stroke=series.colour, width=LINE_WIDTHS[series.kind], dashed=series.kind == "dashed"
    )


def _build_bar_layers(bars: Sequence[Series]) -> Iterator[Layer]:
    for bar in bars:
        (start, end), y = bar.x, bar.y[0]
        style = Style(fill=bar.colour, opacity=0.85)
        yield layers.build_rectangles("", (start, end), (y + 0.14, y + 0.46), style)
        yield layers.build_labels("", [start, y - 0.2], bar.name, bar.colour)


def _build_series_layers(chart: Chart, series: Series) -> Iterator[Layer]:
    """Yield a curve with invisible markers for tooltips, or visible markers, and a fixed label."""
    xy = np.column_stack([series.x, series.y])
    shape = theme.get_class_shape(chart.series.index(series))  # tells series apart in grey
    style = Style(shape, series.colour * (series.kind == "dots"), radius=2.6, opacity=0.75)
    if series.kind != "dots":
        yield LineLayer.from_steps([xy], _build_line_style(series))
    unit, factor = (" (%)", 100) if chart.is_percent else ("", 1)
    values: dict[str, ArrayLike] = {
        series.name + unit: factor * series.y,
        chart.x_title or "x": series.x,
    }
    yield ScatterLayer.from_points(xy, style, tooltip_values=values)
    xy = xy[np.isfinite(xy).all(axis=1)]
    if not chart.follows_step and len(xy):
        # Of the markers, the one with the median x; of a curve, its first point.
        index = np.argsort(xy[:, 0])[len(xy) // 2] if series.kind == "dots" else 0
        yield layers.build_labels("", xy[index], series.name, series.colour, "above")


def _build_cursor_layers(chart: Chart, bottom: float, top: float) -> Iterator[Layer]:
    x = _get_step_points(chart.series[0])[:, :1, None]
    yield layers.build_polylines(CURSOR_KEY, x, [bottom, top], CURSOR_STYLE)
    for series, readouts in reversed([*zip(chart.series, chart.format_readouts(), strict=True)]):
        xy = _get_step_points(series)[:, None]
        yield layers.build_points(CURSOR_KEY, xy, Style("circle", series.colour, "paper", 1, 4))
        # A value that is not finite has no point, but still has a label.
        xy = np.where(np.isfinite(xy), xy, np.where(xy > 0, top, bottom))
        texts = [[f"{series.name}: {text}"] for text in readouts]
        yield layers.build_labels(CURSOR_KEY, xy, texts, series.colour)
