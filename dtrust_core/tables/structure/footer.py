"""Find the summaries and footnotes under a table. Each needs evidence that it is not data."""

import re
from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow.compute as pc

from dtrust_core.tables import headings, literals, numeric
from dtrust_core.tables.structure.rows import (
    SAMPLE_SIZE,
    Row,
    find_numeric_columns,
    find_words,
    get_column,
    is_categorical,
)
from dtrust_core.tables.table import Table
from dtrust_core.validation import InputError, quote_text

MAX_FOOTER_ROWS = 20
TOTAL = r"((grand|overall|column|sub) ?)?(totals?|totaal|sum|summe|gesamt)"
STATISTICS: dict[str, list[Callable[[np.ndarray], float]]] = {  # by the name of a summary row
    f"{TOTAL}|(grand )?(means?|averages?|avg|mittelwert|moyenne|promedio)": [np.sum, np.mean],
    r"median": [np.median],
    r"st(an)?d(ard)?[. ]*(dev(iation)?)?|stdev|s\.?d": [np.std, lambda x: np.std(x, ddof=1)],
    r"min(imum)?": [np.min],
    r"max(imum)?": [np.max],
    r"(grand )?count|n": [len],
}
FOOTNOTE_MARK = re.compile(r"[#*†]|[^\d:]+:( |$)")


def find_subtotals(table: Table) -> np.ndarray:
    """Return a mask of the rows, such as “oak Total”, that a spreadsheet puts after each group."""
    is_subtotal = np.zeros(len(table), bool)
    for column in table.cells:
        if re.fullmatch("Grand (Total|Average|Count)", column[-1].as_py()):
            group = pc.replace_substring_regex(column, " (Total|Average|Count)$", "")
            is_named = pc.and_(pc.equal(group[1:], column[:-1]), pc.not_equal(group, column)[1:])
            is_subtotal[1:] |= is_named.to_numpy()
    return is_subtotal


class FooterFinder:
    """Compares the last rows of `table`, whose cells are strings, with the rows above them."""

    def __init__(self, table: Table) -> None:
        self._table, self._tail_start = table, max(len(table) - MAX_FOOTER_ROWS, 2)
        self._sample = self._get_rows(0, min(SAMPLE_SIZE, max(len(table) - 1, 1)))
        self._numeric = find_numeric_columns(self._sample, len(table.cells))
        self._usual_count = np.median([len(row.values) for row in self._sample])
        self._parse_column = cache(numeric.NumberParser(table).parse_column)

    def find_start(self) -> int:
        """Return the index of the footer's first row, or the row count if there is no footer."""
        first = row_count = len(self._table)
        rows = dict(enumerate(self._get_rows(self._tail_start, row_count), self._tail_start))
        while first - 1 in rows and not self._is_evidently_data(first - 1, rows[first - 1]):
            first -= 1
        for start in range(first, row_count):
            is_apart = not rows[start].values or self._is_apart(start)
            # A summary after a blank line vouches for the rows under it.
            if (is_apart and self._is_summary(rows[start], start, is_apart)) or all(
                self._is_footnote(rows[index], is_apart)
                or self._is_summary(rows[index], start, is_apart)
                for index in range(start, row_count)
            ):
                return start
        for row in map(rows.__getitem__, range(first, row_count)):
            if any(map(literals.is_number, row.cells)) and re.fullmatch(
                f"(?i){TOTAL}:?", row.values[0]
            ):
                raise InputError(
                    f"Line {row.line} begins with {quote_text(row.values[0])}, but does not hold "
                    f"the sums of the rows above it. Set the last line (--last-line) to "
                    f"{row.line - 1} to leave it out, or to {rows[row_count - 1].line} to keep it."
                )
        return row_count

    def _get_rows(self, start: int, stop: int) -> list[Row]:
        columns = (column[start:stop].to_pylist() for column in self._table.cells)
        records = zip(self._table.line_numbers[start:stop].tolist(), *columns, strict=True)
        return [Row(line, cells) for line, *cells in records]

    def _is_evidently_data(self, index: int, row: Row) -> bool:
        """Whether the row has a word that its column has already, or is a download's own."""
        header, columns = self._table.header, self._table.cells
        if headings.is_download(header):
            predictions = columns[[*map(headings.get_role, header)].index(headings.PREDICTED)]
            return bool(predictions[index].as_py() or not predictions[0].as_py())
        return any(pc.index(columns[i], row.cells[i]).as_py() < index for i in find_words(row))

    def _is_apart(self, index: int) -> bool:
        """Whether a blank line precedes the row, where the others have none."""
        steps = np.diff(self._table.line_numbers)
        break_count = sum(column[index - 1].as_py().count("\n") for column in self._table.cells)
        return bool(steps[index - 1] - break_count > np.median(steps))

    def _is_footnote(self, row: Row, is_apart: bool) -> bool:
        """A footnote has no numbers, and two of: a blank line above, few cells, unusual prose."""
        if not (words := find_words(row)):
            return not row.values and row.line < self._table.line_numbers[-1]
        index, text = min(words.items())
        lengths = list(
            map(literals.count_words, get_column(self._sample, index)[: self._tail_start])
        )
        is_marked = FOOTNOTE_MARK.match(text) is not None
        is_prose = is_marked or (
            np.median(lengths) < 3 and literals.count_words(text) > max(2, *lengths)
        )
        is_sparse = index in self._numeric or len(row.values) <= self._usual_count - 2
        has_numbers = any(literals.is_number(row.cells[index]) for index in self._numeric)
        return sum(map(bool, (is_apart, is_prose, is_sparse))) >= 2 and (
            is_marked or not has_numbers
        )

    def _is_summary(self, row: Row, data_count: int, is_apart: bool) -> bool:
        """Whether the row's numbers are statistics of the first `data_count` rows."""
        words = find_words(row)
        columns = [index for index in self._numeric if literals.is_number(row.cells[index])]
        index, word = min(words.items(), default=(0, ""))
        is_short = is_apart or len(row.values) < self._usual_count
        # In a whole row, “average” may be a category like the others in its column.
        may_be_name = is_short or not is_categorical(get_column(self._sample, index))
        for name, statistics in STATISTICS.items():
            if may_be_name and re.fullmatch(rf"(?i)({name})\.?( ?\(.*\))?:?", word):
                matches = [self._matches(row, i, data_count, statistics) for i in columns]
                return index in self._numeric or sum(matches) * 2 >= max(len(matches), 1)
        statistics = [_sum_if_evident, np.mean] if is_apart and not words else [_sum_if_evident]
        return bool(columns and (words or is_short) and data_count > 3) and all(
            self._matches(row, index, data_count, statistics) for index in columns
        )

    def _matches(
        self, row: Row, index: int, data_count: int, statistics: list[Callable[[np.ndarray], float]]
    ) -> bool:
        """Whether a cell equals one of `statistics` of its column, to the digits that it shows."""
        column = self._parse_column(self._table.columns[index]).values
        value = column[np.searchsorted(self._table.line_numbers, row.line)]
        above = column[:data_count][~np.isnan(column[:data_count])]
        decimals = re.search(r"[.,](\d+)\D*$", row.cells[index])
        tolerance = 0.51 * 10 ** -len(decimals[1] if decimals else "") + 1e-9 * abs(value)
        return len(above) > 1 and any(abs(value - f(above)) <= tolerance for f in statistics)


def _sum_if_evident(values: np.ndarray) -> float:
    """Return NaN for a sum that is small enough to be an ordinary value."""
    return values.sum() if abs(values.sum()) > 1.5 * np.abs(values).max() else np.nan
