"""Columns of vectors, such as embeddings: typed lists, or text such as [0.1, 0.2]."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.preprocessing import StandardScaler

from dtrust_core.array_types import Floats
from dtrust_core.tables.numeric import NumberParser
from dtrust_core.tables.table import Table
from dtrust_core.validation import InputError, quote_text

VECTOR = re.compile(r"\s*[\[({]\s*([-+.\deE]++|nan)([\s,]++([-+.\deE]++|nan))++,?\s*[\])}]\s*")
BYTES_PER_BATCH = 2**21  # of cells that are converted at a time


class VectorEncoder:
    """Scales all components by one factor, which keeps distances in proportion."""

    def __init__(self, table: Table, name: str) -> None:
        self.name, scaler = name, StandardScaler()
        for _, vectors in _iter_vectors(table, name):
            scaler.partial_fit(vectors)
        if not hasattr(scaler, "mean_"):
            raise InputError(f"Column {quote_text(name)} has no vectors, such as [0.1, 0.2].")
        self._mean, self._scale = scaler.mean_, np.sqrt(np.nansum(scaler.var_)) or 1.0
        self.feature_names = [f"{name} [{index + 1}]" for index in range(len(self._mean))]
        self.treatments = {name: f"one block of {len(self._mean):,} features"}

    def encode(self, parser: NumberParser, out: Floats, notes: list[str]) -> None:
        """A blank gets the mean, which is 0."""
        table, width = parser.table, len(self._mean)
        for rows, vectors in _iter_vectors(table, table.find_column(self.name), width):
            out[rows] = np.nan_to_num((vectors - self._mean) / self._scale)
        pa.default_memory_pool().release_unused()  # the batches


def holds_vectors(cells: pa.ChunkedArray) -> bool:
    """Whether the first cells that are not blank are vectors of one length."""
    if cells.type != pa.string():
        return pa.types.is_nested(cells.type)
    sample = cells.take(pc.indices_nonzero(pc.binary_length(cells))[:50])
    are_vectors = len(sample) > 0 and all(map(VECTOR.fullmatch, sample.to_pylist()))
    return are_vectors and len(pc.list_value_length(_split_vectors(sample)).unique()) == 1


def _split_vectors(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return lists of strings, with null for a blank."""
    text = pc.utf8_trim(pc.replace_substring(cells, ",", " "), "[](){} \t\r\n")
    return pc.ascii_split_whitespace(pc.if_else(pc.equal(text, ""), None, text))


def _iter_vectors(table: Table, name: str, width: int = 0) -> Iterator[tuple[np.ndarray, Floats]]:
    """Yield batches of row indices and their (rows, width) vectors, without the blank rows."""
    cells = table.get_cells(name)
    step = max(BYTES_PER_BATCH * len(cells) // (cells.nbytes + 1), 1)
    for start in range(0, len(cells), step):
        batch = cells[start : start + step]
        lists = (
            batch if pa.types.is_nested(batch.type) else _split_vectors(table.format_cells(batch))
        )
        lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
        if not len(rows := np.flatnonzero(lengths)):
            continue
        width = width or int(lengths[rows[0]])
        for row in rows[lengths[rows] != width]:
            raise InputError(
                f"Column {quote_text(name)} has {lengths[row]} numbers in "
                f"{table.describe_row(start + row)}, not {width}."
            )
        try:
            values = pc.list_flatten(lists).cast(pa.float64(), safe=False).to_numpy()
        except pa.ArrowInvalid as error:
            raise InputError(f"Column {quote_text(name)} must hold vectors: {error}.") from None
        yield start + rows, np.where(np.isfinite(values), values, np.nan).reshape(-1, width)
