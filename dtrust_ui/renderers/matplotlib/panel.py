"""One panel as a Matplotlib `Axes`, whose artists are created once and updated at each step."""

from collections.abc import Sequence
from itertools import count, cycle, pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.image import BboxImage
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.scale import FuncScale
from matplotlib.ticker import NullLocator
from matplotlib.transforms import Bbox, TransformedBbox
from numpy.typing import ArrayLike, NDArray

from dtrust_ui.animation.charts import CURSOR_KEY
from dtrust_ui.animation.model import (
    Axis,
    Extent,
    HeatmapLayer,
    LineLayer,
    ScatterLayer,
    Style,
    format_number,
)
from dtrust_ui.renderers.matplotlib import layers, layout
from dtrust_ui.renderers.matplotlib.content import get_at_step, get_layer_step
from dtrust_ui.renderers.matplotlib.labels import Label, position_labels, sample_polylines
from dtrust_ui.renderers.matplotlib.layout import SMALL_FONT_SCALE, Cell
from dtrust_ui.renderers.matplotlib.text import (
    FONT_FAMILY,
    SymbolText,
    get_colour,
    get_font,
    measure_height,
    measure_text,
    parse_spans,
    wrap_text,
)

REFERENCE_WIDTH, REFERENCE_FONT_SIZE = 400, 15  # of a panel on which `Style` is in pixels
POINT_HEATMAP_MARKER_SCALE = 0.7  # so that markers do not hide the points' colours
INSET_SIZE, INSET_MARGIN = 0.29, 0.012  # of the panel's width
# They tell a chart's curves apart in grey, and underline the curves' labels.
CURVE_DASHES = (), (9.0, 2.5), (1.5, 2.0), (8.0, 2.0, 1.5, 2.0), (3.5, 1.5)
HANDLE_STYLE = Style("circle", "accent", "paper")
MAX_MARKED_HANDLE_POINTS = 3
SQRT_SCALE = (lambda x: np.sign(x) * np.abs(x) ** 0.5, lambda x: x * np.abs(x))


class PanelArtists:
    """Draws `cell.panel` on `axes`, with a font size of `em` points.

    Attributes:
        scale: Points per unit of a `Style`'s radius and width.
    """

    def __init__(
        self, axes: Axes, cell: Cell, em: float, is_chart: bool, zoom: Extent | None
    ) -> None:
        self.axes, self.cell, self.panel, self.em = axes, cell, cell.panel, em
        panel, font_scale = cell.panel, em / REFERENCE_FONT_SIZE
        self.scale = np.clip(cell.box.width / REFERENCE_WIDTH, 0.75 * font_scale, 1.5 * font_scale)
        self.scale = 0.85 * font_scale if is_chart else self.scale
        if panel.heatmap and panel.heatmap.is_on_points:
            self.scale *= POINT_HEATMAP_MARKER_SCALE
        self._zoom = None if panel.axes else zoom
        self._dashes = self._assign_dashes() if is_chart else {}
        self._scatters = [layer for layer in panel.scatters if "ask" in (layer.substeps or ["ask"])]
        self._labels: list[SymbolText] = []
        self._configure_axes()

        self._updates: list[layers.Update] = [self._update_title]
        if panel.heatmap:
            self._updates.append(layers.add_heatmap(axes, panel.heatmap, panel.extent, self.scale))
            if panel.heatmap.colourbar_label:
                self._add_colourbar(panel.heatmap)
        self._updates += self._add_layers(axes)
        if panel.inset is not None and not self._zoom:
            self._add_inset()
        if panel.texts:
            self._updates.append(self._update_labels)

    def show_step(self, step: int) -> None:
        for update in self._updates:
            update(get_layer_step(self.panel, step))

    def _to_fraction(self, x: float, y: float) -> tuple[float, float]:
        """Convert points from the data area's bottom left corner to axes coordinates."""
        return x / self.cell.box.width, y / self.cell.box.height

    def _add_text(self, text: SymbolText, axes: Axes | None = None) -> SymbolText:
        axes = axes or self.axes
        text.set(transform=axes.transAxes, zorder=6)
        axes.add_artist(text)
        return text

    def _assign_dashes(self) -> dict[str, tuple[float, ...]]:
        """Return a pattern by colour, if colour alone distinguishes several curves."""
        styles = [line.style for line in reversed(self.panel.lines) if line.key != CURSOR_KEY]
        colours = dict.fromkeys(style.stroke for style in styles if style.stroke)
        for style in styles:
            if style.dashed:
                colours.pop(style.stroke, None)
        return dict(zip(colours, cycle(CURVE_DASHES))) if len(colours) > 1 else {}

    def _configure_axes(self) -> None:
        axes, panel, em, (_, box, left, width) = self.axes, self.panel, self.em, self.cell
        # Replacing the standard texts keeps `set_title` and `set_xlabel` working.
        axes.title = SymbolText(layout.get_title_font(em), figure=axes.figure)
        x = (left + width / 2 - box.left) / box.width
        axes.set_title("", {"va": "bottom"}, "center", 0.4 * em, x=x, y=1)
        axes.title.set(fontproperties=layout.get_title_font(em), color=get_colour("ink"))
        axes.set(autoscale_on=False, facecolor="none" if panel.axes else get_colour("plain"))
        hidden_axis = Axis(is_visible=False)
        x_axis, y_axis = panel.axes or (hidden_axis, hidden_axis)
        for axis, set_scale in ((x_axis, axes.set_xscale), (y_axis, axes.set_yscale)):
            if axis.scale != "linear":
                set_scale("log") if axis.scale == "log" else set_scale(FuncScale(None, SQRT_SCALE))
        extent = self._zoom or panel.extent
        axes.set(xlim=extent[:2], ylim=extent[2:])
        for side, spine in axes.spines.items():
            is_visible = {"bottom": x_axis, "left": y_axis}.get(side, hidden_axis).is_visible
            spine.set(visible=is_visible or not panel.axes, lw=0.06 * em, ec=get_colour("muted"))
        self._configure_axis(x_axis, 0)
        self._configure_axis(y_axis, 1)

    def _configure_axis(self, axis: Axis, dimension: int) -> None:
        artist, em = (self.axes.xaxis, self.axes.yaxis)[dimension], self.em
        artist.set_visible(axis.is_visible)
        if not axis.is_visible:
            return
        font, length = get_font(SMALL_FONT_SCALE * em), self.cell.box[2 + dimension]
        ticks = [
            (value, "".join(span for span, _ in parse_spans(text)))
            for value, text in layout.get_ticks(axis)
        ]
        centres = self._to_points([(value, value) for value, _ in ticks])[:, dimension]
        sizes = [em if dimension else measure_text(text, font) + 0.5 * em for _, text in ticks]
        stride = _find_stride(list(zip(centres, sizes, strict=True)))
        artist.set_tick_params(
            length=0.25 * em, width=0.06 * em, pad=0.25 * em, colors=get_colour("muted"),
            labelsize=font.get_size(), labelfontfamily=FONT_FAMILY, gridOn=dimension == 1,
            grid_color=get_colour("rule"), grid_linewidth=0.04 * em,
        )  # fmt: skip
        artist.set_minor_locator(NullLocator())
        low, high = artist.get_view_interval()
        ticks = ticks[::stride]
        artist.set_ticks([tick[0] for tick in ticks], [tick[1] for tick in ticks], parse_math=False)
        artist.set_view_interval(low, high, ignore=True)  # which a tick can widen
        artist.set_zorder(0.5)

        size = em * min(1, (length + 2 * em) / max(measure_text(axis.label, get_font(em)), 1))
        artist.label = SymbolText(
            get_font(size), text=axis.label, ha="center", rotation=90 * dimension,
            figure=self.axes.figure,
        )  # fmt: skip
        left, _, bottom = layout.compute_axis_margins(self.panel, em)
        x, y = self._to_fraction(0.6 * em - left, 0.6 * em - bottom)
        artist.set_label_coords(*((x, 0.5) if dimension else (0.5, y)))

    def _to_points(self, xy: ArrayLike) -> NDArray[np.float64]:
        """Convert data coordinates to points from the data area's bottom left corner."""
        transform = self.axes.transScale + self.axes.transLimits
        return transform.transform(np.reshape(xy, (-1, 2))) * self.cell.box[2:]

    def _update_title(self, step: int) -> None:
        badge = get_at_step(self.panel.badges or [""], step)
        self.axes.title.set_text(layout.format_title(self.panel, badge, self.em, self.cell.width))
        if self.panel.badges:
            colour, width = ("accent", 0.2) if badge else ("muted", 0.06)
            self.axes.spines[:].set(ec=get_colour(colour), lw=width * self.em)

    def _add_layers(self, axes: Axes) -> list[layers.Update]:
        """Add the lines and markers to `axes`, which is the panel's or its inset's."""
        scale, is_map = self.scale, not self.panel.axes
        get_extent = self._get_inset_extent if axes is self.axes else lambda step: None

        def add_layer(layer: LineLayer | ScatterLayer) -> layers.Update:
            if isinstance(layer, LineLayer):
                dashes = self._dashes.get(layer.style.stroke, ()) * (layer.key != CURSOR_KEY)
                return layers.add_lines(axes, layer, scale, dashes)
            if layer.line_origin is not None:
                return layers.add_rays(axes, layer, scale)
            return layers.add_markers(axes, layer, scale, is_map, get_extent)

        # A dot for a handle that no layer marks.
        handles = [
            ScatterLayer.from_points(
                handle.xy, HANDLE_STYLE, self._find_radii(handle.xy[0], 0) == 0
            )
            for handle in self.panel.handles
            if handle.xy.shape[1] <= MAX_MARKED_HANDLE_POINTS
        ]
        scatters = [layer for layer in self._scatters if layer.style.fill or layer.style.stroke]
        background = [layer for layer in scatters if layer.is_background]
        foreground = [layer for layer in scatters if not layer.is_background]
        return [
            *map(add_layer, background),
            *map(add_layer, self.panel.lines),
            *map(add_layer, foreground + handles),
        ]

    def _find_radii(self, xy: NDArray[np.float32], step: int) -> NDArray[np.float64]:
        """Return the radius of the largest marker on each of `xy`, (points, 2), or 0."""
        tolerance = 1e-4 * np.abs(np.diff(self.panel.extent)[::2])
        radii = np.zeros(len(xy))
        for layer in self._scatters:
            if layer.line_origin is None and (layer.style.fill or layer.style.stroke):
                centres, layer_radii = layers.get_markers(layer, step)
                is_same = (np.abs(xy[:, None] - centres) < tolerance).all(axis=2)
                radii = np.maximum(radii, (is_same * layer_radii).max(axis=1, initial=0))
        return radii * self.scale

    def _add_colourbar(self, heatmap: HeatmapLayer) -> None:
        em, font = self.em, get_font(SMALL_FONT_SCALE * self.em)
        top = -layout.compute_axis_margins(self.panel, em)[2] - 0.4 * em
        low, high, tick_y, label_y = (
            (top - depth * em) / self.cell.box.height for depth in (0.5, 0, 0.6, 1.7)
        )
        box = TransformedBbox(Bbox([[0, low], [1, high]]), self.axes.transAxes)
        image, palette = BboxImage(box, clip_on=False), layers.build_palette(heatmap)
        self.axes.add_artist(image)
        label = layout.format_colourbar_label(self.panel, em, self.cell.width)
        self._add_text(
            SymbolText(font, "muted", x=0.5, y=label_y, text=label, ha="center", va="top")
        )
        names = heatmap.class_names
        anchors = [(0.0, "left"), (0.5, "center"), (1.0, "right")]
        if names:
            anchors = [((index + 0.5) / len(names), "center") for index in range(len(names))]
            names = [_truncate(name, font, self.cell.box.width / len(names)) for name in names]
        ticks = [
            self._add_text(SymbolText(font, "muted", x=x, y=tick_y, ha=alignment, va="top"))
            for x, alignment in anchors
        ]

        def update(step: int) -> None:
            levels = get_at_step(heatmap.levels, step)
            direction = -1 if len(levels) and levels[0] > levels[-1] else 1  # values increase
            image.set_data(palette[None, ::direction])
            texts = names or map(format_number, np.quantile(levels, [0, 0.5, 1]))
            for tick, text in zip(ticks, texts, strict=True):
                tick.set_text(text)

        self._updates.append(update)

    def _get_inset_extent(self, step: int) -> Extent | None:
        if self.panel.inset is None or self._zoom:
            return None
        x, y, radius = get_at_step(self.panel.inset, step)
        return (x - radius, x + radius, y - radius, y + radius) if radius else None

    def _add_inset(self) -> None:
        box, (column, row), em = self.cell.box, self.panel.inset_corner, self.em
        size, margin = INSET_SIZE * box.width, INSET_MARGIN * box.width
        left = box.width - size - margin if column else margin
        bottom = margin if row else box.height - size - margin
        inset = self.axes.inset_axes(
            (*self._to_fraction(left, bottom), *self._to_fraction(size, size)),
            facecolor=get_colour("plain"),
        )
        inset.xaxis.set_visible(False)
        inset.yaxis.set_visible(False)
        inset.spines[:].set(lw=0.08 * em, ec=get_colour("muted"))
        frame = PathPatch(Path([(0, 0)]), fill=False, lw=0.08 * em, ec=get_colour("muted"))
        self.axes.add_artist(frame).set(transform=self.axes.transAxes, zorder=3)
        font = get_font(SMALL_FONT_SCALE * em)
        label = self._add_text(SymbolText(font, x=0.04, y=0.98, va="top"), inset)
        label.has_background, updates = True, self._add_layers(inset)

        def update(step: int) -> None:
            extent = self._get_inset_extent(step)
            inset.set_visible(bool(extent))
            frame.set_visible(bool(extent))
            if not extent:
                return
            inset.set(xlim=extent[:2], ylim=extent[2:])
            (x0, y0), (x1, y1) = self._to_points([extent[::2], extent[1::2]])
            outline = [(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0), (np.nan, np.nan)]
            outline.append((x1 if column else x0, y0 if row else y1))
            outline.append((left + (1 - column) * size, bottom + row * size))
            frame.set_path(Path(np.divide(outline, box[2:])))
            label.set_text(f"{size / (x1 - x0):.1f}×")
            for update_layer in updates:
                update_layer(step)

        self._updates.append(update)

    def _update_labels(self, step: int) -> None:
        size, labels, entries = self.cell.box[2:], [], []
        for layer in self.panel.texts:
            xy = get_at_step(layer.xy, step)
            font = get_font(self.em * max(0.95 * layer.size, SMALL_FONT_SCALE))
            is_visible = (
                layers.find_inside(xy, self._zoom) if self._zoom else np.isfinite(xy).all(1)
            )
            marks = zip(self._to_points(xy), self._find_radii(xy, step), is_visible, strict=True)
            for text, ((x, y), radius, is_shown) in zip(
                get_at_step(layer.texts, step), marks, strict=False
            ):
                if text and is_shown:
                    text = wrap_text(text, font, size[0] - 2)
                    width, height = measure_text(text, font), measure_height(text, font)
                    labels.append(Label(x, y, radius, width, height, layer.placement))
                    entries.append((text, font, layer.colour))
        curves = [
            sample_polylines(self._to_points(layers.get_vertices(layer, step)), size[0])
            for layer in self.panel.lines
            if self.panel.axes and layer.style.stroke
        ]
        boxes = position_labels(labels, size, self.em, np.concatenate([np.empty((0, 2)), *curves]))
        while len(self._labels) < len(labels):
            self._labels.append(self._add_text(SymbolText(get_font(self.em))))
        for artist in self._labels[len(labels) :]:
            artist.set_text("")
        for artist, (text, font, colour), box in zip(self._labels, entries, boxes, strict=False):
            position = self._to_fraction(box[0], (box[1] + box[3]) / 2)
            artist.set(text=text, fontproperties=font, color=get_colour(colour), position=position)
            artist.has_background = colour != "paper"  # which is written on a filled mark
            if colour in self._dashes:
                artist.underline = tuple(self.scale * length for length in self._dashes[colour])
            else:
                artist.underline = None


def _find_stride(labels: Sequence[tuple[float, float]]) -> int:
    """Return the smallest n for which every n-th of `labels`, (centre, size), are disjoint."""
    return next(
        stride
        for stride in count(1)
        if all(abs(a[0] - b[0]) >= (a[1] + b[1]) / 2 for a, b in pairwise(labels[::stride]))
    )


def _truncate(text: str, font: FontProperties, max_width: float) -> str:
    return wrap_text(text.replace(" ", "\N{NO-BREAK SPACE}"), font, max_width)
