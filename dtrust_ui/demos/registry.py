"""The demos that lessons and the static site can use, and the pages that show them."""

from importlib import import_module

from dtrust_ui.demos.common.base import Demo
from dtrust_ui.demos.dtrust.demo import DTRUST
from dtrust_ui.demos.figures import FIGURE_NAMES
from dtrust_ui.demos.hinted_svm.demo import HINTED_SVM
from dtrust_ui.demos.loss_bounds.demo import BOUNDS
from dtrust_ui.demos.margins.demo import MARGINS
from dtrust_ui.demos.side_by_side.demo import SIDE_BY_SIDE
from dtrust_ui.shell.pages import PAGES, Page

# Each has a page of its own, whose name is its key. All `FIGURES` share the Figures page.
DEMOS: dict[str, Demo] = {
    "Margins": MARGINS,
    "Loss bounds": BOUNDS,
    "D-TRUST": DTRUST,
    "Hinted SVM": HINTED_SVM,
    "Side by side": SIDE_BY_SIDE,
}
FIGURES: dict[str, Demo] = {
    name: import_module(f"dtrust_ui.demos.figures.{name}").FIGURE for name in FIGURE_NAMES
}


def get_demo(page_name: str) -> Demo:
    """Return the demo of `page_name`, a key of `DEMOS` or `FIGURES`."""
    return (DEMOS | FIGURES)[page_name]


def get_demo_page(demo: Demo) -> Page:
    """Return the page that shows `demo`, which must be in `DEMOS`."""
    return next(page for page in PAGES if DEMOS.get(page.name) is demo)
