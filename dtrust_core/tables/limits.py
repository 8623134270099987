"""Size limits of a table. Readers check them before they allocate memory."""

from dtrust_core import quota
from dtrust_core.validation import InputError

MAX_BYTES = 200 * 2**20  # of the file, and of its decompressed contents
MAX_ROWS = 1_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 100_000_000
MAX_SPARSE_FEATURES = 100_000
MAX_CLASSES = 200
DOWNLOAD_GROWTH = 5  # a decompressed download may be this many times MAX_BYTES


def get_max_bytes() -> int:
    return int(min(MAX_BYTES, quota.get_current_quota().file_bytes))


def get_max_rows() -> int:
    return int(min(MAX_ROWS, quota.get_current_quota().file_rows))


def check_size(byte_count: int, subject: str = "The file", growth: int = 1) -> None:
    if byte_count > (limit := get_max_bytes() * growth):
        raise InputError(f"{subject} is larger than the limit of {limit // 2**20} MB.")


def check_shape(row_count: int, column_count: int, subject: str = "The table") -> None:
    for count, limit, unit in (
        (row_count, get_max_rows(), "rows"),
        (column_count, MAX_COLUMNS, "columns"),
        (row_count * column_count, min(MAX_CELLS, get_max_bytes() // 2), "cells"),
    ):
        if count > limit:
            raise InputError(f"{subject} has more than the limit of {limit:,} {unit}.")
