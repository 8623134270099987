"""Columns of categories, as 0/1 features."""

import re
from collections import Counter

import numpy as np

from dtrust_core.array_types import Floats
from dtrust_core.tables import literals, numeric
from dtrust_core.tables.table import Table
from dtrust_core.validation import quote_list, quote_text

MIN_FEATURE_LIMIT, MAX_FEATURE_LIMIT = 50, 1000  # of one column; its rarest values share the last
MAX_TOTAL_FEATURES, MAX_CATEGORY_VALUES = 4000, 50_000_000  # of all category columns together


class CategoryEncoder:
    """One feature per category. A blank is a category; an unseen value sets no feature.

    Where cells list several choices, such as "bus;train", each choice is a category.
    `column_count` category columns share the budget for features.
    """

    def __init__(self, table: Table, name: str, column_count: int) -> None:
        counts = table.count_values(name)
        self.name, self._is_code = name, literals.are_codes(counts)
        choices = {choice.strip() for value in counts for choice in re.split("[,;|]", value)}
        self._has_lists = len(choices) * 1.5 <= len(counts)
        totals: Counter[str] = Counter()
        for value, count in (counts + Counter({"": len(table) - counts.total()})).items():
            totals.update(dict.fromkeys(self._find_categories(value), count))
        budget = min(MAX_CATEGORY_VALUES // len(table), MAX_TOTAL_FEATURES) // column_count
        limit = int(np.clip(budget, MIN_FEATURE_LIMIT, MAX_FEATURE_LIMIT))
        has_rare = len(totals) > limit
        common = sorted(dict(totals.most_common(limit - has_rare)))
        self._indices = dict.fromkeys(totals, len(common)) | {c: i for i, c in enumerate(common)}
        words = {
            literals.BOOLEANS[v.lower()]: v.lower()
            for v in counts
            if v.lower() in literals.BOOLEANS
        }
        labels = [*map(words.get, common, common, strict=True), *["(other)"] * has_rare]
        self.feature_names = [f"{name} = {label or '(blank)'}" for label in labels]
        self.treatments = {
            name: f"{len(totals):,} different"
            + ", several to a cell" * self._has_lists
            + ", told apart by letter case or leading zeros" * self._is_code
            + f"; all but the {len(common):,} commonest are one feature" * has_rare
        }

    def encode(self, parser: numeric.NumberParser, out: Floats, notes: list[str]) -> None:
        values, codes = parser.table.factorise_column(name := parser.table.find_column(self.name))
        indices = [
            [self._indices[each] for each in self._find_categories(value) if each in self._indices]
            for value in values
        ]
        for position in range(max(map(len, indices))):
            features = np.array([[*each[position:], -1][0] for each in indices])[codes]
            out[np.flatnonzero(features >= 0), features[features >= 0]] = 1
        if unseen := [code for code, each in enumerate(indices) if not each]:
            notes.append(
                f"In {quote_text(name)}, the model never saw the value in "
                f"{np.isin(codes, unseen).sum():,} of {len(codes):,} rows, and predicts without "
                f"it: {quote_list([*dict.fromkeys(values[c] or '(blank)' for c in unseen)])}."
            )

    def _find_categories(self, value: str) -> list[str]:
        choices = re.split("[,;|]", value) if self._has_lists else [value]
        return [literals.canonicalise_value(choice, self._is_code) for choice in choices]
