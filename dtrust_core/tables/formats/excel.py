"""One sheet of an Excel workbook, read by calamine."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from zipfile import BadZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from dtrust_core.tables.formats import parquet, xlsx
from dtrust_core.tables.structure import layout, rows
from dtrust_core.tables.table import Kind, Table
from dtrust_core.validation import InputError, quote_list, quote_text

SIGNATURES = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # .xlsx and .xls


def read_excel(
    data: bytes, name: str | None, options: layout.RowOptions, decimal: str | None
) -> Table:
    """Read the sheet `name`, or else the one with the data. Numbers get the mark `decimal`."""
    workbook = open_workbook(data)
    names = workbook.sheet_names
    if name is not None and name not in names:
        raise InputError(f"There is no sheet {quote_text(name)}, only {quote_list(names)}.")
    visible = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = (_load_sheet(data, workbook, each) for each in ([name] if name else visible or names))
    sheet, stray_cells = next(sheets)
    # The first sheet is the data, unless it is notes: no numbers, and far shorter than another.
    while sum(
        float in map(type, row) or int in map(type, row)
        for row in sheet.to_python(nrows=rows.SAMPLE_SIZE)
    ) <= 2 and (
        longer := next((each for each in sheets if each[0].height > 3 * sheet.height), None)
    ):
        sheet, stray_cells = longer
    duration_columns: set[int] = set()
    table = layout.build_table(_iter_rows(sheet, decimal or ".", duration_columns), options)
    notes = (
        *[f"Read the sheet {quote_text(sheet.name)} (--sheet), of {quote_list(names)}."]
        * (len(names) > 1),
        *[f"Skipped cells far outside the table: {quote_list(stray_cells)}."] * bool(stray_cells),
    )
    durations = dict.fromkeys(duration_columns, (Kind.NUMBER, "durations, read in seconds"))
    return replace(table, notes=notes + table.notes, declarations=durations | table.declarations)


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except (CalamineError, BadZipFile, zlib.error, SyntaxError, RuntimeError, LookupError) as error:
        raise InputError(f"The file is not a readable Excel workbook: {error}.") from error


@_translate_errors()
def open_workbook(data: bytes) -> CalamineWorkbook:
    xlsx.check_archive(data)
    return CalamineWorkbook.from_filelike(io.BytesIO(data))


@_translate_errors()
def _load_sheet(
    data: bytes, workbook: CalamineWorkbook, name: str
) -> tuple[CalamineSheet, list[str]]:
    """Return the sheet, and the references of the stray cells that were left out."""
    trimmed, stray_cells = xlsx.remove_stray_cells(data, name)
    source = open_workbook(trimmed) if stray_cells else workbook
    return source.get_sheet_by_name(name, load_merged_cells=True), stray_cells


def _iter_rows(
    sheet: CalamineSheet, decimal: str, duration_columns: set[int]
) -> Iterator[rows.Row]:
    """Yield the rows, with merged cells filled, and add to `duration_columns` on the way."""
    offset, ranges = (sheet.start or (0, 0))[1], sorted(sheet.merged_cell_ranges, reverse=True)
    merged: dict[int, tuple[int, object]] = {}  # by column: a merge's last row and its value
    for index, row in enumerate(sheet.iter_rows() if sheet.height else ()):
        values = dict(enumerate(row[-sheet.width :], offset))
        while ranges and ranges[-1][0][0] <= index:
            (_, left), (bottom, right) = ranges.pop()
            # Text that is merged across columns is a title or a heading, so it counts once.
            right = left if isinstance(value := values.get(left, ""), str) else right
            merged |= dict.fromkeys(values.keys() & range(left, right + 1), (bottom, value))
        cells = [
            *(values | {i: v for i, (bottom, v) in merged.items() if bottom >= index}).values()
        ]
        duration_columns.update(i for i, value in enumerate(cells) if type(value) is timedelta)
        yield rows.Row(index + 1, [_format_value(value, decimal) for value in cells])


def _format_value(value: object, decimal: str) -> str:
    if isinstance(value, float):  # Excel has no integers, and the label 1 must not become "1.0"
        return repr(value).removesuffix(".0").replace(".", decimal)
    return parquet.format_duration(value) if isinstance(value, timedelta) else str(value)
