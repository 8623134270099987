"""Apply the model of a labelled table to another table, unless their columns' values differ."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from dtrust_core.labelling.table_learner import LearnerState
from dtrust_core.tables import Kind, Prepared, Table, write_csv
from dtrust_core.tables.headings import CONFIDENCE, PREDICTED, format_heading
from dtrust_core.tables.literals import UNSPACED_LETTER
from dtrust_core.tables.numeric import NumberParser
from dtrust_core.validation import InputError, quote_text

WORD = re.compile(rf"{UNSPACED_LETTER}|[^\W\d_]+")
MAX_SAMPLED_ROWS, MAX_SAMPLED_LENGTH = 2000, 1000
MIN_VALUE_COUNT = 5  # with fewer values, all could be true outliers
MIN_EXPECTED_WORDS = 20


class Predictions(NamedTuple):
    """The result of `predict_table`.

    Attributes:
        csv: The new table, followed by a column of predictions and one of confidences.
        labels: The predicted class name of each row.
        notes: Messages about lines that were skipped and cells that were reinterpreted.
    """

    csv: bytes
    labels: list[str]
    notes: list[str]


def predict_table(
    table: Table, training_table: Table, prepared: Prepared, state: LearnerState
) -> Predictions:
    """Predict every row of `table`.

    Args:
        table: The new table. Its columns are matched by name.
        training_table: The labelled table.
        prepared: The result of preparing `training_table`, whose kinds and statistics are reused.
        state: The state of a learner that was trained on `prepared`.

    Raises:
        InputError: If a feature column is missing, empty, or in another unit or language.
    """
    notes = list(table.notes)
    X = prepared.preparation.transform(table, notes)
    if mismatches := _find_mismatches(table, training_table, prepared):
        raise InputError(
            f"{' '.join(mismatches[:5])} Correct the new file, or learn without such a column: "
            "give it the kind ignored (--ignore COLUMN)."
        )
    labels, confidences = state.predict_with_confidence(X)
    label_column = prepared.settings.label
    decimal_mark = "," if table.separator == ";" and table.decimal != "." else "."
    added_columns = {
        format_heading(PREDICTED, label_column): labels,
        format_heading(CONFIDENCE, label_column): [
            f"{value:.2f}".replace(".", decimal_mark) for value in confidences
        ],
    }
    kept_headings = {
        name: heading
        for name, heading in zip(table.columns, table.header, strict=True)
        if name not in added_columns
    }
    return Predictions(
        write_csv(table.replace_columns(kept_headings, added_columns)), labels, notes
    )


def _find_mismatches(new: Table, training: Table, prepared: Prepared) -> list[str]:
    """Return a sentence for each feature column that is empty, or in another unit or language.

    `prepared` is the result of preparing `training`, and `new` is the table to predict.
    """
    new, training = _sample_rows(new), _sample_rows(training)
    parsers, sources = (
        (NumberParser(new), NumberParser(training)),
        set(prepared.preparation.sources),
    )
    messages = []
    for name, kind, _ in (column for column in prepared.columns if column.name in sources):
        new_name, mismatch = new.find_column(name), None
        # A blank column is a mismatch only if it is improbable at the training rate of blanks.
        probability = max(training.find_blanks(name).mean(), 0.2) ** len(new)
        if new.find_blanks(new_name).all() and probability < 0.001:
            mismatch = "is empty, but the model learned from it"
        elif kind == Kind.NUMBER:
            parsed = parsers[0].parse_column(new_name), parsers[1].parse_column(name)
            mismatch = _compare_numbers(
                *(column.values[~np.isnan(column.values)] for column in parsed)
            )
        elif kind == Kind.TEXT:
            mismatch = _compare_words(_count_words(new, new_name), _count_words(training, name))
        if mismatch:
            messages.append(f"Column {quote_text(name)} {mismatch}.")
    return messages


def _sample_rows(table: Table) -> Table:
    return table.select_rows(np.random.default_rng(0).permutation(len(table)) < MAX_SAMPLED_ROWS)


def _compare_numbers(new: np.ndarray, training: np.ndarray) -> str | None:
    """Describe the mismatch if more than half of the `new` values are outliers, or return None.

    An outlier is further from the range of `training` than twice its width or, if that range is
    positive, is positive and below a tenth of its minimum.
    """
    if len(new) < MIN_VALUE_COUNT or len(training) < MIN_VALUE_COUNT or not np.ptp(training):
        return None
    low, high = training.min(), training.max()
    is_outlier = np.maximum(low - new, new - high) > 2 * (high - low)
    is_outlier |= (low > 0) & (new > 0) & (new < low / 10)
    if is_outlier.mean() <= 0.5:
        return None
    return (
        f"has values around {np.median(new):.6g}, far from the known {low:.6g} to {high:.6g}, so "
        "it may be in another unit"
    )


def _compare_words(new: Counter[str], training: Counter[str]) -> str | None:
    """Compare the share of known words with its Good–Turing estimate for more of the same text."""
    expected_fraction = 1 - [*training.values()].count(1) / training.total() if training else 0
    known_fraction = sum(count for word, count in new.items() if word in training) / max(
        new.total(), 1
    )
    if (
        new.total() * expected_fraction < MIN_EXPECTED_WORDS
        or known_fraction >= expected_fraction / 4
    ):
        return None
    return (
        f"has only {known_fraction:.0%} known words, so it may be in another language or encoding"
    )


def _count_words(table: Table, name: str) -> Counter[str]:
    texts = (text[:MAX_SAMPLED_LENGTH].lower() for text in table[name].to_pylist())
    return Counter(WORD.findall(" ".join(texts)))
