"""The colours, marker styles and line styles that all pages share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

from dtrust_core import STRATEGIES
from dtrust_core.scenes import CLASS_NAMES
from dtrust_ui.animation.model import Style

# Okabe and Ito's colour-blind-safe hues come first, except yellow, which is reserved for scores.
# Each pair is (light theme, dark theme).
_CLASS_COLOURS = (
    ("#0067b0", "#5db8f5"),
    ("#c43d00", "#ff8a5c"),
    ("#00875f", "#3fdcae"),
    ("#b04f8f", "#f0a0d2"),
    ("#7a4a1e", "#cfa27a"),
    ("#2f2f2f", "#e4e4e4"),
    ("#1f9bc4", "#b3e6ff"),
    ("#5b3fb5", "#b3a1ff"),
    ("#882255", "#ff6f9f"),
    ("#6f8f00", "#b5d955"),
)
SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down", "star", "pentagon")

_BACKGROUND = "#f9f9f8", "#1e1e1e"


def _blend_with_background(pair: tuple[str, str], opacity: float) -> tuple[str, str]:
    """Blend each colour of `pair`, at `opacity`, with the background of its theme."""
    light, dark = (
        "#"
        + bytes(
            round(b + opacity * (a - b))
            for a, b in zip(bytes.fromhex(colour[1:]), bytes.fromhex(background[1:]), strict=True)
        ).hex()
        for colour, background in zip(pair, _BACKGROUND, strict=True)
    )
    return light, dark


# The keys are sent to the renderer.
COLOURS = {
    "paper": ("#ffffff", "#161616"),
    "plain": _BACKGROUND,
    "ink": ("#16191f", "#f5f6f8"),
    "shade": ("#16191f26", "#f5f6f830"),
    "muted": ("#5b6370", "#a4acb9"),
    "rule": ("#dadada", "#404040"),
    "accent": ("#5b3fb5", "#b3a1ff"),
    "dark": ("#d3d6dc", "#121317"),
    "dim": ("#ececea", "#2b2c2e"),
    "lit": ("#fbf5cb", "#544e1c"),
    "bright": ("#f6df62", "#857800"),
    "slate": ("#c3c7cf", "#3a3e47"),
    "gold": ("#e3b000", "#ffe24a"),
    "band": ("#5b3fb526", "#b3a1ff33"),
    "rest": ("#b9bec7", "#3d434f"),
    "blue": ("#218fdd", "#247dbf"),
    "brown": ("#645406", "#d4b629"),
    "forest": ("#01421a", "#0fa44d"),
    "grey": ("#7d7a7a", "#8f8f8f"),
    "lilac": ("#b879b2", "#febaf7"),
    "magenta": ("#ae1387", "#aa558d"),
    "maroon": ("#72130b", "#d72a1a"),
    "olive": ("#998b09", "#ffeb4e"),
    "pink": ("#f4487e", "#ff5387"),
    "plum": ("#601268", "#d864e3"),
    "teal": ("#0c5d7f", "#05b2f3"),
    "violet": ("#9466f9", "#8352e4"),
    **{f"class{code}": pair for code, pair in enumerate(_CLASS_COLOURS)},
    **{
        f"wash{code}": _blend_with_background(pair, 0.5) for code, pair in enumerate(_CLASS_COLOURS)
    },
    **{
        f"tint{code}": _blend_with_background(pair, 0.17)
        for code, pair in enumerate(_CLASS_COLOURS)
    },
}
DASHES = ("solid", "dash", "dot", "dash-dot", "long")
# (colour, dash), by key of `STRATEGIES`. Side by side shows any pair, so all colours differ.
_STRATEGY_LINE_STYLES = {
    "dtrust": ("accent", "solid"),
    "dtrust-plus": ("teal", "solid"),
    "alhs": ("pink", "dash-dot"),
    "margin": ("class2", "dot"),
    "entropy": ("olive", "long"),
    "random": ("grey", "dash"),
    "quire": ("brown", "dash-dot"),
    "graph-density": ("plum", "dot"),
    "mc-ch": ("lilac", "solid"),
    "max-herding": ("blue", "long"),
    "herded-margin": ("class1", "solid"),
    "least-confident": ("forest", "dash"),
    "density-weighted": ("violet", "dash-dot"),
    "committee": ("magenta", "dash"),
    "expected-error": ("maroon", "long"),
}
DISCOVERY_COLOUR = "brown"  # of F_disc in the figures; green is margin sampling's
SCORE_COLOUR_MAP = ("dark", "dim", "lit", "bright")
POINT_COLOUR_MAP = ("slate", "slate", "bright", "gold")  # more saturated, for small markers

BOUNDARY = Style(stroke="ink", width=1.6)
MARGIN = Style(stroke="ink", width=1.1, dashed=True, opacity=0.8)
NEXT_QUERY = Style("target", stroke="accent", width=2.4, radius=9, halo=True)
PREVIOUS_BOUNDARY = Style(stroke="ink", width=1.6, opacity=0.28)
SUPPORT_VECTOR = Style("circle", stroke="ink", width=1.1, radius=14, opacity=0.85)
SUPPORT_VECTOR_AT_C = Style("circle", fill="shade", stroke="ink", width=1.1, radius=14, opacity=0.6)
INVISIBLE = Style("circle", radius=2)
UNKNOWN_CLASS = Style("circle", "muted", radius=1.9, opacity=0.6)


class LineStyle(NamedTuple):
    """The style of a curve in a comparison chart."""

    colour: str  # a key of `COLOURS`
    dash: str  # an entry of `DASHES`


def find_style_indices(class_names: Sequence[str]) -> list[int]:
    """Return, by class code, the `class_code` argument that selects each class's colour and shape.

    That is the code itself, except that letters of `CLASS_NAMES` keep their styles when another
    letter is unused.
    """
    if set(class_names) <= set(CLASS_NAMES):
        return [CLASS_NAMES.index(name) for name in class_names]
    return list(range(len(class_names)))


def get_class_colour(class_code: int, shade: str = "class") -> str:
    """Return the `COLOURS` key of a class. `shade` is "class", "wash" (pale) or "tint" (paler)."""
    return f"{shade}{class_code % len(_CLASS_COLOURS)}"


def get_class_shape(class_code: int) -> str:
    return SHAPES[class_code % len(SHAPES)]


def get_line_style(index: int) -> LineStyle:
    """Return the style of curve number `index`, cycling through the colours and dashes."""
    return LineStyle(get_class_colour(index), DASHES[index % len(DASHES)])


def assign_line_styles(titles: Iterable[str]) -> dict[str, LineStyle]:
    """Map strategy titles to styles: a fixed one if built in, and otherwise an unused one."""
    titles = list(titles)
    styles = {
        STRATEGIES[name].title: LineStyle(*style)
        for name, style in _STRATEGY_LINE_STYLES.items()
        if STRATEGIES[name].title in titles
    }
    used_colours = {style.colour for style in styles.values()}
    colours = sorted(
        ["ink", *(colour for colour, _ in reversed(_STRATEGY_LINE_STYLES.values()))],
        key=used_colours.__contains__,
    )
    candidates = (LineStyle(colour, dash) for dash in DASHES for colour in colours)
    unused_styles = cycle([style for style in candidates if style not in styles.values()])
    return styles | {title: next(unused_styles) for title in titles if title not in styles}


def get_strategy_colour(title: str, chart_titles: Iterable[str] = ()) -> str:
    """Return the `COLOURS` key of the strategy `title`, in a chart of `chart_titles`.

    "Uncertainty" shares Margin's.
    """
    title = "Margin" if title == "Uncertainty" else title
    return assign_line_styles(dict.fromkeys([*chart_titles, title]))[title].colour


def build_labelled_style(class_code: int, radius: float = 4.6) -> Style:
    """Return the marker of a labelled point."""
    return Style(get_class_shape(class_code), get_class_colour(class_code), "paper", 1, radius)


def build_initial_label_style(class_code: int) -> Style:
    """Return the outlined marker of a point that is labelled before the first query."""
    return replace(build_labelled_style(class_code, 5), stroke="ink", width=1.6)


def build_answer_style(class_code: int) -> Style:
    """Return the enlarged marker of a queried point in the "answer" substep."""
    return replace(build_labelled_style(class_code, 11), stroke="ink", width=2, halo=True)


def build_hollow_style(class_code: int) -> Style:
    """Return a marker whose outline alone has the class's colour."""
    return Style(get_class_shape(class_code), "paper", get_class_colour(class_code), 2, 3.6)


def build_unlabelled_style(class_code: int) -> Style:
    """Return the small, faint marker of an unlabelled point whose true class is shown."""
    return Style(
        get_class_shape(class_code), get_class_colour(class_code), radius=1.8, opacity=0.45
    )


def build_neutral_style(style: Style) -> Style:
    """Replace the class colours of `style` by grey, for a legend entry that covers all classes."""
    fill, stroke = (
        "muted" if colour.startswith("class") else colour for colour in (style.fill, style.stroke)
    )
    return replace(style, fill=fill, stroke=stroke)
