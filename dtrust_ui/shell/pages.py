"""The registry of pages, in navigation order. To add a page, write its script and list it here."""

from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import urlencode

from dtrust_ui.controls.url import QueryParams

PRODUCT_NAME = "D-TRUST Lab"


class Page(NamedTuple):
    """A page of the dashboard.

    Attributes:
        name: The label of links to it, and its key in lesson files and in `demos.registry`.
        script: The path of its script, relative to the application directory.
        description: The phrase after its name in menus. Pages outside the menus have none.
        accepts_user_data: Whether the Your data page links to it.
        title: Its heading, if that differs from `name`.
    """

    name: str
    script: str
    description: str = ""
    accepts_user_data: bool = False
    title: str = ""

    @property
    def path(self) -> str:
        """The URL path, without a leading slash."""
        return PurePath(self.script).stem

    def build_url(self, query_params: QueryParams) -> str:
        """Return the page's URL with `query_params`, relative to any page."""
        return f"{self.path}?{urlencode(query_params, doseq=True)}".removesuffix("?")


START = Page("Start", "pages/Start.py", title=PRODUCT_NAME)
LESSONS = Page("Lessons", "pages/Lessons.py")
CLASS = Page("Class", "pages/Class.py")
FIGURE_GALLERY = Page("Figures", "pages/Figures.py")
STRATEGY_MAP = Page("Strategies", "pages/Strategies.py", title="A map of the strategies")
GAME = Page("Game", "pages/Beat_the_sampler.py", "choose the labels", title="Beat the sampler")
COMPARE = Page("Compare", "pages/Compare.py", "who wins over many seeds", accepts_user_data=True)
PARAMETERS = Page("Parameters", "pages/Parameters.py", "sweep a setting")
YOUR_DATA = Page("Your data", "pages/Your_data.py", "open a file, or draw points")
LABEL = Page("Label", "pages/Label.py", "get told which rows to label")
PAGE_GROUPS = {
    "SVMs": (
        Page(
            "Margins",
            "pages/Margins.py",
            "what C does to support vectors",
            accepts_user_data=True,
            title="Margins and support vectors",
        ),
        Page("Loss bounds", "pages/Loss_bounds.py", "what one more point can change"),
    ),
    "Strategies": (
        GAME,
        Page(
            "D-TRUST",
            "pages/D-TRUST.py",
            "discover rare clusters, then refine",
            accepts_user_data=True,
        ),
        Page(
            "Hinted SVM",
            "pages/Hinted_SVM.py",
            "let unlabelled points steer",
            accepts_user_data=True,
        ),
        Page("Side by side", "pages/Side_by_side.py", "race any two", accepts_user_data=True),
    ),
    "Experiments": (COMPARE, PARAMETERS),
    "Your own": (YOUR_DATA, LABEL),
}
PAGES = (
    START,
    LESSONS,
    FIGURE_GALLERY,
    STRATEGY_MAP,
    CLASS,
    *(page for pages in PAGE_GROUPS.values() for page in pages),
)
