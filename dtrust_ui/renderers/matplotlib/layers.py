"""The artist of each type of layer. Each function adds one, and returns its update function."""

from collections.abc import Callable
from math import isqrt
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, to_rgba
from matplotlib.image import AxesImage
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Affine2D, Bbox, IdentityTransform
from numpy.typing import NDArray

from dtrust_ui.animation import theme
from dtrust_ui.animation.model import Extent, HeatmapLayer, LineLayer, ScatterLayer, Style
from dtrust_ui.renderers.matplotlib.content import get_at_step
from dtrust_ui.renderers.matplotlib.text import get_colour

type Update = Callable[[int], None]  # takes the index into the layer

# The screen's score colours are lightest in the middle, which is ambiguous in grey.
SCORE_COLOURS = "#a9afbc", "#cdcfd2", "#eee9c4", "#fff799"
DASH_PATTERN = 5.0, 4.0
MAX_VECTOR_MARKERS = 5000  # a larger layer is an image in SVG and PDF
MAGNIFIED_MARKER_SCALE = 0.45


class MarkerPath(Path):
    """A `Path` whose extents are those of its control points, which bound its curves."""

    def get_extents(self, transform: Any = None, **options: Any) -> Bbox:
        """A collection calls this at each draw, and exact extents take longer than the drawing."""
        points = np.asarray(transform.transform(self.vertices) if transform else self.vertices)
        return Bbox([np.min(points, axis=0), np.max(points, axis=0)])


def _build_polygon(vertex_count: int, radius: float, degrees: float = 0) -> Path:
    transform = Affine2D().scale(radius).rotate_deg(degrees)
    return Path.unit_regular_polygon(vertex_count).transformed(transform)


def _build_segments(start: float, end: float, *degrees: float) -> Path:
    segment = Path([(start, 0), (end, 0)], [Path.MOVETO, Path.LINETO])
    rotated = (segment.transformed(Affine2D().rotate_deg(angle)) for angle in degrees)
    return Path.make_compound_path(*rotated)


# Of radius 1, as in frontend/draw.js.
MARKER_PATHS = {
    "circle": Path.unit_circle(),
    "square": _build_polygon(4, 1.25, 45),
    "diamond": _build_polygon(4, 1.35),
    "triangle-up": _build_polygon(3, 1.45),
    "triangle-down": _build_polygon(3, 1.45, 180),
    "pentagon": _build_polygon(5, 1.2),
    "star": Path.unit_regular_star(5, 0.47).transformed(Affine2D().scale(1.6)),
    "line": _build_segments(-1.5, 1.5, 0),
    "x": _build_segments(-1.41, 1.41, 45, 135),
    "plus": _build_segments(-1, 1, 0, 90),
    "target": Path.make_compound_path(
        Path.unit_circle(), _build_segments(0.6, 1.7, 0, 90, 180, 270)
    ),
}


def _build_properties(style: Style, scale: float, dashes: tuple[float, ...] = ()) -> dict[str, Any]:
    """Return a collection's properties. `scale` is in points per unit of `style`."""
    dashes = DASH_PATTERN if style.dashed else dashes
    fill, stroke = (
        to_rgba(colour, to_rgba(colour)[3] * style.opacity)
        for colour in map(get_colour, (style.fill, style.stroke))
    )
    halo = withStroke(linewidth=(style.width + 2.5) * scale, foreground="white")
    return {
        "facecolors": [fill],
        "edgecolors": [stroke],  # exactly one of each selects Matplotlib's fast path for markers
        "linewidths": style.width * scale * bool(style.stroke),
        # Matplotlib multiplies a pattern by the line width.
        "linestyles": (0, np.divide(dashes, style.width)) if dashes and style.stroke else "solid",
        "joinstyle": "round",
        "path_effects": [halo] * style.halo,
        "snap": False,
        "zorder": 2,  # the same for all, so that they are drawn in order
    }


def build_markers(style: Style, scale: float, offset_transform: Any) -> PathCollection:
    """Return markers without offsets. A size is the square of a radius in points."""
    path = MARKER_PATHS[style.shape]
    return PathCollection(
        [MarkerPath(path.vertices, path.codes)],
        [(style.radius * scale) ** 2],
        offset_transform=offset_transform,
        transform=IdentityTransform(),
        **_build_properties(style, scale),
    )


def get_vertices(layer: LineLayer, step: int) -> NDArray[np.float32]:
    step = min(step, len(layer.offsets) - 2)
    return layer.xy[layer.offsets[step] : layer.offsets[step + 1]]


def get_markers(layer: ScatterLayer, step: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the visible points, (points, 2), and their radii in units of `Style.radius`."""
    xy, eighths = (get_at_step(array, step) for array in (layer.xy, layer.radii))
    is_visible = (eighths > 0) & np.isfinite(xy).all(axis=1)
    return xy[is_visible], eighths[is_visible] / 8


def find_inside(xy: NDArray[Any], extent: Extent) -> NDArray[np.bool]:
    """Return which of `xy`, (points, 2), are in `extent`, up to rounding errors."""
    low, high = np.sort(np.reshape(extent, (2, 2))).T
    return ((xy >= low - 1e-5 * (high - low)) & (xy <= high + 1e-5 * (high - low))).all(axis=1)


def add_lines(axes: Axes, layer: LineLayer, scale: float, dashes: tuple[float, ...]) -> Update:
    collection = PolyCollection(
        [], label=layer.key, **_build_properties(layer.style, scale, dashes)
    )
    axes.add_collection(collection, autolim=False)

    def update(step: int) -> None:
        xy = get_vertices(layer, step)
        parts = np.split(xy, np.flatnonzero(np.isnan(xy).any(axis=1)))
        parts = [part[np.isfinite(part).all(axis=1)] for part in parts]
        collection.set_verts([part for part in parts if len(part) > 1], closed=False)

    return update


def add_rays(axes: Axes, layer: ScatterLayer, scale: float) -> Update:
    """Add a layer that has a `line_origin`."""
    collection = LineCollection([], label=layer.key, **_build_properties(layer.style, scale))
    axes.add_collection(collection, autolim=False)

    def update(step: int) -> None:
        xy, widths = get_markers(layer, step)
        collection.set_segments([(get_at_step(layer.line_origin, step), end) for end in xy])
        collection.set_linewidth(widths * scale if len(xy) else 0)

    return update


def add_markers(
    axes: Axes,
    layer: ScatterLayer,
    scale: float,
    is_clipped: bool,
    get_magnified_extent: Callable[[int], Extent | None] = lambda step: None,
) -> Update:
    """Unless `is_clipped`, draw a marker whole. Those that an inset shows are smaller."""
    collection = build_markers(layer.style, scale, axes.transData)
    axes.add_collection(collection, autolim=False)
    is_large = layer.xy.shape[1] > MAX_VECTOR_MARKERS
    collection.set(label=layer.key, clip_on=is_clipped, rasterized=is_large)

    def update(step: int) -> None:
        xy, radii = get_markers(layer, 0 if layer.is_background else step)
        is_inside = find_inside(xy, (*axes.get_xlim(), *axes.get_ylim()))
        xy, radii, scales = xy[is_inside], radii[is_inside], np.array([scale])
        extent = get_magnified_extent(step)
        if extent and len(xy) and not (layer.is_background or layer.style.halo):
            scales = np.where(find_inside(xy, extent), MAGNIFIED_MARKER_SCALE * scale, scale)
        sizes = (radii * scales) ** 2
        collection.set_offsets(xy)
        collection.set_sizes(sizes[:1] if len(set(sizes)) == 1 else sizes)  # one size draws faster
        collection.set_linewidth(layer.style.width * scales * bool(layer.style.stroke))
        collection.set_visible(len(xy) > 0)

    return update


def build_palette(heatmap: HeatmapLayer) -> NDArray[np.uint8]:
    """Return the RGBA colour of each code, (256, 4)."""
    is_score = tuple(heatmap.colours) == theme.SCORE_COLOUR_MAP
    colours = list(SCORE_COLOURS if is_score else map(get_colour, heatmap.colours))
    colour_map = (
        ListedColormap(colours)
        if heatmap.class_names
        else LinearSegmentedColormap.from_list("", colours)
    )
    return colour_map((np.arange(256) + 0.5) / 256, bytes=True)


def add_heatmap(axes: Axes, heatmap: HeatmapLayer, extent: Extent, scale: float) -> Update:
    palette = build_palette(heatmap)
    if heatmap.is_on_points and heatmap.points is not None:
        points, markers = heatmap.points, build_markers(Style("circle"), scale, axes.transData)
        axes.add_collection(markers, autolim=False)
        markers.set(label=heatmap.key, rasterized=True)

        def update_points(step: int) -> None:
            codes = get_at_step(heatmap.codes, step)
            order = codes.argsort(kind="stable")  # higher scores are larger, and on top
            radii = 3.2 + 3.6 * (codes[order] / 255) ** 3 if heatmap.is_score else np.array([4])
            colours = palette[codes[order]] / 255
            markers.set(offsets=points[order], sizes=(radii * scale) ** 2, facecolor=colours)

        return update_points

    # The grid's corner cells are centred on the corners of `extent`.
    size = isqrt(heatmap.codes.shape[1])
    left, right, bottom, top = extent
    dx, dy = np.array([right - left, top - bottom]) / (2 * size - 2)
    image = AxesImage(axes, interpolation="bilinear", origin="lower", label=heatmap.key)
    image.set_extent((left - dx, right + dx, bottom - dy, top + dy))
    axes.add_image(image)
    return lambda step: image.set_data(
        palette[get_at_step(heatmap.codes, step)].reshape(size, size, 4)
    )
