"""Arranges panels in rows. Lengths are in points, and y is measured down from the figure's top."""

from collections.abc import Sequence
from itertools import batched
from math import ceil, inf
from typing import NamedTuple

from matplotlib.font_manager import FontProperties

from dtrust_ui.animation.model import Axis, Panel
from dtrust_ui.renderers.matplotlib.text import get_font, measure_height, measure_text, wrap_text

SMALL_FONT_SCALE = 0.88  # of ticks, legends and colour bars
MIN_BOLD_SIZE = 10  # points
# All in em.
GAP = 0.9
MIN_MAP_WIDTH, MIN_PLOT_WIDTH = 14, 16
MAX_PANEL_HEIGHT, MAX_CHART_HEIGHT, MAX_GRID_HEIGHT = 30, 9, 50
COLOURBAR_HEIGHT = 2.1  # with its ticks, without its label
MAX_STRETCH = 1.4  # of a plot's preferred aspect


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Cell(NamedTuple):
    """A panel's data area, and the horizontal interval that its title may fill."""

    panel: Panel
    box: Box
    left: float
    width: float


def get_aspect(panel: Panel) -> float:
    """Return the preferred width / height of the data area."""
    return panel.aspect if panel.axes else _get_extent_aspect(panel)


def _get_extent_aspect(panel: Panel) -> float:
    left, right, bottom, top = panel.extent
    return abs((right - left) / (top - bottom))


def get_ticks(axis: Axis) -> Sequence[tuple[float, str]]:
    return (axis.is_visible and axis.ticks) or ()


def get_title_font(em: float) -> FontProperties:
    """Return a bold font for a slide. On paper it is larger instead: a PDF then embeds one font."""
    return get_font(em, True) if em >= MIN_BOLD_SIZE else get_font(1.1 * em)


def format_title(panel: Panel, badge: str, em: float, width: float) -> str:
    return wrap_text(" · ".join(filter(None, [panel.title, badge])), get_title_font(em), width)


def format_colourbar_label(panel: Panel, em: float, width: float) -> str:
    label = panel.heatmap.colourbar_label if panel.heatmap else ""
    return wrap_text(label, get_font(SMALL_FONT_SCALE * em), width)


def compute_axis_margins(panel: Panel, em: float) -> tuple[float, float, float]:
    """Return the space that the axes need at the left, the right and the bottom."""
    if not panel.axes:
        return 0, 0, 0
    font = get_font(SMALL_FONT_SCALE * em)
    x_axis, y_axis = panel.axes
    x_label, y_label = (1.4 * em * bool(axis.is_visible and axis.label) for axis in panel.axes)
    tick_width = max((measure_text(text, font) for _, text in get_ticks(y_axis)), default=0)
    # Half of the first and of the last tick label can extend beyond the data area.
    first, *_, last = [measure_text(text, font) / 2 for _, text in get_ticks(x_axis)] * 2 or [0, 0]
    bottom = x_label + 1.6 * em * bool(get_ticks(x_axis))
    return max(tick_width + 0.6 * em + y_label, first), max(0.6 * em, last), bottom


def arrange_panels(
    panels: Sequence[Panel], area: Box, em: float, are_charts: bool = False
) -> tuple[list[Cell], float]:
    """Return the cells of `panels` in `area`, and the y at which they end.

    If `area.height` is finite, the panels are as large as fits, and centred. Otherwise a row
    holds as many as stay legible. Charts are low, and may be stretched without limit.
    """
    if not panels:
        return [], area.top
    column_counts = {ceil(len(panels) / row_count) for row_count in range(1, len(panels) + 1)}
    grids = [_arrange_grid(panels, count, area, em, are_charts) for count in sorted(column_counts)]
    grids[1:] = [grid for grid in grids[1:] if area.height < inf or _is_legible(grid[0], em)]
    if area.height == inf:
        return grids[-1]
    if are_charts:
        return [grid for grid in grids if grid is grids[0] or _is_legible(grid[0], em)][-1]
    return max(grids, key=lambda grid: min(cell.box.width * cell.box.height for cell in grid[0]))


def _is_legible(cells: Sequence[Cell], em: float) -> bool:
    return all(
        cell.box.width >= em * (MIN_PLOT_WIDTH if cell.panel.axes else MIN_MAP_WIDTH)
        for cell in cells
    )


def _arrange_grid(
    panels: Sequence[Panel], column_count: int, area: Box, em: float, are_charts: bool
) -> tuple[list[Cell], float]:
    rows, max_height = [], min(MAX_PANEL_HEIGHT, MAX_GRID_HEIGHT / ceil(len(panels) / column_count))
    for row in batched(panels, column_count, strict=False):
        margins = [compute_axis_margins(panel, em) for panel in row]
        weights = [1.0 if are_charts else get_aspect(panel) for panel in row]
        row_width = (area.width + GAP * em) * len(row) / column_count - GAP * em * len(row)
        unit = max(row_width - sum(left + right for left, right, _ in margins), em) / sum(weights)
        widths = [
            unit * weight + sum(each[:2]) for weight, each in zip(weights, margins, strict=True)
        ]
        top, bottom = (
            max(measure(panel, em, width) for panel, width in zip(row, widths, strict=True))
            for measure in (_measure_title, _measure_footer)
        )
        height = unit / min(map(get_aspect, row)) if are_charts else unit
        if are_charts or area.height == inf:
            height = min(height, em * (MAX_CHART_HEIGHT if are_charts else max_height))
        rows.append((list(zip(row, widths, margins, strict=True)), top, height, bottom))

    fixed_height = sum(top + bottom + GAP * em for _, top, _, bottom in rows) - GAP * em
    data_height = sum(height for _, _, height, _ in rows)
    factor, y = 1.0, area.top
    if area.height < inf:
        factor = min(max(area.height - fixed_height, em) / data_height, 2 if are_charts else 1)
        y += max(area.height - fixed_height - factor * data_height, 0) / 2
    cells = []
    for entries, top, height, bottom in rows:
        x = area.left + (area.width + GAP * em - sum(each[1] + GAP * em for each in entries)) / 2
        for panel, width, (left, right, _) in entries:
            aspect, max_width = get_aspect(panel), width - left - right
            has_equal_scales = abs(aspect / _get_extent_aspect(panel) - 1) < 0.01
            stretch = inf if are_charts else 1 if has_equal_scales else MAX_STRETCH
            box_width = min(max_width, factor * height * aspect * stretch)
            box = Box(x + left + (max_width - box_width) / 2, y + top, box_width, factor * height)
            cells.append(Cell(panel, box, x, width))
            x += width + GAP * em
        y += top + factor * height + bottom + GAP * em
    return cells, y - GAP * em


def _measure_title(panel: Panel, em: float, width: float) -> float:
    titles = (format_title(panel, badge, em, width) for badge in {"", *panel.badges})
    return max(measure_height(title, get_title_font(em)) for title in titles) + 0.5 * em


def _measure_footer(panel: Panel, em: float, width: float) -> float:
    label = format_colourbar_label(panel, em, width)
    height = measure_height(label, get_font(SMALL_FONT_SCALE * em))
    return compute_axis_margins(panel, em)[2] + (height + COLOURBAR_HEIGHT * em) * bool(label)
