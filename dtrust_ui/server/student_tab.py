"""The state of a student's Class page, which follows the teacher through lessons and the game."""

import asyncio
from collections.abc import Hashable
from functools import lru_cache
from typing import Any, override
from urllib.parse import parse_qs, urlencode

from dtrust_core import InputError
from dtrust_ui.animation.events import get_field
from dtrust_ui.classroom import game_entry
from dtrust_ui.classroom.room import Activity, Room
from dtrust_ui.controls.url import QueryParams
from dtrust_ui.demo_page.player_content import PlayerContent
from dtrust_ui.lessons.navigation import Position
from dtrust_ui.lessons.slide_content import build_slide_content
from dtrust_ui.server.tab import Tab
from dtrust_ui.shell.pages import CLASS, GAME, LESSONS
from dtrust_ui.shell.session import Session, SocketContext

FOLLOW_PARAM = "follow"  # "no" in the URL of a student who has left the teacher's screen
PERSONAL_GAME_PARAMS = ("picks", "rival")
MAX_SHARED_CONTENTS = 16

_shared_contents: dict[Hashable, asyncio.Task[PlayerContent | None]] = {}


class StudentTab(Tab):
    """A tab follows the teacher unless its student has gone to another screen of a lesson."""

    room: Room
    user_id: str

    def __init__(self, cookies: dict[str, str]) -> None:
        super().__init__(cookies)
        self._is_following = True
        self._activity: Activity | None = None  # the last one that this tab has reacted to

    @override
    def build_message(self) -> dict[str, Any]:
        """Add the `ClassStatus` of student_page.js."""
        status: dict[str, Any] = {
            "activity_title": self._activity and self._activity.title,
            "is_following": self._is_following,
        }
        if self._activity and not self._shows_lesson:
            leaderboard, board_name = self.room.leaderboard, self._activity.query_string
            is_finished = leaderboard.get_entry(self.user_id, board_name).score is not None
            status |= {
                "standing": game_entry.format_entry_status(leaderboard, self.user_id, board_name),
                "needs_nickname": self.user_id not in leaderboard.get_nicknames(),
                "can_restart": is_finished and "picks" in self.context.query_params,
            }
        return super().build_message() | {"status": status}

    @property
    def _shows_lesson(self) -> bool:
        return "lesson" in self.context.query_params

    @override
    async def _dispatch_request(self, request: dict[str, Any]) -> None:
        if "nickname" in request:
            nickname = get_field(request, "nickname", str)
            game_entry.set_nickname(self.room.leaderboard, self.user_id, nickname)
        else:
            await super()._dispatch_request(request)

    @override
    def _open(self, request: dict[str, Any]) -> None:
        has_left = bool(self.context.query_params.pop(FOLLOW_PARAM, None)) and self._shows_lesson
        self._is_following, self._activity = not has_left, None

    @override
    def _get_content_version(self) -> object:
        return self.room.activity, super()._get_content_version()

    @override
    async def _build_content(self) -> PlayerContent | None:
        self._follow_activity()
        self.context.session.page_name = (LESSONS if self._shows_lesson else GAME).name
        if not (self._activity or self._shows_lesson):
            return None
        if (key := self._build_shared_key()) is not None:
            if key not in _shared_contents:
                _shared_contents[key] = asyncio.create_task(self._build_shared_content(key))
                if len(_shared_contents) > MAX_SHARED_CONTENTS:
                    del _shared_contents[next(iter(_shared_contents))]
            if content := await asyncio.shield(_shared_contents[key]):
                return content
        return await self._run_in_thread(self._build_own_content)

    def _follow_activity(self) -> None:
        """Go to the teacher's activity if that is new and this tab follows, or note that it left.

        Within a screen or a board, the student keeps their own settings and picks.
        """
        activity, query_params = self.room.activity, self.context.query_params
        if not activity:
            return
        activity_params = _parse_activity(activity)
        is_there = _build_activity_key(query_params) == _build_activity_key(activity_params)
        if not self._shows_lesson or (self._is_following and activity != self._activity):
            if not is_there:
                self.context.query_params, is_there = dict(activity_params), True
            elif activity != self._activity:
                own_params = {key: texts for key, texts in query_params.items() if key != "build"}
                self.context.query_params = own_params | activity_params
        self._activity, self._is_following = activity, is_there

    def _build_own_content(self) -> PlayerContent:
        return build_slide_content() if self._shows_lesson else game_entry.build_game_content()

    def _build_shared_key(self) -> Hashable | None:
        """Return all that the content depends on, or None if it is particular to this student."""
        query_params, times = self.context.query_params, self.room.change_times
        if not (self._activity and self._is_following):
            return None
        votes = []
        if self._shows_lesson:
            position = Position.from_query_params(query_params)
            if query_params.keys() - set(Position._fields):
                return None
            votes = self.room.polls.list_votes(self.user_id, position.lesson, int(position.stop))
        elif (
            query_params != _parse_activity(self._activity)
            or self.room.leaderboard.get_entry(self.user_id, self._activity.query_string).picks
        ):
            return None
        query = urlencode(query_params, doseq=True)
        return self.room.code, times.get("activity"), times.get("answers"), query, *votes

    async def _build_shared_content(self, key: Hashable) -> PlayerContent | None:
        """Return the content for `key`, or None if each tab must build its own."""
        context = self.context
        session = Session(context.session.page_name)
        try:
            content = await self._run_in_thread(
                self._build_own_content,
                SocketContext(session, context.cookies, context.query_params),
            )
        except InputError:
            return None
        # The teacher, or this student in another tab, may have changed the room meanwhile.
        return content if key == self._build_shared_key() else None

    @override
    def _build_url(self) -> str:
        follow_params = {} if self._is_following else {FOLLOW_PARAM: ["no"]}
        return CLASS.build_url(self.context.query_params | follow_params)

    @override
    def _build_options(self) -> dict[str, Any] | None:
        options = super()._build_options()
        return options and options | {"link": None}  # it would lead a teacher to their Class page

    @override
    def _prefetch(self) -> None:
        if not self._is_following:
            super()._prefetch()


@lru_cache(maxsize=4)
def _parse_activity(activity: Activity) -> QueryParams:
    """Return the activity's query parameters, which must not be modified."""
    return parse_qs(activity.query_string)


def _build_activity_key(query_params: QueryParams) -> object:
    """Return a value that is equal for all URLs of one lesson screen, or of one game board."""
    if "lesson" in query_params:
        return query_params["lesson"], query_params.get("stop")
    return {key: texts for key, texts in query_params.items() if key not in PERSONAL_GAME_PARAMS}
