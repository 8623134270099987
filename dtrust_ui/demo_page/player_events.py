"""Maps the player's events to new control values.

An event is a JSON object with one of the keys "values" (URL values by control key), "gesture"
(a `PointerGesture`) and "drag" (a `HandleDrag`). A page and a preview apply it with the same
function, so that a released point stays where its preview showed it.
"""

from functools import partial
from typing import Any

from dtrust_core import InputError
from dtrust_ui.animation.events import get_field, parse_drag, parse_gesture
from dtrust_ui.controls.declarations import ControlValues, resolve_values
from dtrust_ui.controls.player_controls import apply_player_changes
from dtrust_ui.demos.common.base import Demo
from dtrust_ui.demos.common.user_dataset import UserDataset


def apply_event(
    demo: Demo, user_data: UserDataset | None, values: ControlValues, event: Any
) -> ControlValues:
    """Return `values` after `event`. Raise an InputError if it or its result is invalid."""
    form = partial(demo.form, user_data=user_data)
    match event:
        case {"values": _}:
            return apply_player_changes(form, values, get_field(event, "values", dict))
        case {"gesture": gesture}:
            settings = demo.settings_type.from_values(values)
            changes = demo.on_gesture(settings, user_data, parse_gesture(gesture))
        case {"drag": drag}:
            settings = demo.settings_type.from_values(values)
            changes = demo.on_drag(settings, user_data, parse_drag(drag))
        case _:
            raise InputError(f"an event must have 'values', 'gesture' or 'drag', got {event!r:.60}")
    return resolve_values(form, {**values, **changes})
