"""Undoes the drags and clicks on a demo, by restoring the control values that they changed."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dtrust_ui.controls.declarations import ControlValues
from dtrust_ui.demos.common.base import Demo
from dtrust_ui.shell.session import get_session

MAX_UNDO_DEPTH = 200


class Change(NamedTuple):
    """The values of the controls that one event changed."""

    before: ControlValues
    after: ControlValues


@dataclass
class UndoHistory:
    """A session's changes by demo, the latest last."""

    changes: dict[Demo, list[Change]] = field(default_factory=dict)


def record_change(demo: Demo, before: ControlValues, after: ControlValues) -> None:
    """Push the difference between the control values `before` and `after`, if there is any."""
    keys = [key for key in before.keys() & after.keys() if before[key] != after[key]]
    if keys and not demo.on_undo:
        changes = _get_changes(demo)
        change = Change({key: before[key] for key in keys}, {key: after[key] for key in keys})
        changes[:] = [*changes[-MAX_UNDO_DEPTH:], change]


def find_undo_values(demo: Demo, values: ControlValues) -> ControlValues:
    """Return the values that Undo would set. None remain once a reset or a link has set them."""
    if demo.on_undo:
        return demo.on_undo(demo.settings_type.from_values(values))
    changes = _get_changes(demo)
    return changes[-1].before if changes and changes[-1].after.items() <= values.items() else {}


def pop_undo_values(demo: Demo, values: ControlValues) -> ControlValues:
    """Like `find_undo_values`, and remove that change from the history."""
    if undo_values := find_undo_values(demo, values):
        del _get_changes(demo)[-1:]
    return undo_values


def _get_changes(demo: Demo) -> list[Change]:
    return get_session().get_state(UndoHistory).changes.setdefault(demo, [])
