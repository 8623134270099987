"""Rows of a file, before it is known which of them are data."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dtrust_core.tables import limits, literals

SAMPLE_SIZE = 100  # the structure is inferred from this many first rows
CELLS_PER_BATCH = 500_000  # Python strings are large, so only this many exist at a time


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def values(self) -> list[str]:
        """The cells that are not blank, stripped."""
        return [cell.strip() for cell in self.cells if cell.strip()]


def are_numbers(cells: Iterable[str]) -> bool:
    """Whether most cells other than gaps are numbers."""
    votes = [literals.is_number(cell) for cell in cells if not literals.is_gap(cell)]
    return sum(votes) * 2 > len(votes)


def get_column(rows: Sequence[Row], index: int) -> list[str]:
    return [row.cells[index].strip() for row in rows if 0 <= index < len(row.cells)]


def find_numeric_columns(rows: Sequence[Row], width: int) -> set[int]:
    return {index for index in range(width) if are_numbers(get_column(rows, index))}


def is_categorical(column: list[str]) -> bool:
    """Whether its values repeat so much that a new one is unlikely."""
    counts = Counter(cell for cell in column if not literals.is_gap(cell))
    return 0 < counts.total() >= 5 * [*counts.values()].count(1)


def find_words(row: Row) -> dict[int, str]:
    """Return the cells of `row` that are words, by column index."""
    return {index: cell.strip() for index, cell in enumerate(row.cells) if literals.is_word(cell)}


def collect_columns(
    rows: Iterator[Row], width: int, exempt_count: int = 0
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """Return the columns and the rows' line numbers. `exempt_count` columns count for no limit."""
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    line_numbers: list[int] = []
    limits.check_shape(1, width - exempt_count)
    for batch in batched(rows, CELLS_PER_BATCH // max(width, 1), strict=False):
        line_numbers += (row.line for row in batch)
        limits.check_shape(len(line_numbers), width - exempt_count)
        for column, cells in zip(
            chunks, zip(*(row.cells for row in batch), strict=True), strict=True
        ):
            column.append(pa.array(cells, pa.string()))
    return [pa.chunked_array(each, pa.string()) for each in chunks], np.array(line_numbers)
