"""Columns of numbers, on one scale that no sentinel, typo or nearly blank pixel can dominate."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from scipy.sparse import csr_matrix

from dtrust_core.array_types import Floats
from dtrust_core.tables.numeric import NumberParser
from dtrust_core.validation import InputError, quote_list, quote_text

MIN_PIXEL_COUNT = 10
SENTINELS = [
    -9.0,
    *(s * (10**n - 1 + t) for s in (1, -1) for n in range(2, 10) for t in (0, 0.9, 0.99)),
]
FENCE_WIDTHS = 2  # how far a value may lie beyond the bulk of its column, in widths of that bulk


class NumberEncoder:
    """The first `encode` fits `scaler`, so that the numbers are held in memory only once."""

    def __init__(self, names: list[str], literal_names: Collection[str]) -> None:
        self.feature_names, self._literal_names = names, set(literal_names)
        self._units: dict[str, str] = {}

    @property
    def treatments(self) -> dict[str, str]:
        counts = zip(self.scaler.gap_counts, self.scaler.clipped_counts, strict=True)
        return {
            self.feature_names[index]: (
                ("scaled together, as pixels" if self.scaler.is_pixel[index] else "standardised")
                + f"; {gap_count:,} missing, given the median" * bool(gap_count)
                + f"; {clipped_count:,} remote, pulled in" * bool(clipped_count)
            )
            for index, (gap_count, clipped_count) in enumerate(counts)
        }

    def encode(self, parser: NumberParser, out: Floats, notes: list[str]) -> None:
        for index, name in enumerate(self.feature_names):
            out[:, index] = self._parse_column(parser, name, notes)
        if not hasattr(self, "scaler"):
            self.scaler = NumberScaler(out, self.feature_names, self._literal_names)
            notes += [
                f"In {quote_text(self.feature_names[index])}, "
                f"{quote_list([f'{value:.12g}' for value in sentinels])} is read as a code for a "
                "gap. To keep it, choose the kind number (--column NAME=number)."
                for index, sentinels in self.scaler.sentinels.items()
            ]
        self.scaler.transform(out)

    def _parse_column(self, parser: NumberParser, name: str, notes: list[str]) -> Floats:
        table, column = parser.table, quote_text(name)
        parsed = parser.parse_column(table.find_column(name))
        for row in parsed.ambiguous_rows:
            raise InputError(
                f"Column {column} has {quote_text(table.get_text(table.find_column(name), row))} "
                f"in {table.describe_row(row)}: it could have decimals or thousands. "
                "Set the decimal mark (--decimal)."
            )
        if parsed.words and np.isnan(parsed.values).all() and len(table) > 1:
            raise InputError(f"Column {column} has no numbers, only {quote_list(parsed.words)}.")
        if (is_huge := np.abs(parsed.values) > 1e150).any():
            raise InputError(
                f"Column {column} has a number too large to scale in "
                f"{table.describe_row(int(is_huge.argmax()))}."
            )
        if (unit := self._units.setdefault(name, parsed.unit)) and parsed.unit not in ("", unit):
            raise InputError(
                f"Column {column} is in {quote_text(parsed.unit)}, but the model learned it in "
                f"{quote_text(unit)}. Convert it."
            )
        if parsed.words:
            notes.append(
                f"In {column}, words among the numbers are read as gaps: "
                f"{quote_list(parsed.words)}, first in {table.describe_row(parsed.first_word_row)}."
            )
        return parsed.values


class NumberScaler:
    """Fills gaps with the median, clips outliers and standardises. Its arrays are (columns,).

    `X` is (rows, columns), with NaN for gaps. `literal_names` have no sentinels or outliers.
    """

    def __init__(
        self, X: Floats, names: Sequence[str], literal_names: Collection[str] = ()
    ) -> None:
        self.is_pixel = _find_pixels(X, names)
        self.sentinels: dict[int, Floats] = {}  # by column index
        self.medians, self.means, variances = np.zeros((3, X.shape[1]))
        self.low, self.high = np.full((2, X.shape[1]), [[-np.inf], [np.inf]])
        self.gap_counts, self.clipped_counts = np.zeros((2, X.shape[1]), int)
        for index, column in enumerate(X.T):
            values = np.sort(column[~np.isnan(column)])
            if len(values) and not self.is_pixel[index] and names[index] not in literal_names:
                if len(sentinels := _find_sentinels(values)):
                    self.sentinels[index], values = sentinels, values[~np.isin(values, sentinels)]
                self.low[index], self.high[index] = _compute_fences(values)
            clipped = values.clip(self.low[index], self.high[index])
            self.clipped_counts[index] = np.count_nonzero(clipped != values)
            self.gap_counts[index] = len(column) - len(values)
            self.medians[index] = np.median(values) if len(values) else 0
            filled = np.append(clipped, np.full(self.gap_counts[index], self.medians[index]))
            self.means[index], variances[index] = filled.mean(), filled.var() * (np.ptp(filled) > 0)
        self.scales = np.sqrt(np.where(variances > 0, variances, 1))
        if self.is_pixel.any():
            # A nearly blank corner pixel has a tiny spread; dividing by it would swamp the image.
            self.scales[self.is_pixel] = np.sqrt(variances[self.is_pixel].mean())

    def transform(self, X: Floats) -> Floats:
        """Scale `X` in place, and return it."""
        for index, sentinels in self.sentinels.items():
            X[np.isin(X[:, index], sentinels), index] = np.nan
        np.copyto(X, self.medians, where=np.isnan(X))
        np.clip(X, self.low, self.high, out=X)
        return np.divide(np.subtract(X, self.means, out=X), self.scales, out=X)


class SparseScaler:
    """Only shrinks: centring would fill the zeros, and stretching would undo term weights."""

    def __init__(self, X: csr_matrix) -> None:
        # The format counts from 1, though some writers count from 0.
        self.indices = range(0 if 0 in X.indices or X.shape[1] == 1 else 1, X.shape[1])
        X = X[:, self.indices.start :]
        is_dense = X.nnz * 2 > X.shape[0] * X.shape[1]  # measurements in a sparse format
        self.dense_scaler = NumberScaler(X.toarray(), [""] * X.shape[1]) if is_dense else None
        self._scales = np.maximum(abs(X).max(axis=0).toarray(), 1)

    def transform(self, X: csr_matrix) -> csr_matrix:
        X = X[:, self.indices.start :]  # a copy
        X.resize(X.shape[0], len(self.indices))
        scaler = self.dense_scaler
        return csr_matrix(scaler.transform(X.toarray()) if scaler else X.multiply(1 / self._scales))


def _find_sentinels(values: Floats) -> Floats:
    """Find codes for a gap, such as −999: nines, in a minority of rows, and far from the rest."""
    is_nines = np.isin(values, SENTINELS)
    rest, nines = values[~is_nines], np.unique(values[is_nines])
    if not len(nines) or len(rest) * 2 < len(values) or rest[0] == rest[-1]:
        return nines[:0]
    are_prices = np.mean((rest % 10 == 9) | ((rest * 100).round() % 100 == 99)) > 0.5
    span = rest[-1] - rest[0]
    low = 0 if rest[0] >= 0 else rest[0] - max(span, -rest[0])
    return nines[((nines < low) | (nines > rest[-1] + max(span, rest[-1]))) & ~are_prices]


def _compute_fences(values: Floats) -> tuple[float, float]:
    """The bulk is that of the distinct sorted `values`, so a repeated outlier counts once."""
    distinct = values[np.append(True, np.diff(values) > 0)]
    if len(distinct) < 5:
        return -np.inf, np.inf
    tail_size = max(len(distinct) // 20, 1)
    low, high = distinct[tail_size], distinct[-1 - tail_size]
    return low - FENCE_WIDTHS * (high - low), high + FENCE_WIDTHS * (high - low)


def _find_pixels(X: Floats, names: Sequence[str]) -> np.ndarray:
    """Mask many columns that span one range and often lie at its end, and fainter namesakes."""
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    varies = low < high
    ranges = Counter(zip(low[varies], high[varies], strict=True)).most_common(1)
    if not ranges or ranges[0][1] < MIN_PIXEL_COUNT:
        return np.zeros_like(varies)
    start, end = ranges[0][0]
    spans_range, sample = (low == start) & (high == end), X[:: 1 + len(X) // 2000]
    shares = ((sample == value).mean(axis=0) for value in (start, end))
    blank_share = max(shares, key=lambda share: share[spans_range].mean())
    stems = np.array([re.sub(r"\d+", "", name) for name in names])
    is_namesake = np.isin(stems, stems[spans_range]) & varies & (low >= start) & (high <= end)
    is_faint = is_namesake & ((blank_share >= 0.8) | (high - low > (end - start) / 2))
    return (spans_range | is_faint) & (blank_share[spans_range].mean() >= 0.2)
