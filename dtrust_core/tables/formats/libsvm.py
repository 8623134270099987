"""LIBSVM text, as a table of two columns: the label, and the row's index:value pairs.

The pairs stay one cell, so a download is as sparse as the file and opens the same way.
"""

import io
import re
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.datasets import load_svmlight_file

from dtrust_core.tables import limits
from dtrust_core.tables.formats.delimited import iter_lines
from dtrust_core.tables.structure.rows import Row, collect_columns
from dtrust_core.tables.table import Table
from dtrust_core.validation import InputError, quote_text

PAIRS_COLUMN = "index:value pairs"
STARTS_WITH_PAIR = re.compile(r"\s*([^\s:]+\s+)?(qid:\d+\s+)?-?\d+:[-+.\w]+(\s+\d+:|\s*#|\s*$)")


def is_libsvm(text: str) -> bool:
    """Whether the first line and most others are a label and pairs. A header would not be."""
    # A row of zeros is a bare number, which is no evidence either way.
    lines = [
        line
        for line in text[:100_000].splitlines()[:50]
        if not line.startswith("#") and not re.fullmatch(r"[-+\d.\s]*", line)
    ]
    votes = [bool(STARTS_WITH_PAIR.match(line)) for line in lines]
    return sum(votes) * 2 > len(votes) and votes[0]


def read_libsvm(text: str) -> Table:
    lines = enumerate(map(str.strip, iter_lines(text)), 1)
    rows = (_split_label(number, line) for number, line in lines if line and line[0] != "#")
    return Table(["label", PAIRS_COLUMN], *collect_columns(rows, 2))


def _split_label(number: int, line: str) -> Row:
    first = line.split(maxsplit=1)[0]
    label = "" if ":" in first else first
    if "," in label:
        raise InputError(
            f"The file is multi-label LIBSVM: line {number} has the labels {quote_text(label)}. "
            "Each row needs one class, or none."
        )
    return Row(number, [label, line[len(label) :].lstrip()])


def parse_sparse_features(table: Table) -> Table:
    """Set `table.sparse`, if the table has a column of pairs."""
    return (
        replace(table, sparse=_parse_pairs(table, 0, len(table)))
        if PAIRS_COLUMN in table
        else table
    )


def _parse_pairs(table: Table, start: int, stop: int) -> csr_matrix:
    text = "".join(f"0 {pairs}\n" for pairs in table[PAIRS_COLUMN][start:stop].to_pylist())
    try:
        X = csr_matrix(load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)[0])
        if X.shape[0] != stop - start or not (np.abs(X.data) < 1e150).all():
            raise ValueError("a value is not a finite number")
        if X.shape[1] > limits.MAX_SPARSE_FEATURES + 1:
            raise OverflowError
        return X
    except (ValueError, OverflowError) as error:
        if stop - start == 1:
            past_limit = f"an index is past the limit of {limits.MAX_SPARSE_FEATURES:,} features"
            cause = past_limit if isinstance(error, OverflowError) else str(error).rstrip(".")
            raise InputError(
                f"Bad index:value pairs in {table.describe_row(start)}: {cause}."
            ) from error
    # scikit-learn does not name the faulty line, so bisect.
    _parse_pairs(table, start, middle := (start + stop) // 2)
    return _parse_pairs(table, middle, stop)
