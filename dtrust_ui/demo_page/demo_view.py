"""Renders any demo: its toolbar, and its player with the main controls and a pinned run."""

from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dtrust_core import InputError
from dtrust_ui.controls.declarations import ControlValues
from dtrust_ui.demo_page import widgets
from dtrust_ui.demo_page.page_state import PageState
from dtrust_ui.demo_page.player_content import build_player_content
from dtrust_ui.demos.common.base import Action, Demo, DemoResult, Settings
from dtrust_ui.shell import player_component, session
from dtrust_ui.shell.markdown import escape_markdown
from dtrust_ui.shell.page_layout import render_button, render_spinner


def render_demo[S: Settings](
    demo: Demo[S], toolbar: DeltaGenerator, can_pin: bool = True
) -> tuple[S, DemoResult]:
    """Render the controls into `toolbar`, then the player. Return the settings and the result."""
    state = PageState(demo.form)
    with toolbar:
        values, is_pinned = render_toolbar(demo, state), bool(session.get_query_param("pin"))
        if can_pin:
            pin = None if is_pinned else state.format_pin(values)
            render_button(
                "Unpin" if is_pinned else "Pin this run",
                partial(session.set_query_param, "pin", pin),
                icon=":material/push_pin:",
                help="Keep this run on screen, then move a slider to see both in lockstep.",
            )
    result = render_player(
        demo,
        state,
        values,
        demo.initial_step,
        detail_keys=demo.detail_keys,
        opens_details=is_pinned or demo.has_changed_details(values),
    )
    return demo.settings_type.from_values(values), result


def render_toolbar(demo: Demo, state: PageState) -> ControlValues:
    """Render the toolbar's controls and the demo's actions, and return all control values."""

    def apply_action(action: Action[Any]) -> None:
        state.update_values(action.get_changes(demo.settings_type.from_values(state.read_values())))

    values = widgets.render_toolbar_controls(state)
    for action in demo.actions:
        render_button(
            action.label,
            partial(apply_action, action),
            icon=f":material/{action.icon}:",
            disabled=not action.get_changes(demo.settings_type.from_values(values)),
        )
    return values


def render_player(
    demo: Demo, state: PageState, values: ControlValues, step: int, **options: Any
) -> DemoResult:
    """Render the player, and return its result. `options` are those of `build_player_content`."""
    widgets.render_url_errors(state)
    try:
        with render_spinner():
            content = build_player_content(demo, state, values, step, **options)
    except InputError:
        widgets.render_fallback_menus(state)  # another option may resolve the error
        raise
    player_component.render_player(
        content.result.packed, on_event=content.handle_event, **content.build_session_options()
    )
    if content.uses_user_data and state.user_data:
        st.caption(escape_markdown(f"Your data is {state.user_data.source}."))
    if content.warning:
        st.info(escape_markdown(content.warning))
    return content.result
