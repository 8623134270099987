"""What a printed figure contains: an animation's panels, and the options that select from them."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from string import ascii_lowercase
from typing import Any, NamedTuple

from dtrust_core import InputError
from dtrust_ui.animation.charts import build_bar_panel
from dtrust_ui.animation.model import Animation, BarChart, Extent, Panel
from dtrust_ui.animation.serialization import PANEL_BUILDERS


class PageSize(NamedTuple):
    """The dimensions of a figure, in points. Without a `height`, the content determines it."""

    width: float
    height: float | None
    font_size: float
    dpi: int


SIZES = {
    "column": PageSize(243, None, 7, 300),
    "page": PageSize(495, None, 8, 300),
    "slide": PageSize(960, 540, 14, 144),
}
DEFAULT_SIZES = {"svg": "column", "pdf": "column", "png": "slide", "gif": "slide", "mp4": "slide"}
IMAGE_FORMATS, VIDEO_FORMATS = ("svg", "pdf", "png"), ("gif", "mp4")


@dataclass(frozen=True)
class FigureContent:
    """An animation to print.

    Attributes:
        source: Plain text that names its data and settings.
        step: The step of a still image.
        zoom: The visible part of the maps, or None for all of it.
    """

    animation: Animation
    source: str = ""
    step: int = 0
    zoom: Extent | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.step, Integral) and 0 <= self.step < self.step_count):
            raise InputError(f"step must be from 0 to {self.step_count - 1}, got {self.step!r}")

    @property
    def step_count(self) -> int:
        return len(self.animation.captions)

    def format_source(self, step: int) -> str:
        """Return `source` and the label of `step`."""
        label = get_at_step(self.animation.step_labels, step)
        return " · ".join(filter(None, [self.source, label])) if self.source else ""

    def format_caption(self, step: int) -> str:
        """Return the caption of `step` as plain text, without its buttons."""
        text = re.sub(r"<button.*?</button>|<br>", " ", self.animation.captions[step])
        text = re.sub(r"<sup>(.*?)</sup>", r"^{\1}", re.sub(r"<sub>(.*?)</sub>", r"_{\1}", text))
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", text)).split())

    def remove_explanations(self) -> FigureContent:
        """Remove the captions and the legend, which a lesson's figure does not show."""
        return self._replace_animation(legend=())

    def remove_footer(self) -> FigureContent:
        """Remove the captions and the source."""
        return replace(self._replace_animation(), source="")

    def _replace_animation(self, **changes: Any) -> FigureContent:
        """Apply `changes`, and empty the captions, which describe the whole animation."""
        captions = [""] * self.step_count
        return replace(self, animation=replace(self.animation, captions=captions, **changes))

    def select_panel(self, panel: str | int | None) -> FigureContent:
        """Keep the plots with the key `panel`, or the one with that number, from 1. None is all."""
        if panel is None:
            return self
        animation, plots = self.animation, list_plots(self.animation)
        names = [(str(number), plot.key) for number, plot in enumerate(plots, 1)]
        selected = [plot for plot, name in zip(plots, names, strict=True) if str(panel) in name]
        if not selected:
            choices = ", ".join(f"{number} ({key})" if key else number for number, key in names)
            raise InputError(f"panel must be a number or a key among {choices}, got {panel!r:.60}")
        panels = [plot for plot in selected if plot in animation.panels]
        return self._replace_animation(
            panels=panels,
            charts=[chart for chart in animation.charts if chart in selected],
            strip_plot=animation.strip_plot if animation.strip_plot in selected else None,
            bar_chart=animation.bar_chart if animation.bar_chart in selected else None,
            legend=animation.legend if panels else (),
            thumbnail_rows=(),
            cards=(),
        )


def get_at_step(items: Any, step: int) -> Any:
    """Return the entry of a sequence or an array for `step`. The last entry repeats."""
    return items[min(step, len(items) - 1)]


def get_layer_step(panel: Panel, step: int) -> int:
    """Return the index into the layers of `panel` at the animation's `step`."""
    return get_at_step(panel.step_indices, step) if len(panel.step_indices) else step


def list_plots(animation: Animation) -> list[Any]:
    """Return the panels, then the charts of all types. Each has a `title` and a `key`."""
    plots = [*animation.panels, animation.bar_chart, animation.strip_plot, *animation.charts]
    return [plot for plot in plots if plot]


def build_panels(animation: Animation) -> list[Panel]:
    """Return each of `list_plots` as a panel with ticks."""
    builders = PANEL_BUILDERS | {BarChart: build_bar_panel}
    return [builders[type(plot)](plot) for plot in list_plots(animation)]


def join_contents(contents: Sequence[FigureContent]) -> FigureContent:
    """Return one still image with the panels of all `contents`, lettered in order."""
    if len(contents) == 1:
        return contents[0]
    if len(contents) > len(ascii_lowercase):
        raise InputError(f"a figure joins at most 26 animations, got {len(contents)}")
    lettered = list(zip(ascii_lowercase, contents, strict=False))
    legend = dict(entry for content in contents for entry in content.animation.legend)
    sources = [f"({letter}) {content.source}" for letter, content in lettered if content.source]
    has_one_source = len({content.source for content in contents}) == 1
    panels = [panel for letter, content in lettered for panel in _freeze_panels(content, letter)]
    return FigureContent(
        Animation(panels, [""], legend=list(legend.items())),
        contents[0].source if has_one_source else "\n".join(sources),
    )


def _freeze_panels(content: FigureContent, letter: str) -> Iterator[Panel]:
    label = get_at_step(content.animation.step_labels, content.step)
    for panel in build_panels(content.animation):
        title = f"({letter}) {panel.title}" + f"\n{label}" * bool(label)
        step_indices = [get_layer_step(panel, content.step)]
        yield replace(panel, title=title, step_indices=step_indices, badges=())
