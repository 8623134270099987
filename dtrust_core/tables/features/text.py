"""Columns of text: TF-IDF of words and of 2 to 4 letters, reduced by a truncated SVD.

Letter n-grams bridge spellings and need no spaces. The SVD sees unlabelled rows too, so one label
also informs the words that occur together with its own.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix, hstack
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from dtrust_core.array_types import Floats
from dtrust_core.tables import literals, numeric
from dtrust_core.tables.table import Table

MIN_TOPICS, MAX_TOPICS = 16, 256  # features of one column
MAX_TOTAL_TOPICS, MAX_TOPIC_VALUES = 2048, 40_000_000  # of all text columns together
MAX_FITTED_TEXTS, MAX_FITTED_CHARACTERS, MAX_TERMS = 10_000, 2_000_000, 15_000
MAX_TEXT_LENGTH, CHARACTERS_PER_BATCH = 5000, 4_000_000


class TextEncoder:
    """`column_count` text columns share the budgets for features and for fitting."""

    def __init__(self, table: Table, name: str, column_count: int) -> None:
        texts = _read_texts(table, name)[0]
        order = np.random.default_rng(0).permutation(len(texts))[:MAX_FITTED_TEXTS]
        lengths = np.cumsum([len(texts[index]) for index in order])
        sample = [
            texts[i] for i in order[: 1 + np.sum(lengths < MAX_FITTED_CHARACTERS / column_count)]
        ]
        budget = min(MAX_TOPIC_VALUES // len(table), MAX_TOTAL_TOPICS) // column_count
        # Few texts fill only some features, so a pipeline keeps its width when it is refitted.
        width = int(np.clip(budget, MIN_TOPICS, MAX_TOPICS)) if len(sample) > 1 else 0
        self.name, self.feature_names = name, [f"{name} [{i + 1}]" for i in range(width)]
        self.treatments = {name: f"its words and letter groups give {width} features"}
        if not width:
            return
        options = {"max_features": MAX_TERMS, "dtype": np.float32}
        self._counters = [
            CountVectorizer(analyzer="char_wb", ngram_range=(2, 4), **options).fit(sample),
            CountVectorizer(
                token_pattern=rf"{literals.UNSPACED_LETTER}|\w+|[^\w\s]", **options
            ).fit(sample),
        ]
        counts = self._count_terms(sample)
        self._weights = [TfidfTransformer(sublinear_tf=True).fit(each) for each in counts]
        terms = self._weight_terms(counts)
        self._svd = TruncatedSVD(min(width, *terms.shape), n_iter=2, random_state=0).fit(terms)

    def encode(self, parser: numeric.NumberParser, out: Floats, notes: list[str]) -> None:
        texts, codes = _read_texts(parser.table, parser.table.find_column(self.name))
        step = min(max(CHARACTERS_PER_BATCH * len(texts) // sum(map(len, texts), 1), 1), 20_000)
        for start in range(0, len(texts) if self.feature_names else 0, step):
            terms = self._weight_terms(self._count_terms(texts[start : start + step]))
            topics = normalize(self._svd.transform(terms))
            rows = np.flatnonzero((codes >= start) & (codes < start + step))
            out[rows, : topics.shape[1]] = topics[codes[rows] - start]

    def _count_terms(self, texts: list[str]) -> list[csr_matrix]:
        """Return (texts, terms) counts per counter. No term spans a space, so each distinct token
        is analysed once.
        """
        tokens = pc.utf8_split_whitespace(pa.array(texts, pa.string()))
        encoded = pc.dictionary_encode(tokens.values)
        token_counts = csr_matrix(
            (
                np.ones(len(encoded), np.float32),
                encoded.indices.to_numpy(),
                tokens.offsets.to_numpy(),
            ),
            (len(texts), len(encoded.dictionary)),
        )
        return [
            token_counts @ counter.transform(encoded.dictionary.to_pylist())
            for counter in self._counters
        ]

    def _weight_terms(self, counts: list[csr_matrix]) -> csr_matrix:
        pairs = zip(self._weights, counts, strict=True)
        return hstack([weights.transform(each, copy=False) for weights, each in pairs], "csr")


def _read_texts(table: Table, name: str) -> tuple[list[str], np.ndarray]:
    """Return the distinct texts, truncated, and each row's index among them."""
    texts, codes = table.factorise_column(name)
    return [text[:MAX_TEXT_LENGTH] for text in texts], codes
