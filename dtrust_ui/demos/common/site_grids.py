"""The runs of a static site: every combination of a few values of a demo's main controls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from dtrust_ui.controls.declarations import (
    ControlValues,
    Form,
    SelectSlider,
    Slider,
    resolve_values,
)
from dtrust_ui.controls.player_controls import build_control_spec
from dtrust_ui.controls.url import apply_change

DEFAULT_GRID_SLIDER_COUNT = 3


@dataclass(frozen=True)
class SiteGrid:
    """One option in the data menu of a published page.

    Attributes:
        name: Its value in the site's URLs, so it must not change.
        values: The values of each varied control, by key. They must include its default.
        fixed_values: The values of other controls that are not at their defaults.
        label: The menu's text, if it is not `name`.
    """

    name: str
    values: Mapping[str, Sequence[Any]]
    fixed_values: ControlValues = field(default_factory=dict)
    label: str = ""

    def list_combinations(self, form: Form) -> Sequence[ControlValues]:
        """Return the resolved values of each run. The last control varies fastest."""
        initial_values, combinations = resolve_values(form, self.fixed_values), []
        controls = {control.key: control for control in form(initial_values)}
        for row in product(*self.values.values()):
            values = initial_values
            for key, value in zip(self.values, row, strict=True):
                if value != values.get(key):
                    values = apply_change(form, values, controls[key], value)
            combinations.append(values)
        return combinations

    def build_control_specs(self, form: Form) -> list[dict[str, Any]]:
        """Return the player's spec of each varied control, limited to this grid's values."""
        initial_values = resolve_values(form, self.fixed_values)
        controls = {control.key: control for control in form(initial_values)}
        specs = (
            build_control_spec(controls[key], initial_values[key], options)
            for key, options in self.values.items()
        )
        # A menu's help may describe clicks, which a static site cannot handle.
        return [spec | {"help": ""} if spec["kind"] == "menu" else spec for spec in specs]


def build_default_grid(form: Form) -> SiteGrid:
    """Return a grid over the first visible sliders, each at its default and its quartiles."""
    values = {}
    for control in form(resolve_values(form, {})):
        if isinstance(control, Slider | SelectSlider) and not control.expander_label:
            options = control.list_values()
            quartiles = options[len(options) // 4], options[3 * len(options) // 4]
            values[control.key] = sorted({control.default, *quartiles}, key=lambda v: v or 0)
    return SiteGrid("Default", dict(list(values.items())[:DEFAULT_GRID_SLIDER_COUNT]))
