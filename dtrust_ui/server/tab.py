"""The state of a tab that shows lessons through its WebSocket, with no script run."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any
from urllib.parse import parse_qs

from dtrust_core import InputError
from dtrust_core.quota import RoomBusyError, apply_quota
from dtrust_ui.animation.events import get_field
from dtrust_ui.classroom import room
from dtrust_ui.controls.url import HISTORY_PARAMS, QueryParams
from dtrust_ui.demo_page.player_content import PlayerContent
from dtrust_ui.lessons.slide_content import build_slide_content, prefetch_next_slides
from dtrust_ui.shell import session
from dtrust_ui.shell.hooks import HOOKS
from dtrust_ui.shell.markdown import capitalise_message, remove_command_flags
from dtrust_ui.shell.pages import CLASS, LESSONS

MAX_URL_ERRORS = 3
ROOM_PREFETCH_DELAY_SECONDS = 0.4  # a prefetch would compete with sending the slide to the class

# A tab uses one thread at a time, which mostly waits for a worker process or a cached result.
_executor = ThreadPoolExecutor(256, "tab")
_prefetch_executor = ThreadPoolExecutor(1, "lesson-prefetch")


class Tab:
    """One connection of frontend/tab_socket.js. Call its coroutines one at a time.

    Attributes:
        content: What the player shows, or None if nothing could be built for the URL.
        error: The message of the last request's failure, or "".
        must_retry: Whether `content` is outdated because the room was busy.
    """

    def __init__(self, cookies: dict[str, str]) -> None:
        self.room = room.active_room
        self.user_id = self.room.get_user_id(cookies) if self.room else None
        self.context = session.SocketContext(session.Session(LESSONS.name), cookies, {})
        self.content: PlayerContent | None = None
        self.error, self.must_retry = "", False
        self._request_id = 0
        self._browser_params: QueryParams = {}  # those of the browser's URL, as last known
        self._is_response = False  # whether the next message answers an event of the user
        self._content_version: object = None

    async def handle_request(self, request: dict[str, Any]) -> None:
        """Apply a `TabRequest` of tab_socket.js."""
        self.error = ""
        if self.room is room.active_room:
            with self._record_error():
                await self._dispatch_request(request)

    async def refresh(self) -> None:
        """Build the content again, if the room has changed in a way that affects it."""
        self.must_retry &= self.room is room.active_room
        if self.must_retry or self._get_content_version() != self._content_version:
            self.error = ""
            with self._record_error():
                await self._update_content()

    def build_message(self) -> dict[str, Any]:
        """Return the `TabMessage` of tab_socket.js for the current state."""
        if self.room is not room.active_room:  # to the form that asks for the next room's code
            return {"request_id": self._request_id, "redirect": CLASS.path}
        if url := self.context.redirect_url:
            self.context.redirect_url = ""
            return {"request_id": self._request_id, "redirect": url}
        old_params, new_params = self._browser_params, self.context.query_params
        is_same_slide = all(old_params.get(key) == new_params.get(key) for key in HISTORY_PARAMS)
        history = "update" if is_same_slide else "push" if self._is_response else "replace"
        self._browser_params, self._is_response = new_params, False
        return {
            "request_id": self._request_id,
            "url": self._build_url(),
            "history": history,
            "error": self.error,
            "options": self._build_options(),
        }

    async def _dispatch_request(self, request: dict[str, Any]) -> None:
        if "events" in request:
            await self._apply_events(get_field(request, "events", list))
            return
        self._request_id = get_field(request, "id", int)
        query_params = parse_qs(get_field(request, "query", str), keep_blank_values=True)
        query_params.pop("step", None)  # only the player reads and writes it
        self.content, self._browser_params = None, query_params
        self.context.query_params = query_params
        self._open(request)
        await self._update_content()
        self._prefetch()
        if self.content and self.context.query_params == query_params:
            errors = await self._run_in_thread(self.content.state.find_url_errors)
            self.error = " ".join([*errors[:MAX_URL_ERRORS], self.content.warning]).strip()

    def _open(self, request: dict[str, Any]) -> None:
        """Use the Streamlit session of the page around the player, which has the user's data."""
        shared_session = session.find_session(get_field(request, "session_token", str))
        self.context.session = shared_session or self.context.session

    async def _apply_events(self, events: list[Any]) -> None:
        """Apply the new ones of `events`, each to the content that the one before it leaves."""
        tab_session = self.context.session
        for event in events:
            if get_field(event, "id", int) <= tab_session.last_event_id or not self.content:
                continue
            tab_session.last_event_id, self._is_response = event["id"], True
            previous_params = self.context.query_params
            await self._run_in_thread(partial(self.content.handle_event, event))
            try:
                await self._update_content()
            except InputError:
                if not self.must_retry:
                    self.context.query_params = previous_params  # those of `self.content`
                raise
        self._prefetch()

    async def _update_content(self) -> None:
        self._content_version, self.must_retry = self._get_content_version(), False
        try:
            self.content = await self._build_content()
        except RoomBusyError:
            self.must_retry = True
            raise
        self.context.session.query_params_by_page[LESSONS.name] = self.context.query_params

    async def _build_content(self) -> PlayerContent | None:
        return await self._run_in_thread(build_slide_content)

    def _get_content_version(self) -> object:
        """Return a value that changes whenever the room's part of the content can."""
        times = self.room.change_times if self.room else {}
        return times.get("answers"), times.get("votes")

    def _build_url(self) -> str:
        return LESSONS.build_url(self.context.query_params)

    def _build_options(self) -> dict[str, Any] | None:
        if not self.content:
            return None
        with session.socket_context.set(self.context):
            return self.content.build_session_options() | {
                "run": self.content.payload_digest,
                "last_event_id": self.context.session.last_event_id,
            }

    def _prefetch(self) -> None:
        """Prepare the next slides, if the user has just arrived at this one."""
        query_params = self.context.query_params
        if not self._is_response or any(
            query_params.get(key) != self._browser_params.get(key)
            for key in ("lesson", "stop", "build")
        ):
            # An error stays in the future. It is reported when that slide is shown.
            submit = partial(_prefetch_executor.submit, prefetch_next_slides, query_params)
            delay = ROOM_PREFETCH_DELAY_SECONDS if self.room else 0
            asyncio.get_running_loop().call_later(delay, submit)

    async def _run_in_thread[T](
        self, function: Callable[[], T], context: session.SocketContext | None = None
    ) -> T:
        """Call `function` under the user's quota, in `context` or else this tab's."""

        def call_function() -> T:
            with (
                session.socket_context.set(context or self.context),
                apply_quota(HOOKS.build_quota()),
            ):
                return function()

        return await asyncio.get_running_loop().run_in_executor(_executor, call_function)

    @contextmanager
    def _record_error(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.error = capitalise_message(remove_command_flags(str(error)))
