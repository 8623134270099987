"""The player as a Streamlit component, and the delivery of its events."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from dtrust_ui.animation.serialization import build_envelope
from dtrust_ui.renderers.canvas.bundle import CSS, bundle_script
from dtrust_ui.shell import internals, session
from dtrust_ui.shell.page_layout import run_callback

# The only script that is sent with each animation. It queues calls until the frontend has loaded.
LOADER_SCRIPT = """
const enqueue = (task) => void (window.dtrustQueue ??= []).push(task);
export default ({ parentElement, data, setTriggerValue }) => {
  enqueue(({ mount }) => mount(parentElement, data, (events) => setTriggerValue("events", events)));
  return () => enqueue(({ unmount }) => unmount(parentElement));
};
"""
SOCKET_LOADER_SCRIPT = """
const enqueue = (task) => void (window.dtrustQueue ??= []).push(task);
export default ({ parentElement, data }) => {
  enqueue(({ connect }) => connect(parentElement, data.session_token));
  return () => enqueue(({ disconnect }) => disconnect(parentElement));
};
"""


def render_player(
    packed: bytes,
    key: str,
    step: int = 0,
    cue: str = "",
    on_event: Callable[[dict[str, Any]], None] = lambda event: None,
    **options: Any,
) -> None:
    """Render an animation in the player.

    Args:
        packed: The result of `serialize_animations`.
        key: The widget key. The browser keeps one player per key.
        step: The step to show at first, and again whenever `cue` changes.
        cue: An arbitrary string; only a change of its value matters.
        on_event: Called once with each `PlayerEvent` of frontend/event_queue.js, in order.
        **options: Further `PlayerOptions` of frontend/player.js.
    """
    options = {"link": None, **options, "last_event_id": session.get_session().last_event_id}
    _load_frontend(key)
    component = st.components.v2.component("player", js=LOADER_SCRIPT, isolate_styles=False)
    data = build_envelope(packed, key=key, step=step, cue=cue, **options)
    component(key=key, data=data, on_events_change=partial(_deliver_events, key, on_event))


def render_socket_player() -> None:
    """Render a player that gets the content for the browser's URL from server/tab_route.py."""
    _load_frontend("socket")
    component = st.components.v2.component(
        "socket_player", js=SOCKET_LOADER_SCRIPT, isolate_styles=False
    )
    # New data makes the component check whether this script run has changed the URL.
    script_run_number = session.get_session().script_run_count
    data = {"session_token": session.share_session(), "script_run_number": script_run_number}
    component(key="socket-player", data=data)


def _deliver_events(key: str, on_event: Callable[[dict[str, Any]], None]) -> None:
    """Apply the events that are new. Each message repeats all that are not yet acknowledged."""
    with session.lock_session():
        state = session.get_session()
        session.restore_query_params()
        for event in session.get_widget_value(key).get("events") or ():
            if event["id"] > state.last_event_id:
                state.last_event_id = event["id"]
                run_callback(partial(on_event, event))


def _load_frontend(key: str) -> None:
    """Send the player's JavaScript and CSS. They never change, so a tab receives them only once."""
    js = bundle_script(internals.DIRECTORY / "dashboard.js")
    css = CSS + internals.read_text("player_page.css")
    component = st.components.v2.component("frontend", js=js, css=css, isolate_styles=False)
    with st.container(key=f"hidden-frontend-{key}"):
        component(key=f"frontend:{key}")
