"""Keeps the file name of a user's code that is sent to a worker, so that errors can name it.

joblib and Dask send such code with cloudpickle, which from 3.1.3 renames every file.
"""

from types import CodeType
from typing import Any

from cloudpickle import Pickler

_reduce_code = Pickler.dispatch_table[CodeType]


def _reduce_code_with_file_name(code: CodeType) -> tuple[Any, tuple[Any, ...]]:
    constructor, arguments = _reduce_code(code)
    return constructor, tuple(
        code.co_filename if isinstance(argument, str) and argument == "<dynamic-code>" else argument
        for argument in arguments
    )


def register_code_reducer() -> None:
    """Make cloudpickle keep `co_filename`, in this whole process."""
    Pickler.dispatch_table[CodeType] = _reduce_code_with_file_name
