"""Plain text with subscripts ("F_disc", "a_{n+1}") and superscripts. It never uses mathtext."""

import re
from functools import lru_cache
from typing import Any, cast

from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from dtrust_ui.animation.theme import COLOURS

FONT_FAMILY = "DejaVu Sans"  # ships with Matplotlib
LINE_HEIGHT = 1.2  # em
# As in frontend/text.js: without braces, only a one-letter symbol takes a subscript.
SCRIPT_PATTERN = re.compile(
    r"([_^])\{([^{}]*)\}"
    r"|(?:(?<=(?<!\w)[^\W\d_])|(?<=(?<!\w)[^\W\d_]\u0302)|(?<=(?<!\w)UN))_([^\W_]{1,4})(?!\w)"
)
CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\ud800-\udfff\ufffe\uffff]")  # invalid in XML
SCRIPT_ESCAPE = "\u2060"  # after "_" or "^", keeps it literal; it is never drawn
SCRIPT_SIZE = 0.78
BASELINE_OFFSETS = {"": 0.0, "_": -0.2, "^": 0.38}  # em
BACKGROUND_COLOUR = 1, 1, 1, 0.72


def get_colour(key: str) -> str:
    """Return the light theme's colour for `key`, or "none" if it is empty."""
    return COLOURS[key][0] if key else "none"


@lru_cache(maxsize=64)
def get_font(size: float, is_bold: bool = False) -> FontProperties:
    return FontProperties(family=[FONT_FAMILY], weight="bold" if is_bold else "normal", size=size)


def parse_spans(line: str) -> list[tuple[str, str]]:
    """Split `line` into pairs of a text and its key in `BASELINE_OFFSETS`."""
    line, spans, start = CONTROL_CHARACTERS.sub(" ", line), [], 0
    for match in SCRIPT_PATTERN.finditer(line):
        spans += [(line[start : match.start()], ""), (match[2] or match[3] or "", match[1] or "_")]
        start = match.end()
    spans.append((line[start:], ""))
    return [(text.replace(SCRIPT_ESCAPE, ""), script) for text, script in spans if text]


@lru_cache(maxsize=8192)
def measure_plain_text(text: str, font: FontProperties) -> float:
    """Return the advance width. Between two bars, spaces and side bearings count too."""
    if not text:
        return text_to_path.get_text_width_height_descent("||", font, False)[0]
    width = text_to_path.get_text_width_height_descent(f"|{text}|", font, False)[0]
    return width - measure_plain_text("", font)


def measure_text(text: str, font: FontProperties) -> float:
    """Return the width of the longest line of `text`, in points."""
    return max(
        sum(
            measure_plain_text(span, font) * (SCRIPT_SIZE if script else 1)
            for span, script in spans
        )
        for spans in map(parse_spans, text.split("\n"))
    )


def measure_height(text: str, font: FontProperties) -> float:
    return (text.count("\n") + 1) * LINE_HEIGHT * font.get_size_in_points() if text else 0.0


def wrap_text(text: str, font: FontProperties, max_width: float) -> str:
    """Break `text` at spaces to fit `max_width`, and truncate a word that is wider by itself."""
    lines, space_width = [], measure_text(" ", font)
    for paragraph in text.split("\n"):
        words, width = list[str](), 0.0
        for word in re.findall(r"(?:[_^]\{[^{}]*\}|(?<=\b\w) = |[^ ])+", paragraph):
            while (word_width := measure_text(word, font)) > max_width and len(word) > 2:
                word = word[: min(int(len(word) * max_width / word_width), len(word) - 2)] + "…"
            if words and width + word_width > max_width:
                lines.append(" ".join(words))
                words, width = [], 0.0
            words.append(word)
            width += word_width + space_width
        lines.append(" ".join(words))
    return "\n".join(lines)


class SymbolText(Text):
    """A `Text` that draws each subscript and superscript as a run of real text.

    Attributes:
        has_background: Whether a translucent box separates it from the marks below it.
        underline: The dash pattern of the curve that it names, in points; or None.
    """

    has_background = False
    underline: tuple[float, ...] | None = None

    def __init__(self, font: FontProperties, colour: str = "ink", **properties: Any) -> None:
        defaults: dict[str, Any] = {
            "fontproperties": font,
            "color": get_colour(colour),
            "va": "center",
        }
        super().__init__(parse_math=False, usetex=False, clip_on=False, **defaults | properties)

    def draw(self, renderer: RendererBase) -> None:
        if not (self.get_visible() and self.get_text()):
            return
        font, angle = self.get_fontproperties().copy(), self.get_rotation()
        size, script_font = font.get_size_in_points(), font.copy()
        script_font.set_size(SCRIPT_SIZE * size)
        origin = self.get_transform().transform(self.get_unitless_position())
        pixels_per_point = cast(float, renderer.points_to_pixels(1.0))
        transform = Affine2D().scale(pixels_per_point).rotate_deg(angle).translate(*origin)
        x_anchor = {"left": 0, "center": 0.5}.get(self.get_horizontalalignment(), 1)
        y_anchor = {"top": 0, "center": 0.5}.get(self.get_verticalalignment(), 1)
        y = y_anchor * measure_height(self.get_text(), font) + 0.27 * size
        context = renderer.new_gc()
        context.set_foreground(self.get_color())
        for line in self.get_text().split("\n"):
            width = measure_text(line, font)
            x, y = -x_anchor * width, y - LINE_HEIGHT * size
            if self.has_background:
                box = Affine2D().scale(width + 0.2 * size, 1.1 * size)
                box.translate(x - 0.1 * size, y - 0.25 * size)
                context.set_linewidth(0)
                renderer.draw_path(
                    context, Path.unit_rectangle(), box + transform, BACKGROUND_COLOUR
                )
            if self.underline is not None:
                context.set_linewidth(0.09 * size)
                context.set_dashes(0, self.underline or None)
                path = Path([(x, y - 0.24 * size), (x + width, y - 0.24 * size)])
                renderer.draw_path(context, path, transform)
            for span, script in parse_spans(line):
                scale, text = SCRIPT_SIZE if script else 1, span.lstrip()
                indent = measure_text(span[: len(span) - len(text)], font)  # SVG drops it
                left, baseline = transform.transform(
                    (x + indent, y + BASELINE_OFFSETS[script] * size)
                )
                if renderer.flipy():
                    baseline = renderer.get_canvas_width_height()[1] - baseline
                if text:
                    span_font = script_font if script else font
                    renderer.draw_text(context, left, baseline, text, span_font, angle)
                x += scale * measure_plain_text(span, font)
        context.restore()
