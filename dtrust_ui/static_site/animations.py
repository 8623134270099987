"""Which animations the static site precomputes for a demo's controls, and their payloads."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from dtrust_ui.animation.model import Animation, Panel
from dtrust_ui.animation.serialization import serialize_animations
from dtrust_ui.controls.declarations import Control, ControlValues, HiddenControl, MultiSelect
from dtrust_ui.demos.common.base import BuildOptions, DemoResult
from dtrust_ui.demos.common.runs import build_cache_key
from dtrust_ui.demos.common.site_grids import SiteGrid
from dtrust_ui.demos.registry import get_demo
from dtrust_ui.lessons.selection import Selection

# Line vertices are rounded to at least this many positions across a panel. That is finer than a
# screen, and compresses to a third of the size.
MIN_LINE_RESOLUTION = 2048
MIN_VALUE_COUNT = 3  # of a varied control
HANDLE_WEIGHT = 2  # a handle's slider gets this many times the values of another control


class RunSpec(NamedTuple):
    """The inputs of one call of `Demo.build`.

    Attributes:
        page_name: A key of `DEMOS` or `FIGURES`.
        step: The only step to build, or None for all.
    """

    page_name: str
    settings: ControlValues
    step: int | None = None

    @property
    def key(self) -> str:
        return f"{self.page_name} {self.step} {build_cache_key(self.settings)}"

    def build_result(self) -> DemoResult:
        with threadpool_limits(1):  # as for the metrics that lessons quote, so rounding agrees
            return get_demo(self.page_name).build(self.settings, BuildOptions(self.step))


class AnimationSpec(NamedTuple):
    """The inputs of one animation file."""

    run: RunSpec
    selection: Selection = Selection()

    @property
    def key(self) -> str:
        return f"{self.run.key} {self.selection}"

    def serialize(self, result: DemoResult) -> bytes:
        """Return the file's content for `result`, which is that of `run`."""
        animation = self.selection(result).animation
        rounded_layers: dict[Any, Any] = {}  # so that a layer that panels share remains shared
        panels = [_round_lines(panel, rounded_layers) for panel in animation.panels]
        return serialize_animations(replace(animation, panels=panels, pointer_mode=""), level=6)


def _round_lines(panel: Panel, rounded_layers: dict[Any, Any]) -> Panel:
    """Round a map's vertices to multiples of a power of two. A plot's scales may be logarithmic."""
    if panel.axes:
        return panel
    left, right, *_ = panel.extent
    spacing = np.float32(2 ** np.floor(np.log2((right - left) / MIN_LINE_RESOLUTION)))
    lines = [
        rounded_layers.setdefault(line, replace(line, xy=np.round(line.xy / spacing) * spacing))
        for line in panel.lines
    ]
    return replace(panel, lines=lines)


def list_handle_keys(animation: Animation) -> list[str]:
    """Return the keys of the sliders that the handles of `animation` set."""
    handles = [handle for panel in animation.panels for handle in panel.handles]
    return [*dict.fromkeys(key for each in handles for key in (each.x_key, each.y_key) if key)]


def sample_values(
    controls: Sequence[Control], values: ControlValues, handle_keys: Sequence[str], max_count: int
) -> dict[str, list[Any]]:
    """Return evenly spaced values of each of `controls`, which include its one in `values`.

    They have at most `max_count` combinations, or else `MIN_VALUE_COUNT` values each.
    """
    options = {
        control.key: control.list_values()
        for control in controls
        if not isinstance(control, HiddenControl | MultiSelect)
    }
    counts = {key: min(MIN_VALUE_COUNT, len(each)) for key, each in options.items()}
    while keys := [
        key
        for key, count in counts.items()
        if count < len(options[key]) and prod(counts.values()) // count * (count + 1) <= max_count
    ]:
        key = min(keys, key=lambda key: counts[key] / (HANDLE_WEIGHT if key in handle_keys else 1))
        counts[key] += 1
    return {key: _sample_options(options[key], values[key], counts[key]) for key in options}


def _sample_options(options: list[Any], value: Any, count: int) -> list[Any]:
    """Return `count` evenly spaced `options`, with the one nearest to `value` replaced by it."""
    options = options if value in options else sorted([*options, value])
    indices = np.linspace(0, len(options) - 1, count).round().astype(int)
    indices[np.abs(indices - options.index(value)).argmin()] = options.index(value)
    return [options[index] for index in indices]


def add_grid(specs: list[AnimationSpec], grid: SiteGrid, spec: AnimationSpec) -> Mapping[str, Any]:
    """Append to `specs` a copy of `spec` for each run of `grid`. Return a `Grid` of site.js."""
    form, first_index = get_demo(spec.run.page_name).form, len(specs)
    specs += [
        spec._replace(run=spec.run._replace(settings=settings))
        for settings in grid.list_combinations(form)
    ]
    return {
        "name": grid.name,
        "label": grid.label or grid.name,
        "controls": grid.build_control_specs(form),
        "first_index": first_index,
    }
