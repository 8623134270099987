"""An immutable set of labelled points that the user has drawn."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from dtrust_core.array_types import Floats, Indices
from dtrust_core.scenes import CLASS_NAMES
from dtrust_core.tables import write_csv
from dtrust_ui.demos.common.user_dataset import MAX_ANIMATED_ROWS, UserDataset

BOARD_HALF_WIDTH = 6.0  # each axis spans ±BOARD_HALF_WIDTH, about the extent of a scene
POINTS_PER_RADIUS = 6  # points sprayed for each brush radius that the pointer travels


@dataclass(frozen=True, eq=False)
class Drawing:
    """Labelled points. Each edit returns a new instance.

    Attributes:
        xy: The coordinates in board units, (points, 2).
        codes: Each point's index into CLASS_NAMES, (points,).
    """

    xy: Floats = field(default_factory=lambda: np.empty((0, 2)))
    codes: Indices = field(default_factory=lambda: np.empty(0, np.intp))

    def __len__(self) -> int:
        return len(self.xy)

    def add_points(self, points: Floats, code: int) -> Drawing:
        """Add `points`, (n, 2), of class `code`, except off the board or past MAX_ANIMATED_ROWS."""
        points = points[(np.abs(points) <= BOARD_HALF_WIDTH).all(axis=1)][
            : MAX_ANIMATED_ROWS - len(self)
        ]
        codes = np.append(self.codes, np.full(len(points), code))
        return Drawing(np.vstack([self.xy, points.round(3)]), codes)

    def spray_points(self, path: Floats, radius: float, code: int) -> Drawing:
        """Add points of class `code`, with Gaussian noise, along the polyline `path`, (n, 2)."""
        centres = _resample_path(path, radius / POINTS_PER_RADIUS, min_count=POINTS_PER_RADIUS)
        noise = np.random.default_rng(len(self)).normal(0, radius / 2, centres.shape)
        return self.add_points(centres + noise, code)

    def erase_points(self, path: Floats, radius: float) -> Drawing:
        """Remove the points within `radius` of the polyline `path`, (n, 2)."""
        distances, _ = KDTree(_resample_path(path, radius / 4, min_count=2)).query(self.xy)
        return Drawing(self.xy[distances > radius], self.codes[distances > radius])

    @property
    def labels(self) -> np.ndarray:
        return np.array(CLASS_NAMES)[self.codes]

    @cached_property
    def dataset(self) -> UserDataset | None:
        """The data set, or None without two classes and a further point for the test set."""
        if not 2 <= len(set(self.codes)) < len(self):
            return None
        return UserDataset("your drawing", self.xy, self.labels, self.xy, "", is_drawing=True)

    def to_csv(self) -> bytes:
        """Return a CSV file with the columns x, y and label."""
        x, y = self.xy.T
        return write_csv(pd.DataFrame({"x": x, "y": y, "label": self.labels}))


def _resample_path(path: Floats, spacing: float, min_count: int) -> Floats:
    """Return evenly spaced points on the polyline `path`, whose vertices may be far apart."""
    arc_lengths = np.append(0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum())
    sample_lengths = np.linspace(0, arc_lengths[-1], min_count + int(arc_lengths[-1] / spacing))
    return np.column_stack([np.interp(sample_lengths, arc_lengths, values) for values in path.T])
