"""A disk cache of `compute_embedding`, which takes seconds for a thousand rows."""

import inspect
from contextlib import suppress
from importlib.metadata import version
from io import BytesIO

import numpy as np
lazy import joblib

from dtrust_core import projection
from dtrust_core.array_types import ClassCodes, Floats, Matrix
from dtrust_core.cache_directory import get_cache_directory
from dtrust_ui.files import write_atomically


def load_public_embedding(X: Matrix, y: ClassCodes) -> Floats:
    """Return `compute_embedding(X, y)`, which is stored on disk. Never pass a user's data.

    A file is valid for the same data, source code and scikit-learn. A damaged one is replaced.
    """
    digest = joblib.hash((X, y, inspect.getsource(projection), version("scikit-learn")), "sha1")
    path = get_cache_directory() / "maps" / f"{digest}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.load(path)
    np.save(buffer := BytesIO(), xy := projection.compute_embedding(X, y))
    with suppress(OSError):  # the directory may be read-only
        get_cache_directory().mkdir(0o700, parents=True, exist_ok=True)  # it may later hold jobs
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, buffer.getvalue())
    return xy
