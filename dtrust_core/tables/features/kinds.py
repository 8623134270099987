"""Infer the kind of each column, with the reason."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtrust_core.tables import headings, literals, numeric
from dtrust_core.tables.features import identifiers, vectors
from dtrust_core.tables.formats.libsvm import PAIRS_COLUMN
from dtrust_core.tables.table import Column, Kind, Table
from dtrust_core.validation import InputError

MONTH = r"(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
DATE = re.compile(
    r"(\w{3,9}, )?(\d{1,4}([-/.])\d\d?\3\d{2,4}|\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}-[01]\d"
    rf"|\d\d?\.?[- ]?{MONTH}[- ]?\d{{2,4}}|{MONTH} \d\d?,? \d{{4}}|\d\d?:\d\d(:\d\d)?)([ t].*)?",
    re.IGNORECASE,
)
NOTES_HEADING = re.compile(r"(.*[\W_])?(notes?|comments?|remarks?|memo|bemerkung(en)?)", re.I)
MAX_EXAMINED_VALUES = 2000  # of a column's distinct values


def infer_kind(parser: numeric.NumberParser, name: str) -> Column:
    """Use what the file declares, and otherwise the cells."""
    table, declaration = parser.table, parser.table.get_declaration(name)
    if headings.get_role(name):
        return Column(name, Kind.IGNORED, "added by an earlier download")
    if headings.format_heading(headings.GIVEN, name) in table or (
        declaration and declaration.kind == Kind.LABEL
    ):
        return Column(name, Kind.IGNORED, "it holds labels, but not the chosen ones")
    if name == PAIRS_COLUMN:
        return Column(name, Kind.NUMBER, "sparse features, as in LIBSVM files")
    if declaration is None:
        return infer_kind_from_cells(parser, name)
    if declaration.kind in (Kind.TEXT, Kind.CATEGORY):
        kind, why = _infer_kind_of_words(table, name, use_heading=False)
        if declaration.kind == Kind.TEXT != kind:
            return Column(name, Kind.ID, "declared as text, but not sentences")
        if kind not in (declaration.kind, Kind.DATE):
            return Column(name, kind, why)
    return declaration


def infer_kind_from_cells(parser: numeric.NumberParser, name: str) -> Column:
    if vectors.holds_vectors(parser.table.get_cells(name)):
        return Column(name, Kind.VECTOR, "lists of numbers, all of one length")
    parsed = parser.parse_column(name)
    kind, why = _infer_kind_of_numbers(name, parsed) or _infer_kind_of_words(parser.table, name)
    if kind == Kind.NUMBER:
        parser.cache[name] = parsed
    return Column(name, kind, why)


def validate_kinds(table: Table, kinds: Mapping[str, str]) -> dict[str, Kind]:
    """Check a user's choices, and key them by the table's own column names."""
    for kind in kinds.values():
        if kind.strip().lower() not in Kind:
            raise InputError(f"There is no kind {kind!r}: choose from {', '.join(Kind)}.")
    return {table.find_column(name): Kind(kind.strip().lower()) for name, kind in kinds.items()}


def _infer_kind_of_numbers(name: str, parsed: numeric.ParsedColumn) -> tuple[Kind, str] | None:
    """Return None for a column of words."""
    values = parsed.values[~np.isnan(parsed.values)]
    if not len(values) or parsed.is_boolean:
        return None
    if name.startswith("unnamed ") and len(values) * 5 < len(parsed.values):
        return Kind.IGNORED, "a few cells beside the table, with no heading"
    distinct = np.unique(values)
    if parsed.words and not _are_gap_markers(parsed.words, distinct, len(values)):
        return None
    if parsed.unit == numeric.DURATION_UNIT:
        is_clock = len(distinct) > 5 and identifiers.is_sorted(values)
        return (
            (Kind.DATE, "times, in the order of the rows")
            if is_clock
            else (Kind.NUMBER, "durations or times, read in seconds")
        )
    return identifiers.detect_identifier(name, values, distinct) or (
        Kind.NUMBER,
        "mostly numbers" if parsed.words else "all numbers",
    )


def _are_gap_markers(words: list[str], distinct: np.ndarray, number_count: int) -> bool:
    """A few distinct words among measurements are missing values. Among codes, they are codes."""
    markers = {
        w.strip().lower() for w in words[:MAX_EXAMINED_VALUES] if not literals.CENSORED.fullmatch(w)
    }
    has_fractions = bool((distinct % 1).any())
    may_be_codes = not has_fractions and re.search(r"\d", "".join(markers))
    max_count = max(min(5, len(distinct) / 2), len(distinct) / (20 if may_be_codes else 4))
    is_measured = has_fractions or len(distinct) > 20 or len(distinct) > 0.8 * number_count > 2
    return len(markers) <= (max_count if is_measured else len(distinct) >= 5 and not may_be_codes)


def _infer_kind_of_words(table: Table, name: str, use_heading: bool = True) -> tuple[Kind, str]:
    counts = pc.value_counts(table[name])
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(counts.field("values")))
    counts = counts.filter(
        pc.invert(pc.is_in(cells, pa.array(literals.GAPS - {"none", "-", "missing"})))
    )
    if not len(counts):
        return Kind.IGNORED, "it is empty"
    values = counts.field("values")[:MAX_EXAMINED_VALUES].to_pylist()
    filled_count = pc.sum(counts.field("counts")).as_py()
    is_examined = len(counts) <= MAX_EXAMINED_VALUES
    distinct_count = (
        len({*map(literals.canonicalise_value, values)}) if is_examined else len(counts)
    )
    # A value that hardly repeats says nothing about another row.
    repeats = distinct_count <= filled_count * (0.5 if distinct_count > 20 else 0.9)
    word_count = np.mean(list(map(literals.count_words, values)))
    evidence = {
        (Kind.DATE, "written as dates or times"): (
            sum(bool(DATE.fullmatch(value.strip())) for value in values) * 2 > len(values)
        ),
        (Kind.ID, "its heading says so"): use_heading and identifiers.has_id_heading(name),
        (Kind.TEXT, "its heading says so"): use_heading and NOTES_HEADING.fullmatch(name),
        (Kind.TEXT, "sentences, too many to be categories"): (
            repeats and distinct_count > 50 and word_count >= 4
        ),
        (Kind.CATEGORY, "words or codes that repeat"): repeats,
        (Kind.TEXT, "free text that hardly repeats"): (
            word_count >= 3 or filled_count * 2 < len(table)
        ),
    }
    return next(filter(evidence.get, evidence), (Kind.ID, "names that hardly repeat"))
