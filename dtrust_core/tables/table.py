"""The cells of a file: strings as they were written, or a typed format's numbers and vectors."""

from bisect import bisect
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from dtrust_core.tables.literals import MISSING, normalise_cell
from dtrust_core.validation import InputError, quote_list, quote_text


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    TEXT = "text"
    VECTOR = "vector"
    DATE = "date"
    ID = "id"
    LABEL = "label"
    IGNORED = "ignored"


class Column(NamedTuple):
    """A column's kind, and the reason for it."""

    name: str
    kind: Kind
    why: str


type Declarations = dict[int, tuple[Kind, str]]  # the kind and its reason, by column index


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """`table[name]` is a column as strings, with "" for a blank."""

    header: list[str]  # as written, so possibly blank or repeated
    cells: list[pa.ChunkedArray]  # per column: strings, numbers, or lists of numbers
    line_numbers: np.ndarray  # (rows,): where each row starts in the file, from 1
    notes: tuple[str, ...] = ()
    name: str = ""
    separator: str = ","
    decimal: str | None = None  # the mark that the user chose, or that a download saved
    sparse: csr_matrix | None = None  # LIBSVM's index:value pairs, parsed
    continuation_lines: tuple[int, ...] = ()  # lines that continue a quoted cell
    declarations: Declarations = field(default_factory=dict)  # made by the file's format
    declared_classes: Mapping[str, list[str]] = field(default_factory=dict)  # by column name

    def __len__(self) -> int:
        return len(self.line_numbers)

    def __contains__(self, name: object) -> bool:
        return name in self._indices

    def __getitem__(self, name: str) -> pa.ChunkedArray:
        return self.format_cells(self.get_cells(name))

    @property
    def columns(self) -> list[str]:
        """The header, normalised so that every column has a unique name."""
        return list(self._indices)

    @cached_property
    def _indices(self) -> dict[str, int]:
        indices: dict[str, int] = {}
        repeats: Counter[str] = Counter()
        for index, heading in enumerate(self.header):
            name = stem = normalise_cell(heading) or f"unnamed {index + 1}"
            while name in indices:
                repeats[stem] += 1
                name = f"{stem} ({repeats[stem] + 1})"
            indices[name] = index
        return indices

    def find_column(self, name: str) -> str:
        """Return the name of the column that matches `name`, ignoring letter case if need be."""
        key = normalise_cell(name).casefold()
        matches = [name] if name in self else [n for n in self._indices if n.casefold() == key]
        if len(matches) != 1:
            raise InputError(
                f"There is no column {quote_text(name)}. "
                f"The columns are {quote_list(self.columns, 12)}."
            )
        return matches[0]

    def get_cells(self, name: str) -> pa.ChunkedArray:
        """Return a column in its own type."""
        return self.cells[self._indices[name]]

    def get_text(self, name: str, row: int) -> str:
        return self.format_cells(self.get_cells(name)[row : row + 1])[0].as_py()

    def get_declaration(self, name: str) -> Column | None:
        declaration = self.declarations.get(self._indices[name])
        return None if declaration is None else Column(name, *declaration)

    def format_cells(self, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        """Write typed cells as strings that parse to the same values. Vectors are [0.1, 0.2]."""
        if cells.type == pa.string():
            return cells
        if pa.types.is_nested(cells.type):
            numbers = pc.binary_join(cells.cast(pa.list_(pa.string())), ", ").fill_null("")
            vectors = pc.binary_join_element_wise("[", numbers, "]", "")
            return pc.if_else(pc.equal(numbers, ""), "", vectors)
        text = pc.if_else(pc.is_nan(cells), "", cells.cast(pa.string())).fill_null("")
        return pc.replace_substring(text, ".", ",") if self.decimal == "," else text

    def factorise_column(self, name: str) -> tuple[list[str], np.ndarray]:
        """Return a column's distinct cells, normalised, and each row's index among them."""
        encoded = pc.dictionary_encode(self[name].combine_chunks())
        return list(map(normalise_cell, encoded.dictionary.to_pylist())), encoded.indices.to_numpy()

    def count_values(self, name: str) -> Counter[str]:
        """Count the rows of each normalised cell, other than the blank."""
        values, codes = self.factorise_column(name)
        totals = pd.Series(np.bincount(codes)).groupby(values, sort=False).sum()
        return Counter(totals.drop("", errors="ignore").to_dict())

    def find_blanks(self, name: str) -> np.ndarray:
        """Return a mask of the rows whose cell is empty or marks a missing value."""
        cells = self.get_cells(name)
        if cells.type != pa.string():
            return pc.is_null(cells, nan_is_null=True).to_numpy()
        start = pc.ascii_lower(pc.ascii_trim_whitespace(pc.utf8_slice_codeunits(cells, 0, 40)))
        return pc.is_in(start, pa.array(["", *MISSING])).to_numpy()

    def select_rows(self, mask: np.ndarray) -> Self:
        cells = self.cells if mask.all() else [column.filter(mask) for column in self.cells]
        return replace(self, cells=cells, line_numbers=self.line_numbers[mask])

    def replace_columns(self, kept: Mapping[str, str], added: Mapping[str, Sequence[str]]) -> Self:
        """`kept` has the heading of each column to keep, by name; `added` the cells, by heading."""
        new_cells = [pa.chunked_array([list(cells)], pa.string()) for cells in added.values()]
        cells = [*map(self.get_cells, kept), *new_cells]
        return replace(self, header=[*kept.values(), *added], cells=cells, declarations={})

    def get_row_number(self, row: int) -> int:
        """Return the number that a spreadsheet shows for the row at index `row`."""
        return int(line := self.line_numbers[row]) - bisect(self.continuation_lines, line)

    def describe_row(self, row: int) -> str:
        line = self.line_numbers[row]
        return f"row {row + 1}" + (f" (line {line} of the file)" if line != row + 1 else "")
