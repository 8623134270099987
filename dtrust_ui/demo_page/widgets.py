"""Renders controls as Streamlit widgets, which display the URL's values and write to it."""

from collections.abc import Iterable
from typing import Any

import streamlit as st

from dtrust_ui.controls.declarations import (
    Choice,
    Control,
    ControlValues,
    MultiSelect,
    SelectSlider,
    Slider,
)
from dtrust_ui.controls.url import apply_change
from dtrust_ui.demo_page.page_state import PageState
from dtrust_ui.demos.common.base import DataForm
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.shell import session
from dtrust_ui.shell.markdown import escape_markdown
from dtrust_ui.shell.page_layout import build_change_callback, render_button

RESET_LABEL = "Reset all settings"
MAX_URL_ERRORS = 5


def render_sidebar(form: DataForm) -> tuple[ControlValues, UserDataset | None]:
    """Render every control in the sidebar. Return their values and the session's data set."""
    state = PageState(form)
    values = state.read_values()
    with st.sidebar:
        _render_in_expanders(state, state.form(values), values)
        render_button(RESET_LABEL, state.reset_values, width="stretch")
    render_url_errors(state)
    return values, state.user_data


def render_url_errors(state: PageState) -> None:
    """Say which URL parameters the page could not use."""
    placeholder = st.empty()  # always present, so that later elements keep their positions
    if errors := state.find_url_errors():
        placeholder.warning("  \n".join(map(escape_markdown, errors[:MAX_URL_ERRORS])))


def render_toolbar_controls(state: PageState) -> ControlValues:
    """Render the data menu and the controls in expanders, and return all values.

    The player renders the remaining controls.
    """
    values = state.read_values()
    controls = {control.key: control for control in state.form(values)}
    if data_menu := controls.get("data"):
        _render_control(state, data_menu, values, label_visibility="collapsed", width=230)
    if further_controls := [control for control in controls.values() if control.expander_label]:
        popover = st.popover("Settings", icon=":material/tune:", key="settings", on_change="rerun")
        if popover.open:  # every rendered widget slows each script run
            with popover:
                _render_in_expanders(state, further_controls, values)
    render_button(RESET_LABEL, state.reset_values, icon=":material/restart_alt:")
    return values


def render_fallback_menus(state: PageState) -> None:
    """Render the player's menus as widgets, for a page whose run failed."""
    values = state.read_values()
    with st.container(horizontal=True):
        for control in state.form(values):
            if type(control) is Choice and not control.expander_label and control.key != "data":
                _render_control(state, control, values, width=220)


def _render_in_expanders(
    state: PageState, controls: Iterable[Control], values: ControlValues
) -> None:
    containers: dict[str, Any] = {"": st.container()}
    for control in controls:
        if control.expander_label not in containers:
            containers[control.expander_label] = st.expander(control.expander_label)
        if not control.has_widget:
            continue
        # Help is a tooltip inside an expander, and a caption outside.
        help_text = escape_markdown(control.help) or None
        with containers[control.expander_label]:
            tooltip = help_text if control.expander_label else None
            _render_control(state, control, values, help=tooltip)
            if help_text and not tooltip:
                st.caption(help_text)


def _render_control(
    state: PageState, control: Control, values: ControlValues, **widget_options: Any
) -> None:
    def handle_change(new_value: Any) -> None:
        state.write_values(apply_change(state.form, state.read_values(), control, new_value))

    key, value, was_rendered = control.key, values[control.key], session.has_widget(control.key)
    has_new_labels = type(control) is Choice and session.update_widget_options(key, control.options)
    # Setting a widget's value slows the browser and would interrupt a drag, so do it on demand.
    if was_rendered and (has_new_labels or session.get_widget_value(key) != value):
        session.set_widget_value(key, value)
    on_change = build_change_callback(key, handle_change)
    widget_value = _render_widget(control, value, key=key, on_change=on_change, **widget_options)
    if not was_rendered and widget_value != value:  # it was changed while the server restarted
        handle_change(widget_value)
        st.rerun()


def _render_widget(control: Control, value: Any, **widget_options: Any) -> Any:
    label, format_value = control.label, control.format_value
    match control:
        case Slider(minimum=minimum, maximum=maximum, step=step):
            value = type(step)(value)
            return st.slider(label, minimum, maximum, value, step, "%g", **widget_options)
        case SelectSlider(options=options):
            return st.select_slider(label, list(options), value, format_value, **widget_options)
        case MultiSelect(options=options, max_selections=max_selections):
            return st.multiselect(
                label,
                list(options),
                value,
                format_value,
                max_selections=max_selections,
                wrap=True,
                **widget_options,
            )
        case Choice(options=options):
            listed = list(dict.fromkeys([*options, value]))
            return st.selectbox(label, listed, listed.index(value), format_value, **widget_options)
    return st.toggle(label, value, **widget_options)
