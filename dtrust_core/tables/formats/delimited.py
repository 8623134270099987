"""Text whose cells are split by a separator or aligned with spaces, and one-column text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from dtrust_core.tables import headings, limits, literals
from dtrust_core.tables.structure import layout, rows
from dtrust_core.tables.table import Table
from dtrust_core.validation import InputError

SEPARATORS = "\t;,|"  # ties go to the first: a semicolon file is full of decimal commas
NO_SEPARATOR = "\uffff"  # a noncharacter, so each record is one cell
MAX_LINE_LENGTH = 2**22
csv.field_size_limit(max(csv.field_size_limit(), limits.DOWNLOAD_GROWTH * MAX_LINE_LENGTH))
type Dialect = dict[str, Any]  # keyword arguments of csv.reader


class QuoteError(InputError):
    """The quotes do not follow the dialect that was tried."""


def read_delimited(text: str, separator: str | None, options: layout.RowOptions) -> Table:
    """Read by RFC 4180 if the text follows it, and otherwise by the first dialect that it does."""
    download = headings.DOWNLOAD_HEADER.search(text, 0, MAX_LINE_LENGTH)
    sample = list(islice(filter(str.strip, iter_lines(text[:MAX_LINE_LENGTH])), rows.SAMPLE_SIZE))
    separator = separator or (download[1] if download else _infer_separator(sample))
    dialect = _infer_dialect(sample[:1] if download else sample, separator)
    # Some programs escape quotes by a backslash. Many write tabs or lines without ever quoting.
    dialects = [
        dialect | {"strict": True},
        *[dialect | {"strict": True, "escapechar": "\\"}] * ('\\"' in text),
        {"quoting": csv.QUOTE_NONE} if separator in "\t" + NO_SEPARATOR else dialect,
    ]
    errors = []
    for dialect in dialects:
        continuations: list[int] = []
        lines = iter_lines(text, limits.DOWNLOAD_GROWTH if download else 1)
        lines = _insert_blank_cells(lines, sample) if separator == " " else lines
        try:
            table = layout.build_table(
                _split_rows(lines, separator, dialect, continuations), options
            )
            return replace(table, separator=separator, continuation_lines=tuple(continuations))
        except QuoteError as error:
            errors.append(error)
    raise errors[0]


def iter_lines(text: str, growth: int = 1) -> Iterator[str]:
    # Blank lines and line breaks in cells are not rows, hence the margin of 5.
    limits.check_shape(max(text.count("\n"), text.count("\r")) // (5 * growth), 1)
    # StringIO would hold four bytes per character.
    stream = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    for number, line in enumerate(stream, 1):
        if len(line) > growth * MAX_LINE_LENGTH:
            raise InputError(f"Line {number} is over the limit of {MAX_LINE_LENGTH:,} characters.")
        yield line


def _split_rows(
    lines: Iterable[str],
    separator: str,
    dialect: Dialect,
    continuations: list[int],
) -> Iterator[rows.Row]:
    """Yield the records, and append the lines that continue a quoted cell to `continuations`."""
    reader, line = csv.reader(lines, delimiter=separator, **dialect), 1
    try:
        for cells in reader:
            if reader.line_num > line and (
                "strict" not in dialect or _spans_rows(cells, separator)
            ):
                raise QuoteError(
                    f"Line {line} opens a quote that swallows the rows up to line "
                    f"{reader.line_num}. Remove the quote, or close it on its own line."
                )
            continuations += range(line + 1, reader.line_num + 1)
            yield rows.Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise QuoteError(f"Line {line} opens a quote that is not closed: {error}.") from error


def _spans_rows(cells: list[str], separator: str) -> bool:
    """Whether each line of a record is a whole row with values, as between two stray quotes."""
    lines = [line.split(separator) for line in separator.join(cells).splitlines()]
    return len(cells) > 1 and all(
        len(parts) == len(cells) and (separator == "\t" or any(map(literals.is_number, parts)))
        for parts in lines
    )


def _infer_dialect(sample: list[str], separator: str) -> Dialect:
    """Cells are in single quotes if none opens a double one, and all that open one close it."""
    text, edge = "".join(sample), re.escape(separator)
    opened = re.findall(rf"(?m)(?:^|{edge}) *'(?!')", text)
    closed = re.findall(rf"(?m)(?:^|{edge}) *'(?:[^'\n]|'')+'(?= *(?:{edge}|\r?$))", text)
    is_single = 0 < len(opened) <= len(closed) and not re.search(rf'(?m)(?:^|{edge}) *"', text)
    quote = "'" if is_single else '"'
    is_padded = separator == " " or re.search(rf"{edge} {quote}(?!{quote}|{edge}|\r?\n)", text)
    return {"quotechar": quote, "skipinitialspace": bool(is_padded)}


def _infer_separator(sample: list[str]) -> str:
    """Return the separator that gives the most records one width, unless the lines are prose."""
    widths = {separator: _count_cells(sample, separator) for separator in SEPARATORS + " "}
    fits = {
        separator: max(Counter(n for n in each if n > 1).values(), default=0) / len(each)
        for separator, each in widths.items()
    }
    best, text = max(SEPARATORS, key=fits.__getitem__), "".join(sample)
    is_aligned = sum("  " in line or "\t\t" in line for line in sample) * 2 > len(sample)
    is_space_table = fits[" "] * 3 >= 1 and (
        is_aligned
        or widths[" "].count(widths[" "][0]) >= 0.9 * len(sample)
        or _compute_number_share(text, " \t") >= (1 / 3 if widths[" "][0] > 1 else 2 / 3)
    )
    if is_space_table and fits[" "] > fits[best] * (1 if best == "\t" and is_aligned else 3):
        return " "
    # Rows may stop before a blank label, but then the header has the separator, and not as
    # punctuation, which a space follows.
    is_in_header = widths[best][0] > 1 and re.search(rf"\t|{re.escape(best)}\S", sample[0])
    is_punctuation = fits[best] < 0.5 or text.count(f"{best} ") * 2 > text.count(best)
    is_table = (
        (fits[best] >= 0.8 and (widths[best][0] > 1 or best == "\t"))
        or is_in_header
        or not is_punctuation
        or _compute_number_share(text, best) >= 1 / 3
    )
    return best if fits[best] and is_table else NO_SEPARATOR


def _compute_number_share(text: str, separators: str) -> float:
    cells = re.findall(rf"[^{re.escape(separators)}\r\n]+", text[:100_000])
    return sum(map(literals.is_number, cells)) / max(len(cells), 1)


def _count_cells(sample: list[str], separator: str) -> list[int]:
    """Return the width of each record in `sample`."""
    lines = (line.replace("\t", " ").strip() for line in sample) if separator == " " else sample
    reader = csv.reader(lines, delimiter=separator, **_infer_dialect(sample, separator))
    return list(map(len, reader)) or [1]


def _insert_blank_cells(lines: Iterable[str], sample: list[str]) -> Iterator[str]:
    """Yield the lines, stripped, with "" under each column that a short line skips."""
    spans = _find_spans(sample[len(sample) // 2 if len(sample) > 20 else 0 :])
    for line in lines:
        cells = [line[start:end].strip() for start, end in spans] if line.strip() else []
        is_aligned = [cell for cell in cells if cell] == line.split()
        text = " ".join(cell or '""' for cell in cells) if is_aligned else line
        yield text.replace("\t", " ").strip() + "\n"


def _find_spans(sample: list[str]) -> list[list[int]]:
    """Return each column's start and end offsets: the gaps between are blank on every line."""
    if not any("  " in line for line in sample) or re.search("[\t\"']", "".join(sample)):
        return []
    width = max(map(len, sample))
    is_used = np.any([np.array(list(line.rstrip().ljust(width))) != " " for line in sample], axis=0)
    spans = np.flatnonzero(np.diff(is_used, prepend=False, append=False)).reshape(-1, 2).tolist()
    return spans if len(spans) == max(len(line.split()) for line in sample) else []
