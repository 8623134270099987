"""The static site's pages, each with its manifest for site.js and the animations that it needs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from dtrust_core import STRATEGIES
from dtrust_ui.animation.serialization import compute_digest
from dtrust_ui.controls.declarations import ControlValues, resolve_values
from dtrust_ui.demos.common.site_grids import SiteGrid
from dtrust_ui.demos.registry import DEMOS, FIGURES, get_demo
from dtrust_ui.lessons import strategy_map
from dtrust_ui.lessons.claims import SEED_KEY
from dtrust_ui.lessons.demo_state import STEP_KEY, DemoState
from dtrust_ui.lessons.loader import Lesson
from dtrust_ui.lessons.markup import SlideContext, build_player_options
from dtrust_ui.lessons.navigation import LAST_BUILD, LessonView, Position
from dtrust_ui.lessons.screens import LessonScreen
from dtrust_ui.static_site import markup
from dtrust_ui.static_site.animations import (
    MIN_VALUE_COUNT,
    AnimationSpec,
    RunSpec,
    add_grid,
    list_handle_keys,
    sample_values,
)

# These limit the positions of a figure's controls, and so the site's size and its building time.
MAX_SCREEN_POSITIONS = 64
MAX_SCREEN_BYTES = 400_000
MAX_FIGURE_POSITIONS = 36
MAX_LINK_POSITIONS = 16
MAX_FIGURE_CONTROLS = 3


class Document(NamedTuple):
    """One HTML page, before its animations are computed.

    Attributes:
        manifest: For site.js, which refers to an animation by its index in `specs`.
        linked_grids: The grids that a lesson's links need on other pages, with their page names.
    """

    link: markup.Link
    body: str
    manifest: dict[str, Any]
    specs: Sequence[AnimationSpec] = ()
    linked_grids: Sequence[tuple[str, SiteGrid]] = ()


def build_page_document(
    page_name: str, grids: Sequence[SiteGrid], linked_grids: Sequence[SiteGrid]
) -> Document:
    """Return the page of a demo or a figure. Its menu omits `linked_grids` unless one is open."""
    specs: list[AnimationSpec] = []
    manifest = {
        "grids": [
            add_grid(specs, grid, AnimationSpec(RunSpec(page_name, {})))
            for grid in (*grids, *{grid.name: grid for grid in linked_grids}.values())
        ],
        "listed_count": len(grids),
        "menu_key": _get_menu_key(page_name),
        "step": get_demo(page_name).initial_step,
        "detail_keys": get_demo(page_name).detail_keys,
    }
    link = markup.build_page_link(page_name)
    return Document(link, markup.format_page_body(page_name), manifest, specs)


def _get_menu_key(page_name: str) -> str:
    """Return the query parameter that selects a grid. A figure may have a control "data"."""
    return "data" if page_name in DEMOS else "start"


def build_figure_grid(name: str) -> SiteGrid:
    """Return the grid of a figure's own page: its handles' sliders, then its first controls."""
    demo = FIGURES[name]
    state = DemoState(demo, resolve_values(demo.form, {}), 0)
    handle_keys = list_handle_keys(RunSpec(name, state.settings).build_result().animation)
    widget_keys = [key for key, control in state.controls.items() if control.has_widget]
    # Other seeds would take positions from the controls that the figure is about.
    keys = [key for key in dict.fromkeys([*handle_keys, *widget_keys]) if key != SEED_KEY]
    keys = keys[:MAX_FIGURE_CONTROLS]
    controls = [control for key, control in state.controls.items() if key in keys]
    values = sample_values(controls, state.settings, handle_keys, MAX_FIGURE_POSITIONS)
    return SiteGrid("Default", values)


def build_strategy_map_document() -> Document:
    """Return the list of strategies, each with a link to the run that shows its failure."""
    page_name, linked_grids = "Side by side", []
    filename = quote(markup.build_page_link(page_name).filename)
    parts = [f"<h1>{markup.STRATEGY_MAP_LINK.title}</h1><p>{strategy_map.INTRODUCTION}</p>"]
    for family, members in strategy_map.FAMILIES.items():
        parts.append(f'<h2>Looks at: {escape(family)}</h2><ul class="site-list site-failures">')
        for name, rule, failure in members:
            title = STRATEGIES[name].title
            grid = SiteGrid(f"failure-{name}", {}, failure.build_values(name), f"{title} fails")
            linked_grids.append((page_name, grid))
            url = escape(f"{filename}?{urlencode({'data': grid.name, 'step': failure.budget})}")
            anchor = f'<a href="{url}">{escape(failure.format_sentence())}</a>'
            parts.append(f"<li><b>{title}</b> asks for {escape(rule)}. {anchor}</li>")
        parts.append("</ul>")
    return Document(markup.STRATEGY_MAP_LINK, "".join(parts), {}, linked_grids=linked_grids)


def build_lesson_document(path: Path) -> Document:
    """Return the page of the lesson at `path`, with one template for each view of each screen."""
    lesson = Lesson.read(path)
    specs: list[AnimationSpec] = []
    templates: list[str] = []
    slides: list[dict[str, Any]] = []
    linked_grids: list[tuple[str, SiteGrid]] = []
    slide_indices: dict[str, int] = {}  # by URL fragment
    grids: dict[str, dict[str, Any]] = {}  # by the key of the spec at their initial values
    for screen_number in range(1, lesson.screen_count + 1):
        first_view = LessonView.from_position(lesson, Position(lesson.name, str(screen_number)))
        screen = first_view.screen
        grid_values = {
            state: _sample_screen_values(screen, state)
            for state in {slide.state for slide in screen.slides}
        }
        for positions, view in _list_views(first_view):
            state = view.slide.state
            spec = AnimationSpec(_build_run_spec(screen, state), view.slide.selection)
            grid = SiteGrid("", grid_values[state], state.settings)
            if spec.key + str(grid) not in grids:
                grids[spec.key + str(grid)] = dict(add_grid(specs, grid, spec))
            page_url, linked_grid = _link_to_page(screen.page_name, state, grid)
            linked_grids += [(screen.page_name, linked_grid)] if linked_grid else []
            options = build_player_options(view, SlideContext(page_url, is_static=True))
            if spec.run.step is not None:  # the animation has that step alone
                options["screen"]["step"] = None
            templates.append(options["screen"].pop("html"))
            slide_indices |= {_format_fragment(each): len(slides) for each in positions}
            slides.append(
                {
                    "options": options | {"step": state.step},
                    "grid": grids[spec.key + str(grid)],
                    "state_id": f"{lesson.name} {screen_number} {view.slide.is_explained}",
                    "visible_keys": screen.controls,
                    "holds_for": screen.holds_for,
                    "urls": {name: _format_url(target) for name, target in view.targets.items()},
                }
            )
    manifest = {"slides": slides, "slide_indices": slide_indices}
    body = markup.format_lesson_body(templates)
    return Document(markup.build_lesson_link(lesson), body, manifest, specs, linked_grids)


def _list_views(first_view: LessonView) -> Iterator[tuple[list[Position], LessonView]]:
    """Yield each view of the screen that starts with `first_view`, with the positions of it."""
    screen, start = first_view.screen, Position(stop=str(first_view.screen_number))
    last_index = len(screen.slides) - 1
    for index in range(first_view.slide_index, last_index + 1):
        builds = [str(index - first_view.slide_index or ""), *[LAST_BUILD] * (index == last_index)]
        positions = [start._replace(build=build) for build in builds]
        yield positions, replace(first_view, slide_index=index)
    for index, choice in enumerate(screen.choices if first_view.has_question else ()):
        view = replace(first_view, slide_index=last_index, choice=choice)
        yield [start._replace(guess=str(index))], view


def _format_fragment(position: Position) -> str:
    """Return "#2" for the second screen, "#2.1" for its first build and "#2-0" for a guess."""
    suffix = f"-{position.guess}" if position.guess else position.build and f".{position.build}"
    return f"#{position.stop or 1}{suffix}"


def _format_url(position: Position) -> str:
    if not position.lesson:
        return markup.INDEX_FILENAME
    return quote(markup.format_lesson_filename(position.lesson)) + _format_fragment(position)


def _build_run_spec(screen: LessonScreen, state: DemoState) -> RunSpec:
    """Return the run for `state`: only its step, if the screen shows nothing of the others."""
    needs_all_steps = (
        screen.page_name in FIGURES
        or STEP_KEY in screen.controls
        or screen.slides[0].selection.metric_names
        or screen.panels is None
        or not {*screen.panels} <= state.compute_summary().subplot_keys
    )
    return RunSpec(screen.page_name, state.settings, None if needs_all_steps else state.step)


def _sample_screen_values(screen: LessonScreen, state: DemoState) -> dict[str, list[Any]]:
    """Return the values of the screen's controls and handles that fit into its budget."""
    if not screen.is_figure:
        return {}
    run = _build_run_spec(screen, state)
    result = run.build_result()
    selections = [slide.selection for slide in screen.slides if slide.state == state]
    byte_count = sum(len(AnimationSpec(run, each).serialize(result)) for each in selections)
    handle_keys = list_handle_keys(selections[-1](result).animation)
    keys = [*screen.controls, *handle_keys]
    controls = [control for key, control in state.controls.items() if key in keys]
    max_count = min(MAX_SCREEN_POSITIONS, MAX_SCREEN_BYTES // byte_count)
    return sample_values(controls, state.settings, handle_keys, max_count)


def _link_to_page(
    page_name: str, state: DemoState, screen_grid: SiteGrid
) -> tuple[str, SiteGrid | None]:
    """Return the URL of the demo's page at `state`, and the grid that it needs in addition."""
    demo, linked_grid = state.demo, None
    page_grids = demo.get_site_grids() if page_name in DEMOS else ()
    grid = next((grid for grid in page_grids if _has_run(grid, state)), None)
    if grid is None:
        keys = [*screen_grid.values, *(key for each in page_grids for key in each.values)]
        available_keys = state.controls.keys() - {_get_menu_key(page_name)}
        controls = [state.controls[key] for key in keys if key in available_keys]
        if page_name in DEMOS:  # its runs are large, so only one control varies
            values = sample_values(controls[:1], state.settings, (), MIN_VALUE_COUNT)
        else:
            values = sample_values(controls, state.settings, (), MAX_LINK_POSITIONS)
        name = f"lesson-{compute_digest(repr((state.settings, values)).encode())}"
        grid = linked_grid = SiteGrid(name, values, state.settings, "As in the lesson")
    query_params = {
        _get_menu_key(page_name): grid.name,
        **{key: state.controls[key].format_url_value(state.settings[key]) for key in grid.values},
        "step": state.step,
    }
    filename = markup.build_page_link(page_name).filename
    return f"{quote(filename)}?{urlencode(query_params)}", linked_grid


def _has_run(grid: SiteGrid, state: DemoState) -> bool:
    """Return whether one of the runs of `grid` has the settings of `state`."""
    settings: ControlValues = state.settings
    if not all(key in settings and settings[key] in each for key, each in grid.values.items()):
        return False
    single_run = replace(grid, values={key: [settings[key]] for key in grid.values})
    return single_run.list_combinations(state.demo.form) == [settings]
