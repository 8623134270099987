"""The data sets that ship with scikit-learn."""

from functools import cache
from typing import Any

lazy from sklearn import datasets, preprocessing

from dtrust_core.array_types import Matrix
from dtrust_core.simulation import Dataset
from dtrust_core.validation import InputError

BUNDLED_TITLES = {
    "iris": "Iris",
    "wine": "Wine",
    "breast-cancer": "Breast cancer",
    "digits": "Digits",
}


def load_bundled(name: str, seed: int = 0) -> Dataset:
    """Load a key of `BUNDLED_TITLES`, split by `seed`.

    The digits are scaled to [0, 1], and the others are standardised.
    """
    if name not in BUNDLED_TITLES:
        raise InputError(f"unknown data set {name!r}: choose from {', '.join(BUNDLED_TITLES)}")
    return Dataset.from_labels(BUNDLED_TITLES[name], *_read_bundled(name), seed)


@cache
def _read_bundled(name: str) -> tuple[Matrix, Any]:
    bunch = getattr(datasets, f"load_{name.replace('-', '_')}")()
    X = bunch.data / 16 if name == "digits" else preprocessing.scale(bunch.data)
    return X, bunch.target_names[bunch.target]
