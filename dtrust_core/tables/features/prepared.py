"""`prepare`: a table's labels, row names and features, with a report of what was done."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dtrust_core.array_types import Matrix
from dtrust_core.tables import headings, limits, literals, numeric
from dtrust_core.tables.features.kinds import infer_kind, infer_kind_from_cells, validate_kinds
from dtrust_core.tables.features.labels import (
    Labels,
    explain_non_classes,
    find_source_label,
    get_sort_key,
    read_labels,
)
from dtrust_core.tables.features.preparation import FEATURE_KINDS, Preparation
from dtrust_core.tables.table import Column, Kind, Table
from dtrust_core.validation import InputError, quote_list, quote_text

MIN_EXPECTED_VALUES = 5  # on unlabelled rows; to find none of fewer could be chance


@dataclass(frozen=True, eq=False)
class Prepared:
    X: Matrix  # (rows, features)
    labels: list[str | None]  # None is unlabelled
    row_names: list[str]  # blank where the file has none
    feature_names: list[str]
    notes: list[str]
    columns: list[Column]
    preparation: Preparation  # its `transform` gives another table the same features
    settings: headings.JobSettings  # they give the same result from a download of the table
    skipped_rows: list[int]  # the unlabelled rows that a download marks as skipped

    @property
    def blocks(self) -> list[range]:
        return self.preparation.blocks

    @property
    def classes(self) -> tuple[str, ...]:
        return self.settings.classes


def prepare(
    table: Table,
    label: str | None,
    ignore: Sequence[str] = (),
    *,
    kinds: Mapping[str, str] | None = None,
    classes: Sequence[str] = (),
    unlabelled: Sequence[str] = (),
) -> Prepared:
    """Split `table` into the labels of the column `label`, row names and scaled features.

    `kinds` overrides the inferred kind of columns; the kind "label" accepts a label column that
    does not look like one. `ignore` lists columns of the kind "ignored". `classes` and
    `unlabelled` list labels that are, and are not, classes. A download's own settings apply
    where these arguments are silent.
    """
    chosen = validate_kinds(table, dict.fromkeys(ignore, "ignored") | dict(kinds or {}))
    saved, label = headings.read_settings(table.header), _resolve_label(table, label, chosen)
    labels, source, label_columns = Labels([None] * len(table), [], [], []), None, []
    if label is not None:
        source = find_source_label(label)
        label_columns = [source or label, given := headings.format_heading(headings.GIVEN, source)]
        labels = _read_job_labels(table, source, classes, unlabelled)
        _check_classes(label, labels, given in table or chosen.get(label) == Kind.LABEL)

    parser, is_labelled = numeric.NumberParser(table), np.array(list(map(bool, labels.values)))
    columns, fixed = _resolve_kinds(parser, label_columns, chosen, saved.kinds, is_labelled)
    # Refitted, as in a pipeline, it must still leave out the labels.
    preparation = Preparation(fixed | {c.name: c.kind for c in columns if c.kind == Kind.LABEL})
    notes: list[str] = []
    X = preparation.fit_columns(parser, columns, fixed, notes)
    treatments = preparation.treatments_
    summary = (
        f"Rows: {len(table):,}, of which labelled: {is_labelled.sum():,}. "
        f"Classes: {len(labels.classes)}. Features: {X.shape[1]:,}."
    )
    skip_column = (
        headings.find_settings_column(table.columns) if label and saved.label == source else None
    )
    is_skipped = skip_column is not None and table[skip_column].to_numpy() == headings.SKIPPED
    return Prepared(
        X,
        labels.values,
        _choose_row_names(table, columns),
        preparation.get_feature_names_out().tolist(),
        [*table.notes, summary, *labels.notes, *notes],
        [
            c._replace(why=f"{c.why}; {treatments[c.name]}")
            if c.name in treatments and c.kind in FEATURE_KINDS
            else c
            for c in columns
        ],
        preparation,
        headings.JobSettings(
            source, fixed, (*labels.classes,), (*labels.unlabelled,), table.decimal, saved.strategy
        ),
        np.flatnonzero(is_skipped & ~is_labelled).tolist(),
    )


def describe_columns(table: Table, kinds: Mapping[str, Kind]) -> list[Column]:
    """Return only the columns' kinds, for a table that `prepare` refuses."""
    return _resolve_kinds(numeric.NumberParser(table), (), kinds, {}, np.zeros(len(table), bool))[0]


def _resolve_label(table: Table, label: str | None, chosen: Mapping[str, Kind]) -> str | None:
    names = [name for name, kind in chosen.items() if kind == Kind.LABEL]
    names = list(dict.fromkeys(names if label is None else [table.find_column(label), *names]))
    if len(names) > 1:
        raise InputError(f"Only one column can hold the labels, not {quote_list(names)}.")
    return names[0] if names else None


def _read_job_labels(
    table: Table, source: str | None, classes: Sequence[str], unlabelled: Sequence[str]
) -> Labels:
    """Combine the user's `classes` and `unlabelled` with those that the file saved or declares."""
    classes, unlabelled = (
        [*map(literals.normalise_cell, classes)],
        [*map(literals.normalise_cell, unlabelled)],
    )
    saved, given = (
        headings.read_settings(table.header),
        headings.format_heading(headings.GIVEN, source),
    )
    if headings.find_settings_column(table.header) and saved.label == source:
        known = [name for name in saved.classes if name in classes or name not in unlabelled]
        unlabelled += [value for value in saved.unlabelled if value not in classes]
        classes = known + classes
    elif given in table:  # without settings, its classes are as the job spelt them
        classes += sorted(table.count_values(given).keys() - unlabelled, key=get_sort_key)
    else:
        classes += [c for c in table.declared_classes.get(source or "", ()) if c not in unlabelled]
    return read_labels(table, source, list(dict.fromkeys(filter(None, classes))), unlabelled)


def _check_classes(label: str, labels: Labels, is_confirmed: bool) -> None:
    counts = Counter(filter(None, labels.values))
    reason = None if is_confirmed else explain_non_classes(counts, len(labels.values))
    if len(labels.classes) > limits.MAX_CLASSES:
        reason = reason or f"has {len(labels.classes):,} classes"
        reason += f"; the limit is {limits.MAX_CLASSES} classes. Merge some, or choose another"
    elif reason:
        reason += ". If they are classes, set the column's kind to label (--column NAME=label)"
    if reason:
        raise InputError(f"The label column {quote_text(label)} {reason}.")


def _resolve_kinds(
    parser: numeric.NumberParser,
    label_columns: Collection[str],
    chosen: Mapping[str, Kind],
    saved: Mapping[str, Kind],
    is_labelled: np.ndarray,
) -> tuple[list[Column], dict[str, Kind]]:
    """Return each column's kind, and the kinds that the cells alone would not give."""
    table = parser.table
    known = {
        **{name: (kind, "as saved with the job") for name, kind in saved.items()},
        **{name: (kind, "as chosen") for name, kind in chosen.items()},
        **dict.fromkeys(label_columns, (Kind.LABEL, "the classes to learn")),
    }
    columns = {
        n: Column(n, *known[n]) if n in known else infer_kind(parser, n) for n in table.columns
    }
    features = [name for name, column in columns.items() if column.kind in FEATURE_KINDS]
    leaks = {n for n in features if n not in known and _follows_labels(table, n, is_labelled)}
    if len(leaks) < len(features):  # or the unlabelled rows are blank
        columns |= {
            name: Column(name, Kind.IGNORED, "only labelled rows fill it") for name in leaks
        }
    return list(columns.values()), {
        name: kind
        for name, kind, _ in columns.values()
        if name not in label_columns
        and (
            name in known
            or name in leaks
            or (table.get_declaration(name) and infer_kind_from_cells(parser, name).kind != kind)
        )
    }


def _follows_labels(table: Table, name: str, is_labelled: np.ndarray) -> bool:
    """Whether only labelled rows fill the column, as with an annotator's name or notes."""
    is_filled = ~table.find_blanks(name)
    expected_count = is_filled.sum() / max(is_labelled.sum(), 1) * np.count_nonzero(~is_labelled)
    return expected_count >= MIN_EXPECTED_VALUES and not is_filled[~is_labelled].any()


def _choose_row_names(table: Table, columns: list[Column]) -> list[str]:
    """Use the first column of ids, or else of text, that tells rows apart about as well as any."""
    names = [c.name for kind in (Kind.ID, Kind.TEXT) for c in columns if c.kind == kind]
    best = max(names, key=lambda n: round(len(table[n].unique()) / len(table), 1), default=None)
    return (
        list(map(literals.normalise_cell, table[best].to_pylist())) if best else [""] * len(table)
    )
