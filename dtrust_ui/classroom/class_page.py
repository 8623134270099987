"""The teacher's Class page: the room's code, its polls and its games."""

from functools import partial
from html import escape
from pathlib import Path

import segno
import streamlit as st

from dtrust_ui.animation.serialization import serialize_animations
from dtrust_ui.classroom import updates, voting
from dtrust_ui.classroom.polls import Question
from dtrust_ui.classroom.room import Room
from dtrust_ui.controls import strategies
from dtrust_ui.demos.common.caption_text import format_count
from dtrust_ui.demos.game import demo as game
from dtrust_ui.demos.game.click_map import build_click_map
from dtrust_ui.shell import internals, player_component, session
from dtrust_ui.shell.markdown import escape_markdown
from dtrust_ui.shell.page_layout import (
    build_change_callback,
    build_csv,
    render_button,
    render_download_button,
    render_link,
)
from dtrust_ui.shell.pages import GAME, LESSONS


def render_teacher_view(room: Room) -> None:
    """Render the downloads, and the view that the `view` query parameter selects."""
    internals.add_style(Path(__file__).with_name("style.css"))
    views = {"Join": _render_join_view, "Questions": _render_polls, "Game": _render_games}
    selected = name if (name := session.get_query_param("view")) in views else "Join"
    with st.container(horizontal=True):
        for name in views:
            select_view = partial(session.set_query_params, {"view": [name]})
            render_button(name, select_view, type="primary" if name == selected else "secondary")
        st.space("stretch")
        render_download_button(
            "Answers (CSV)", lambda: build_csv(room.polls.build_csv_rows()), "class_answers.csv"
        )
        render_download_button(
            "Games (CSV)", lambda: build_csv(room.leaderboard.build_csv_rows()), "class_games.csv"
        )
        with st.popover("End the room"):
            st.markdown(
                "This deletes its votes and games, so download them first. "
                "A new room opens, with a new code."
            )
            render_button("Delete and end", updates.end_room, type="primary")
    views[selected](room)


def _render_join_view(room: Room) -> None:
    base_url, *other_urls = room.base_urls
    qr_code = segno.make_qr(room.build_join_url(base_url)).png_data_uri(scale=12, border=3)
    st.html(
        f'<div class="class-join"><img src="{qr_code}" alt="A QR code of the link to this room">'
        f"<p>Scan this, or open<b>{escape(base_url)}</b>"
        f"and type the code<b>{room.code}</b></p></div>"
    )
    st.code(room.build_join_url(base_url), None, wrap_lines=True, width="content")
    if other_urls:
        st.caption(
            escape_markdown(
                f"This computer is also at {', '.join(other_urls)}. Try those if that fails."
            )
        )
    st.markdown("The code and the results last until you end the room, also over a restart.")


@st.fragment
def _render_polls(room: Room) -> None:
    updates.rerun_on_change("activity", "questions", "votes", "answers")
    st.toggle(
        "Hold back each answer until I reveal it",
        room.polls.hides_answers,
        "hold",
        on_change=build_change_callback("hold", room.polls.set_hides_answers),
    )
    questions = room.polls.list_questions()
    if not questions:
        render_link(LESSONS, "Open a lesson. Its tally is there too.", {})
    active_title = room.activity and room.activity.title
    for question in sorted(questions, key=lambda question: question.heading != active_title):
        _render_poll(room, question)


def _render_poll(room: Room, question: Question) -> None:
    polls, key = room.polls, str(hash(question))
    vote_total = format_count(sum(polls.count_votes(question).values()), "vote")
    with st.container(border=True, key=f"question-{key}", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            render_link(
                LESSONS,
                f"**{escape_markdown(question.heading)}** · {vote_total}",
                question.query_params,
            )
            if polls.is_revealed(question):
                render_button(
                    voting.RESET_POLL_LABEL, partial(polls.reset_poll, question), f"again-{key}"
                )
            else:
                render_button(
                    "Reveal the answer", partial(polls.reveal_answer, question), f"reveal-{key}"
                )
        st.markdown(question.text)
        voting.render_vote_counts(question)


@st.fragment
def _render_games(room: Room) -> None:
    """Render one board's leaderboard and click map. The teacher's current board is listed first."""
    updates.rerun_on_change("activity", "picks", "scores")
    names = room.leaderboard.list_boards()
    if not names:
        render_link(GAME, "Nobody has played yet. Open a board, and students follow you there.")
        return
    boards = {name: game.Board(name) for name in names}
    active_url = room.activity and room.activity.url
    names.sort(key=lambda name: GAME.build_url(boards[name].query_params) != active_url)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(
            "Board", names, 0, lambda name: boards[name].title, f"board-{names[0]}", width=420
        )
        shows_true_classes = st.toggle("Show the true classes", key="truth")
        _render_ban_menu(room)
    entries = room.leaderboard.get_entries(name).values()
    table_column, player_column = st.columns([1, 2], gap="medium")
    with table_column:
        finished_count = sum(entry.score is not None for entry in entries)
        st.markdown(f"**{finished_count} finished**, {len(entries) - finished_count} playing")
        strategy_scores = boards[name].compute_strategy_scores()
        st.html(_format_leaderboard(room.leaderboard.list_scores(name), strategy_scores))
        titles = strategies.get_strategy_titles().values()
        if failed_titles := [title for title in titles if title not in strategy_scores]:
            st.caption(escape_markdown(f"These failed on this board: {', '.join(failed_titles)}."))
    with player_column:
        animation = build_click_map(
            boards[name].data, [entry.picks for entry in entries], shows_true_classes
        )
        player_component.render_player(serialize_animations(animation), "player:Class")


def _render_ban_menu(room: Room) -> None:
    with st.popover("Remove a nickname"):
        nicknames = sorted(room.leaderboard.get_nicknames().values())
        nickname = st.selectbox("Nickname", nicknames, None, key="banned-nickname")
        render_button(
            "Remove", partial(room.leaderboard.ban_nickname, nickname or ""), disabled=not nickname
        )


def _format_leaderboard(
    student_scores: list[tuple[str, float]], strategy_scores: dict[str, float]
) -> str:
    """Return an HTML table of both kinds of score, best first. Equal scores share a rank."""
    players = [(name, score, "" if name else "no nickname") for name, score in student_scores]
    players += [(name, score, "strategy") for name, score in strategy_scores.items()]
    rows = [
        f'<tr data-kind="{kind}"><td>{1 + sum(other > score for _, other, _ in players)}</td>'
        f"<th><bdi>{escape(name)}</bdi> <small>{kind}</small></th><td>{score:.1f}%</td></tr>"
        for name, score, kind in sorted(players, key=lambda player: -player[1])
    ]
    return (
        '<table class="class-leaderboard"><caption>Test accuracy, averaged over all steps</caption>'
        f"{''.join(rows)}</table>"
    )
