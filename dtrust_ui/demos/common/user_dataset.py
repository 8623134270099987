"""A user's uploaded or drawn data set. It is stored in their session, and never in a URL."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any
from uuid import uuid4

import numpy as np
from scipy import sparse

from dtrust_core.array_types import Floats, Matrix
from dtrust_core.simulation import Dataset
from dtrust_core.validation import InputError
from dtrust_ui.demos.common.caches import LruCaches
from dtrust_ui.demos.common.projected_dataset import ProjectedDataset, convert_to_images

MAX_ANIMATED_ROWS = 5000
MAX_ANIMATED_VALUES = 2_000_000  # stored entries of X; every query reads all of them
MAX_ANIMATED_CLASSES = 20


@dataclass(frozen=True, eq=False)
class UserDataset:
    """The labelled rows of a user's data.

    Attributes:
        source: Its origin for display, such as a file name.
        X: The features, shape (rows, features).
        labels: The class of each row, shape (rows,).
        xy: The rows' coordinates in a plane, shape (rows, 2), on about the scale of a scene.
        note: Plain text that says how `xy` was computed.
        is_projected: Whether `xy` is a projection, rather than two features that the user chose.
        extract_pixels: Maps rows of `X` to their pixels, if they are square images.
        column_kinds: The column kinds that the user overrode, by column name.
        is_drawing: Whether it was drawn, so that `X` is not standardised as a file's is.
        token: A unique identifier, for cache keys.
        caches: Hold all that derives from this data. A global cache would outlive the session.
    """

    source: str
    X: Matrix
    labels: Any
    xy: Floats
    note: str
    is_projected: bool = False
    extract_pixels: Callable[[Matrix], Floats] | None = None
    column_kinds: Mapping[str, str] = field(default_factory=dict)
    is_drawing: bool = False
    token: str = field(default_factory=lambda: uuid4().hex)
    caches: LruCaches = field(default_factory=LruCaches, init=False)

    def get_plane_dataset(self, seed: int) -> Dataset:
        """Return a sample of `xy` that is small enough to animate, split by `seed`."""
        build = partial(self._sample_dataset, self.xy, seed, self.note)
        return self.caches.get_or_build("planes", seed, build, max_entries=1)

    @cached_property
    def projected_dataset(self) -> ProjectedDataset:
        """A sample of `X` that is small enough to animate, with its 2D projection."""
        dataset = self._sample_dataset(self.X, 0, "")
        images = convert_to_images(self.extract_pixels(dataset.X)) if self.extract_pixels else None
        return ProjectedDataset.from_dataset(dataset, images)

    def _sample_dataset(self, X: Matrix, seed: int, note: str) -> Dataset:
        row_count, value_count = X.shape[0], X.nnz if sparse.issparse(X) else X.size
        max_rows = np.clip(
            MAX_ANIMATED_VALUES * row_count // (value_count or 1), 500, MAX_ANIMATED_ROWS
        )
        indices = np.sort(np.random.default_rng(0).permutation(row_count)[:max_rows])
        if len(indices) < row_count:
            note = f"{note} A random {len(indices):,} of the {row_count:,} rows are used.".strip()
        labels = np.asarray(self.labels)[indices]
        dataset = Dataset.from_labels("Your data", X[indices], labels, seed, note)
        if len(dataset.class_names) > MAX_ANIMATED_CLASSES:
            raise InputError(
                f"your data has {len(dataset.class_names)} classes, and a picture can show "
                f"{MAX_ANIMATED_CLASSES}: use the Compare page"
            )
        if not len(dataset.test):
            raise InputError(
                "your data needs a class with at least two points, so that one can test"
            )
        return dataset


def require_user_data(user_data: UserDataset | None) -> UserDataset:
    """Return `user_data`, or raise an `InputError` if the session has none."""
    if user_data is None:
        raise InputError(
            "your data is gone: it lasts until its file is closed or this tab is reloaded, and no "
            "link carries it. Open it on the Your data page, or choose other data."
        )
    return user_data
