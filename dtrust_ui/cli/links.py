"""Builds the animation that a URL of the dashboard shows, without a server."""

from urllib.parse import parse_qs, unquote, urlsplit

from threadpoolctl import threadpool_limits

from dtrust_core import InputError
from dtrust_ui.controls.declarations import USER_DATA, ControlValues, resolve_values
from dtrust_ui.controls.url import DEFAULT_PIN, QueryParams, parse_index, parse_query_params
from dtrust_ui.demos.common.base import ALL_STEPS, Demo
from dtrust_ui.demos.common.pinned import build_pinned_result
from dtrust_ui.demos.common.source_text import format_source
from dtrust_ui.demos.game.demo import GAME
from dtrust_ui.demos.registry import DEMOS, FIGURES
from dtrust_ui.demos.side_by_side.demo import EXAMPLE_VALUES, SIDE_BY_SIDE
from dtrust_ui.lessons.loader import Lesson, find_lesson_path, find_lesson_paths
from dtrust_ui.lessons.navigation import LAST_BUILD, LessonView, Position
from dtrust_ui.renderers.matplotlib.content import FigureContent
from dtrust_ui.shell import pages

# They authenticate a browser or configure Streamlit, and do not affect a figure.
IGNORED_PARAMS = ("token", "room", "key", "embed", "embed_options")
ANIMATED_PAGES = [
    page
    for page in pages.PAGES
    if page.name in DEMOS or page in (pages.START, pages.LESSONS, pages.FIGURE_GALLERY, pages.GAME)
]


def build_link_content(url: str) -> tuple[str, FigureContent]:
    """Return the title and the content of `url`. Raise InputError if any part is unusable."""
    page, query_params = _parse_url(url)
    step_text, pin = (query_params.pop(key, [""])[-1] for key in ("step", "pin"))
    title, view, initial_values = page.title or page.name, None, {}
    if page == pages.LESSONS:
        view = _load_lesson_view(query_params)
        demo, title = view.screen.demo, view.screen.page_name
        initial_values = dict(view.slide.state.settings)
    elif page == pages.FIGURE_GALLERY:
        name = query_params.pop("figure", [""])[-1]
        if name not in FIGURES:
            raise InputError(f"'figure' must be one of {', '.join(FIGURES)}, got {name!r:.60}")
        demo = FIGURES[name]
    elif page == pages.START:
        demo, initial_values = SIDE_BY_SIDE, resolve_values(SIDE_BY_SIDE.form, EXAMPLE_VALUES)
    else:
        demo = DEMOS.get(page.name, GAME)

    values = _parse_values(demo, query_params) if query_params else initial_values
    values = values or resolve_values(demo.form, {})
    pin_params = {} if pin == DEFAULT_PIN else parse_qs(pin, keep_blank_values=True)
    pinned_values = _parse_values(demo, pin_params) if pin else None
    with threadpool_limits(1):  # as in the dashboard: different rounding can change a query
        result = (
            build_pinned_result(demo, pinned_values, values, demo.build, ALL_STEPS)
            if pinned_values
            else demo.build(values)
        )
    animation = (view.slide.selection(result) if view else result).animation
    last_step = len(animation.captions) - 1
    step = view.slide.state.step if view else last_step if demo is GAME else demo.initial_step
    step = _parse_index("step", step_text, last_step + 1) if step_text else min(step, last_step)
    content = FigureContent(animation, format_source(demo, title, values, pinned_values), step)
    is_figure = view and view.screen.is_figure
    return demo.title or title, content.remove_explanations() if is_figure else content


def _parse_url(url: str) -> tuple[pages.Page, QueryParams]:
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise InputError(f"URL must be a link of the dashboard, got {url!r:.60}: {error}") from None
    path = unquote(parts.path.rpartition("/")[2] or parts.path.rstrip("/").rpartition("/")[2])
    page = next((page for page in ANIMATED_PAGES if page.path == (path or pages.START.path)), None)
    if page is None:
        paths = ", ".join(page.path for page in ANIMATED_PAGES)
        raise InputError(f"the page {path!r:.60} has no animation: the path must be one of {paths}")
    query_params = parse_qs(parts.query, keep_blank_values=True)
    return page, {key: texts for key, texts in query_params.items() if key not in IGNORED_PARAMS}


def _parse_values(demo: Demo, query_params: QueryParams) -> ControlValues:
    """Unlike a page, which falls back to defaults, raise InputError for an unusable parameter."""
    values = parse_query_params(query_params, demo.form)
    if values.get("data") == USER_DATA:
        raise InputError(
            f"'data' is {USER_DATA!r}, and a link does not hold your data: use Save on the page"
        )
    controls = {control.key: control for control in demo.form(values)}
    for key, texts in query_params.items():
        if not (control := controls.get(key)):
            raise InputError(f"there is no setting {key!r:.60}: choose from {', '.join(controls)}")
        if not control.is_valid(control.parse_url_values(texts)):
            raise InputError(
                f"'{key}' cannot be {texts[-1]!r:.60}: it takes {control.format_constraint()}"
            )
    return values


def _parse_index(name: str, text: str, count: int, start: int = 0) -> int:
    index = parse_index(text, count)
    if index is None or index < start:
        constraint = f"from {start} to {count - 1}" if count else "absent on this screen"
        raise InputError(f"'{name}' must be {constraint}, got {text!r:.60}")
    return index


def _load_lesson_view(query_params: QueryParams) -> LessonView:
    """Remove the parameters of a `Position` from `query_params`, and return its slide."""
    position = Position(*(query_params.pop(key, [""])[-1] for key in Position._fields))
    if not (path := find_lesson_path(position.lesson)):
        names = ", ".join(find_lesson_paths())
        raise InputError(f"'lesson' must be one of {names}, got {position.lesson!r:.60}")
    lesson = Lesson.read(path)
    # The closing screen has no figure.
    _parse_index("stop", position.stop or "1", len(lesson.screen_tables) + 1, start=1)
    view = LessonView.from_position(lesson, position)
    if position.build not in ("", LAST_BUILD):
        _parse_index("build", position.build, len(view.screen.slides))
    if position.guess:
        _parse_index("guess", position.guess, len(view.screen.choices))
    return view
