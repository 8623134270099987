"""What an open room changes on every page: the quota, navigation, status and shared links."""

from dtrust_core.quota import Quota
from dtrust_ui.classroom import current_user, room, updates
from dtrust_ui.shell.hooks import Hooks, ShareLink
from dtrust_ui.shell.pages import CLASS


def register_classroom_hooks(hooks: Hooks) -> None:
    """Set the classroom's callbacks on `hooks`. Each checks for an open room when it is called."""
    hooks.build_quota = lambda: room.build_student_quota() if current_user.is_student() else Quota()
    hooks.list_extra_pages = lambda: [CLASS] if room.active_room else []
    hooks.render_status = updates.render_room_status
    hooks.build_share_link = _build_share_link


def _build_share_link() -> ShareLink:
    if room.active_room is None:
        return {"origin": None, "query": ""}
    return {"origin": room.active_room.base_urls[0], "query": f"room={room.active_room.code}"}
