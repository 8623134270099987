"""The grid on which a panel's fields are evaluated, and their contours."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from itertools import batched

import numpy as np
from contourpy import ContourGenerator, FillType, LineType, SerialContourGenerator, ZInterp

from dtrust_core.array_types import Floats, Mask
from dtrust_ui.animation import theme
from dtrust_ui.animation.model import Extent, LineLayer, Style

DEFAULT_RESOLUTION = 64  # grid points per axis; the renderer interpolates between them
# The contour level used for 0, at which rounding errors give spurious contours in flat regions.
_ZERO_LEVEL = 1e-9
_SEPARATOR = np.full((1, 2), np.nan)  # between two polylines
_STEPS_PER_BLOCK = 8  # contoured in one call


class Grid:
    """A square lattice over `extent`. `points` has shape (resolution², 2); x varies fastest."""

    def __init__(self, extent: Extent, resolution: int = DEFAULT_RESOLUTION) -> None:
        self.extent, self.resolution = extent, resolution
        self.points: Floats = np.stack(_build_mesh(extent, resolution), axis=-1).reshape(-1, 2)

    @classmethod
    def from_points(
        cls, X: Floats, resolution: int = DEFAULT_RESOLUTION, padding_factor: float = 1.08
    ) -> Grid:
        """Cover the bounding square of `X`, (points, 2), enlarged by `padding_factor`."""
        x, y = (X.min(axis=0) + X.max(axis=0)) / 2
        half_width = padding_factor * np.ptp(X, axis=0).max() / 2 or 1.0
        return cls((x - half_width, x + half_width, y - half_width, y + half_width), resolution)

    def include_point(self, xy: Floats) -> Grid:
        """Return this grid if it covers the point `xy`, and otherwise a larger one that does."""
        corners = np.reshape(self.extent, (2, 2)).T
        if ((corners[0] <= xy) & (xy <= corners[1])).all():
            return self
        return Grid.from_points(np.vstack([corners, xy]), self.resolution, padding_factor=1.15)

    def compute_contours(self, fields: Floats, levels: Sequence[float]) -> list[Floats]:
        """Trace `fields`, (fields, grid points), at `levels`.

        Return one array of NaN-separated polylines, (vertices, 2), per field.
        """
        return _trace_levels(self._build_contour_generator(fields), levels)

    def _build_contour_generator(self, fields: Floats) -> ContourGenerator:
        # Creating a generator costs more than tracing, so all fields are stacked into one array,
        # with a masked row after each.
        x, y, is_masked = _stack_coordinates(self.extent, self.resolution, len(fields))
        stacked = np.zeros((len(fields), self.resolution + 1, self.resolution))
        stacked[:, :-1] = fields.reshape(-1, self.resolution, self.resolution)
        # `contourpy.contour_generator` would spend twice the time of tracing on finding the mask.
        return SerialContourGenerator(
            x,
            y,
            stacked.reshape(x.shape),
            is_masked,
            corner_mask=False,
            line_type=LineType.ChunkCombinedNan,
            fill_type=FillType.OuterOffset,
            quad_as_tri=False,
            z_interp=ZInterp.Linear,
            y_chunk_size=self.resolution + 1,
        )

    def build_boundary_layer(
        self,
        decision_values: Iterable[Floats],
        style: Style = theme.BOUNDARY,
        key: str = "boundary",
    ) -> LineLayer:
        """Trace the decision boundary from one array of shape (classes, grid points) per step."""
        polylines: list[Floats] = []
        for block in batched(
            map(_compute_class_gaps, decision_values), _STEPS_PER_BLOCK, strict=False
        ):
            contours = self.compute_contours(np.concatenate(block), [_ZERO_LEVEL])
            polylines += map(_join_polylines, batched(contours, len(block[0]), strict=True))
        return LineLayer.from_steps(polylines, style, key)

    def build_margin_layers(self, decision_values: Floats) -> list[LineLayer]:
        """Trace y = ±1 and y = 0 of one binary problem, from shape (steps, grid points)."""
        generator = self._build_contour_generator(decision_values)
        return [
            LineLayer.from_steps(_trace_levels(generator, levels), style, key)
            for key, levels, style in (
                ("margin", [-1.0, 1.0], theme.MARGIN),
                ("boundary", [_ZERO_LEVEL], theme.BOUNDARY),
            )
        ]


def _build_mesh(extent: Extent, resolution: int) -> tuple[Floats, ...]:
    """Return the x and the y of the lattice, each of shape (resolution, resolution)."""
    return np.meshgrid(np.linspace(*extent[:2], resolution), np.linspace(*extent[2:], resolution))


@lru_cache(maxsize=4)
def _stack_coordinates(
    extent: Extent, resolution: int, field_count: int
) -> tuple[Floats, Floats, Mask]:
    """Return x, y and the mask of `field_count` lattices, each followed by a masked row."""
    masked_row = np.full(resolution, np.nan)
    x, y = (
        np.tile(np.vstack([coordinates, masked_row]), (field_count, 1))
        for coordinates in _build_mesh(extent, resolution)
    )
    return x, y, np.isnan(x)


def _trace_levels(generator: ContourGenerator, levels: Sequence[float]) -> list[Floats]:
    by_level = (generator.lines(level)[0] for level in levels)
    return [_join_polylines(polylines) for polylines in zip(*by_level, strict=True)]


def _compute_class_gaps(decision_values: Floats) -> Floats:
    """Return y_m minus the largest other y, of shape (classes − 1, grid points).

    The last class is omitted, because each of its boundaries is also another class's.
    """
    gaps = decision_values[:-1].copy()
    for code, gap in enumerate(gaps):
        gap -= reduce(np.maximum, (*decision_values[:code], *decision_values[code + 1 :]))
    return gaps


def _join_polylines(polylines: Iterable[Floats | None]) -> Floats:
    parts = (part for xy in polylines if xy is not None for part in (xy, _SEPARATOR))
    return np.concatenate([_SEPARATOR, *parts])
