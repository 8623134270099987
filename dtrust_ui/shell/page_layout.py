"""The layout that every page shares, and links, buttons and callbacks for use within it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
lazy import pandas as pd

from dtrust_core import InputError
from dtrust_core.quota import RoomBusyError, apply_quota, get_current_quota
from dtrust_ui.controls import strategies
from dtrust_ui.controls.url import HISTORY_PARAMS, QueryParams
from dtrust_ui.shell import internals, session
from dtrust_ui.shell.admission import admit_script_run, render_busy_notice
from dtrust_ui.shell.hooks import HOOKS
from dtrust_ui.shell.markdown import capitalise_message, escape_markdown, remove_command_flags
from dtrust_ui.shell.pages import LESSONS, PAGE_GROUPS, PAGES, PRODUCT_NAME, START, Page
from dtrust_ui.shell.warmup import start_warmup_thread
lazy from dtrust_core.tables import write_csv

# Inline, because Streamlit would fetch a named icon from the internet.
ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" stroke="#7a5fe0" stroke-width="3">'
    '<circle cx="12" cy="12" r="7" fill="none"/><path d="M12 0v8m0 8v8M0 12h8m8 0h8"/></svg>'
)


@contextmanager
def render_page(script: str, subtitle: str) -> Iterator[DeltaGenerator]:
    """Render the navigation and the title, and yield the empty toolbar container.

    The body runs under the user's quota. An InputError from it is rendered as a message; any
    other exception propagates to Streamlit's log.

    Args:
        script: The page script's `__file__`, which must be in the page registry.
        subtitle: Markdown to show beside the title.
    """
    current_page = next(page for page in PAGES if page.path == PurePath(script).stem)
    st.set_page_config(f"{current_page.name} · {PRODUCT_NAME}", ICON, "wide", 290)
    script_run = session.begin_script_run(current_page.name)
    with st.container(key="top", horizontal=True, vertical_alignment="center"):
        # page.css is also in index.html, except for a URL whose path is not a page's.
        internals.add_script(
            "history.js", "history", style="page.css", data={"place": HISTORY_PARAMS}
        )
        internals.add_script("presses.js", "presses")
        with st.container(key="hidden-timer"):
            internals.rerun_on_reconnect()
        with st.container(key="navigation", horizontal=True, gap=None, width="content"):
            _render_navigation(current_page)
        toolbar = st.container(key="toolbar", horizontal=True, gap="xsmall")
    HOOKS.render_status()
    with st.container(key="heading", horizontal=True, vertical_alignment="bottom"):
        st.title(current_page.title or current_page.name, anchor=False, width="content")
        st.markdown(subtitle, width="stretch")
    quota = HOOKS.build_quota()
    try:
        with apply_quota(quota), admit_script_run(quota):
            yield toolbar
    except RoomBusyError:
        render_busy_notice()
    except InputError as error:
        render_errors([remove_command_flags(str(error))])
    session.get_session().last_completed_script_run = script_run
    start_warmup_thread()  # last: Numba has one global lock, and this page's loops have priority


def _render_navigation(current_page: Page) -> None:
    render_link(START, START.name)
    render_link(LESSONS, LESSONS.name, {} if current_page is LESSONS else None)
    for page in HOOKS.list_extra_pages():
        render_link(page, page.name)
    for index, (group, pages) in enumerate(PAGE_GROUPS.items()):
        label = f"**{group}**" if current_page in pages else group
        # A key for each page, so that the menu is closed after navigation.
        with st.popover(label, type="tertiary", key=f"menu-{index}-{current_page.path}"):
            render_page_links(pages)


def render_spinner() -> AbstractContextManager[object]:
    """Render a spinner while the `with` block builds a result, unless that is quick."""
    return st.spinner("Running. The very first run also compiles …")


def render_errors(messages: Iterable[str]) -> None:
    """Render `messages` literally and capitalised, in one alert. Render nothing without any."""
    if lines := [escape_markdown(capitalise_message(message)) for message in messages]:
        st.error("\n\n".join(lines))


def render_strategy_file_errors() -> None:
    """Render the errors from loading the user's strategy files, if there are any."""
    if errors := strategies.load_strategy_directory().errors:
        st.error("\n\n".join(map(escape_markdown, errors)))


def render_page_links(pages: Iterable[Page]) -> None:
    for page in pages:
        render_link(page, f"**{page.name}**: {page.description}")


def render_link(
    page: Page, label: str, query_params: QueryParams | None = None, **options: Any
) -> None:
    """Render a link to `page`. `query_params` defaults to that page's latest in this tab."""
    query_params = (
        session.get_session().query_params_by_page.get(page.name)
        if query_params is None
        else query_params
    )
    st.page_link(page.script, label=label, query_params=query_params, **options)


def navigate_to(page: Page, query_params: QueryParams) -> None:
    """Make the browser open `page` with `query_params`, as a new history entry."""
    url = page.build_url(query_params)
    internals.add_script("history.js", "go", data={"place": HISTORY_PARAMS, "go": url})


def run_callback(callback: Callable[[], object]) -> None:
    """Call `callback` under the session lock and the user's quota. Use it for every callback.

    An InputError is shown as a toast, because callbacks run before the page is rendered.
    """
    try:
        with session.lock_session(), apply_quota(HOOKS.build_quota()):
            callback()
    except InputError as error:
        st.toast(escape_markdown(str(error)), duration="long")


def build_change_callback(key: str, on_change: Callable[[Any], object]) -> Callable[[], None]:
    """Return a callback for widget `key` that passes the widget's value to `on_change`.

    It does nothing if a later script run has completed without the widget. The browser keeps
    sending such a widget's value for a while, and Streamlit reports that as a change.
    """
    rendered_in = session.get_session().script_run_count

    def handle_change() -> None:
        if rendered_in >= session.get_session().last_completed_script_run:
            on_change(session.get_widget_value(key))

    return partial(run_callback, handle_change)


def render_button(
    label: str, callback: Callable[[], object], key: str = "", **options: Any
) -> None:
    """Render a button that calls `callback` through `run_callback`, before the next script run.

    A restarted server has no callback registered, so it detects the click here and reruns.
    """
    key = key or f"button-{label}"
    was_rendered = session.has_widget(key)
    if (
        st.button(label, key, on_click=run_callback, args=(callback,), **options)
        and not was_rendered
    ):
        run_callback(callback)
        st.rerun()


def render_download_button(
    label: str, build_data: Callable[[], Any], file_name: str, **options: Any
) -> None:
    """Render a download button. A click calls `build_data`, under the current quota's limits."""
    quota = get_current_quota()

    def build_within_quota() -> Any:
        with apply_quota(replace(quota, used_seconds=0.0)):
            return build_data()

    st.download_button(
        label,
        build_within_quota,
        file_name,
        icon=":material/download:",
        on_click="ignore",
        **options,
    )


def build_csv(data: Any) -> bytes:
    """Return `data`, in any form that `pd.DataFrame` accepts, as a CSV file."""
    return write_csv(pd.DataFrame(data))
