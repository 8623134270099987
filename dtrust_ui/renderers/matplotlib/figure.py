"""A whole animation as a Matplotlib `Figure`: panels, charts, thumbnails, legend and footer."""

import threading
from collections.abc import Callable, Sequence
from io import BytesIO
from math import ceil, inf
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox

from dtrust_ui.animation.model import ThumbnailRow
from dtrust_ui.renderers.matplotlib import layers
from dtrust_ui.renderers.matplotlib.content import FigureContent, PageSize, build_panels
from dtrust_ui.renderers.matplotlib.layout import GAP, SMALL_FONT_SCALE, Box, arrange_panels
from dtrust_ui.renderers.matplotlib.panel import REFERENCE_FONT_SIZE, PanelArtists
from dtrust_ui.renderers.matplotlib.text import (
    SymbolText,
    get_font,
    measure_height,
    measure_text,
    wrap_text,
)

RC_PARAMS: dict[Any, Any] = {
    "pdf.fonttype": 42,  # TrueType; publishers reject the default, Type 3
    "ps.fonttype": 42,  # the PDF backend reads it too, and otherwise splits each font
    "pdf.use14corefonts": False,
    "svg.fonttype": "none",  # text, instead of outlines
    "svg.hashsalt": "dtrust",  # reproducible ids
    "text.hinting": "no_hinting",  # which would change the measured widths
    "savefig.bbox": None,
}
CHART_COLUMN_FRACTION = 0.36  # of a slide's width
MAX_SPARSE_PANELS, SPARSE_FONT_SCALE = 2, 9 / 7  # a slide with few panels has larger text
THUMBNAIL_SIZE, LEGEND_LINE_HEIGHT = 1.3, 1.5  # em
_rc_lock = threading.RLock()  # rcParams are global


class PrintFigure(Figure):
    """A `Figure` that saves its text as text, and that a notebook shows without pyplot."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with _rc_lock, rc_context(RC_PARAMS):
            super().savefig(*arguments, **options)

    def draw(self, renderer: RendererBase) -> None:
        with _rc_lock, rc_context(RC_PARAMS):
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := BytesIO(), format="png", dpi=min(self.dpi, 180))
        return buffer.getvalue()


class FigureArtists:
    """Draws `content` at `size`, with one layout that fits each of `steps`.

    On a slide the charts are beside the panels. On paper they are below them, and there is no
    caption, as the paper has its own.
    """

    def __init__(self, content: FigureContent, size: PageSize, steps: Sequence[int]) -> None:
        self.figure = PrintFigure(dpi=size.dpi, facecolor="white")
        self.figure.set_layout_engine("none")  # whatever the rcParams say
        animation, panels = content.animation, build_panels(content.animation)
        panels, charts = panels[: len(animation.panels)], panels[len(animation.panels) :]
        is_sparse_slide = size.height and len(panels + charts) <= MAX_SPARSE_PANELS
        em = size.font_size * (SPARSE_FONT_SCALE if is_sparse_slide else 1)
        self._content, self._em, self._steps = content, em, steps
        self._updates: list[Callable[[int], None]] = []
        # From points below the top of the footer, which is positioned last.
        self._footer_offset = Affine2D()
        self._footer_transform = self._footer_offset + self.figure.dpi_scale_trans
        self._footer_height = 0.0

        margin = em * (1 if size.height else 0.3)
        chart_width = CHART_COLUMN_FRACTION * size.width * bool(size.height and panels and charts)
        self._width = size.width - 2 * margin - chart_width
        for row in animation.thumbnail_rows:
            self._add_thumbnails(row)
        self._add_legend()
        if size.height:
            self._add_paragraph(content.format_caption, 0.95, "ink")
        self._add_paragraph(content.format_source, 0.75 if size.height else 0.86, "muted")

        full_height = (size.height or inf) - 2 * margin
        area = Box(margin, margin, self._width, full_height - self._footer_height)
        cells, bottom = arrange_panels(panels, area, em)
        if chart_width:
            left = margin + self._width + GAP * em
            area = Box(left, margin, chart_width - GAP * em, full_height)
        elif panels:
            area = area._replace(top=bottom + GAP * em)
        chart_em = SMALL_FONT_SCALE * em if chart_width else em
        chart_cells, chart_bottom = arrange_panels(charts, area, chart_em, are_charts=bool(panels))
        height = size.height or (chart_bottom if charts else bottom) + self._footer_height + margin
        self.figure.set_size_inches(size.width / 72, height / 72)
        self._footer_offset.scale(1, -1).translate(margin, margin + self._footer_height).scale(
            1 / 72
        )
        for index, cell in enumerate(cells + chart_cells):
            left, top, box_width, box_height = cell.box
            bounds = [left, height - top - box_height, box_width, box_height]
            axes = self.figure.add_axes(tuple(np.divide(bounds, [size.width, height] * 2)))
            axes.set_label(cell.panel.key)
            is_chart = index >= len(cells)
            artists = PanelArtists(axes, cell, chart_em if is_chart else em, is_chart, content.zoom)
            self._updates.append(artists.show_step)

    def show_step(self, step: int) -> PrintFigure:
        for update in self._updates:
            update(step)
        return self.figure

    def _add_text(self, text: SymbolText) -> SymbolText:
        text.set_transform(self._footer_transform)
        self.figure.add_artist(text)
        return text

    def _add_paragraph(self, format_text: Callable[[int], str], scale: float, colour: str) -> None:
        font = get_font(scale * self._em)
        texts = {step: wrap_text(format_text(step), font, self._width) for step in self._steps}
        if height := max(measure_height(text, font) for text in texts.values()):
            top = self._footer_height + 0.5 * self._em
            artist = self._add_text(SymbolText(font, colour, y=top, va="top"))
            self._updates.append(lambda step: artist.set_text(texts[step]))
            self._footer_height = top + height

    def _add_legend(self) -> None:
        em, font, x = self._em, get_font(SMALL_FONT_SCALE * self._em), inf
        scale = 0.85 * em / REFERENCE_FONT_SIZE
        self._footer_height += 0.4 * em * bool(self._content.animation.legend)
        for label, style in self._content.animation.legend:
            label = wrap_text(label, font, self._width - 3 * em).partition("\n")[0]
            is_wide = style.shape in ("line", "target")
            radius = scale * style.radius * (1.6 if is_wide else 1.2)
            width = 2 * radius + 0.3 * em + measure_text(label, font)
            if x + width > self._width:
                x, self._footer_height = 0, self._footer_height + LEGEND_LINE_HEIGHT * em
            y = self._footer_height - LEGEND_LINE_HEIGHT * em / 2
            marker = layers.build_markers(style, scale, self._footer_transform)
            marker.set_offsets([(x + radius, y)])
            self.figure.add_artist(marker)
            self._add_text(SymbolText(font, x=x + 2 * radius + 0.3 * em, y=y, text=label))
            x += width + 0.9 * em

    def _add_thumbnails(self, row: ThumbnailRow) -> None:
        """Add the row's title, and its images as one mosaic."""
        images = self._content.animation.images
        thumbnails = [each for each in row.thumbnails if each.step_index <= max(self._steps)]
        if images is None or not thumbnails:
            return
        self._add_paragraph(lambda step: row.title, SMALL_FONT_SCALE, "ink")
        size = THUMBNAIL_SIZE * self._em
        # A long row has smaller images, so that it fills at most three lines.
        column_count = max(int(self._width / size), ceil(len(thumbnails) / 3))
        row_count, side = ceil(len(thumbnails) / column_count), images.shape[1] + 1
        top = self._footer_height
        self._footer_height += row_count * self._width / column_count
        box = Bbox([[0, self._footer_height], [self._width, top]])
        mosaic = BboxImage(
            TransformedBbox(box, self._footer_transform),
            cmap="gray_r", norm=Normalize(0, 255), interpolation="nearest", origin="upper",
        )  # fmt: skip
        self.figure.add_artist(mosaic)

        def update(step: int) -> None:
            tiles = np.zeros((row_count * column_count, side, side), np.uint8)
            indices = [each.image_index for each in thumbnails if each.step_index <= step]
            tiles[: len(indices), :-1, :-1] = images[indices]
            grid = tiles.reshape(row_count, column_count, side, side).swapaxes(1, 2)
            mosaic.set_data(grid.reshape(row_count * side, -1))

        self._updates.append(update)
