"""Parse a column of text as numbers, in any locale's notation."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dtrust_core.tables import headings, literals
from dtrust_core.tables.table import Table

WITH_POINT = r"[-+]?((\d+|[1-9]\d{0,2}(,\d\d\d?)*,\d{3})(\.\d*)?|\.\d+)(e[-+]?\d+)?"
WITH_COMMA = r"[-+]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)(e[-+]?\d+)?"
DURATION, DURATION_UNIT = r"-?\d+(:[0-5]\d){1,2}(\.\d+)?", "h:mm:ss"  # or m:ss
SUBSTITUTIONS = {
    r"^−": "-",
    r"[*†]+$": "",  # a footnote mark
    rf"^([{literals.CURRENCY}]?) ?\((.+)\)$": r"-\1\2",  # accounting notation
    rf"^([-+]?)([{literals.CURRENCY}]|rs\.?) ?(.*\d)$": r"\1\3\2",  # a currency is a unit
    r"(\d)d([-+]\d+)$": r"\1e\2",  # Fortran's exponent
    r"^(.+)-$": r"-\1",
    r"[ '’](\d{3})": r"\1",
}
WITH_UNIT = rf"[-+]?[\d.,]*\d ?[a-df-zμ°%{literals.CURRENCY}][^\d]{{0,6}}[23]?"


class ParsedColumn(NamedTuple):
    """A column parsed as numbers, whether or not it is numeric."""

    values: np.ndarray  # (rows,), NaN for gaps and words
    words: list[str]  # the distinct cells that are neither numbers nor gaps
    first_word_row: int = 0
    unit: str = ""  # the one suffix or currency that the numbers have, or DURATION_UNIT
    ambiguous_rows: Sequence[int] = ()  # the first whose mark could be decimal or for thousands
    is_boolean: bool = False


class NumberParser:
    """Parses the columns of one table, which share a decimal mark unless their cells differ."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.cache: dict[str, ParsedColumn] = {}  # `parse_column` removes the entry that it uses
        columns = [
            table.get_cells(name) for name in table.columns[:200] if not headings.get_role(name)
        ]
        samples = (column[:100].to_pylist() for column in columns if column.type == pa.string())
        cells = [cell for sample in samples if not _are_choice_lists(sample) for cell in sample]
        sample = _normalise_notation(cells)
        is_point, is_comma = _match_notations(sample)
        # Spreadsheets separate cells by semicolons where the comma is the decimal mark.
        is_european = table.separator == ";" and sample[is_comma].str.contains(",").any()
        self._table_mark = _infer_mark(is_point, is_comma) or ("," if is_european else None)

    def parse_column(self, name: str) -> ParsedColumn:
        if name in self.cache:
            return self.cache.pop(name)
        table, cells = self.table, self.table.get_cells(name)
        marks = {table.decimal, self._table_mark}
        may_group_by_points = table.separator == ";" and not any(marks)  # 1.838 may be 1838
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            if cells.type != pa.string() or not ("," in marks or may_group_by_points):
                _cast_to_floats(cells[:100])  # a failing cast is slow, so fail on a sample
                return ParsedColumn(_cast_to_floats(cells), [])

        encoded = pc.dictionary_encode(table[name].combine_chunks())
        codes, distinct = encoded.indices.to_numpy(), encoded.dictionary
        text, unit = _split_unit(_normalise_notation(distinct))
        is_point, is_comma = _match_notations(text)
        if _are_choice_lists(distinct[:1000].to_pylist()) and table.decimal != ",":
            is_comma &= is_point
        mark = table.decimal or _infer_mark(is_point, is_comma) or self._table_mark
        with_mark = text.str.contains("[,.]" if may_group_by_points else ",").to_numpy(bool)
        ambiguous = np.flatnonzero((is_point & is_comma & with_mark)[codes] & (mark is None))
        plain = text.str.replace(",", "").mask(
            is_comma if mark == "," else is_comma & ~is_point,
            text.str.replace(".", "").str.replace(",", "."),
        )
        is_boolean = text.isin(literals.BOOLEANS).to_numpy(bool)
        plain = plain.where(is_point | is_comma, text.map(literals.BOOLEANS))
        values = _cast_to_floats(pa.array(plain, pa.string()))
        if (is_duration := text.str.fullmatch(DURATION).to_numpy(bool)).mean() > 0.5:
            values[is_duration], unit = text[is_duration].map(_parse_duration), DURATION_UNIT
        is_word = np.isnan(values) & ~text.isin(literals.GAPS).to_numpy(bool)
        words, first_row = distinct.filter(is_word).to_pylist(), int(is_word[codes].argmax())
        return ParsedColumn(
            values[codes], words, first_row, unit, [*ambiguous[:1]], is_boolean.any()
        )


def _cast_to_floats(cells: pa.ChunkedArray) -> np.ndarray:
    """Blanks and infinities become NaN."""
    if cells.type == pa.string():
        cells = pc.if_else(pc.equal(cells, ""), "nan", cells)
    values = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)


def _parse_duration(text: str) -> float:
    """Return seconds."""
    parts = enumerate(reversed(text.removeprefix("-").split(":")))
    return (-1 if text[0] == "-" else 1) * sum(float(part) * 60**power for power, part in parts)


def _are_choice_lists(cells: list[str]) -> bool:
    """Whether cells such as 3,4 list ticked options. Those always ascend, as decimals do not."""
    pairs = {tuple(cell.split(",")) for cell in cells if cell.count(",") == 1}
    return (
        len(pairs) >= 5
        and all(re.fullmatch(r"[1-9]\d?", number) for pair in pairs for number in pair)
        and all(int(first) < int(second) < 20 for first, second in pairs)
        and len({first for first, _ in pairs}) > 2
    )


def _split_unit(text: pd.Series) -> tuple[pd.Series, str]:
    """12 kg and 9.5 kg are numbers, provided that the column has no other unit."""
    with_unit = text[text.str.fullmatch(WITH_UNIT)]
    units = with_unit.str.replace(r"^[-+\d., ]+", "", regex=True).unique()
    # Letters after a minority of numbers make codes, such as 5more. A symbol is always a unit.
    is_common = len(with_unit) * 2 >= text.str.count(r"^.?\d").sum()
    if len(units) != 1 or (units[0].isalnum() and not is_common):
        return text, ""
    return with_unit.str.removesuffix(units[0]).str.rstrip().combine_first(text), units[0]


def _normalise_notation(cells: pa.Array | list[str]) -> pd.Series:
    text = pd.Series(cells, dtype="string[pyarrow]")
    text = text.mask(text.str.len() > 64, "text")  # too long for a number, and slow to search
    if not text.str.isascii().all():
        text = text.str.normalize("NFKC")
    text = text.str.strip().str.lower()
    if text.str.contains(rf"[{literals.CURRENCY}−( '’*†]|^rs|.-$|\dd[-+]").any():
        for pattern, replacement in SUBSTITUTIONS.items():
            text = text.str.replace(pattern, replacement, regex=True)
    return text


def _match_notations(text: pd.Series) -> np.ndarray:
    """Which cells are numbers with a decimal point, and which with a comma. 1,234 is both."""
    return np.array([text.str.fullmatch(WITH_POINT), text.str.fullmatch(WITH_COMMA)], bool)


def _infer_mark(is_point: np.ndarray, is_comma: np.ndarray) -> str | None:
    return {1: ".", -1: ","}.get(np.sign(is_point.sum() - is_comma.sum()))
