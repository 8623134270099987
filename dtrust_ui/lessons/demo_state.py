"""A demo at given settings and a step, and the names and metrics that a lesson can use there."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from dtrust_core import InputError
from dtrust_core.quota import Quota, apply_quota
from dtrust_ui.animation.model import Panel
from dtrust_ui.controls.declarations import Control, ControlValues
from dtrust_ui.demos.common.base import Demo, DemoResult
from dtrust_ui.demos.common.runs import build_cache_key
from dtrust_ui.lessons.selection import find_layer_colours, list_panel_keys
from dtrust_ui.lessons.typesetting import format_unknown_name

type ResultBuilder = Callable[[Demo, ControlValues], DemoResult]

CHART_ASPECT, THUMBNAILS_ASPECT = 1.4, 0.5
STEP_KEY = "step"  # names the scrubber wherever a lesson file names controls


class RunSummary(NamedTuple):
    """What validation and typesetting need from a `DemoResult`, which is much larger.

    Attributes:
        metrics: By name, one value per step, or one for the whole run.
        layer_colours: A key of `theme.COLOURS` for each layer key.
        subplot_keys: The keys of the panels, without those of charts and other parts.
        aspects: The key and the width / height of each panel and chart.
    """

    metrics: Mapping[str, Any]
    step_count: int
    panel_keys: list[str]
    layer_colours: dict[str, str]
    subplot_keys: set[str]
    aspects: list[tuple[str, float]]


@dataclass(frozen=True)
class DemoState:
    """A demo with its settings, at one step of its animation, counted from 0.

    Attributes:
        build_result: Runs the demo. The dashboard passes its cache, so that it runs it only once.
    """

    demo: Demo
    settings: ControlValues
    step: int
    build_result: ResultBuilder = field(default=Demo.build, compare=False)

    def __hash__(self) -> int:
        return hash(build_cache_key(self.settings))

    @property
    def controls(self) -> dict[str, Control]:
        """The demo's controls at these settings, by key."""
        return {control.key: control for control in self.demo.form(self.settings)}

    def get_value(self, key: str) -> Any:
        """Return the value of the control `key`, or the step for `STEP_KEY`."""
        return self.step if key == STEP_KEY else self.settings.get(key)

    def replace_value(self, key: str, value: Any) -> DemoState:
        """Return a copy in which `get_value(key)` is `value`."""
        if key == STEP_KEY:
            return replace(self, step=value)
        return replace(self, settings={**self.settings, key: value})

    def compute_summary(self) -> RunSummary:
        """Run the demo, unless the summary is cached."""
        with apply_quota(Quota()):  # unlimited, because the teacher chose these settings
            return _compute_summary(replace(self, step=0), build_cache_key(self.settings))

    def compute_metric(self, name: str) -> float:
        """Return the metric `name` at this step. Raise InputError if there is no such metric."""
        metrics = self.compute_summary().metrics
        if name not in metrics:
            raise InputError(format_unknown_name("metric", name, metrics))
        return float(metrics[name][min(self.step, len(metrics[name]) - 1)])

    def check_step(self) -> None:
        """Raise InputError if the animation has no step `self.step`."""
        step_count = self.compute_summary().step_count
        if not 0 <= self.step < step_count:
            raise InputError(f"'step' must be from 0 to {step_count - 1}, got {self.step}")


@lru_cache(maxsize=1024)
def _compute_summary(state: DemoState, cache_key: str) -> RunSummary:
    """Run the demo. `cache_key` invalidates the entry when a user's strategy file changes."""
    with threadpool_limits(1):  # as in the dashboard: different rounding can change a query
        result = state.build_result(state.demo, state.settings)
    animation = result.animation
    return RunSummary(
        result.metrics,
        len(animation.captions),
        list_panel_keys(animation),
        find_layer_colours(animation.panels),
        {panel.key for panel in animation.panels},
        [(panel.key, _compute_aspect(panel)) for panel in animation.panels]
        + [(chart.key, CHART_ASPECT) for chart in animation.charts]
        + [("thumbnails", THUMBNAILS_ASPECT)] * bool(animation.thumbnail_rows),
    )


def _compute_aspect(panel: Panel) -> float:
    """Return the panel's width / height. That of a map is its extent's."""
    left, right, bottom, top = panel.extent
    return panel.aspect if panel.axes else float((right - left) / (top - bottom))
