"""The room's identity for the current user, from their request's cookies."""

from dtrust_ui.classroom import room
from dtrust_ui.shell.session import get_cookies


def get_user_id() -> str | None:
    """Return the id in the room's signed cookie, or None without a room or a valid cookie."""
    return room.active_room.get_user_id(get_cookies()) if room.active_room else None


def is_teacher() -> bool:
    return get_user_id() == room.TEACHER_ID


def is_student() -> bool:
    """Return whether a room is open and the user is not its teacher."""
    return room.active_room is not None and not is_teacher()
