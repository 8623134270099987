"""Legend entries that several demos share."""

from dataclasses import replace

from dtrust_ui.animation import theme
from dtrust_ui.animation.model import Style

type Legend = list[tuple[str, Style]]  # a label and a marker style per entry

MAX_CLASSES = 12
NEXT_QUERY_STYLE = replace(theme.NEXT_QUERY, radius=5, width=1.8)
POOL: Legend = [("unlabelled", replace(theme.UNKNOWN_CLASS, radius=2.4))]
LABELLED: Legend = [("labelled", theme.build_neutral_style(theme.build_labelled_style(0)))]
BOUNDARY: Legend = [("boundary", theme.BOUNDARY)]
MARGIN: Legend = [("margin, y = ±1", theme.MARGIN)]


def build_class_entries(class_names: tuple[str, ...]) -> Legend:
    """Return an entry for each of the first `MAX_CLASSES` classes."""
    return [
        (name, theme.build_labelled_style(index, 5))
        for name, index in zip(class_names, theme.find_style_indices(class_names), strict=True)
    ][:MAX_CLASSES]
