"""The label column: which one it is, and which of its cells are classes."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from dtrust_core.tables import headings, limits, literals
from dtrust_core.tables.features import identifiers, kinds
from dtrust_core.tables.table import Kind, Table
from dtrust_core.validation import InputError, is_measurement, quote_list, quote_text

MAY_MEAN_UNLABELLED = {"-1", "-", "--", "??", "none", "unknown", "tbd", "todo"}
MAX_DISTINCT_VALUES = 2000  # far above the limit on classes, so that too many are refused
NON_LABEL_ROLES = (headings.PREDICTED, headings.CONFIDENCE, headings.SETTINGS)


class Labels(NamedTuple):
    values: list[str | None]  # per row; None is unlabelled
    classes: list[str]  # in the order of their number keys
    unlabelled: list[str]  # the cells that were read as no label
    notes: list[str]


def find_source_label(label: str) -> str | None:
    """Return the user's own label column, which `label` is or was added for."""
    if headings.get_role(label) in NON_LABEL_ROLES:
        raise InputError(f"Column {quote_text(label)} was added by a download, and has no labels.")
    return headings.get_source_label(label) if headings.get_role(label) == headings.GIVEN else label


def list_label_choices(table: Table) -> list[str]:
    return [name for name in table.columns if headings.get_role(name) not in NON_LABEL_ROLES]


def find_declared_label(table: Table) -> str | None:
    """Return the label column that the file itself names, as a download or Orange's format does."""
    given = [name for name in table.columns if headings.get_role(name) == headings.GIVEN]
    saved = [
        name
        for name in given
        if headings.get_source_label(name) == headings.read_settings(table.header).label
    ]
    marked = [table.columns[i] for i, (kind, _) in table.declarations.items() if kind == Kind.LABEL]
    return next(iter([*saved, *given[-1:], *marked]), None)


def guess_label(table: Table, excluded: Collection[str] = ()) -> str | None:
    """Return the likeliest label column outside `excluded`, or None if none looks like one."""
    if (declared := find_declared_label(table)) and declared not in excluded:
        return declared
    undeclared = [
        name
        for name in table.columns
        if (declaration := table.get_declaration(name)) is None or declaration.kind == Kind.CATEGORY
    ]
    names = [
        name
        for name in undeclared
        if not (
            name in excluded
            or headings.get_role(name)
            or table.get_cells(name).type.num_fields  # a vector
        )
        and not (identifiers.has_id_heading(name) or kinds.NOTES_HEADING.fullmatch(name))
    ]
    for name in filter(literals.LABEL_HEADING.fullmatch, reversed(names)):
        if not explain_non_classes(table.count_values(name), len(table)):
            return name
    # Without such a heading: the one column that is being filled in, or the customary position.
    last = [name for name in undeclared[-1:] if name in names]
    sparse = [
        name
        for name in (names if len(names) <= 500 else ())
        if table.find_blanks(name).mean() > 0.5
        and len(values := _list_values(table, name)) > 1
        and (_could_be_classes(table, name) or all(map(literals.is_number, values)))
    ]
    candidates = [*({"y"} & {*names[:1], *last}), *(sparse if len(sparse) == 1 else ()), *last]
    candidates += [
        name
        for name in (*names[-1:], *table.columns[:2])
        if name in names
        and len(values := _list_values(table, name)) <= limits.MAX_CLASSES
        and not all(map(literals.is_number, values))
    ]
    return next((name for name in candidates if _could_be_classes(table, name)), None)


def read_labels(
    table: Table, source: str | None, classes: Sequence[str], unlabelled: Collection[str]
) -> Labels:
    """Read the column `source`, overridden by the labels that a download added for it.

    `classes` are taken exactly as they are spelt, and come first.
    """
    given = headings.format_heading(headings.GIVEN, source)
    columns = [name for name in (source, given) if name is not None and name in table]
    counts = sum(map(table.count_values, columns), Counter[str]())
    excluded = set(map(literals.canonicalise_value, unlabelled))
    gaps = {value for value in counts if literals.canonicalise_value(value) in excluded}
    gaps |= _find_missing_markers(columns[0], counts.keys() - gaps, classes)
    kept = {value: n for value, n in counts.items() if value not in gaps or value in classes}
    class_of = _assign_classes(kept, classes)

    labels = np.full(len(table), None)
    for column in columns:
        values, codes = table.factorise_column(column)
        names = [None if v in gaps and column != given else class_of.get(v) for v in values]
        is_filled = np.array(list(map(bool, values)))[codes]  # a marker overrides; a blank does not
        labels[is_filled] = np.array(names, object)[codes[is_filled]]
    new_classes = sorted(set(labels) - {None, *classes}, key=get_sort_key)

    merged = [value for value, name in class_of.items() if value != name]
    notes = [
        f"Read as {meaning}: {quote_list(sorted(values))}."
        for meaning, values in (("unlabelled", [*gaps]), ("other spellings of a class", merged))
        if values
    ] + [
        f"{quote_text(value)} is read as a class. If it means none, say so (--unlabelled)."
        for value, count in kept.items()
        if count > 0.6 * len(table) and literals.canonicalise_value(value) in MAY_MEAN_UNLABELLED
    ]
    return Labels(labels.tolist(), [*classes, *new_classes], sorted(gaps), notes)


def explain_non_classes(counts: Counter[str], row_count: int) -> str | None:
    """Return why labels with these `counts` do not look like classes, or None if they do."""
    counts = Counter(
        {value: count for value, count in counts.items() if not literals.is_gap(value)}
    )
    # A job that has just begun may have one row of each class, but it has blanks too.
    is_complete = counts.total() * 2 > row_count
    summary = f"{len(counts):,} different values, such as {quote_list(list(counts)[:3])}"
    if all(map(literals.is_number, list(counts)[:1000])) and is_measurement(
        len(counts), counts.total(), any(map(literals.has_fraction, counts)), is_complete
    ):
        return f"looks like a measurement, not classes: it has {summary}"
    if is_complete and len(counts) > max(20, 0.9 * counts.total()):
        return f"looks like row names, not classes: it has {summary}"
    return None


def get_sort_key(class_name: str) -> tuple[int, str]:
    """Return a key that sorts 2 before 10."""
    return len(class_name) if class_name.isdecimal() else 0, class_name


def _find_missing_markers(column: str, values: set[str], classes: Sequence[str]) -> set[str]:
    """NA and ? are how programs write no label. Among numbers, so are - and none."""
    markers = {value for value in values if value.lower() in literals.MISSING} - {"Na"}
    if any(map(literals.is_number, values)) and not any(map(literals.is_word, values)):
        markers = set(filter(literals.is_gap, values))
    others = values - markers
    are_initials = all(re.fullmatch("(?!No|NO)[A-Z][A-Za-z]", value) for value in others)
    if "NA" in markers and are_initials and len(others) > 1 and not classes:
        raise InputError(
            f"In the label column {quote_text(column)}, “NA” could mean no label, "
            f"or be a class like {quote_text(min(others))}. Say which (--unlabelled, --class)."
        )
    return markers - {*classes}


def _assign_classes(counts: dict[str, int], classes: Sequence[str]) -> dict[str, str]:
    """Map each spelling to one of `classes`, or else to the shortest or commonest spelling."""
    is_code = literals.are_codes(counts)
    order = sorted(counts, key=lambda v: (len(v) if literals.is_number(v) else 0, -counts[v], v))
    names = {
        literals.canonicalise_value(value, is_code): value for value in reversed([*classes, *order])
    }
    # A spreadsheet that saves a download again drops the leading zeros of its classes.
    numbers = {literals.canonicalise_value(name): name for name in classes if name.isdecimal()}
    return {
        value: value
        if value in classes
        else numbers.get(
            literals.canonicalise_value(value), names[literals.canonicalise_value(value, is_code)]
        )
        for value in counts
    }


def _list_values(table: Table, name: str) -> list[str]:
    """Return the column's first distinct cells, without the missing ones."""
    return table.format_cells(
        table.get_cells(name).filter(~table.find_blanks(name)).unique()[:1000]
    ).to_pylist()


def _could_be_classes(table: Table, name: str) -> bool:
    if len(table.get_cells(name).unique()) > MAX_DISTINCT_VALUES:
        return False
    is_filled, counts = ~table.find_blanks(name), Counter[str]()
    for each in table[name].filter(is_filled).value_counts().to_pylist():
        counts[literals.canonicalise_value(each["values"])] += each["counts"]
    if (
        (len(counts) == 1 and is_filled.all())
        or any(map(literals.has_fraction, counts))
        or (len(counts) > 20 and all(map(kinds.DATE.fullmatch, counts)))
        or explain_non_classes(counts, len(table))
    ):
        return False
    if all(map(literals.is_number, counts)) and len(counts) > 20:
        return counts.keys() <= set(map(str, range(min(len(counts), 50) + 1)))
    # Classes repeat, unless only the first few rows are labelled. Notes do neither.
    return len(counts) <= 0.7 * counts.total() or bool(
        is_filled[: counts.total()].all() and not is_filled.all()
    )
