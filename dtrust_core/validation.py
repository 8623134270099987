"""Input validation. Each failure is an InputError that names the parameter and the value."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import field, fields
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from dtrust_core.array_types import ClassCode, ClassCodes, Matrix

CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
MAX_FEATURE_MAGNITUDE = 1e100  # so that squared distances cannot overflow


class InputError(ValueError):
    """Invalid input, with a message for the user. Any other exception is a bug."""


def sanitise_text(text: str, max_length: int = 200) -> str:
    """Shorten `text` to one line, and escape terminal control and bidirectional characters."""
    if len(text) > max_length:  # long names often differ only at the end
        text = f"{text[: max_length // 2]}…{text[1 - max_length // 2 :]}"
    return CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)


def quote_text(text: str) -> str:
    return f"“{sanitise_text(text, 60)}”"


def quote_list(names: Sequence[str], max_count: int = 5) -> str:
    suffix = f" and {len(names) - max_count:,} more" if len(names) > max_count else ""
    return ", ".join(map(quote_text, names[:max_count])) + suffix


def check_number(
    name: str,
    value: Any,
    *,
    greater_than: float | None = None,
    minimum: float | None = None,
    maximum: float | None = None,
    is_integer: bool = False,
) -> None:
    """Raise InputError unless `value`, the parameter `name`, is finite and within the limits."""
    if not isinstance(value, Integral if is_integer else Real) or not math.isfinite(value):
        raise InputError(
            f"{name} must be a {'whole' if is_integer else 'finite'} number, got {value!r}"
        )
    number = float(value)
    if greater_than is not None and number <= greater_than:
        constraint = "positive" if greater_than == 0 else f"above {greater_than:g}"
        raise InputError(f"{name} must be {constraint}, got {number:g}")
    if minimum is not None and number < minimum:
        raise InputError(f"{name} must be at least {minimum:g}, got {number:g}")
    if maximum is not None and number > maximum:
        raise InputError(f"{name} must be at most {maximum:g}, got {number:g}")


def declare_parameter(default: float | None, **constraints: Any) -> Any:
    """Declare a field of `ValidatedParameters`, with the keywords of `check_number`."""
    return field(default=default, metadata={"constraints": constraints})


class ValidatedParameters:
    """Base of frozen dataclasses: checks each field made by `declare_parameter`."""

    def __post_init__(self) -> None:
        for parameter in fields(self):  # type: ignore[arg-type]
            value = getattr(self, parameter.name)
            is_automatic = value is None and parameter.default is None
            if "constraints" in parameter.metadata and not is_automatic:
                check_number(parameter.name, value, **parameter.metadata["constraints"])


def to_matrix(X: Any, name: str = "X") -> Matrix:
    """Convert an array, DataFrame or sparse matrix to a finite float64 array or CSR array."""
    if not sparse.issparse(X):
        try:
            X = np.ma.filled(X.astype(float), np.nan) if np.ma.isMaskedArray(X) else X
            X = np.asarray(X, dtype=np.float64, order="C")
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} must hold numbers only, none missing: {error}") from None
    if X.ndim != 2 or 0 in X.shape:
        raise InputError(f"{name} must be a non-empty table, rows by features, got shape {X.shape}")
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float64)
        if max(X.nnz, *X.shape) < 2**31:  # much of scikit-learn rejects 64-bit indices
            X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    values = X.data if sparse.issparse(X) else X
    if values.size and not max(values.max(), -values.min()) <= MAX_FEATURE_MAGNITUDE:
        entries = sparse.coo_array(X)
        first_invalid = np.argmax(~(np.abs(entries.data) <= MAX_FEATURE_MAGNITUDE))
        value = entries.data[first_invalid]
        description = "NaN" if np.isnan(value) else "an infinite value" if np.isinf(value) else ""
        raise InputError(
            f"{name} has {description or f'a value too large to square ({value:g})'} "
            f"at row {entries.row[first_invalid]}, column {entries.col[first_invalid]}"
        )
    return X


def to_list(values: Any, name: str) -> list[Any]:
    """Convert a scalar, an iterable or a one-column table to a list of Python values."""
    if isinstance(values, Mapping):
        raise InputError(f"{name} must be a list or an array, got a dict")
    if getattr(values, "ndim", 1) > 1 or hasattr(values, "columns"):
        if values.shape[1:] != (1,):
            raise InputError(f"{name} must be one column, got a table of shape {values.shape}")
        values = values.toarray() if sparse.issparse(values) else values
        values = np.ma.asarray(values).ravel()
    if hasattr(values, "tolist"):
        values = values.tolist()
    elif isinstance(values, Iterable) and not isinstance(values, str | bytes):
        return [value.item() if isinstance(value, np.generic) else value for value in values]
    return values if isinstance(values, list) else [values]


def to_row_indices(rows: Any, count: int, name: str = "rows") -> list[int]:
    """Convert `rows` to a list of integers in `range(count)`."""
    indices = to_list(rows, name)
    for row in indices:
        if type(row) is not int:
            raise InputError(f"{name} must be integer row indices, got {row!r}")
        if not 0 <= row < count:
            raise InputError(f"{name}: row {row} is out of range for {count} rows")
    return indices


def to_labels(labels: Any, count: int, name: str = "labels") -> list[Any]:
    """Convert `labels` to a list of exactly `count` numbers or strings, none missing."""
    if isinstance(labels, Set):
        raise InputError(f"{name} must be in the order of their rows, and a set has no order")
    values = to_list(labels, name)
    if len(values) != count:
        raise InputError(f"mismatched lengths: {count} rows but {len(values)} {name}")
    for index, label in enumerate(values):
        if not isinstance(label, (str, int, float)) or label != label:
            raise InputError(
                f"{name} must be numbers or text, none missing (NaN): "
                f"found {label!r} at index {index}"
            )
    return values


def sort_classes(labels: Iterable[Any]) -> list[Any]:
    """Return the distinct `labels`, sorted."""
    try:
        return sorted(classes := set(labels))
    except TypeError:
        examples = {isinstance(label, str): label for label in classes}
        raise InputError(
            f"labels must not mix numbers and text, got {examples[False]!r} and {examples[True]!r}"
        ) from None


def is_measurement(
    distinct_count: int, total_count: int, has_fractions: bool, is_complete: bool
) -> bool:
    """Return whether numeric labels look like a continuous variable rather than classes.

    Unless `is_complete`, they may be the first few of each class, so being distinct proves nothing.
    """
    is_mostly_distinct = is_complete and distinct_count * 2 > total_count
    if has_fractions:
        return distinct_count > (4 if is_mostly_distinct else 20)
    return is_mostly_distinct and distinct_count > 20


def check_classes(labels: Iterable[Any], name: str, is_complete: bool) -> None:
    """Raise InputError if the numeric `labels` satisfy `is_measurement`."""
    counts = Counter(label for label in labels if not isinstance(label, str))
    if is_measurement(len(counts), counts.total(), any(n % 1 for n in counts), is_complete):
        raise InputError(
            f"{name} looks like a measurement, not classes: it has {len(counts):,} different "
            "values, as if continuous. Group them into ranges or, if they are classes, pass them "
            "as text"
        )


def encode_labels(y: Any, count: int, name: str) -> tuple[NDArray[Any], ClassCodes]:
    """Return the sorted classes of the `count` labels `y`, and each label's class code."""
    labels = to_labels(y, count, f"labels in {name}")
    check_classes(labels, name, is_complete=True)
    classes = np.array(sort_classes(labels))
    return classes, np.searchsorted(classes, labels).astype(ClassCode)
