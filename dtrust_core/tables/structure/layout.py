"""Build a `Table` from rows of strings, with a note on every line that is left out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, tee
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtrust_core.tables import headings, limits, literals, writing
from dtrust_core.tables.structure import footer, headers, orange
from dtrust_core.tables.structure.rows import (
    SAMPLE_SIZE,
    Row,
    are_numbers,
    collect_columns,
    get_column,
)
from dtrust_core.tables.table import Declarations, Kind, Table
from dtrust_core.validation import InputError

type SkippedLines = dict[str, list[int]]  # line numbers, by what the lines are


class RowOptions(NamedTuple):
    """See `read_table`."""

    header_line: int | None = None
    last_line: int | None = None
    keep_blank_rows: bool = False


def build_table(rows: Iterable[Row], options: RowOptions) -> Table:
    first_line, last_line = options.header_line or 0, options.last_line or np.inf
    rows, preview = tee(row for row in rows if first_line <= row.line <= last_line)
    sample = list(islice((row for row in preview if row.values), SAMPLE_SIZE))
    del preview  # or `tee` would keep every row for it
    if not sample or first_line not in (0, sample[0].line):
        raise InputError(
            f"header_line is {first_line}, a blank line." if sample else "The file is empty."
        )
    skipped: SkippedLines = defaultdict(list)
    header, start, declarations = _split_header(sample, options.header_line, skipped)
    body, width = sample[start:], len(header) or _find_width(sample[start:])
    rows = (row for row in rows if start == 0 or row.line > sample[start - 1].line)
    # With one or two columns, one missing value makes a row blank, unless many such are spacing.
    is_narrow = width <= 2 and sample[-1].line - sample[0].line < 1.5 * len(sample)
    keeps_blanks = options.keep_blank_rows or is_narrow or headings.is_download(header)
    ragged: list[Row] = []
    rows = _fit_rows(
        _filter_blank_rows(rows, width, keeps_blanks), body, header, width, skipped, ragged
    )
    cells, lines = collect_columns(
        rows, width, min(sum(map(bool, map(headings.get_role, header))), 100)
    )
    names = header or [f"column {number}" for number in range(1, width + 1)]
    table = Table(
        names, list(map(writing.unescape_formulas, cells)), lines, declarations=declarations
    )
    if len(table) and options.last_line is None:
        table = _remove_footer(table, skipped)
    if ragged and (row := ragged[0]).line in table.line_numbers:
        raise InputError(
            f"Line {row.line} has {len(row.cells)} cells, but the table has {width} columns. "
            "Keep the separators around blank cells, and quote cells that hold a separator."
        )
    notes = [
        f"Skipped line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:10]))}"
        f"{f' and {len(lines) - 10:,} more' * (len(lines) > 10)}: {what}."
        for what, lines in skipped.items()
        if lines
    ] + ([] if header else ["The file has no header, so its columns are numbered."])
    return _trim_columns(replace(table, notes=tuple(notes)), bool(header))


def _split_header(
    sample: list[Row], header_line: int | None, skipped: SkippedLines
) -> tuple[list[str], int, Declarations]:
    """Return the headings ([] without a header), the first data row's index and declared kinds."""
    for index, row in enumerate(sample[:10]):
        if headings.is_download(row.cells) and header_line in (None, row.line):
            return writing.unescape_formulas(pa.array(row.cells)).to_pylist(), index + 1, {}
    limits.check_shape(1, width := _find_width(sample))
    is_known = header_line or (header_line is None and orange.parse_header(sample)[1] > 1)
    index, has_header = (
        (0, True) if is_known else headers.find_header(sample, width, header_line != 0)
    )
    skipped["text above the table"] = titles = [row.line for row in sample[:index]]
    if not has_header:
        return [], index, {}
    header, size, declarations = orange.parse_header(sample[index:])
    start, line = index + size, sample[index].line
    while start + 1 < len(sample) and headers.is_subheader(sample[start], sample[start + 1 :]):
        skipped["units or descriptions under the header"].append(sample[start].line)
        start += 1
    if titles[-1:] == [line - 1] and len(sample[index - 1].values) > 1:
        own, header = header, headers.join_group_headings(sample[index - 1], header)
        titles[:] = titles if header == own else titles[:-1]
    header = writing.unescape_formulas(pa.array(header)).to_pylist()
    return _fit_header(Row(line, header), sample[start:]), start, declarations


def _find_width(rows: list[Row]) -> int:
    """Return the commonest width, or one more if several rows go on to a label."""
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda width: (width > 1, widths[width], width))
    longer = [row for row in rows if len(row.cells) == width + 1 and row.cells[-1].strip()]
    last_column = get_column([row for row in rows if len(row.cells) == width], width - 1)
    end_in_labels = all(
        literals.is_number(row.cells[-2]) and literals.is_word(row.cells[-1]) for row in longer
    )
    return width + (len(longer) > 1 and end_in_labels and are_numbers(last_column))


def _fit_header(row: Row, body: list[Row]) -> list[str]:
    """Return one heading per column of `body`."""
    header, width = row.cells, _find_width(body or [row])
    if header[0].strip() == "#" and len(header) == width + 1:  # a comment, as NumPy writes it
        return header[1:]
    if len(header) == width - 1:
        first, last = get_column(body, 0), get_column(body, width - 1)
        if not any(last) or (any(map(literals.has_fraction, first)) and not are_numbers(last)):
            return [*header, ""]
        # R writes no heading over row names. Unquoted decimal commas also widen the rows.
        has_points = any("." in cell for other in body for cell in other.cells)
        if not are_numbers(first) or len(set(first)) == len(first) or has_points:
            return ["", *header]
    if len(header) < width or any(map(str.strip, header[width + 1 :])):
        raise InputError(
            f"The header on line {row.line} has {len(header)} cells, but most rows have {width}. "
            "Correct it, or set the header line (--header-line) or the separator (--separator)."
        )
    return header[: width + any(map(str.strip, header[width:]))]


def _filter_blank_rows(rows: Iterable[Row], width: int, keeps_blanks: bool) -> Iterator[Row]:
    """Drop blank rows, except with `keeps_blanks` those that a row with values follows.

    An empty line is a blank row only in a table of one column. There, "" is always a row.
    """
    pending: list[Row] = []
    for row in rows:
        if any(map(str.strip, row.cells)) or (row.cells == [""] and width == 1 and keeps_blanks):
            yield from (*pending, row)
            pending.clear()
        elif keeps_blanks and (len(row.cells) > 1 or width == 1):
            pending.append(Row(row.line, [""] * width))


def _fit_rows(
    rows: Iterable[Row],
    sample: list[Row],
    header: list[str],
    width: int,
    skipped: SkippedLines,
    ragged: list[Row],
) -> Iterator[Row]:
    """Yield rows of `width` cells. Those that only a footer may hold are also put in `ragged`."""
    full_rows = [row for row in sample if len(row.cells) == width]
    may_omit_label = not any(map(literals.has_fraction, get_column(full_rows, width - 1)))
    labels = {*get_column(full_rows, width - 1)} - {*get_column(full_rows, width - 2)}
    starts_numeric, ends_numeric = (are_numbers(get_column(sample, i)) for i in (0, width - 2))
    others = [row for row in sample if row.cells[1:] != header[1:]]
    is_header_unique = width > 1 and any(
        literals.is_word(h) and h not in get_column(others, i) for i, h in enumerate(header)
    )
    for line, cells in rows:
        is_comment = cells[0].startswith(("#", "```")) and not any(map(literals.is_number, cells))
        if is_comment and (
            cells == ["```"]
            or len(cells) < width - 1
            or (starts_numeric and literals.is_word(cells[0]))
        ):
            skipped["comments"].append(line)
        elif (
            cells[-1:] == header[-1:]
            and is_header_unique
            and [cells[0].lstrip("\ufeff"), *cells[1:]] == header
        ):
            skipped["copies of the header"].append(line)
        elif len(cells) == width:
            yield Row(line, cells)
        else:
            # If a cell further left were the missing one, the label would have moved up.
            has_moved = cells[-1].strip() in labels or (
                ends_numeric and literals.is_word(cells[-1])
            )
            omits_label = len(cells) == width - 1 and may_omit_label and not has_moved
            if not omits_label and (len(cells) < width or any(map(str.strip, cells[width:]))):
                ragged.append(Row(line, cells))
            yield Row(line, (cells + [""] * width)[:width])
        if len(ragged) > footer.MAX_FOOTER_ROWS:  # so the first is an error, whatever follows
            return


def _remove_footer(table: Table, skipped: SkippedLines) -> Table:
    is_subtotal = footer.find_subtotals(table) & (not headings.is_download(table.header))
    skipped["subtotals"] = table.line_numbers[is_subtotal].tolist()
    start = footer.FooterFinder(table := table.select_rows(~is_subtotal)).find_start()
    skipped["a summary or a footnote (--last-line)"] = table.line_numbers[start:].tolist()
    return table.select_rows(np.arange(len(table)) < start)


def _trim_columns(table: Table, has_header: bool) -> Table:
    """Drop blank last columns without a heading, and declare a second table beside this one."""
    counts = [
        pc.sum(pc.not_equal(pc.utf8_trim_whitespace(column), "")).as_py() or 0
        for column in table.cells
    ]
    is_gap = [
        not count and not (has_header and heading.strip())
        for count, heading in zip(counts, table.header, strict=True)
    ]
    width = max((index + 1 for index, gap in enumerate(is_gap) if not gap), default=0)
    first_gap = next(
        (index for index in range(1, width) if is_gap[index] > is_gap[index - 1]), width
    )
    beside = [
        i for i in range(first_gap, width) if counts[i] and not headings.get_role(table.header[i])
    ]
    is_second_table = len(beside) > 1 and all(counts[index] * 2 < len(table) for index in beside)
    ignored = dict.fromkeys(
        range(first_gap, beside[-1] + 1) if is_second_table else (),
        (Kind.IGNORED, "a smaller table beside the data"),
    )
    return replace(
        table,
        header=table.header[:width],
        cells=table.cells[:width],
        declarations=table.declarations | ignored,
    )
