"""The part of a demo's animation that one lesson screen shows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import isnan
from typing import Any

from dtrust_ui.animation.model import (
    Animation,
    HeatmapLayer,
    Layer,
    LineLayer,
    Panel,
    ScatterLayer,
    TextLayer,
    format_number,
)
from dtrust_ui.demos.common.base import DemoResult

# The keys in `panels` for the parts of an animation that are not subplots, with their fields.
PART_FIELDS = {"card": "cards", "strip": "strip_plot", "thumbnails": "thumbnail_rows"}


@dataclass(frozen=True)
class Selection:
    """A pure function from a result to the result that a screen shows. It is hashable.

    Attributes:
        panel_keys: The panels, charts and parts to show, in order; or None for all.
        layer_keys: The keyed layers to show, or None for all.
        hidden_layer_keys: Layers to omit even so.
        metric_names: The metrics to add as `Animation.readouts`; see `build_readouts`.
        shows_outcome: If False, omit what reveals later steps, unless `panel_keys` names it.
    """

    panel_keys: tuple[str, ...] | None = None
    layer_keys: tuple[str, ...] | None = None
    hidden_layer_keys: tuple[str, ...] = ()
    metric_names: tuple[str, ...] = ()
    shows_outcome: bool = True

    def __call__(self, result: DemoResult) -> DemoResult:
        animation = result.animation
        if not self.shows_outcome:
            charts = animation.charts if self.panel_keys else ()
            animation = replace(animation.hide_outcome(), charts=charts)
        if self.panel_keys:
            animation = _select_panels(animation, self.panel_keys)
        panels = [self._select_layers(panel) for panel in animation.panels]
        readouts = build_readouts(result, self.metric_names)
        return replace(result, animation=replace(animation, panels=panels, readouts=readouts))

    def is_layer_visible(self, key: str) -> bool:
        is_selected = self.layer_keys is None or key in self.layer_keys
        return not key or (is_selected and key not in self.hidden_layer_keys)

    def _select_layers(self, panel: Panel) -> Panel:
        def filter_layers[L: Layer](layers: Sequence[L]) -> list[L]:
            return [layer for layer in layers if self.is_layer_visible(layer.key)]

        return replace(
            panel,
            heatmap=panel.heatmap if self.is_layer_visible(_get_key(panel.heatmap)) else None,
            lines=filter_layers(panel.lines),
            scatters=filter_layers(panel.scatters),
            texts=filter_layers(panel.texts),
            handles=filter_layers(panel.handles),
        )


def _get_key(layer: Layer | None) -> str:
    return layer.key if layer else ""


def _select_panels(animation: Animation, keys: Sequence[str]) -> Animation:
    panels = [panel for key in keys for panel in animation.panels if panel.key == key]
    new_indices: dict[int | None, int] = {
        animation.panels.index(panel): index for index, panel in enumerate(panels)
    }

    def reindex(items: Sequence[Any]) -> list[Any]:
        return [replace(item, panel_index=new_indices.get(item.panel_index)) for item in items]

    charts = [chart for key in keys for chart in animation.charts if chart.key == key]
    return replace(
        animation,
        panels=panels,
        charts=[replace(chart, series=reindex(chart.series)) for chart in charts],
        cards=animation.cards if "card" in keys else (),
        bar_chart=animation.bar_chart if "card" in keys else None,
        strip_plot=animation.strip_plot if "strip" in keys else None,
        thumbnail_rows=reindex(animation.thumbnail_rows) if "thumbnails" in keys else (),
    )


def build_readouts(result: DemoResult, metric_names: Sequence[str]) -> dict[str, list[str]]:
    """Format metrics by step. The name "(NAME)" puts a negative value of NAME in parentheses.

    A preview that shows one step of a run has the last value of each metric.
    """
    step_count = len(result.animation.captions)
    return {
        name: [
            format_metric(value, is_operand=name.startswith("("))
            for value in list(result.metrics[name.strip("()")])[-step_count:]
        ]
        for name in metric_names
        if name.strip("()") in result.metrics
    }


def format_metric(value: float, is_operand: bool = False) -> str:
    """Format `value`. With `is_operand`, parenthesise a negative one, as in "3 − (−2)"."""
    if isnan(value):
        return "?"
    text = format_number(abs(float(value)))
    if value >= 0 or text == "0":
        return text
    return f"(−{text})" if is_operand else f"−{text}"


def list_panel_keys(animation: Animation) -> list[str]:
    """Return the keys that `Selection.panel_keys` can name."""
    keys = [panel.key for panel in animation.panels] + [chart.key for chart in animation.charts]
    keys += [key for key, field_name in PART_FIELDS.items() if getattr(animation, field_name)]
    return list(dict.fromkeys(filter(None, keys)))


def find_layer_colours(panels: Sequence[Panel]) -> dict[str, str]:
    """Return the colour of each layer key: that of its first layer, or ink for several classes."""
    colours_by_key: dict[str, list[str]] = {}
    for layer in _iterate_layers(panels):
        if layer.key:
            colours_by_key.setdefault(layer.key, []).append(_get_layer_colour(layer))
    return {
        key: "ink" if len({name for name in colours if "class" in name}) > 1 else colours[0]
        for key, colours in colours_by_key.items()
    }


def _iterate_layers(panels: Sequence[Panel]) -> Iterator[Layer]:
    for field_name in ("lines", "scatters", "texts"):
        for panel in panels:
            yield from getattr(panel, field_name)
    yield from (panel.heatmap for panel in panels if panel.heatmap)
    yield from (handle for panel in panels for handle in panel.handles)


def _get_layer_colour(layer: Layer) -> str:
    """Return a key of `theme.COLOURS`. A pale shade of a class gives the class's own colour."""
    match layer:
        case LineLayer(style=style) | ScatterLayer(style=style):
            has_fill = style.fill not in ("", "paper", "shade")
            colour = style.fill if has_fill else style.stroke or "muted"
        case TextLayer():
            colour = layer.colour
        case HeatmapLayer():
            class_colours = {name[-1] for name in layer.colours if name[-1].isdigit()}
            colour = "ink" if len(class_colours) > 1 else layer.colours[-1]
        case _:
            colour = "accent"
    return colour.replace("wash", "class").replace("tint", "class")
