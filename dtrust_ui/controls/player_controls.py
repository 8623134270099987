"""The controls inside the player, in the format of frontend/controls.js."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from dtrust_core import InputError
from dtrust_ui.controls.declarations import (
    Choice,
    Control,
    ControlValues,
    Form,
    SelectSlider,
    Slider,
)
from dtrust_ui.controls.url import apply_change


def build_control_specs(
    form: Form,
    values: ControlValues,
    visible_keys: Collection[str] | None = None,
    handle_keys: Collection[str] = (),
) -> list[dict[str, Any]]:
    """Return the specs of the controls in `visible_keys`, and hidden ones for other `handle_keys`.

    By default those outside any expander are visible, except the data menu: it must stay on the
    page when a run fails and there is no player.
    """
    controls = list(form(values))
    if visible_keys is None:
        visible_keys = [
            control.key
            for control in controls
            if control.has_widget and not control.expander_label and control.key != "data"
        ]
    return [
        build_control_spec(control, values[control.key], control.list_values())
        | {"is_hidden": control.key not in visible_keys}
        for control in controls
        if control.key in visible_keys or control.key in handle_keys
    ]


def build_control_spec(control: Control, value: Any, options: Sequence[Any]) -> dict[str, Any]:
    """Return the spec of `control`, set to `value` and offering the values in `options`."""
    if value not in options:  # a URL may give a number between two slider positions
        options = sorted([*options, value])
    is_slider = isinstance(control, Slider | SelectSlider)
    return {
        "kind": "slider" if is_slider else "menu" if isinstance(control, Choice) else "switch",
        "key": control.key,
        "is_hidden": not control.has_widget,
        "symbol": control.symbol,
        "meaning": control.description,
        "help": control.help,
        "texts": [control.format_url_value(option) for option in options],
        "labels": [] if is_slider else [control.format_value(option) for option in options],
        "text": control.format_url_value(value),
    }


def apply_player_changes(
    form: Form, values: ControlValues, url_values: Mapping[str, str]
) -> ControlValues:
    """Return `values` with the URL values that the player reports by key.

    Raises:
        InputError: If `form` has no control with one of the keys, or it rejects the value.
    """
    for key, text in url_values.items():
        control = next((control for control in form(values) if control.key == key), None)
        if control is None:
            raise InputError(f"there is no setting {key!r:.60} here")
        if not control.is_valid(value := control.parse_url_values([str(text)])):
            raise InputError(
                f"'{key}' cannot be {text!r:.60}: it takes {control.format_constraint()}"
            )
        if value != values[key]:
            values = apply_change(form, values, control, value)
    return values
