"""A room's credentials and state. `room_store` keeps them over a restart."""

import hmac
import secrets
from collections.abc import Mapping
from typing import Any, NamedTuple

from dtrust_core.quota import Quota
from dtrust_ui.classroom.changes import ChangeTimes
from dtrust_ui.classroom.leaderboard import Leaderboard
from dtrust_ui.classroom.polls import Polls
from dtrust_ui.security import is_same_secret

CODE_ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"  # without the easily confused 0, O, 1, I and L
TEACHER_ID = "teacher"  # a student's id is random hexadecimal
MB = 2**20


def build_student_quota() -> Quota:
    """Return the limits on one request of a student."""
    return Quota(seconds=2, file_bytes=2 * MB, file_rows=5000, store_bytes=250 * MB)


class Activity(NamedTuple):
    """A lesson's slide or a game board. `url` is relative to any page."""

    title: str
    url: str

    @property
    def query_string(self) -> str:
        """For a game board, this is its name."""
        return self.url.partition("?")[2]


class Room:
    """One class's session on this server.

    Attributes:
        base_urls: The server's URLs, set at startup. Links use the first.
        code: The secret that admits a student.
        teacher_key: The secret that admits the teacher.
        activity: What the teacher opened last. Students follow it.
    """

    def __init__(self) -> None:
        self.base_urls: list[str] = []
        self.code = "".join(secrets.choice(CODE_ALPHABET) for _ in range(8))
        self.teacher_key = secrets.token_urlsafe(16)
        self.change_times = ChangeTimes()
        self.polls, self.leaderboard = Polls(self.change_times), Leaderboard(self.change_times)
        self.activity: Activity | None = None
        self._signing_key = secrets.token_bytes(32)

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> Room:
        """Restore a room from the result of `build_document`."""
        room = cls()
        room.code, room.teacher_key = document["code"], document["teacher_key"]
        room._signing_key = bytes.fromhex(document["signing_key"])
        room.activity = document["activity"] and Activity(**document["activity"])
        room.polls.load_document(document)
        room.leaderboard.load_document(document)
        return room

    def build_document(self) -> dict[str, Any]:
        """Return the room's state as JSON data. A change of its keys needs a new format version."""
        return {
            "code": self.code,
            "teacher_key": self.teacher_key,
            "signing_key": self._signing_key.hex(),
            "activity": self.activity and self.activity._asdict(),
            **self.polls.build_document(),
            **self.leaderboard.build_document(),
        }

    @property
    def cookie_name(self) -> str:
        """Unique to the room, because servers on different ports share one cookie jar."""
        return f"dtrust_room_{self.code}"

    def set_activity(self, activity: Activity) -> None:
        self.activity = activity
        self.change_times.record_change("activity")

    def build_join_url(self, base_url: str) -> str:
        """Return the students' link on `base_url`. It contains the code."""
        return f"{base_url}/Class?room={self.code}"

    def authenticate(self, code: str, key: str, user_id: str | None) -> str | None:
        """Return the id of a user who presents `code` and `key`, or None to reject them.

        `user_id` is the id in their cookie, if any. Only the teacher's key replaces it.
        """
        if is_same_secret(key, self.teacher_key):
            return TEACHER_ID
        if not user_id and is_same_secret(code.upper().replace(" ", ""), self.code):
            return secrets.token_hex(8)
        return user_id

    def sign_user_id(self, user_id: str) -> str:
        """Return the cookie value for `user_id`: the id and its HMAC."""
        return f"{user_id}.{hmac.new(self._signing_key, user_id.encode(), 'sha256').hexdigest()}"

    def get_user_id(self, cookies: Mapping[str, str]) -> str | None:
        """Return the id in this room's cookie, or None if it is absent or wrongly signed."""
        cookie_value = cookies.get(self.cookie_name, "")
        user_id = cookie_value.partition(".")[0]
        return user_id if is_same_secret(cookie_value, self.sign_user_id(user_id)) else None


active_room: Room | None = None  # `dtrust --room` sets it before the server starts


def replace_room(ended_room: Room) -> Room:
    """Discard `ended_room`, and return its empty successor, which has new credentials."""
    global active_room
    new_room = Room()
    new_room.base_urls = ended_room.base_urls
    active_room = new_room
    return new_room
