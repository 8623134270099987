"""The summary of a file's labels, for both the dashboard and the CLI."""

from collections import Counter

from dtrust_core.tables import Kind, Prepared, Table
from dtrust_core.tables.features.labels import find_declared_label
from dtrust_core.validation import quote_text

MAX_LISTED_CLASSES = 12


def describe_labels(table: Table, prepared: Prepared, is_guess: bool) -> str:
    """Return text on the label column and its classes. `is_guess`: the user did not choose it."""
    names = [column.name for column in prepared.columns if column.kind == Kind.LABEL]
    if not names:
        return "No column looks like labels." if is_guess else "There is no label column."
    counts, hidden_count = Counter(prepared.labels), len(prepared.classes) - MAX_LISTED_CLASSES
    classes = [
        f"{quote_text(name)} ({counts[name]:,})" for name in prepared.classes[:MAX_LISTED_CLASSES]
    ]
    classes += [f"and {hidden_count} more"] if hidden_count > 0 else []
    caveat = ", which is a guess" if is_guess and find_declared_label(table) not in names else ""
    return (
        f"The label column is {quote_text(names[-1])}{caveat}. "
        f"Its classes: {', '.join(classes) or 'none yet'}."
    )
