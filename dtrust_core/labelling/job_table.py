"""Serialise a job's table, and load it with its features.

A job stores the parsed table, so that no change to the loader can alter its row indices.
"""

import json
from dataclasses import replace

import pandas as pd
import pyarrow as pa
lazy from sklearn.datasets import load_digits

from dtrust_core.labelling.job import Job
from dtrust_core.tables import Kind, Prepared, Table, prepare, read_table, write_csv
from dtrust_core.tables.features.labels import find_source_label
from dtrust_core.tables.features.prepared import describe_columns
from dtrust_core.tables.formats.libsvm import parse_sparse_features
from dtrust_core.tables.headings import get_role
from dtrust_core.validation import InputError

BYTES_PER_BATCH = 2**24


def serialise_table(table: Table) -> bytes:
    """Return an Arrow stream: each row's line number, then the cells in their own types."""
    properties = {
        "header": table.header,
        "separator": table.separator,
        "run_on": table.continuation_lines,
    }
    columns, metadata = [table.line_numbers, *table.cells], {"about": json.dumps(properties)}
    arrow_table = pa.table(columns, list(map(str, range(len(columns)))), metadata=metadata)
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="zstd")
    batch_row_count = max(BYTES_PER_BATCH * len(arrow_table) // arrow_table.nbytes, 1)
    with pa.ipc.new_stream(sink, arrow_table.schema, options=options) as writer:
        for start in range(0, len(arrow_table), batch_row_count):
            writer.write_table(arrow_table.slice(start, batch_row_count).combine_chunks())
    return sink.getvalue().to_pybytes()


def deserialise_table(data: bytes) -> Table:
    """Return the table that `serialise_table` or `format_1.convert_file` wrote as `data`."""
    arrow_table = pa.ipc.open_stream(data).read_all()
    properties, (line_numbers, *cells) = (
        json.loads(arrow_table.schema.metadata[b"about"]),
        arrow_table.columns,
    )
    table = Table(
        properties["header"], cells, line_numbers.to_numpy(), separator=properties["separator"]
    )
    return parse_sparse_features(replace(table, continuation_lines=tuple(properties["run_on"])))


def load_job_table(job: Job, table_data: bytes | None) -> tuple[Table, Prepared]:
    """Return the job's table and features. `table_data` is None for the built-in digits."""
    settings = job.settings
    table = _load_digits() if table_data is None else deserialise_table(table_data)
    table = replace(table, decimal=settings.decimal)
    kinds = {
        **settings.kinds,
        **({} if job.label_column is None else {job.label_column: Kind.LABEL}),
    }
    label_options = {"classes": settings.classes, "unlabelled": settings.unlabelled}
    try:
        return table, prepare(table, job.label_column, kinds=kinds, **label_options)
    except InputError:
        # An earlier release inferred kinds by other rules, and its jobs must still load.
        table = replace(table, decimal=table.decimal or ".")
        source_label = job.label_column and find_source_label(job.label_column)
        other_columns = [
            column
            for column in describe_columns(table, kinds)
            if column.name not in {*kinds, source_label}
        ]
        feature_kinds = {
            column.name: column.kind
            for column in other_columns
            if column.kind in (Kind.NUMBER, Kind.CATEGORY)
        }
        kinds |= feature_kinds or {
            name: Kind.CATEGORY for name, _, _ in other_columns if not get_role(name)
        }
        return table, prepare(table, job.label_column, kinds=kinds, **label_options)


def _load_digits() -> Table:
    """Return scikit-learn's 8 × 8 handwritten digits, without their labels."""
    digits = load_digits()
    pixels = pd.DataFrame(digits.data.astype(int), columns=digits.feature_names)
    return read_table(write_csv(pixels), "digits")
