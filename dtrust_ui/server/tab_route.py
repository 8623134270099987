"""The WebSocket that sends a tab its slides and takes its input, and the slides' maths font.

A message to the browser is JSON text. A binary one precedes it whenever the animation is new.
"""

import asyncio
import json
import random
from contextlib import suppress
from typing import Any

from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.types import Message
from starlette.websockets import WebSocket, WebSocketDisconnect

from dtrust_ui.classroom import room
from dtrust_ui.lessons.markup import FONT_DIRECTORY, FONT_FILENAME
from dtrust_ui.lessons.slide_content import FONT_URL
from dtrust_ui.server.player_route import MAX_REQUEST_BYTES
from dtrust_ui.server.room_changes import notify_user, subscribe
from dtrust_ui.server.student_tab import StudentTab
from dtrust_ui.server.tab import Tab
from dtrust_ui.server.urls import get_base_path

ROUTE_PATH = "api/tab"
MAX_STUDENT_TABS, MAX_TABS_PER_STUDENT = 1000, 10
RETRY_SECONDS = 1.0, 2.0  # the range of the delay, so that the tabs do not retry together
TRY_AGAIN_LATER = 1013  # a WebSocket close code. The browser shows the reason, and connects again.

_student_ids: list[str] = []  # one item per connection


def build_tab_routes() -> list[BaseRoute]:
    """Return the routes. `AuthMiddleware` guards them like every other."""
    return [
        WebSocketRoute(f"{get_base_path()}/{ROUTE_PATH}", _serve_socket),
        Route(f"{get_base_path()}/{FONT_URL}", _serve_font),
    ]


async def _serve_font(request: Request) -> FileResponse:
    headers = {"Cache-Control": "max-age=86400", "Content-Encoding": "identity"}
    return FileResponse(FONT_DIRECTORY / FONT_FILENAME, headers=headers)


async def _serve_socket(socket: WebSocket) -> None:
    await socket.accept()
    user_id = room.active_room and room.active_room.get_user_id(socket.cookies)
    if not user_id or user_id == room.TEACHER_ID:
        await Connection(socket, Tab(socket.cookies)).serve()
    elif _student_ids.count(user_id) >= MAX_TABS_PER_STUDENT:
        await socket.close(TRY_AGAIN_LATER, "Close one of your other tabs in this room.")
    elif len(_student_ids) >= MAX_STUDENT_TABS:
        await socket.close(TRY_AGAIN_LATER, "The room is full. Wait, and this page will join it.")
    else:
        tab_class = StudentTab if socket.query_params.get("page") == "Class" else Tab
        _student_ids.append(user_id)
        try:
            await Connection(socket, tab_class(socket.cookies)).serve()
        finally:
            _student_ids.remove(user_id)


class Connection:
    """Feeds `tab` the browser's requests and the room's changes, and sends what results."""

    def __init__(self, socket: WebSocket, tab: Tab) -> None:
        self._socket, self._tab = socket, tab
        self._lock = asyncio.Lock()
        self._sent_message: dict[str, Any] = {}
        self._sent_digest = ""

    async def serve(self) -> None:
        """Return when the browser has disconnected, or has sent something other than a request."""
        user_id = self._tab.user_id
        with suppress(WebSocketDisconnect), subscribe(user_id) as change:
            async with asyncio.TaskGroup() as tasks:
                watcher = tasks.create_task(self._watch_room(change))
                while request := _parse_request(await self._socket.receive()):
                    async with self._lock:
                        await self._tab.handle_request(request)
                        self._sent_message = {}  # a request is answered even if nothing changes
                        await self._send_until_current()
                    if _student_ids.count(user_id or "") > 1:
                        notify_user(user_id)  # a vote also shows in the student's other tabs
                watcher.cancel()

    async def _watch_room(self, change: asyncio.Event) -> None:
        while await change.wait():
            change.clear()
            async with self._lock:
                if self._sent_message:  # otherwise the tab has no URL yet
                    await self._tab.refresh()
                    await self._send_until_current()

    async def _send_until_current(self) -> None:
        """Send the tab's state, and again after each retry for as long as the room is busy."""
        await self._send_changes()
        while self._tab.must_retry:
            await asyncio.sleep(random.uniform(*RETRY_SECONDS))
            await self._tab.refresh()
            await self._send_changes()

    async def _send_changes(self) -> None:
        content, message = self._tab.content, self._tab.build_message()
        if content and content.payload_digest != self._sent_digest:
            self._sent_digest = content.payload_digest
            await self._socket.send_bytes(content.result.packed)
        if message != self._sent_message:
            await self._socket.send_json(message)
        self._sent_message = message | {"history": "update"}


def _parse_request(message: Message) -> dict[str, Any] | None:
    """Return the JSON object in the ASGI `message`, or None if there is none or it is too long."""
    text = message.get("text") or ""
    with suppress(ValueError, RecursionError):
        if len(text) <= MAX_REQUEST_BYTES and isinstance(request := json.loads(text), dict):
            return request
    return None
