"""Plotly figures of learning curves and of a two-parameter sweep. No Streamlit."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go

from dtrust_core.experiments import Summary
from dtrust_ui.animation import theme

PLOTLY_CONFIG = {"displayModeBar": False, "showSendToCloud": False, "showTips": False}
DASH_PATTERNS = {  # Plotly's built-in patterns have gaps too wide for a noisy curve
    "solid": "solid",
    "dash": "7px,4px",
    "dot": "2px,3px",
    "dash-dot": "9px,3px,2px,3px",
    "long": "14px,3px",
}


class NotebookFigure(go.Figure):
    """A figure whose output includes HTML. Plotly's default, JSON alone, is lost by nbconvert."""

    def _ipython_display_(self) -> None:
        self.show(renderer="plotly_mimetype+notebook")


def _format_colour(is_dark: bool, name: str, opacity: float = 1) -> str:
    hex_code = theme.COLOURS[name][is_dark]
    return f"rgba({', '.join(map(str, bytes.fromhex(hex_code[1:7])))}, {opacity})"


def build_learning_curve_chart(
    summary: Summary, line_styles: Mapping[str, theme.LineStyle], is_dark: bool, is_clickable: bool
) -> go.Figure:
    """Plot each variant's mean curve over its confidence band.

    `line_styles` maps variant names to styles, in legend order. With `is_clickable`, each point
    carries its variant's name as `customdata`.
    """
    bands, lines, x, format_colour = [], [], summary.query_counts, partial(_format_colour, is_dark)
    for name in filter(summary.ranking.__contains__, line_styles):
        style, curve = line_styles[name], summary.compute_mean_curve(name)
        common_properties = {"type": "scatter", "name": name, "legendgroup": name}
        if len(summary.seeds) > 1:
            bands.append(
                common_properties
                | {
                    "x": np.concatenate([x, x[::-1]]),
                    "y": np.concatenate([curve.low, curve.high[::-1]]).astype(np.float32),
                    "mode": "none",
                    "fill": "toself",
                    "fillcolor": format_colour(style.colour, 0.13),
                    "hoverinfo": "skip",
                    "showlegend": False,
                }
            )
        hover_template = f"{name}: %{{y:.1f}}%"
        if is_clickable:
            hover_template += " after %{x} queries<br>Click to open"
        lines.append(
            common_properties
            | {
                "x": x,
                "y": curve.mean,
                "mode": "lines+markers" if is_clickable else "lines",  # only markers receive clicks
                "marker": {"color": format_colour("ink", 0)},
                "line": {
                    "color": format_colour(style.colour),
                    "dash": DASH_PATTERNS[style.dash],
                    "width": 2.4,
                },
                "customdata": [name] * len(x) if is_clickable else [],
                "hovertemplate": f"{hover_template}<extra></extra>",
            }
        )
    return _build_figure(
        bands + lines,
        xaxis=_build_axis(
            is_dark, "queries", range=[0, int(x[-1])], unifiedhovertitle={"text": "%{x} queries"}
        ),
        yaxis=_build_axis(is_dark, f"test {summary.metric_name}", ticksuffix="%"),
        hovermode="closest" if is_clickable else "x unified",
        hoverdistance=40,
    )


def build_label_accuracy_chart(
    label_counts: Sequence[int], curves: Mapping[str, Sequence[float]], is_dark: bool
) -> go.Figure:
    """Plot two `curves` of accuracy, 0 to 1, by `label_counts`. The second is the baseline."""
    line_styles = theme.LineStyle("accent", "solid"), theme.LineStyle("muted", "dash")
    lines = [
        {
            "type": "scatter",
            "name": name,
            "x": label_counts,
            "y": curve,
            "line": {
                "color": _format_colour(is_dark, style.colour),
                "dash": DASH_PATTERNS[style.dash],
            },
        }
        for (name, curve), style in zip(curves.items(), line_styles, strict=True)
    ]
    return _build_figure(
        lines,
        xaxis=_build_axis(is_dark, "labels"),
        yaxis=_build_axis(is_dark, "true accuracy", tickformat=".0%"),
        height=250,
        hovermode="x unified",
    )


def build_area_heatmap(
    summary: Summary,
    names: Sequence[Sequence[str]],
    x_axis: tuple[str, Any],
    y_axis: tuple[str, Any],
    is_dark: bool,
) -> go.Figure:
    """Plot each variant's mean area. `names[row][column]` is a variant; an axis is (title, values).

    Each cell carries its variant's name as `customdata`.
    """
    format_colour = partial(_format_colour, is_dark)
    areas = {name: float(summary.compute_areas(name).mean()) for name in summary.ranking}
    cells = [
        (column_index, row_index, name)
        for row_index, row in enumerate(names)
        for column_index, name in enumerate(row)
        if name in areas
    ]
    column_indices, row_indices, cell_names = map(list, zip(*cells, strict=True))
    heatmap_trace = {
        "type": "heatmap",
        "z": [[areas.get(name) for name in row] for row in names],
        "colorscale": [
            [index / 3, format_colour(name)] for index, name in enumerate(theme.SCORE_COLOUR_MAP)
        ],
        "colorbar": {"title": {"text": "area"}, "thickness": 12},
        "xgap": 2,
        "ygap": 2,
        "hoverinfo": "skip",
    }
    # Plotly cannot select a heatmap cell, so a click selects the nearest invisible marker.
    text_trace = {
        "type": "scatter",
        "x": column_indices,
        "y": row_indices,
        "mode": "markers+text",
        "marker": {"opacity": 0},
        "text": [f"{areas[name]:.1f}" for name in cell_names],
        "textfont": {"color": format_colour("ink"), "size": 14},
        "customdata": cell_names,
        "hovertemplate": "%{customdata}: area %{text}<br>Click to open<extra></extra>",
    }
    return _build_figure(
        [heatmap_trace, text_trace],
        xaxis=_build_category_axis(is_dark, *x_axis),
        yaxis=_build_category_axis(is_dark, *y_axis),
        hovermode="closest",
        hoverdistance=-1,
        showlegend=False,
    )


def _build_category_axis(is_dark: bool, title: str, values: Sequence[float]) -> dict[str, Any]:
    return _build_axis(
        is_dark,
        title,
        tickvals=list(range(len(values))),
        ticktext=[f"{value:g}" for value in values],
        range=[-0.5, len(values) - 0.5],
        showgrid=False,
    )


def _build_axis(is_dark: bool, title: str, **properties: Any) -> dict[str, Any]:
    font = {"color": _format_colour(is_dark, "muted"), "size": 13}
    return {
        "title": {"text": title, "font": font, "standoff": 12},
        "tickfont": font,
        "zeroline": False,
        "fixedrange": True,
        "automargin": True,
        **properties,
    }


def _build_figure(traces: list[Any], **layout: Any) -> go.Figure:
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"size": 13}}
    default_layout = {"height": 340, "margin": {"l": 56, "r": 8, "t": 8, "b": 0}, "legend": legend}
    return go.Figure(traces, default_layout | {"uirevision": "kept"} | layout)
