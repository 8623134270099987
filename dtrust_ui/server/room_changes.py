"""Wakes the WebSocket connections that depend on a part of the room, once that has changed."""

import asyncio
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from dtrust_ui.classroom.changes import STUDENT_TOPICS, Topic
from dtrust_ui.classroom.room import TEACHER_ID

_user_id_by_event: dict[asyncio.Event, str | None] = {}


@contextmanager
def subscribe(user_id: str | None) -> Iterator[asyncio.Event]:
    """Yield an event that is set by each change that the user `user_id` can see."""
    _user_id_by_event[event := asyncio.Event()] = user_id
    try:
        yield event
    finally:
        del _user_id_by_event[event]


def notify_subscribers(topics: Collection[Topic] = STUDENT_TOPICS) -> None:
    """Announce a change of `topics`. A vote or a pick does not wake the students."""
    affects_students = any(topic in STUDENT_TOPICS for topic in topics)
    for event, user_id in _user_id_by_event.items():
        if user_id == TEACHER_ID or affects_students:
            event.set()


def notify_user(user_id: str | None) -> None:
    """Wake the connections of `user_id` alone."""
    for event, subscriber_id in _user_id_by_event.items():
        if subscriber_id == user_id:
            event.set()
