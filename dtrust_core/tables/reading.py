"""`read_table`: the one entry point for files. The contents decide the format, never the name."""

import gzip
import io
import re
import zlib
from dataclasses import replace
from pathlib import Path

import chardet

from dtrust_core.tables import headings, limits
from dtrust_core.tables.formats import arff, delimited, excel, libsvm, parquet, unsupported
from dtrust_core.tables.structure.layout import RowOptions
from dtrust_core.tables.table import Table
from dtrust_core.validation import InputError

GZIP_SIGNATURE = b"\x1f\x8b"
# Unicode, and the code pages in which Windows programs save text.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", *(f"cp{number}" for number in (874, 932, 949, *range(1250, 1259)))),
)


def read_table(
    source: Path | str | bytes,
    name: str = "",
    *,
    header_line: int | None = None,
    last_line: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    keep_blank_rows: bool = False,
) -> Table:
    """Read a CSV, TSV, space-aligned, LIBSVM, ARFF, Orange, Excel or Parquet file, or its gzip.

    `source` is a path or the file's bytes. An option that is None is inferred from the contents.
    `header_line` (0 for no header) and `last_line`, the last line of data, count from 1.
    `separator` is one character, a space for aligned columns. `decimal` is "." or ",".
    `keep_blank_rows` keeps rows without any value between the rows of data.
    """
    _check_options(header_line, last_line, separator, decimal)
    name = name or ("" if isinstance(source, bytes) else Path(source).name)
    data, options = _read_bytes(source), RowOptions(header_line, last_line, keep_blank_rows)
    if data.startswith(b"PAR1") and b"\0" in data[-8:]:
        table = parquet.read_parquet(data)
    elif data.startswith(excel.SIGNATURES):
        table = excel.read_excel(data, sheet, options, decimal)
    else:
        encoding = (
            encoding
            or chardet.detect(
                data, include_encodings=ENCODINGS, max_bytes=len(data) + 1, compat_names=False
            )["encoding"]
            or "utf-8"
        )
        table = _read_text(_decode_text(data, encoding), separator, options)
        if not data.isascii() and not encoding.lower().startswith("utf"):
            table = replace(table, notes=(f"Read as {encoding} (--encoding).", *table.notes))
    if not table.cells or not len(table):
        raise InputError("The file has no rows of data.")
    decimal = decimal or headings.read_settings(table.header).decimal
    return libsvm.parse_sparse_features(replace(table, name=name, decimal=decimal))


def list_sheets(source: bytes) -> list[str]:
    """Return the sheet names of a workbook, and [] for any other file."""
    data = _read_bytes(source)
    return excel.open_workbook(data).sheet_names if data.startswith(excel.SIGNATURES) else []


def _check_options(
    header_line: int | None, last_line: int | None, separator: str | None, decimal: str | None
) -> None:
    for name, value, constraint, is_valid in (
        ("header_line", header_line, "at least 0", (header_line or 0) >= 0),
        ("last_line", last_line, "past the header", (last_line or 0) > (header_line or 0)),
        (
            "separator",
            separator,
            "one character, not a quote or line end",
            re.fullmatch('[^"\r\n]', separator or ""),
        ),
        ("decimal", decimal, "'.' or ','", decimal in (".", ",")),
    ):
        if value is not None and not is_valid:
            raise InputError(f"{name} must be {constraint}, got {value!r}")


def _read_bytes(source: Path | str | bytes) -> bytes:
    """Return the file's bytes, decompressed. Refuse a binary format that is not read here."""
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            data = _read_within_limit(file, "The file")
        if data.startswith(GZIP_SIGNATURE):
            data = _read_within_limit(
                gzip.GzipFile(fileobj=io.BytesIO(data)), "The decompressed file"
            )
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"The gzip file is damaged: {error}.") from error
    except OSError as error:
        raise InputError(f"Cannot open {source!s}: {error.strerror}.") from error
    unsupported.check_binary_format(data)
    return data


def _read_within_limit(file: io.BufferedIOBase, subject: str) -> bytes:
    """Read no further than the limit, as a pipe or a gzip stream has no size to check."""
    data = file.read(limits.get_max_bytes() + 1)
    if len(data) > limits.get_max_bytes():
        # A download may be larger. Parquet and gzip are checked again once they are decoded.
        start = data[: delimited.MAX_LINE_LENGTH].decode("latin-1")
        is_encoded = data.startswith((GZIP_SIGNATURE, b"PAR1"))
        growth = (
            limits.DOWNLOAD_GROWTH if is_encoded or headings.DOWNLOAD_HEADER.search(start) else 1
        )
        data += file.read((growth - 1) * limits.get_max_bytes())
        limits.check_size(len(data), subject, growth)
    return data


def _decode_text(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff").removesuffix("\x1a")
    except LookupError:
        raise InputError(f"encoding must be the name of a codec, got {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(
            f"Line {line} has a byte, 0x{error.object[error.start]:02X}, that is not {encoding}. "
            "Correct it, or set the file's encoding (--encoding)."
        ) from None


def _read_text(text: str, separator: str | None, options: RowOptions) -> Table:
    if separator is None and not headings.DOWNLOAD_HEADER.search(
        text, 0, delimited.MAX_LINE_LENGTH
    ):
        unsupported.check_text_format(text)
        if arff.RELATION.match(text):
            return arff.read_arff(text)
        if libsvm.is_libsvm(text):
            return libsvm.read_libsvm(text)
    return delimited.read_delimited(text, separator, options)
