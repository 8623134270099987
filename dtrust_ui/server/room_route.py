"""The WebSocket that tells a Streamlit page when the room has changed.

Unlike an open HTTP response, it is outside a browser's limit of six connections to a server.
"""

import asyncio
from contextlib import suppress

from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from dtrust_ui.classroom import room
from dtrust_ui.classroom.changes import STUDENT_TOPICS
from dtrust_ui.server.room_changes import subscribe
from dtrust_ui.server.urls import get_base_path
from dtrust_ui.shell.pages import CLASS

ROUTE_PATH = "api/room"


def build_room_route() -> WebSocketRoute:
    """Return the route. `AuthMiddleware` guards it like every other."""
    return WebSocketRoute(f"{get_base_path()}/{ROUTE_PATH}", _serve_connection)


def build_message(active_room: room.Room, user_id: str | None) -> dict[str, object]:
    """Return what room.js needs for `user_id`. A vote or a pick does not change a student's."""
    times, activity = active_room.change_times, active_room.activity
    if user_id == room.TEACHER_ID:
        return {"activity_title": None, "changed_at": times.copy()}
    if active_room is not room.active_room:
        return {"redirect": CLASS.path}  # to the form that asks for the next room's code
    return {
        "activity_title": activity and activity.title,
        "changed_at": {topic: times.get(topic, 0) for topic in STUDENT_TOPICS},
    }


async def _serve_connection(socket: WebSocket) -> None:
    if not (active_room := room.active_room):
        await socket.close()
        return
    await socket.accept()
    async with asyncio.TaskGroup() as tasks:
        sender = tasks.create_task(_send_messages(socket, active_room))
        await socket.receive()  # a browser sends nothing, so this is the disconnection
        sender.cancel()


async def _send_messages(socket: WebSocket, active_room: room.Room) -> None:
    user_id, previous_message = active_room.get_user_id(socket.cookies), None
    with subscribe(user_id) as change, suppress(WebSocketDisconnect):
        while True:
            if (message := build_message(active_room, user_id)) != previous_message:
                await socket.send_json(previous_message := message)
            await change.wait()
            change.clear()
