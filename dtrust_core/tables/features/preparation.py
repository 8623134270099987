"""`Preparation`: from cells to the learner's matrix, fitted on one table and applied to others."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix, hstack
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from dtrust_core.array_types import Floats, Matrix
from dtrust_core.tables import limits, literals, numeric
from dtrust_core.tables.features import categories, kinds, numbers, text, vectors
from dtrust_core.tables.formats import libsvm, parquet
from dtrust_core.tables.table import Column, Kind, Table
from dtrust_core.validation import InputError, quote_list, quote_text

# An encoder has `feature_names`, and `treatments`, a phrase for each of its columns. Its `encode`
# writes a table's features into `out`, zeros of shape (rows, features), and appends to `notes`.
type Encoder = (
    text.TextEncoder | vectors.VectorEncoder | numbers.NumberEncoder | categories.CategoryEncoder
)
FEATURE_KINDS = (Kind.NUMBER, Kind.CATEGORY, Kind.TEXT, Kind.VECTOR)


class Preparation(TransformerMixin, BaseEstimator):
    """A scikit-learn transformer from a `Table` or a DataFrame to a (rows, features) matrix.

    `kinds` overrides the inferred kind of columns, by name. The features are those of the texts,
    the vectors, the numbers and the categories, and then any sparse ones.
    """

    def __init__(self, kinds: Mapping[str, str] | None = None) -> None:
        self.kinds = kinds

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Matrix:
        parser = numeric.NumberParser(table := _as_table(X))
        named = {n: k for n, k in (self.kinds or {}).items() if k in FEATURE_KINDS or n in table}
        chosen = kinds.validate_kinds(table, named)
        columns = [
            Column(name, chosen[name], "") if name in chosen else kinds.infer_kind(parser, name)
            for name in table.columns
        ]
        return self.fit_columns(parser, columns, chosen, [])

    def fit_columns(
        self,
        parser: numeric.NumberParser,
        columns: Sequence[Column],
        chosen: Collection[str],
        notes: list[str],
    ) -> Matrix:
        """`fit_transform` with the kinds of `columns`. Those in `chosen` are used as written."""
        table = parser.table
        number_names, category_names, text_names, vector_names = (
            [column.name for column in columns if column.kind == kind] for kind in FEATURE_KINDS
        )
        unused = [
            name for name in text_names if name not in chosen and _has_too_little_text(table, name)
        ]
        text_names = [name for name in text_names if name not in unused]
        self._sparse = (
            numbers.SparseScaler(table.sparse) if libsvm.PAIRS_COLUMN in number_names else None
        )
        self._numbers = numbers.NumberEncoder(
            [name for name in number_names if name != libsvm.PAIRS_COLUMN], chosen
        )
        self._blocks: list[text.TextEncoder | vectors.VectorEncoder] = [
            *(text.TextEncoder(table, name, len(text_names)) for name in text_names),
            *(vectors.VectorEncoder(table, name) for name in vector_names),
        ]
        self._encoders: list[Encoder] = [
            *self._blocks,
            self._numbers,
            *(categories.CategoryEncoder(table, n, len(category_names)) for n in category_names),
        ]
        if not self.sources:
            summary = "; ".join(f"{quote_text(name)}: {kind}" for name, kind, _ in columns[:8])
            raise InputError(
                f"No column is left to use as a feature ({summary}). Make one a number, a category "
                f"or text. {' '.join(table.notes)}"
            )
        X = self._encode(parser, notes)
        is_dense = self._sparse and self._sparse.dense_scaler
        self.treatments_ = {
            libsvm.PAIRS_COLUMN: "standardised" if is_dense else "kept within −1 to 1",
            **dict.fromkeys(unused, "too little of it to learn from, so it is only shown"),
            **{name: phrase for each in self._encoders for name, phrase in each.treatments.items()},
        }
        return X

    def transform(self, X: Any, notes: list[str] | None = None) -> Matrix:
        """Return the same features for another table. Columns are matched by name, in any order.

        A sentence is appended to `notes` for cells that are not used as they are written.
        """
        check_is_fitted(self)
        table = _as_table(X)
        present = {name.casefold() for name in table.columns}
        if missing := [n for n in dict.fromkeys(self.sources) if n.casefold() not in present]:
            raise InputError(
                f"There is no column {quote_list(missing, 12)}, which the model learned from. "
                f"The columns are {quote_list(table.columns, 12)}."
            )
        return self._encode(numeric.NumberParser(table), [] if notes is None else notes)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        names = [name for each in self._encoders for name in each.feature_names]
        names += [f"feature {index}" for index in (self._sparse.indices if self._sparse else ())]
        return np.array(names, object)

    @property
    def sources(self) -> list[str]:
        """The column of each feature."""
        return [
            name if isinstance(each, numbers.NumberEncoder) else each.name
            for each in self._encoders
            for name in each.feature_names
        ] + [libsvm.PAIRS_COLUMN for _ in (self._sparse.indices if self._sparse else ())]

    @property
    def blocks(self) -> list[range]:
        """The feature indices of each text or vector column, as `ActiveLearner` takes them."""
        ends = np.cumsum([0, *(len(each.feature_names) for each in self._blocks)]).tolist()
        return list(filter(None, map(range, ends[:-1], ends[1:], strict=True)))

    @property
    def is_image(self) -> bool:
        """Whether the features are the pixels of a square image, and nothing else."""
        count = len(self._numbers.feature_names)
        return count == len(self.sources) == round(count**0.5) ** 2 and bool(
            self._numbers.scaler.is_pixel.mean() > 0.5
        )

    def unscale_numbers(self, X: Floats) -> Floats:
        """Convert rows of number features back to the table's own units."""
        return X * self._numbers.scaler.scales + self._numbers.scaler.means

    def _encode(self, parser: numeric.NumberParser, notes: list[str]) -> Matrix:
        table, ends = parser.table, np.cumsum([len(e.feature_names) for e in self._encoders])
        limits.check_shape(len(table), ends[-1], "With its columns turned into features, the table")
        X = np.zeros((len(table), ends[-1]))
        for each, out in zip(self._encoders, np.split(X, ends[:-1], axis=1), strict=True):
            each.encode(parser, out, notes)
        sparse = self._sparse and self._sparse.transform(table.sparse)
        return X if sparse is None else hstack([csr_matrix(X), sparse], "csr", float)


def _as_table(X: Any) -> Table:
    if not isinstance(X, Table) and not hasattr(X, "columns"):
        raise InputError(f"X must be a Table or a DataFrame, got {type(X).__name__}")
    return X if isinstance(X, Table) else parquet.convert_dataframe(X)


def _has_too_little_text(table: Table, name: str) -> bool:
    """Whether it has a few distinct texts, or is notes on some rows, which may tell the label."""
    counts = [
        count for cell, count in table.count_values(name).items() if not literals.is_gap(cell)
    ]
    is_notes = kinds.NOTES_HEADING.fullmatch(name) is not None and sum(counts) * 2 < len(table)
    return is_notes or len(counts) < min(20, len(table) / 2)
