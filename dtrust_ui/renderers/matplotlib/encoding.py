"""The bytes of a figure or a video, by file format."""

import base64
import html
import re
from collections.abc import Iterator
from functools import lru_cache
from io import BytesIO
from string import printable
from typing import Any

import numpy as np
lazy import av
lazy from fontTools import subset
lazy from fontTools.ttLib import TTFont
lazy from matplotlib.backends.backend_agg import FigureCanvasAgg
lazy from matplotlib.font_manager import findfont
lazy from PIL import Image

from dtrust_core import InputError
from dtrust_core.quota import QuotaExceededError, charge_cpu_time, get_current_quota
from dtrust_ui.renderers.matplotlib.content import (
    DEFAULT_SIZES,
    SIZES,
    FigureContent,
    PageSize,
)
lazy from dtrust_ui.renderers.matplotlib.figure import FigureArtists, PrintFigure
lazy from dtrust_ui.renderers.matplotlib.frame_renderer import FrameRenderer
lazy from dtrust_ui.renderers.matplotlib.text import FONT_FAMILY, get_font

STEPS_PER_SECOND = 4  # the player's default speed
GIF_DPI_FACTOR = 0.5  # Pillow holds all frames in memory
SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "pdf": {"metadata": {"CreationDate": None}},  # without a date, equal figures give equal files
    "svg": {"metadata": {"Date": None}},
    "png": {"pil_kwargs": {"compress_level": 3}},  # faster than the default, 6
}
BT709 = 1  # FFmpeg's code for the colour space, the primaries and the transfer function


def get_page_size(size: str | None, file_format: str) -> PageSize:
    """Return the size with the name `size`, or for None the default of `file_format`."""
    if size not in (None, *SIZES):
        raise InputError(f"size must be one of {', '.join(SIZES)}, got {size!r:.60}")
    return SIZES[size or DEFAULT_SIZES.get(file_format, "slide")]


def build_figure(content: FigureContent, size: PageSize) -> PrintFigure:
    return FigureArtists(content, size, [content.step]).show_step(content.step)


def encode_file(content: FigureContent, file_format: str, size: PageSize) -> bytes:
    """Return an image or a video, by `file_format`, without reporting progress."""
    if file_format in SAVE_OPTIONS:
        return encode_image(content, file_format, size)
    return next(
        item for item in encode_video(content, file_format, size) if isinstance(item, bytes)
    )


def encode_image(content: FigureContent, file_format: str, size: PageSize) -> bytes:
    """Return `content` at its step. `file_format` is "svg", "pdf" or "png"."""
    buffer, options = BytesIO(), SAVE_OPTIONS[file_format]
    build_figure(content, size).savefig(buffer, format=file_format, dpi=size.dpi, **options)
    return _embed_fonts(buffer.getvalue()) if file_format == "svg" else buffer.getvalue()


def _embed_fonts(svg: bytes) -> bytes:
    """Add a subset of each font to `svg`, in which Matplotlib only names them."""
    document, rules = svg.decode(), ""
    elements = re.findall(r"<text ([^>]*)>([^<]*)", document)
    for weight in (400, 700):
        texts = [text for style, text in elements if ("weight: 700" in style) == (weight == 700)]
        if texts:
            # Always including ASCII makes the subset reusable, and the text editable.
            font = _encode_font(weight, frozenset(html.unescape("".join(texts)) + printable))
            rules += (
                f"@font-face{{font-family:'{FONT_FAMILY}';font-weight:{weight};"
                f"src:url(data:font/woff;base64,{font})}}"
            )
    return document.replace("</style>", f"{rules}</style>", 1).encode()


@lru_cache(maxsize=32)
def _encode_font(weight: int, characters: frozenset[str]) -> str:
    options = subset.Options(hinting=False, layout_features=["kern", "mark", "ccmp", "liga"])
    options.drop_tables += ["FFTM", "MATH"]
    with TTFont(findfont(get_font(10, weight == 700)), recalcTimestamp=False) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(text="".join(characters))
        subsetter.subset(font)
        font.flavor = "woff"
        font.save(buffer := BytesIO())
    return base64.b64encode(buffer.getvalue()).decode()


def encode_video(
    content: FigureContent, file_format: str, size: PageSize
) -> Iterator[float | bytes]:
    """Yield the finished fraction after each step, and at last the file's bytes.

    `file_format` is "gif" or "mp4". The processor time counts against the current quota.
    """
    if file_format == "gif":
        size = size._replace(dpi=int(GIF_DPI_FACTOR * size.dpi))
    artists = FigureArtists(content, size, range(content.step_count))
    width, height = FigureCanvasAgg(artists.figure).get_width_height()
    renderer = FrameRenderer(width, height, size.dpi)

    def draw_frames() -> Iterator[np.ndarray]:
        for step in range(content.step_count):
            renderer.clear()
            artists.show_step(step).draw(renderer)
            yield np.asarray(renderer.buffer_rgba())

    encode = _encode_gif if file_format == "gif" else _encode_mp4
    try:
        for index, data in enumerate(charge_cpu_time(encode(draw_frames())), 1):
            yield data or index / content.step_count
    except QuotaExceededError:
        raise QuotaExceededError(
            f"a video of {content.step_count} frames needs more than the "
            f"{get_current_quota().seconds:g} seconds of computing that one request gets in this "
            "room: choose one panel or fewer queries, or run `dtrust figure` on your own computer"
        ) from None


def _encode_gif(frames: Iterator[np.ndarray]) -> Iterator[bytes]:
    """Yield b"" after each frame, and then the file."""
    images = []
    for frame in frames:
        image = Image.fromarray(frame).convert("RGB")
        images.append(image.quantize(method=Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE))
        yield b""
    buffer, duration = BytesIO(), 1000 // STEPS_PER_SECOND
    images[0].save(
        buffer, "gif", append_images=images[1:], duration=duration, loop=0, optimize=False
    )
    yield buffer.getvalue()


def _encode_mp4(frames: Iterator[np.ndarray]) -> Iterator[bytes]:
    """Yield b"" after each frame, and then the file."""
    with av.open(buffer := BytesIO(), "w", "mp4") as container:
        options = {"preset": "veryfast", "tune": "animation", "crf": "20"}
        stream = container.add_stream("libx264", STEPS_PER_SECOND, options, pix_fmt="yuv420p")
        context = stream.cctx
        context.thread_count = 1  # so that a quota sees all of the time
        context.colorspace = context.color_primaries = context.color_trc = BT709
        for index, pixels in enumerate(frames):
            height, width = (length // 2 * 2 for length in pixels.shape[:2])  # for yuv420p
            if index == 0:
                context.width, context.height = width, height
            frame = av.VideoFrame.from_ndarray(pixels[:height, :width], "rgba")
            container.mux(stream.encode(frame.reformat(format="yuv420p", dst_colorspace="ITU709")))
            yield b""
        container.mux(stream.encode())
    yield buffer.getvalue()
