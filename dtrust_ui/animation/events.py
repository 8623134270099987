"""Validates the JSON in which the player reports pointer input."""

from typing import Any

import numpy as np

from dtrust_core import InputError
from dtrust_ui.animation.model import Extent, HandleDrag, PointerGesture

MAX_COORDINATE = 1e12


def get_field[T](message: Any, name: str, field_type: type[T]) -> T:
    """Return `message[name]`. Raise an InputError unless it exists and has type `field_type`."""
    value = message.get(name) if isinstance(message, dict) else None
    if type(value) is not field_type:
        raise InputError(f"{name} must be of type {field_type.__name__}, got {value!r:.60}")
    return value


def parse_gesture(message: Any) -> PointerGesture:
    """Parse {"path": [[x, y], ...], "view_width": number}."""
    path = [_parse_point("path", point) for point in get_field(message, "path", list) or [None]]
    return PointerGesture(np.array(path), _parse_number("view_width", message.get("view_width")))


def parse_drag(message: Any) -> HandleDrag:
    """Parse {"key": text, "point_index": index, "xy": [x, y]}."""
    key, point_index = get_field(message, "key", str), get_field(message, "point_index", int)
    if point_index < 0:
        raise InputError(f"point_index must be at least 0, got {point_index}")
    return HandleDrag(key, point_index, *_parse_point("xy", message.get("xy")))


def parse_extent(message: Any) -> Extent:
    """Parse {"x": [low, high], "y": [low, high]}."""
    x, y = (_parse_point(name, get_field(message, name, list)) for name in "xy")
    if not min(x[1] - x[0], y[1] - y[0]) > 1 / MAX_COORDINATE:
        raise InputError(f"x and y must be increasing pairs, got {x} and {y}")
    return *x, *y


def _parse_point(name: str, point: Any) -> tuple[float, float]:
    match point:
        case [x, y]:
            return _parse_number(name, x), _parse_number(name, y)
    raise InputError(f"a point of {name} must be [x, y], got {point!r:.60}")


def _parse_number(name: str, value: Any) -> float:
    if type(value) not in (int, float) or not abs(value) <= MAX_COORDINATE:
        raise InputError(f"{name} must hold numbers within ±{MAX_COORDINATE:g}, got {value!r:.60}")
    return float(value)
