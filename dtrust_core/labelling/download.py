"""A job's labelled download: its table, then columns of settings, labels and predictions."""

import gzip
import io
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate, repeat
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from dtrust_core.labelling.job import Job
from dtrust_core.tables import Prepared, Table, headings, limits, write_csv

TEXT_GROWTH_FACTOR = 2  # writing typed columns as text adds about this multiple of their size


class DownloadFormat(NamedTuple):
    """A file format: its display name, extension without a dot, MIME type and serialiser.

    `first_row_number` is the number of row index 0 in such a file. A header counts as a row.
    """

    title: str
    extension: str
    media_type: str
    write: Callable[[Table], bytes]
    first_row_number: int = 2


def choose_format(table: Table) -> DownloadFormat:
    """Return CSV, or a compressed format if a CSV of `table` could exceed the upload limit."""
    typed_size = sum(column.nbytes for column in table.cells if column.type != pa.string())
    size = sum(column.nbytes for column in table.cells) + TEXT_GROWTH_FACTOR * typed_size
    if size <= limits.get_max_bytes() / 2:
        return DownloadFormat("CSV", "csv", "text/csv", write_csv)
    if typed_size:
        return DownloadFormat(
            "Parquet", "parquet", "application/octet-stream", _write_parquet, first_row_number=1
        )
    return DownloadFormat(
        "CSV", "csv.gz", "application/gzip", lambda table: gzip.compress(write_csv(table), 1)
    )


def build_download(
    job: Job,
    table: Table,
    prepared: Prepared,
    file_labels: Sequence[str | None],
    classes: Sequence[str],
    predictions: Sequence[str],
) -> Table:
    """Return `table` with the job's settings, labels and predictions as three more columns.

    If `table` is itself a download, its label column is replaced if the job resumed from it, and
    is kept under another heading otherwise.

    Args:
        job: The job's latest snapshot.
        table: The job's table.
        prepared: The result of preparing `table`.
        file_labels: `prepared.labels` after `job.renames` and `job.cleared_rows`.
        classes: All class names, in the order of their shortcuts.
        predictions: The predicted class name of each row, or "".
    """
    settings, answer_labels = prepared.settings, job.labels_by_row
    cleared_rows = {row for row in job.cleared_rows if prepared.labels[row] is not None}
    label_heading, prediction_heading, confidence_heading = (
        headings.format_heading(role, settings.label)
        for role in (headings.GIVEN, headings.PREDICTED, headings.CONFIDENCE)
    )
    is_resumed = label_heading in table and job.label_column is not None
    if is_resumed:
        cleared_rows.update(
            row for row, cell in enumerate(table[label_heading].to_pylist()) if cell.strip()
        )
    # A blank would restore the file's own label of a cleared row; a missing-value marker does not.
    marker = next(marker for marker in accumulate(repeat("?")) if marker not in classes)
    labels = [
        answer_labels.get(row) or label or (marker if row in cleared_rows else "")
        for row, label in enumerate(file_labels)
    ]
    # A removed class stays in the file's own label column, which is never changed.
    removed_classes = [name for name in settings.classes if job.apply_renames(name) is None]
    unlabelled = dict.fromkeys([*settings.unlabelled, *removed_classes, *({marker} & {*labels})])
    settings = replace(
        settings, classes=tuple(classes), strategy=job.strategy, unlabelled=tuple(unlabelled)
    )
    skipped_rows = {row for row in job.skipped_rows if labels[row] in ("", marker)}
    replaced_headings = {prediction_heading, confidence_heading, *[label_heading] * is_resumed}
    kept_headings = {
        name: headings.EARLIER if name == label_heading else heading
        for name, heading in zip(table.columns, table.header, strict=True)
        if name not in replaced_headings and headings.get_role(name) != headings.SETTINGS
    }
    skip_marks = [headings.SKIPPED if row in skipped_rows else "" for row in range(len(table))]
    settings_column = {f"{headings.SETTINGS} {settings.to_json()}": skip_marks}
    return table.replace_columns(
        kept_headings, settings_column | {label_heading: labels, prediction_heading: predictions}
    )


def _write_parquet(table: Table) -> bytes:
    pq.write_table(pa.table(table.cells, table.header), file := io.BytesIO(), compression="zstd")
    return file.getvalue()
