"""The game in a room: a student's leaderboard entry and nickname."""

import time
from functools import partial

import streamlit as st

from dtrust_ui.classroom import current_user, room, updates
from dtrust_ui.classroom.leaderboard import MAX_NICKNAME_LENGTH, Leaderboard
from dtrust_ui.controls import strategies
from dtrust_ui.controls.declarations import USER_DATA, ControlValues
from dtrust_ui.demo_page.page_state import PageState
from dtrust_ui.demo_page.player_content import PlayerContent, build_player_content
from dtrust_ui.demos.common.caption_text import format_count
from dtrust_ui.demos.game import demo as game
from dtrust_ui.shell import session
from dtrust_ui.shell.markdown import escape_markdown
from dtrust_ui.shell.page_layout import run_callback
from dtrust_ui.shell.pages import GAME

NICKNAME_PLACEHOLDER = "Nickname, for the leaderboard"


def sync_game_entry(page_state: PageState) -> None:
    """Record the URL's picks as the student's entry, and render the entry's status.

    This can change the URL, so call it before reading the page's settings. For the teacher, it
    makes the board the room's activity. It does nothing outside a room, or on a user's data set.
    """
    settings, active_room = page_state.read_values(), room.active_room
    if not active_room or settings["data"] == USER_DATA:
        return
    board = game.Board.from_values(settings)
    status_row = st.container(key="standing", horizontal=True, vertical_alignment="center")
    if current_user.is_teacher():
        updates.publish_activity(f"The game: {board.title}", GAME, board.query_params)
        status_row.caption("Students follow you to this board. **Class** shows their scores.")
        return
    if _record_picks(page_state, settings, board) != settings:
        st.toast("Your first game on a board counts, so finish this one first.")
    with status_row:
        _render_entry_status(active_room.leaderboard, current_user.get_user_id() or "", board.name)


def build_game_content() -> PlayerContent:
    """Record the URL's picks, and return the board for a student who follows the teacher."""
    page_state = PageState(game.GAME.form)
    url_settings = page_state.read_values()
    settings = _record_picks(page_state, url_settings, game.Board.from_values(url_settings))
    return build_player_content(
        game.GAME,
        page_state,
        settings,
        settings["budget"],
        f"after {settings['picks']}",
        control_keys=["rival"],
    )


def _record_picks(
    page_state: PageState, settings: ControlValues, board: game.Board
) -> ControlValues:
    """Record the picks of `settings` for the current student, and return the settings to show.

    If the picks do not extend an unfinished entry, the entry's picks are written back to the URL.
    """
    assert room.active_room
    picks = game.parse_picks(settings)
    entry = room.active_room.leaderboard.record_game(
        current_user.get_user_id() or "", board.name, picks, partial(board.compute_score, picks)
    )
    if entry.score is None and entry.picks != picks:
        settings = {**settings, "picks": " ".join(map(str, entry.picks))}
        page_state.write_values(settings)
    return settings


def list_player_controls(settings: ControlValues) -> list[str] | None:
    """Return the keys of the player's controls, or None for all.

    A student who has made a pick gets no slider, as a tap on one would select another board.
    """
    return ["rival"] if settings["picks"] and current_user.is_student() else None


def set_nickname(leaderboard: Leaderboard, student_id: str, nickname: str) -> None:
    """Call `Leaderboard.set_nickname`, with the strategies' titles reserved."""
    leaderboard.set_nickname(student_id, nickname, strategies.get_strategy_titles().values())


def format_entry_status(leaderboard: Leaderboard, student_id: str, board_name: str) -> str:
    """Return the student's nickname, if any, and their standing on the board, as plain text."""
    status = "Your first game on this board counts."
    if (score := leaderboard.get_entry(student_id, board_name).score) is not None:
        scores = [other for _, other in leaderboard.list_scores(board_name)]
        status = (
            f"Your entry on this board has {score}%, in place "
            f"{1 + sum(other > score for other in scores)} of "
            f"{format_count(len(scores), 'student')} so far. Further games on it are practice."
        )
    nickname = leaderboard.get_nicknames().get(student_id)
    return f"{nickname} · {status}" if nickname else status


@st.fragment
def _render_entry_status(leaderboard: Leaderboard, student_id: str, board_name: str) -> None:
    def on_submit() -> None:
        set_nickname(leaderboard, student_id, session.get_widget_value("nickname"))

    read_at = time.time()
    status_row = st.container(horizontal=True, vertical_alignment="center")
    if student_id not in leaderboard.get_nicknames():
        with status_row.form("join", border=False, width=380), st.container(horizontal=True):
            st.text_input(
                "Nickname", max_chars=MAX_NICKNAME_LENGTH, key="nickname",
                placeholder=NICKNAME_PLACEHOLDER, label_visibility="collapsed",
            )  # fmt: skip
            st.form_submit_button("Join", on_click=run_callback, args=(on_submit,))
    if leaderboard.get_entry(student_id, board_name).score is not None:
        updates.rerun_on_change("scores", read_at=read_at)
    status_row.markdown(escape_markdown(format_entry_status(leaderboard, student_id, board_name)))
