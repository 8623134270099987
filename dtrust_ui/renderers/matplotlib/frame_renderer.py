"""The renderer of a video's frames, which repeat most of their text."""

from functools import lru_cache
from math import ceil
from typing import Any

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties
from numpy.typing import NDArray

from dtrust_ui.renderers.matplotlib.text import measure_plain_text

MAX_CACHED_TEXTS = 200  # more than one frame has


class FrameRenderer(RendererAgg):
    """A `RendererAgg` that rasterises a horizontal text once, and then copies its pixels."""

    def __init__(self, width: int, height: int, dpi: float) -> None:
        super().__init__(width, height, dpi)
        self._get_text_image = lru_cache(MAX_CACHED_TEXTS)(_rasterise_text)

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        if angle or ismath:
            return super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)
        image, padding = self._get_text_image(s, prop.copy(), gc.get_rgb(), self.dpi, x % 1, y % 1)
        return self.draw_image(gc, x // 1 - padding, self.height - y // 1 - padding, image)


def _rasterise_text(
    text: str, font: FontProperties, colour: Any, dpi: float, x_offset: float, y_offset: float
) -> tuple[NDArray[np.uint8], int]:
    """Return RGBA rows from the bottom, and the pixels left of the text and below its baseline."""
    em = ceil(font.get_size_in_points() * dpi / 72)
    renderer = RendererAgg(ceil(measure_plain_text(text, font) * dpi / 72) + 2 * em, 3 * em, dpi)
    context = renderer.new_gc()
    context.set_foreground(colour)
    renderer.draw_text(context, em + x_offset, 2 * em + y_offset, text, font, 0)
    return np.asarray(renderer.buffer_rgba())[::-1].copy(), em
