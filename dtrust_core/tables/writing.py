"""Write CSV in which no text runs as a spreadsheet formula. Reading reverses that exactly."""

import csv
import io

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dtrust_core.tables.table import Table

# Leading apostrophes count, so that text which only looks escaped also comes back unchanged.
FORMULA = r"^'*(\s*[=+\-@]|[\t\r])"
SIGNED_NUMBER = r"^ *[+-][\d.,]*(\d[eE][+-]?\d+)? *$"
BYTES_PER_BATCH = 2**24  # of cells that are formatted at a time


def write_csv(source: Table | pd.DataFrame) -> bytes:
    """Write `source` without an index. A formula gets a leading apostrophe."""
    if not isinstance(source, Table):
        cells = [pa.array(each.astype("string"), pa.string()) for _, each in source.items()]
        source = Table(list(map(str, source.columns)), cells, source.index.to_numpy())
    # Without a byte-order mark, Excel garbles accents.
    stream = io.TextIOWrapper(file := io.BytesIO(), "utf-8-sig", newline="", write_through=True)
    # Semicolons go with decimal commas, in a spreadsheet and when the file is read again.
    writer = csv.writer(stream, delimiter=";" if source.separator == ";" else ",")
    writer.writerow(_escape_formulas(pa.array(source.header, pa.string())))
    step = max(BYTES_PER_BATCH * len(source) // sum((c.nbytes for c in source.cells), 1), 1)
    for start in range(0, len(source), step):
        batch = (source.format_cells(column[start : start + step]) for column in source.cells)
        writer.writerows(zip(*map(_escape_formulas, batch), strict=True))
    return file.getvalue()


def unescape_formulas(cells: pa.Array) -> pa.Array:
    if not pc.any(is_marked := pc.starts_with(cells, "'")).as_py():
        return cells
    rest = pc.utf8_slice_codeunits(cells, 1)
    return pc.if_else(pc.and_(is_marked, _is_formula(rest)), rest, cells)


def _escape_formulas(cells: pa.Array) -> list[str | None]:
    return pc.if_else(
        _is_formula(cells), pc.utf8_replace_slice(cells, 0, 0, "'"), cells
    ).to_pylist()


def _is_formula(cells: pa.Array) -> pa.Array:
    return pc.and_not(
        pc.match_substring_regex(cells, FORMULA), pc.match_substring_regex(cells, SIGNED_NUMBER)
    )
