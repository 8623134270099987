"""The data model of an animation. Python computes every value; a renderer only draws them.

An array that changes with the step has the step as its first axis. If that axis is shorter than
the animation, its last entry is repeated, so a length of 1 means a constant. Coordinates are in
data units, and colours are keys of `theme.COLOURS`. Field names are the payload's JSON keys.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Extent = tuple[float, float, float, float]  # left, right, bottom, top
type Band = tuple[float, float]  # start and end of a shaded interval, such as a phase
# In slow playback, a step shows "ask" and "answer", followed by the next step's "retrain".
type Substep = Literal["ask", "answer", "retrain"]
type Placement = Literal["left", "right", "above", "below", "centre"]
type SeriesKind = Literal["bold", "thin", "dashed", "dots", "bar"]


@dataclass(frozen=True)
class Style:
    """The appearance of a marker or a line. An empty `fill` or `stroke` is not drawn."""

    shape: str = "line"
    fill: str = ""
    stroke: str = ""
    width: float = 1.0  # of the stroke
    radius: float = 5.0  # pixels, on a panel 400 pixels wide
    opacity: float = 1.0
    dashed: bool = False
    halo: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    """The base class of all that a panel draws.

    Attributes:
        key: Its name in lesson files, which select layers and link an equation's terms to them.
            Layers with one key, in any panel, act as one. A layer without a key is always drawn.
    """

    key: str = ""


@dataclass(frozen=True, eq=False)
class ScatterLayer(Layer):
    """Markers of one style. Construct it with `from_points`."""

    xy: NDArray[np.float32]  # (steps, points, 2)
    radii: NDArray[np.uint8]  # (steps, points), in eighths of a pixel; 0 hides a point
    style: Style
    tooltip: str
    tooltip_values: Mapping[str, NDArray[np.float32]]  # (steps, points), by label
    is_background: bool  # drawn once, below the line layers
    substeps: Sequence[Substep] = ()  # in which the layer is visible; empty means all
    # (steps, 2). If set, each point is drawn as a line from this origin, of width `radii`.
    line_origin: NDArray[np.float32] | None = None
    # (points, 2): each marker's point in the maps. Hovering either one rings the other.
    linked_xy: NDArray[np.float32] | None = None

    @classmethod
    def from_points(
        cls,
        xy: ArrayLike,
        style: Style,
        scale: ArrayLike = 1.0,
        tooltip: str = "",
        tooltip_values: Mapping[str, ArrayLike] | None = None,
        is_background: bool = False,
        key: str = "",
    ) -> ScatterLayer:
        """Build a layer from `xy` of shape (2,), (points, 2) or (steps, points, 2).

        `scale` multiplies `style.radius`, and 0 hides a point. It is a scalar or, like each array
        of `tooltip_values`, has shape (points,) or (steps, points).
        """
        points = np.array(xy, np.float32, ndmin=3)
        eighths = np.atleast_2d(8 * style.radius * np.ones(points.shape[1]) * np.asarray(scale))
        radii = np.ceil(eighths).clip(0, 255).astype(np.uint8)
        arrays = {
            label: np.array(values, np.float32, ndmin=2)
            for label, values in (tooltip_values or {}).items()
        }
        return cls(points, radii, style, tooltip, arrays, is_background, key=key)


@dataclass(frozen=True, eq=False)
class LineLayer(Layer):
    """Polylines of one style. With `style.fill`, each is filled as a polygon of its own."""

    xy: NDArray[np.float32]  # (vertices, 2), of all steps; a NaN vertex separates two polylines
    offsets: NDArray[np.int32]  # (steps + 1,): step i has xy[offsets[i] : offsets[i + 1]]
    style: Style
    previous_style: Style | None = None  # if set, the previous step's lines are drawn in it too

    @classmethod
    def from_steps(
        cls, polylines: Sequence[NDArray[Any]], style: Style, key: str = ""
    ) -> LineLayer:
        """Build a layer from one array of shape (vertices, 2) per step."""
        offsets = np.cumsum([0, *map(len, polylines)], dtype=np.int32)
        return cls(np.concatenate(polylines, dtype=np.float32), offsets, style, key=key)


@dataclass(frozen=True, eq=False)
class HeatmapLayer(Layer):
    """A field on an n × n grid over the panel's extent, or at points, quantised to bytes."""

    name: str
    codes: NDArray[np.uint8]  # (steps, grid points): positions along the colour map
    levels: NDArray[np.float32]  # (steps, levels): the values at evenly spaced codes from 0 to 255
    colours: Sequence[str]  # the colour map
    colourbar_label: str
    class_names: Sequence[str] = ()  # one per colour, if the field is a class
    points: NDArray[np.float32] | None = None  # (points, 2)
    point_values: NDArray[np.float32] | None = None  # (steps, points): unquantised, for tooltips
    is_on_points: bool = False  # `codes` has shape (steps, points), and there is no grid
    is_score: bool = False  # the last colour marks the points that are queried first


@dataclass(frozen=True, eq=False)
class TextLayer(Layer):
    """Plain text beside the marks that it names. The renderer keeps it apart and in the panel.

    "F_disc" and "a_{n+1}" are drawn with a subscript, and "2^{−n}" with a superscript.
    """

    xy: NDArray[np.float32]  # (steps, labels, 2)
    texts: Sequence[Sequence[str]]  # by step and label; "" hides a label
    colour: str = "ink"
    placement: Placement = "right"  # of the text, relative to `xy`
    size: float = 1.0  # relative to the panel's font size


@dataclass(frozen=True, eq=False)
class Handle(Layer):
    """Points that can be dragged. The renderer marks them, over the layers that draw them.

    A drag sets the sliders `x_key` and `y_key` to their positions nearest to the pointer, and an
    empty key fixes that coordinate. With neither key, `Demo.on_drag` interprets the drag.
    """

    xy: NDArray[np.float32]  # (steps, points, 2); a NaN point is absent
    label: str  # the accessible name, such as "the new point"
    x_key: str = ""
    y_key: str = ""


@dataclass(frozen=True)
class Axis:
    """One axis of a plot. The panel's extent gives its limits."""

    label: str = ""
    scale: Literal["linear", "log", "sqrt"] = "linear"
    ticks: Sequence[tuple[float, str]] | None = None  # values and labels; None for round numbers
    is_percent: bool = False  # values are fractions, labelled as percentages
    is_visible: bool = True


@dataclass(frozen=True, eq=False)
class Panel:
    """One subplot. Its layers are drawn in the order of these fields.

    Without `axes` it is a map: both coordinates have one scale, and it zooms with the other maps.
    """

    title: str
    extent: Extent
    heatmap: HeatmapLayer | None = None
    lines: Sequence[LineLayer] = ()
    scatters: Sequence[ScatterLayer] = ()
    texts: Sequence[TextLayer] = ()
    handles: Sequence[Handle] = ()
    key: str = ""  # its name in lesson files
    axes: tuple[Axis, Axis] | None = None  # x and y
    aspect: float = 1.0  # the preferred width / height. A map has that of its extent.
    badges: Sequence[str] = ()  # one per step; a non-empty badge highlights the panel
    # (steps, 3): x, y and half-width of a magnified square. A half-width of 0 hides the inset.
    inset: NDArray[np.float32] | None = None
    inset_corner: tuple[int, int] = (1, 0)  # column and row, each 0 or 1, from the top left
    # The index into the layers at each step of the animation. Empty means the identity.
    step_indices: Sequence[int] = ()


@dataclass(frozen=True, eq=False)
class Series:
    """One data series of a chart. Construct it with `from_values`."""

    name: str
    x: NDArray[np.float32]  # (entries,)
    y: NDArray[np.float64]  # (entries,)
    colour: str
    kind: SeriesKind
    panel_index: int | None = None  # of the panel that shows the same run
    step_indices: Sequence[int] = ()  # as in `Panel`

    @classmethod
    def from_values(
        cls, name: str, x: ArrayLike, y: ArrayLike, colour: str, kind: Any = "bold"
    ) -> Series:
        """Build a series from `x` and `y` of equal length. `kind` is a `SeriesKind`."""
        return cls(name, np.asarray(x, np.float32), np.asarray(y, np.float64), colour, kind)


@dataclass(frozen=True, eq=False)
class Chart:
    """Series on a shared pair of axes."""

    title: str
    series: Sequence[Series]
    x_title: str = ""
    is_percent: bool = False  # y is a fraction, displayed as a percentage
    log_x: bool = False
    log_y: bool = False
    follows_step: bool = True  # each series has one entry per step
    bands: Sequence[Band] = ()  # in units of x
    key: str = ""  # its name in lesson files

    def format_readouts(self) -> list[list[str]]:
        """Format y by series and step, rounded as in captions. Empty unless `follows_step`."""
        format_value = "{:.0%}".format if self.is_percent else cache(format_number)
        return [
            list(map(format_value, series.y[list(series.step_indices) or slice(None)].tolist()))
            for series in self.series
            if self.follows_step
        ]


@dataclass(frozen=True, eq=False)
class StripPlot:
    """Values from 0 to `max_value` on a square-root axis. Hovering one highlights its point."""

    title: str
    value_name: str
    max_value: float
    values: NDArray[np.float32]  # (steps, markers); 0 is not drawn
    xy: NDArray[np.float32]  # (markers, 2): each marker's point in the panels
    colours: Sequence[str]  # one per marker
    ticks: Sequence[tuple[float, str]]  # value and label
    reference_lines: Chart  # each series is drawn as a line at its current value
    key: str = "strip"


@dataclass(frozen=True, eq=False)
class BarChart:
    """Horizontal bars, each pale with a solid part. The player draws them inside its card."""

    title: str
    names: Sequence[str]  # one per bar
    colours: Sequence[str]
    lengths: NDArray[np.float32]  # (steps, bars), from 0 to 1
    solid_lengths: NDArray[np.float32]
    texts: Sequence[Sequence[str]]  # the formatted values, by step and bar
    key: str = "card"


@dataclass(frozen=True)
class Thumbnail:
    """One image of a `ThumbnailRow`."""

    image_index: int  # into `Animation.images`
    step_index: int  # the first step at which it is visible


@dataclass(frozen=True, eq=False)
class ThumbnailRow:
    """The queried images of a run, in the order of the queries."""

    title: str
    thumbnails: Sequence[Thumbnail]
    panel_index: int | None = None  # of the panel that shows the same run


@dataclass(frozen=True, eq=False)
class Animation:
    """Everything that is drawn at each step. It has one step per caption."""

    panels: Sequence[Panel]
    captions: Sequence[str]  # HTML; the caller escapes user text
    step_labels: Sequence[str] = ("",)  # one per step, shown beside the scrubber
    charts: Sequence[Chart] = ()
    legend: Sequence[tuple[str, Style]] = ()
    bookmarks: Mapping[str, int] = field(default_factory=dict)  # step indices, by button label
    pointer_mode: Literal["", "click", "spray"] = ""  # the gesture that the panels report
    # For "answer" and "retrain". The substep "ask" shows `captions`.
    substep_captions: Mapping[Substep, Sequence[str]] = field(default_factory=dict)
    bands: Sequence[Band] = ()  # in steps, along the scrubber
    cards: Sequence[str] = ()  # HTML beside the panels, one per step
    bar_chart: BarChart | None = None  # fills the element `.dt-bars` of a card
    strip_plot: StripPlot | None = None
    thumbnail_rows: Sequence[ThumbnailRow] = ()
    images: NDArray[np.uint8] | None = None  # (images, side, side), for thumbnails and cards
    # Formatted metrics by name and step, which fill in a lesson's text and equation.
    readouts: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def hide_outcome(self) -> Animation:
        """Return a copy without the charts, bookmarks and bands, which reveal later steps."""
        return replace(self, charts=(), bookmarks={}, bands=())


class PointerGesture(NamedTuple):
    """A click or a drag on a panel."""

    path: NDArray[np.float64]  # (points, 2); a click has one point
    view_width: float  # of the panel at its current zoom, in data units

    def find_nearest_index(self, points: NDArray[np.float64], tolerance: float) -> int | None:
        """Return the index of the row of `points`, (points, 2), nearest to the gesture's start.

        Return None if its distance exceeds `tolerance`, a fraction of `view_width`.
        """
        distances = np.linalg.norm(points - self.path[0], axis=1)
        return int(distances.argmin()) if (distances <= tolerance * self.view_width).any() else None


class HandleDrag(NamedTuple):
    """The position to which one point of a `Handle` has been dragged, in data units."""

    key: str  # of the handle
    point_index: int
    x: float
    y: float


def format_number(value: float) -> str:
    """Format `value` to three significant digits.

    It is first rounded to float32, as in the payload, so that captions and tooltips agree.
    """
    rounded = float(np.float32(value)) if abs(value) < 1e38 else value
    if abs(rounded) < 5e-5:
        return "0"
    if rounded == np.inf:
        return "∞"
    text = np.format_float_positional(rounded, 3, unique=False, fractional=False, trim="-")
    return text.replace("-", "−")
