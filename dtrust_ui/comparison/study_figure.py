"""A `Study` as a printed grid of learning curves, with one panel per data set."""

import re
from collections.abc import Mapping
from functools import partial

import numpy as np

from dtrust_core.experiments import Study, Summary
from dtrust_core.experiments.summary import CONFIDENCE_LEVEL
from dtrust_core.worker_pool import Priority
from dtrust_ui.animation import theme
from dtrust_ui.animation.layers import build_areas, build_curves, build_panel, build_points
from dtrust_ui.animation.model import Animation, Axis, Layer, Panel, Style
from dtrust_ui.renderers.matplotlib.content import SIZES, FigureContent
from dtrust_ui.renderers.matplotlib.encoding import encode_image
from dtrust_ui.workers import FIGURE_SECONDS, run_within_quota

MARKERS_PER_CURVE = 4  # they identify the curves without colour


def encode_study_figure(study: Study, record: Mapping[str, str], file_format: str) -> bytes:
    """Return the figure as "pdf", "svg" or "png", with the settings and versions of `record`."""
    summaries = study.summaries.values()
    names = [
        name for name in next(iter(summaries)).experiment.variants if name in study.totals.index
    ]
    line_styles = theme.assign_line_styles(names)
    styles = {
        name: Style(
            theme.SHAPES[index % len(theme.SHAPES)],
            fill=line_styles[name].colour * (index // len(theme.SHAPES) % 2 == 0),
            stroke=line_styles[name].colour,
            radius=3.5,
        )
        for index, name in enumerate(names)
    }
    panels = [_build_curves_panel(title, each, styles) for title, each in study.summaries.items()]
    legend = [(_escape_scripts(name), style) for name, style in styles.items()]
    seed_counts = " or ".join(map(str, sorted({len(summary.seeds) for summary in summaries})))
    source = (
        "One seed, so no intervals."
        if seed_counts == "1"
        else f"Means and {CONFIDENCE_LEVEL:.0%} intervals over {seed_counts} seeds."
    )
    source += f" {record['settings']}. {record['versions']}."
    content = FigureContent(Animation(panels, [""], legend=legend), _escape_scripts(source))
    size = SIZES["page" if len(panels) > 1 else "column"]
    encode = partial(encode_image, content, file_format, size)
    return run_within_quota(encode, Priority.LOW, FIGURE_SECONDS)


def _build_curves_panel(title: str, summary: Summary, styles: Mapping[str, Style]) -> Panel:
    x, curves = summary.query_counts, {name: summary.compute_mean_curve(name) for name in styles}
    layers: list[Layer] = [
        build_areas("", x, curve.high, styles[name].stroke, curve.low, opacity=0.12)
        for name, curve in curves.items()
        if len(summary.seeds) > 1
    ]
    for index, (name, curve) in enumerate(curves.items()):
        # Each curve's markers are offset, so that they do not cover those of another.
        fractions = (np.arange(MARKERS_PER_CURVE) + (index + 0.5) / len(curves)) / MARKERS_PER_CURVE
        marker_x = fractions * x[-1]
        marker_xy = np.column_stack([marker_x, np.interp(marker_x, x, curve.mean)])
        layers += [
            build_curves("", x, curve.mean, styles[name].stroke, 1.6, name == summary.baseline),
            build_points("", marker_xy, styles[name]),
        ]
    low, high = np.nanmin(list(curves.values())), np.nanmax(list(curves.values()))
    padding = max(0.03 * (high - low), 0.5)
    axes = Axis("queries"), Axis(f"test {summary.metric_name}, %")
    extent = 0, float(x[-1]), low - padding, high + padding
    return build_panel("", extent, layers, axes, _escape_scripts(title), aspect=1.3)


def _escape_scripts(text: str) -> str:
    """Insert a word joiner where the renderer would start a subscript or a superscript."""
    return re.sub(r"(?:(?<=\b\w_)|(?<=\bUN_))(?=[^\W_]{1,4}\b)|(?<=[_^])(?=\{)", "\u2060", text)
