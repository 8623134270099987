"""The routes that serve each page's HTML."""

from functools import partial

from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.routing import Route

from dtrust_ui.server.urls import get_base_path
from dtrust_ui.shell.internals.index_html import build_index_html
from dtrust_ui.shell.pages import (
    CLASS,
    COMPARE,
    FIGURE_GALLERY,
    LESSONS,
    PAGES,
    PARAMETERS,
    START,
    STRATEGY_MAP,
    Page,
)

LAYOUT_ELEMENTS = ("BidiComponent", "Html", "PageLink", "Spinner")
# The elements that a page begins with, where they are not the toolbar's.
TOOLBAR_ELEMENTS = ("Selectbox", "Button")
EXPERIMENT_ELEMENTS = (
    *TOOLBAR_ELEMENTS,
    "Multiselect",
    "Slider",
    "Checkbox",
    "Table",
    "PlotlyChart",
)
ELEMENTS_BY_PAGE: dict[Page, tuple[str, ...]] = {
    **dict.fromkeys((START, LESSONS, CLASS, FIGURE_GALLERY, STRATEGY_MAP), ()),
    **dict.fromkeys((COMPARE, PARAMETERS), EXPERIMENT_ELEMENTS),
}


def build_index_routes() -> list[Route]:
    """Return one route per page. `AuthMiddleware` guards them like every other."""
    return [
        Route(f"{get_base_path()}/{'' if page is START else page.path}", partial(_respond, page))
        for page in PAGES
    ]


async def _respond(page: Page, request: Request) -> HTMLResponse:
    html = build_index_html((*LAYOUT_ELEMENTS, *ELEMENTS_BY_PAGE.get(page, TOOLBAR_ELEMENTS)))
    return HTMLResponse(html, headers={"Cache-Control": "no-cache"})
