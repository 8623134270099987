"""Data sources for experiments. A source maps a seed to a split data set."""

import socket
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
lazy from sklearn import datasets

from dtrust_core.datasets import BUNDLED_TITLES, load_bundled
from dtrust_core.scenes import SCENES, make_scene
from dtrust_core.simulation import Dataset
from dtrust_core.validation import InputError, to_list, to_matrix

type Source = Callable[[int], Dataset]  # must be picklable, for worker processes

OPENML_DATASETS = {"yeast": ("Yeast", 181), "usps": ("USPS", 41082)}  # title, OpenML ID
SOURCE_NAMES = (*SCENES, *BUNDLED_TITLES, *OPENML_DATASETS)
OPENML_TIMEOUT_SECONDS = 10  # per socket operation; scikit-learn makes up to four attempts

_socket_timeout_lock = Lock()


def named_source(name: str, **shape: Any) -> Source:
    """Return the source `name`, one of `SOURCE_NAMES`.

    A scene is sampled anew for each seed, with `shape` as the keywords of `make_scene`. A real data
    set keeps all its features and is split anew for each seed.
    """
    if name not in SOURCE_NAMES:
        raise InputError(f"name must be one of {', '.join(SOURCE_NAMES)}, got {name!r}")
    if name in SCENES:
        return partial(make_scene, name, **shape)
    if shape:
        raise InputError(f"{name!r} is not a scene and takes no parameters, got {', '.join(shape)}")
    return (load_bundled(name) if name in BUNDLED_TITLES else load_openml(name)).resplit


def table_source(title: str, X: Any, labels: Sequence[Any]) -> Source:
    """Return a source that splits `X`, (rows, features), and `labels`, (rows,), for each seed.

    Rows whose label is None are dropped, and counted in the data set's `note`.
    """
    labels = to_list(labels, "labels")
    if len(labels) != np.shape(X)[0]:
        raise InputError(
            f"labels must have one entry per row of X ({np.shape(X)[0]}), got {len(labels)}"
        )
    labelled_indices = [row for row, label in enumerate(labels) if label is not None]
    data = Dataset.from_labels(
        title, to_matrix(X)[labelled_indices], [label for label in labels if label is not None]
    )
    counts = {
        "Rows left out for having no label": len(labels) - len(labelled_indices),
        "Classes with one row, which is a first label and never tested": sum(
            np.bincount(data.y) == 1
        ),
    }
    note = " ".join(f"{description}: {count:,}." for description, count in counts.items() if count)
    return replace(data, note=note).resplit


@cache
def load_openml(name: str) -> Dataset:
    """Load `name`, a key of `OPENML_DATASETS`, unscaled. scikit-learn caches it on disk."""
    title, data_id = OPENML_DATASETS[name]
    try:
        with _set_socket_timeout(OPENML_TIMEOUT_SECONDS), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "A network error occurred|Invalid cache")
            X, labels = datasets.fetch_openml(
                data_id=data_id, return_X_y=True, as_frame=False, n_retries=1, delay=0.1
            )
        return Dataset.from_labels(title, to_matrix(X), labels)
    except Exception as error:  # a malformed response can raise any type in scikit-learn
        _delete_cached_metadata(data_id)
        raise InputError(
            f"{title} could not be downloaded from openml.org ({type(error).__name__}: {error}). "
            "It needs the internet once; scenes and bundled data work offline."
        ) from error


@contextmanager
def _set_socket_timeout(seconds: float) -> Iterator[None]:
    """Set the process-wide default, because `fetch_openml` has no timeout parameter."""
    with _socket_timeout_lock:
        previous_timeout = socket.getdefaulttimeout()
        socket.setdefaulttimeout(seconds)
        try:
            yield
        finally:
            socket.setdefaulttimeout(previous_timeout)


def _delete_cached_metadata(data_id: int) -> None:
    """scikit-learn verifies a data file's checksum, but caches any metadata that parses as JSON."""
    with suppress(OSError):
        api_directory = Path(datasets.get_data_home(), "openml/openml.org/api/v1/json/data")
        for path in api_directory.rglob(f"{data_id}.gz"):
            path.unlink()
