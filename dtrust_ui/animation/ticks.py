"""Round tick values and their labels, so that all renderers draw the same axes."""

import math
from dataclasses import replace
from functools import lru_cache

from dtrust_ui.animation.model import Axis, Panel

type Ticks = tuple[tuple[float, str], ...]

MAX_INTERVALS = 8
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
TOLERANCE = 1e-6  # a limit that is round up to a floating-point error gets its tick


def fill_ticks(panel: Panel) -> Panel:
    """Return `panel` with round ticks on each axis that has none."""
    if panel.axes is None:
        return panel
    x_axis, y_axis = (
        replace(axis, ticks=compute_ticks(axis, *limits)) if axis.ticks is None else axis
        for axis, limits in zip(panel.axes, (panel.extent[:2], panel.extent[2:]), strict=True)
    )
    return replace(panel, axes=(x_axis, y_axis))


def compute_ticks(
    axis: Axis, low: float, high: float, max_intervals: int = MAX_INTERVALS, min_spacing: float = 0
) -> Ticks:
    """Return round values from `low` to `high`, with their labels."""
    low, high = sorted((float(low), float(high)))
    return _compute_ticks(axis.scale, axis.is_percent, low, high, max_intervals, min_spacing)


@lru_cache(maxsize=512)
def _compute_ticks(
    scale: str, is_percent: bool, low: float, high: float, max_intervals: int, min_spacing: float
) -> Ticks:
    if not (math.isfinite(high - low) and low < high) or (scale == "log" and low <= 0):
        raise ValueError(f"a {scale} axis needs a valid range, got low={low}, high={high}")
    if scale == "log" and high / low >= 8:
        values = _compute_log_values(low, high, max_intervals)
    elif scale == "sqrt" and low >= 0:
        roots = _compute_linear_values(low**0.5, high**0.5, max_intervals, 0)
        values = [root**2 for root in roots]
    else:
        values = _compute_linear_values(low, high, max_intervals, min_spacing)
    return tuple((value, _format_tick(value, is_percent)) for value in values)


def _compute_linear_values(
    low: float, high: float, max_intervals: int, min_spacing: float
) -> list[float]:
    min_spacing = max((high - low) / max_intervals, min_spacing) * (1 - TOLERANCE)
    power = 10.0 ** math.floor(math.log10(min_spacing))
    spacing = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= min_spacing)
    first, last = math.ceil(low / spacing - TOLERANCE), math.floor(high / spacing + TOLERANCE)
    return [index * spacing for index in range(first, last + 1)]


def _compute_log_values(low: float, high: float, max_intervals: int) -> list[float]:
    start, end = math.log10(low), math.log10(high)
    if end - start >= 2 - TOLERANCE:
        return [10.0**power for power in _compute_linear_values(start, end, max_intervals, 1)]
    factors = (1, 2, 5) if 3 * (end - start) <= max_intervals else (1, 3)
    powers = range(math.floor(start), math.ceil(end) + 1)
    values = (factor * 10.0**power for power in powers for factor in factors)
    return [value for value in values if low * (1 - TOLERANCE) <= value <= high * (1 + TOLERANCE)]


def _format_tick(value: float, is_percent: bool) -> str:
    if is_percent:
        return _format_tick(100 * value, False) + "%"
    if value == 0 or 1e-3 * (1 - TOLERANCE) <= abs(value) < 1e5:
        return f"{value:.10g}".replace("-", "−")
    mantissa, exponent = f"{value:.9e}".split("e")
    prefix = {1.0: "", -1.0: "−"}.get(float(mantissa), f"{float(mantissa):.10g}×".replace("-", "−"))
    return f"{prefix}10{str(int(exponent)).translate(SUPERSCRIPTS)}"
