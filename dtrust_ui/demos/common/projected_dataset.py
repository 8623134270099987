"""A data set that is learned in all its features and drawn at fixed 2D coordinates."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from dtrust_core import SVM
from dtrust_core.array_types import ClassCodes, Floats, Matrix
from dtrust_core.projection import MAX_EMBEDDED_ROWS, compute_embedding
from dtrust_core.simulation import Dataset
from dtrust_ui.demos.common.embedding_cache import load_public_embedding

type Images = NDArray[np.uint8]  # (rows, side, side); 0 is the background


@dataclass(frozen=True, eq=False)
class Projection:
    """Lazily computed properties of a data set, which all its train/test splits share."""

    X: Matrix
    y: ClassCodes
    images: Images | None = None  # if each row is an image
    is_public: bool = False  # whether the embedding may be stored on disk

    @cached_property
    def xy(self) -> Floats:
        """The 2D embedding, of shape (rows, 2)."""
        return (load_public_embedding if self.is_public else compute_embedding)(self.X, self.y)

    @cached_property
    def length_scale(self) -> float:
        """The length scale that `SVM` selects for `X` by default."""
        return SVM().build_kernel(self.X).length_scale


@dataclass(frozen=True, eq=False, kw_only=True)
class ProjectedDataset(Dataset):
    """A `Dataset` with the coordinates at which its rows are drawn."""

    projection: Projection

    @classmethod
    def from_dataset(
        cls, data: Dataset, images: Images | None = None, is_public: bool = False
    ) -> ProjectedDataset:
        """Return `data` with a new `Projection`, and with a note on it for captions."""
        note = f"Learned in all {data.X.shape[1]:,} features, not on the map."
        if len(data.y) > MAX_EMBEDDED_ROWS:
            note += f" The map is made from a sample of {MAX_EMBEDDED_ROWS:,} rows."
        fields = vars(replace(data, note=f"{note} {data.note}".strip()))
        return cls(**fields, projection=Projection(data.X, data.y, images, is_public))


def get_coordinates(data: Dataset) -> Floats:
    """Return the coordinates at which the rows of `data` are drawn, of shape (rows, 2)."""
    return data.projection.xy if isinstance(data, ProjectedDataset) else data.X


def convert_to_images(pixels: Floats) -> Images:
    """Rescale `pixels`, (rows, side²) in row-major order, to 0–255 and reshape them."""
    side, minimum = round(pixels.shape[1] ** 0.5), pixels.min()
    intensities = 255 * (pixels - minimum) / (np.ptp(pixels) or 1)
    return intensities.round().astype(np.uint8).reshape(-1, side, side)
