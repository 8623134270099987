"""Find the header of a table. A line is data unless there is evidence that it is not."""

import re
from itertools import accumulate

import numpy as np

from dtrust_core.tables import headings, literals
from dtrust_core.tables.structure.rows import (
    Row,
    are_numbers,
    find_numeric_columns,
    find_words,
    get_column,
    is_categorical,
)
from dtrust_core.validation import InputError


def find_header(sample: list[Row], width: int, may_have_header: bool) -> tuple[int, bool]:
    """Return the index in `sample` of the table's first row, and whether it is a header."""
    body = [row for row in sample[len(sample) // 2 :] if 0 <= width - len(row.cells) <= 1]
    numeric = find_numeric_columns(body, width)
    first = next((i for i in range(len(sample)) if not _is_title(sample, i, width, numeric)), 0)
    if not may_have_header:
        return first, False
    min_count = max(len(row.values) for row in sample if len(row.cells) <= width + 1) / 2
    full = [
        index
        for index, row in enumerate(sample)
        if len(row.values) > min_count and abs(len(row.cells) - width) <= 1
    ]
    candidates: list[int] = []  # above the data, with a word where the column has numbers
    for index in full:
        if _has_numbers(row := sample[index], numeric):
            break
        if numeric & find_words(row).keys() or (not candidates and _names_label(row.cells)):
            candidates.append(index)
        elif _find_recurring(row, _get_rows_below(sample, index)):
            break
    start = max(candidates, key=lambda index: len(sample[index].values), default=[*full, 0][0])
    for index in dict.fromkeys([start, min(first, start)]):
        if _is_header(sample[index], _get_rows_below(sample, index), numeric, index <= first):
            return index, True
    return first, False


def is_subheader(row: Row, body: list[Row]) -> bool:
    """Whether a row under the header holds units or descriptions, and none of the data's values."""
    if any(map(literals.is_number, row.cells)) or _find_recurring(row, body):
        return False
    words = find_words(row)
    descriptions = [
        index
        for index, word in words.items()
        if is_categorical(column := get_column(body, index))
        and len(word) > 2 * np.median([len(cell) for cell in column]) + 5
    ]
    is_rule = all(re.fullmatch(r":?-+:?|=+", value) for value in row.values)  # as in Markdown
    return (
        (is_rule and len(row.values) > 1)
        or len(descriptions) > 1
        or (
            bool(find_numeric_columns(body, len(row.cells)) & words.keys())
            and not any(
                _is_sentence(word, get_column(body, index)) for index, word in words.items()
            )
        )
    )


def join_group_headings(groups: Row, header: list[str]) -> list[str]:
    """Complete the blank and repeated headings from the row above, which names groups of them."""
    above = ["".join(get_column([groups], index)) for index in range(len(header))]
    spans = accumulate(above, lambda previous, cell: str(cell or previous))
    return [
        f"{group} {heading}".lstrip() if heading and header.count(heading) > 1 else heading or cell
        for heading, cell, group in zip(header, above, spans, strict=True)
    ]


def _is_title(sample: list[Row], index: int, width: int, numeric: set[int]) -> bool:
    """Whether a row has no number, and also does not fit the columns or stands apart."""
    row, steps = sample[index], np.diff([row.line for row in sample])
    is_apart = (
        index < len(steps) and steps[index] > np.median(steps) and "\n" not in "".join(row.cells)
    )
    return not any(map(literals.is_number, row.cells)) and (
        not 0 <= width - len(row.cells) <= 1
        or (len(row.values) == 1 < width and (is_apart or bool(numeric & find_words(row).keys())))
    )


def _is_header(row: Row, below: list[Row], numeric: set[int], is_first: bool) -> bool:
    """Each cell votes: a value that recurs in its column is data, and a foreign one a heading.

    Weak evidence raises InputError if the row `is_first`. It never discards the rows above.
    """
    recurring = _find_recurring(row, below)
    if _names_label([cell for index, cell in enumerate(row.cells) if index not in recurring]):
        return True
    if _has_numbers(row, numeric):
        return not recurring and _are_numeric_headings(row, below)
    columns = [(i, cell.strip(), get_column(below, i)) for i, cell in enumerate(row.cells)]
    # A blank over a column without blanks heads an index, as pandas writes it.
    heading_votes = sum(
        (literals.is_word(cell) if i in numeric else is_categorical(column))
        if cell
        else i == 0 and "" not in column
        for i, cell, column in columns
        if i not in recurring
    )
    # A sentence among sentences, or a blank among blanks, is weak evidence of data.
    is_doubtful = not numeric & find_words(row).keys() and any(
        _is_sentence(cell, column) if cell else "" in column and any(column)
        for _, cell, column in columns
    )
    if not is_doubtful and (heading_votes > len(recurring) or not recurring):
        return True
    if len(recurring) >= 2 * heading_votes or not is_first:
        return False
    raise InputError(
        f"Line {row.line} could be the header or the first row of data. Set the header line "
        f"(--header-line) to {row.line}, or to 0 if there is no header."
    )


def _get_rows_below(sample: list[Row], index: int) -> list[Row]:
    """Leave out the few copies of a header that concatenating files leaves."""
    below = sample[index + 1 :]
    others = [row for row in below if row.cells[1:] != sample[index].cells[1:]]
    are_copies = len(others) > 0.7 * len(below) and not _find_recurring(sample[index], others)
    return others if are_copies else below


def _find_recurring(row: Row, below: list[Row]) -> set[int]:
    """Return the columns in which the row's cell, other than a number, occurs again."""
    return {
        index
        for index, cell in enumerate(map(str.strip, row.cells))
        if cell and not literals.is_number(cell) and cell in get_column(below, index)
    }


def _has_numbers(row: Row, numeric: set[int]) -> bool:
    return are_numbers(cell for index, cell in enumerate(row.cells) if index in numeric)


def _names_label(cells: list[str]) -> bool:
    return any(
        literals.LABEL_HEADING.fullmatch(cell.strip()) or headings.get_role(cell) for cell in cells
    )


def _is_sentence(cell: str, column: list[str]) -> bool:
    """Whether `cell` is like a column's sentences, and neither a name nor a survey's question."""
    is_long = literals.count_words(cell) > 3 or re.search(r"\w[,.!] \w|[.!]$", cell) is not None
    lengths = [literals.count_words(other) for other in column if other]
    return is_long and not cell.endswith(("?", ":", ")")) and bool(np.median(lengths or [0]) >= 3)


def _are_numeric_headings(row: Row, below: list[Row]) -> bool:
    """Headings can be numbers, such as years or wavelengths: in order, and unlike the values."""
    numbers = {
        i: _parse_float(cell) for i, cell in enumerate(row.cells) if literals.is_number(cell)
    }
    steps = np.diff(list(numbers.values())).round(6)
    if not len(steps) or not (steps.min() > 0 or steps.max() < 0):
        return False
    is_unlike = []
    for index, number in numbers.items():
        values = np.array(
            [_parse_float(c) for c in get_column(below, index) if literals.is_number(c)] or [number]
        )
        is_outlier = abs(number - np.median(values)) > 2 * np.ptp(values) and len(values) >= 5
        is_unlike.append(
            is_outlier or (not np.ptp(steps) and number % 1 == 0 and np.mean(values % 1 != 0) > 0.8)
        )
    is_sequence = np.sum(steps == np.median(steps)) >= max(
        0.8 * len(steps), 3 if steps[0] == 1 else 5
    )
    is_testable = len(numbers) > 2 or bool(find_words(row)) or [*numbers.values()] == [0, 1]
    return bool(is_sequence or (is_testable and np.mean(is_unlike) > 0.75))


def _parse_float(cell: str) -> float:
    """Return 0 for a notation that only `numeric` parses."""
    return float(cell.replace(",", ".")) if re.fullmatch(r"\s*-?\d+([.,]\d+)?\s*", cell) else 0.0
