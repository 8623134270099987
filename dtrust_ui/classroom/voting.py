"""A lesson's poll for the current user: a student's vote, and the teacher's vote counts.

Only button callbacks change a poll. A URL never does, so Back cannot vote or reveal an answer.
"""

import streamlit as st

from dtrust_ui.classroom import current_user, room
from dtrust_ui.classroom.polls import Question

RESET_POLL_LABEL = "Clear the votes and ask again"


def record_vote(question: Question, choice: str) -> None:
    """Record `choice`, if the current user is a student."""
    if room.active_room and current_user.is_student() and (user_id := current_user.get_user_id()):
        room.active_room.polls.record_vote(user_id, question, choice)


def reveal_answer(question: Question) -> None:
    """Reveal the answer to all students, if the current user is the teacher."""
    if room.active_room and current_user.is_teacher():
        room.active_room.polls.reveal_answer(question)


def is_revealed(question: Question) -> bool:
    return room.active_room is not None and room.active_room.polls.is_revealed(question)


def hides_answers() -> bool:
    return room.active_room is not None and room.active_room.polls.hides_answers


def count_votes(question: Question) -> dict[str, int]:
    assert room.active_room
    return room.active_room.polls.count_votes(question)


def reset_poll(question: Question) -> None:
    """Clear the votes and hide the answer, if the current user is the teacher."""
    if room.active_room and current_user.is_teacher():
        room.active_room.polls.reset_poll(question)


def resolve_poll(
    question: Question, url_choice: str | None, is_answer_requested: bool
) -> tuple[str | None, bool]:
    """Return the user's choice, and whether they see the answer, given what the URL asks for.

    In a room, a student's choice is their recorded vote, and a revealed answer reaches everyone.
    """
    if not room.active_room:
        return url_choice, is_answer_requested
    if not current_user.is_student():
        return None, is_answer_requested and is_revealed(question)
    vote = _get_vote(question)
    is_self_paced = not hides_answers() and vote is not None and is_answer_requested
    return vote, is_revealed(question) or is_self_paced


def format_vote_status(question: Question) -> str:
    """Return the confirmation of the current student's vote, or "" if they have none."""
    assert room.active_room
    if _get_vote(question) is None:
        return ""
    if room.active_room.polls.can_vote(current_user.get_user_id() or "", question):
        return "Your vote is in. You can change it until the answer is revealed."
    return "Your vote is in, and final."


def _get_vote(question: Question) -> str | None:
    assert room.active_room
    return room.active_room.polls.get_vote(current_user.get_user_id() or "", question)


def open_poll(question: Question) -> None:
    """List `question` on the Class page, if the current user is the teacher."""
    if room.active_room and current_user.is_teacher():
        room.active_room.polls.open_poll(question)


def render_vote_counts(question: Question) -> None:
    """Render one bar per choice. The correct one is marked once the answer is revealed."""
    vote_counts = count_votes(question)
    total = sum(vote_counts.values())
    with st.container(horizontal=True, key=f"tally-{hash(question)}"):
        for choice, count in vote_counts.items():
            label = f"{choice}: **{count}**"
            is_marked = is_revealed(question) and choice == question.answer
            st.progress(count / (total or 1), f":green[✓ {label}]" if is_marked else label)
