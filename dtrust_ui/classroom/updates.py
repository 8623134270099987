"""Keeps a page up to date with the room without a timer, through shell/internals/room.js."""

import time
from dataclasses import dataclass

import streamlit as st

from dtrust_ui.classroom import current_user, room
from dtrust_ui.classroom.changes import Topic
from dtrust_ui.controls.url import QueryParams
from dtrust_ui.shell import internals, session
from dtrust_ui.shell.pages import CLASS, Page


@dataclass
class RoomSession:
    """The room's state for one tab.

    Attributes:
        activity: The activity that this tab showed last.
        script_run_number: The script run that showed it.
        teacher_url: The teacher's link to the next room, if this tab has ended the last one.
    """

    activity: room.Activity | None = None
    script_run_number: int = 0
    teacher_url: str = ""


def render_room_status() -> None:
    """Connect the tab to the room, if any. A student sees a link back to the class."""
    if not room.active_room:
        return
    if current_user.get_user_id() is None:  # the session has outlived its room
        if teacher_url := session.get_session().get_state(RoomSession).teacher_url:
            render_redirect(teacher_url)
        st.info("This room has ended. Reload the page to join the next one.")
        st.stop()
    with st.container(key="room-status" if current_user.is_student() else "hidden-room-status"):
        internals.add_component("room.js", "room", style="room.css", data={})


def render_redirect(url: str) -> None:
    """Make the browser load the relative `url` from the server, in place of this page."""
    internals.add_script("room.js", "redirect", data={"redirect": url})


def end_room() -> None:
    """Replace the room, if the current user is its teacher. This tab joins the new one as such."""
    if room.active_room and current_user.is_teacher():
        teacher_url = CLASS.build_url({"key": [room.replace_room(room.active_room).teacher_key]})
        session.get_session().get_state(RoomSession).teacher_url = teacher_url


def rerun_on_change(*topics: Topic, read_at: float | None = None) -> None:
    """Rerun the enclosing fragment, or else the page, once one of `topics` changes.

    `read_at` is a `time.time()` from before the caller reads the room. It defaults to now.
    """
    data = {"topics": topics, "read_at": read_at or time.time()}
    internals.add_script("room.js", "room-watcher", data=data, on_room_change=lambda: None)


def publish_activity(title: str, page: Page, query_params: QueryParams) -> None:
    """Send the students to `page`, if the current user is the teacher and has just opened it.

    A rerun does not count, or a vote would make a background tab call the class back.
    """
    if not (room.active_room and current_user.is_teacher()):
        return
    activity = room.Activity(title, page.build_url(query_params))
    state = session.get_session().get_state(RoomSession)
    script_run_number = session.get_session().script_run_count
    if state.activity != activity or state.script_run_number < script_run_number - 1:
        room.active_room.set_activity(activity)
    state.activity, state.script_run_number = activity, script_run_number
