"""Format a table's cells and bar charts as HTML. All text from the table is escaped."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd

from dtrust_core.tables import Table
from dtrust_core.tables.features.vectors import VECTOR
from dtrust_core.tables.headings import SETTINGS, get_role
from dtrust_core.validation import sanitise_text

STYLESHEET = Path(__file__).with_name("style.css")
PREVIEW_ROW_COUNT = 6
MAX_DISPLAYED_COLUMNS = 300
MAX_SHORT_LENGTH = 24  # in characters; a longer cell takes the full width
IMAGE_SIDE_LENGTHS = range(7, 33)


def escape_text(text: str, max_length: int = 2000) -> str:
    """Return `text` as one line of escaped HTML, truncated to `max_length` characters."""
    return escape(sanitise_text(text, max_length))


def shorten_heading(name: str) -> str:
    """Return the column name `name`, without the JSON if it is a download's settings column."""
    return SETTINGS if get_role(name) == SETTINGS else name


def format_first_rows(table: Table) -> str:
    """Return an HTML table of the first PREVIEW_ROW_COUNT rows."""
    columns = table.columns[:MAX_DISPLAYED_COLUMNS]
    rows = (
        _format_table_row(
            "td", [str(table.get_row_number(row)), *(table.get_text(name, row) for name in columns)]
        )
        for row in range(min(PREVIEW_ROW_COUNT, len(table)))
    )
    table_rows = "".join([_format_table_row("th", ["row", *map(shorten_heading, columns)]), *rows])
    return _format_scroll_region("First rows", f"<table>{table_rows}</table>", len(table.columns))


def format_row(table: Table, row: int, label_column: str | None) -> str:
    """Return a description list of `row`, long cells first, without its label or prediction."""
    names = [name for name in table.columns if get_role(name) is None and name != label_column]
    values = {name: table.get_text(name, row) for name in names[:MAX_DISPLAYED_COLUMNS]}
    is_long = {
        name: len(cell) > MAX_SHORT_LENGTH and not VECTOR.fullmatch(cell)
        for name, cell in values.items()
    }
    items = (
        f"<div{' class=own-long' if is_long[name] else ''}><dt>{escape_text(name, 60)}</dt>"
        "<dd>"
        + escape_text(" ".join(values[name].split()), 20_000 if is_long[name] else MAX_SHORT_LENGTH)
        + "</dd></div>"
        for name in sorted(values, key=lambda name: not is_long[name])
    )
    return _format_scroll_region("The row's cells", f"<dl>{''.join(items)}</dl>", len(names))


def is_image_shaped(table: Table, feature_names: Sequence[str]) -> bool:
    """Return whether the features are columns of `table` that could be a square of pixels."""
    side = math.isqrt(len(feature_names))
    return (
        side in IMAGE_SIDE_LENGTHS
        and side**2 == len(feature_names)
        and {*feature_names} <= {*table.columns}
    )


def format_row_image(table: Table, row: int, pixel_columns: Sequence[str]) -> str:
    """Return `row` as a square image of `pixel_columns`, row-major, with its maximum opaque."""
    cells = [table.get_text(name, row).replace(",", ".") for name in pixel_columns]
    values = pd.to_numeric(pd.Series(cells), errors="coerce").replace([np.inf, -np.inf], np.nan)
    opacities = ((values - values.min()) / (values.max() - values.min())).fillna(0)
    squares = "".join(f'<i style="opacity:{opacity:.2f}"></i>' for opacity in opacities)
    return (
        '<div class="own-image" role="img" aria-label="The row as an image" '
        f'style="--across:{math.isqrt(len(pixel_columns))}">{squares}</div>'
    )


def _format_table_row(tag: str, cells: Iterable[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape_text(cell, 40)}</{tag}>' for cell in cells)}</tr>"


def _format_scroll_region(title: str, html: str, column_count: int) -> str:
    hidden_count = column_count - MAX_DISPLAYED_COLUMNS
    overflow_note = f"<p>… and {hidden_count:,} more columns</p>" if hidden_count > 0 else ""
    return (
        f'<div class="own-cells" role="region" tabindex="0" aria-label="{title}">'
        f"{html}{overflow_note}</div>"
    )


def format_bar_chart(bars: Iterable[tuple[str, float, str]], title: str) -> str:
    """Return HTML for `bars`: (name, length in [0, 1], value text). Only names are escaped."""
    table_rows = (
        f"<tr><th>{escape_text(name, 36)}</th>"
        f'<td><i style="width:{length:.1%}"></i></td><td>{value_text}</td></tr>'
        for name, length, value_text in bars
    )
    table = f"<table><caption>{title}</caption>{''.join(table_rows)}</table>"
    return f'<div class="own-bars" tabindex="0">{table}</div>'
