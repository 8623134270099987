"""The public data sets that benchmarks read from the directory given as `--data`."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file
from sklearn.preprocessing import scale

from dtrust_core import split
from dtrust_core.array_types import Matrix, RowIndex
from dtrust_core.datasets import load_bundled
from dtrust_core.simulation import Dataset
from dtrust_core.validation import to_matrix

PROTOCOL = {  # length scale, budget
    "dermatology1": (0.69, 200),
    "dermatology2": (0.70, 200),
    "yeast": (0.24, 200),
    "usps": (11.0, 200),
    "digits": (2.2, 150),
    "vehicle": (3.6, 150),
    "d31": (0.31, 150),
    "banana": (0.62, 100),
    "checkerboard": (0.59, 100),
    "wdbc": (4.5, 60),
}
STANDARDISED_NAMES = ("vehicle", "d31", "banana", "checkerboard", "wdbc")


@cache
def load_features_and_labels(directory: Path, name: str) -> tuple[Matrix, np.ndarray]:
    """Return X, (rows, features), and the labels. X is as published; digits is divided by 16."""
    if name == "digits":
        digits = load_bundled(name)
        return digits.X, digits.y
    if name == "yeast":
        dataframe = pd.read_csv(directory / "yeast.csv").drop(columns="name")
        return to_matrix(dataframe.drop(columns="site")), dataframe["site"].to_numpy(str)
    if name == "usps":
        dataframe = pd.read_csv(directory / "usps.csv.gz")
        return to_matrix(dataframe.drop(columns="digit")), dataframe["digit"].to_numpy()
    X, y = load_svmlight_file(directory / f"{name}.svm")
    return to_matrix(X if X.shape[1] > 1000 else X.toarray()), y


def make_capped_split(
    title: str,
    X: Matrix,
    labels: np.ndarray,
    seed: int,
    test_share: float,
    max_pool_size: int,
    max_test_size: int,
) -> Dataset:
    """Return a stratified split, subsampled to `max_pool_size` and `max_test_size` rows.

    The rows are reordered: initial labels first, then the rest of the pool, then the test set.
    """
    data, rng = Dataset.from_labels(title, X, labels), np.random.default_rng(seed)
    initial, test_indices = split(data.y, seed, test_share)
    remaining_indices = np.setdiff1d(
        np.arange(len(labels)), np.concatenate([initial, test_indices])
    )
    pool_indices = np.concatenate(
        [initial, rng.permutation(remaining_indices)[: max_pool_size - len(initial)]]
    )
    kept_indices = np.concatenate([pool_indices, rng.permutation(test_indices)[:max_test_size]])
    return replace(
        data,
        X=X[kept_indices],
        y=data.y[kept_indices],
        initial=np.arange(len(initial), dtype=RowIndex),
        test=np.arange(len(pool_indices), len(kept_indices), dtype=RowIndex),
    )


def load_paper_split(directory: Path, name: str, seed: int = 0) -> Dataset:
    """As in the D-TRUST paper's Table 4: a quarter to test on and a pool of at most 4,000."""
    return make_capped_split(
        name,
        *load_features_and_labels(directory, name),
        seed,
        test_share=0.25,
        max_pool_size=4000,
        max_test_size=2500,
    )


def load_protocol_split(directory: Path, name: str, seed: int) -> Dataset:
    """As in the label-efficiency protocol: 30% to test on and a pool of at most 1,500."""
    X, labels = load_features_and_labels(directory, name)
    X = scale(X) if name in STANDARDISED_NAMES else X
    return make_capped_split(
        name, X, labels, seed, test_share=0.3, max_pool_size=1500, max_test_size=2500
    )
