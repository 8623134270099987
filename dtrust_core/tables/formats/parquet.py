"""Typed sources: Parquet files and pandas DataFrames. A column's type decides its kind."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dtrust_core.tables import headings, limits
from dtrust_core.tables.table import Kind, Table
from dtrust_core.validation import InputError

VALUES_PER_BATCH = 1_000_000  # decoding needs several times the memory of its result
DECLARATIONS = {  # by a prefix of the Arrow type's name, or "blank" for a type that is not read
    ("dictionary",): (Kind.CATEGORY, "its type is categorical"),
    ("duration",): (Kind.NUMBER, "its type is a duration, read in seconds"),
    ("timestamp", "date", "time", "extension<pandas.period"): (Kind.DATE, "its type is a date"),
    ("extension<arrow.uuid",): (Kind.ID, "its type is a UUID"),
    ("blank",): (
        Kind.IGNORED,
        "it holds binary data, records or uneven lists, so it is left blank",
    ),
}
pa.array(pd.array([], "period[D]"))  # on first use, pandas registers its types with Arrow


def read_parquet(data: bytes) -> Table:
    try:
        schema = pq.read_schema(pa.BufferReader(data))
        table = _build_table(schema, _read_columns(data, schema))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The file is not readable as Parquet: {error}") from error
    metadata = schema.pandas_metadata or {}
    types = {
        each.get("field_name"): each.get("pandas_type") for each in metadata.get("columns", ())
    }
    for index, name in enumerate(schema.names):
        if name in metadata.get("index_columns", ()) and (
            name.startswith("__index") or len(table.cells[index].unique()) == len(table)
        ):
            table.declarations[index] = Kind.ID, "pandas saved it as the index"
        elif types.get(name) == "categorical":  # Parquet keeps this type only for strings
            table.declarations[index] = DECLARATIONS["dictionary",]
    return table


def convert_dataframe(dataframe: pd.DataFrame) -> Table:
    """Convert a DataFrame as if it had been saved as Parquet without its index."""
    columns = [_convert_series(series) for _, series in dataframe.items()]
    typed = pa.table(columns, list(map(str, dataframe.columns)))
    return _build_table(typed.schema, typed)


def format_duration(duration: timedelta) -> str:
    """Write h:mm:ss, which `numeric` parses as seconds."""
    minutes, seconds = divmod(abs(duration).total_seconds(), 60)
    text = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".rstrip("0").rstrip(".")
    return "-" * (duration < timedelta()) + text


def _convert_series(series: pd.Series) -> pa.ChunkedArray:
    try:
        return pa.table([pa.array(series)], [""])[0]
    except pa.ArrowException:  # objects of several types
        return _convert_series(series.astype("string"))


def _read_columns(data: bytes, schema: pa.Schema) -> pa.Table:
    """Read every column, by position. Sizes are checked before the values are expanded."""
    metadata = pq.read_metadata(pa.BufferReader(data))
    growth, leaves = (
        limits.DOWNLOAD_GROWTH if headings.is_download(schema.names) else 1,
        range(metadata.num_columns),
    )
    limits.check_shape(metadata.num_rows, len(leaves) - 3 * (growth > 1))
    groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
    value_count = sum(group.column(leaf).num_values for group in groups for leaf in leaves)
    list_size = 4 * (value_count - metadata.num_rows * len(leaves))
    limits.check_size(
        max(len(data), sum(group.total_byte_size for group in groups), list_size),
        "The Parquet file",
        growth,
    )
    # As dictionaries, repeated strings can be measured before they are expanded.
    paths = [metadata.schema.column(leaf).path for leaf in leaves]
    file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=paths, pre_buffer=False)
    batch_size = max(VALUES_PER_BATCH * metadata.num_rows // max(value_count, 1), 1)
    typed = pa.Table.from_batches(
        file.iter_batches(batch_size, use_threads=False), file.schema_arrow
    )
    text_size = sum(
        pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
        for column in typed.columns
        if pa.types.is_dictionary(column.type) and not pa.types.is_primitive(column.type.value_type)
        for chunk in column.chunks
    )
    limits.check_size(text_size, "The Parquet file's text", growth)
    return typed


def _build_table(schema: pa.Schema, typed: pa.Table) -> Table:
    """`schema` has the columns' own types, before any dictionary encoding by the reader."""
    columns, blank = list(map(_convert_column, typed.columns)), pa.repeat("", len(typed))
    declarations = {
        index: declaration
        for index, field in enumerate(schema)
        for prefixes, declaration in DECLARATIONS.items()
        if ("blank" if columns[index] is None else str(field.type)).startswith(prefixes)
    }
    cells = [pa.chunked_array([blank]) if column is None else column for column in columns]
    return Table(schema.names, cells, np.arange(1, len(typed) + 1), declarations=declarations)


def _convert_column(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """Keep numbers and vectors, write other values as exact text, and return None for the rest."""
    if isinstance(column.type, pa.DictionaryType):
        column = pa.chunked_array(
            (c.dictionary_decode() for c in column.chunks), column.type.value_type
        )
    if isinstance(column.type, pa.FixedShapeTensorType):
        column = column.cast(column.type.storage_type)
    if pa.types.is_nested(column.type):
        return column if _is_vector_column(column) else None
    if _is_number_type(column.type):
        return column.cast(pa.float32()) if pa.types.is_float16(column.type) else column
    if pa.types.is_duration(column.type):
        column = _convert_series(column.to_pandas().map(format_duration, "ignore").astype("string"))
    elif isinstance(column.type, pa.BaseExtensionType):
        is_pandas = column.type.extension_name.startswith("pandas.")
        values = column.to_pandas() if is_pandas else pd.Series(column.to_pylist())
        column = _convert_series(values.astype("string"))
    try:
        text = column.cast(pa.string()).fill_null("")
    except pa.ArrowException:
        return None
    is_binary = "binary" in str(column.type)
    return None if is_binary and pc.any(pc.match_substring_regex(text, "[\0-\b]")).as_py() else text


def _is_number_type(data_type: pa.DataType) -> bool:
    return pa.types.is_floating(data_type) or pa.types.is_integer(data_type)


def _is_vector_column(column: pa.ChunkedArray) -> bool:
    """Whether it holds lists of numbers that are blank or have one length, above 1."""
    is_list = isinstance(column.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
    lengths = pc.list_value_length(column).unique().to_pylist() if is_list else []
    return (
        len({*lengths} - {None, 0}) == 1
        and 1 not in lengths
        and _is_number_type(column.type.value_type)
    )
