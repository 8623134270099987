"""Authentication for every route: pages, uploads, downloads and the WebSocket."""

import logging
from functools import partial
from html import escape

import streamlit as st
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from dtrust_ui.classroom import room
from dtrust_ui.security import is_same_secret
from dtrust_ui.server import credentials
from dtrust_ui.server.urls import find_origin_error, list_allowed_origins, redirect_without
from dtrust_ui.shell.internals.server import HEALTH_ROUTE

DAY_SECONDS = 24 * 3600
OWNER_COOKIE_SECONDS = 30 * DAY_SECONDS
USER_COOKIE_SECONDS = 400 * DAY_SECONDS  # the maximum that browsers accept
SECRET_PARAMS = ("room", "key")
ROOM_COOKIE_SECONDS = DAY_SECONDS
MULTIPART_OVERHEAD_BYTES = 2**16  # allowed for the form encoding of an upload
JOIN_FORM_TEMPLATE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>D-TRUST Lab</title>
<style>
:root {{ color-scheme: light dark; font: 1.15em/1.5 sans-serif }}
form {{ max-width: 20em; margin: 15vh auto; padding: 0 1em }} input, button {{ font: inherit }}
</style>
<form><h1>D-TRUST Lab</h1><p>{message}</p>{hidden_inputs}
<input name="room" aria-label="Room code" size="12" autocapitalize="characters" autocomplete="off"
 autofocus> <button>Join</button></form>
</html>
"""


class AuthMiddleware:
    """Reject other origins, exchange secrets in URLs for cookies, and enforce a room's code."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        request = HTTPConnection(scope)
        if response := _intercept_request(request):
            await response(scope, receive, send)
        else:
            await self.app(scope, receive, partial(_send_with_headers, request, send))


def _intercept_request(request: HTTPConnection) -> ASGIApp | None:
    """Return the response to `request`, or None to pass it to Streamlit."""
    is_websocket = request.scope["type"] == "websocket"
    if error := find_origin_error(request):
        logging.getLogger(__name__).warning("Rejected a request: %s", error)
        return WebSocketClose(1008) if is_websocket else PlainTextResponse(error, 403)
    if "token" in request.query_params and not is_websocket:
        return _exchange_owner_token(request)
    return _intercept_room_request(room.active_room, request) if room.active_room else None


def _exchange_owner_token(request: HTTPConnection) -> Response:
    token = credentials.get_owner_token()
    if not is_same_secret(request.query_params["token"], token.value):
        return PlainTextResponse(
            "The token in this URL is not valid. Use the link that the server printed.", 403
        )
    response = redirect_without(request, ["token"], "Label")
    response.set_cookie(
        token.cookie_name, token.cookie_value, OWNER_COOKIE_SECONDS,
        secure=request.url.is_secure, httponly=True, samesite="strict",
    )  # fmt: skip
    if room.active_room:
        _set_room_cookie(room.active_room, room.TEACHER_ID, request, response)
    return response


async def _send_with_headers(request: HTTPConnection, send: Send, message: Message) -> None:
    if message["type"] == "http.response.start":
        message["headers"] = [*message.get("headers", []), *_build_headers(request)]
    await send(message)


def _build_headers(request: HTTPConnection) -> list[tuple[bytes, bytes]]:
    response = Response(status_code=204)  # a container that has no headers of its own
    # Browsers send the cookies with a frame or subresource of a page on another port too.
    if st.get_option("server.enableCORS"):
        ancestors = " ".join(["'self'", *list_allowed_origins()])
        response.headers["Content-Security-Policy"] = f"frame-ancestors {ancestors}"
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    # The frontend polls this route before it connects. A navigation must not set the cookie: one
    # from another site omits a SameSite=Strict cookie, and a new token would overwrite it.
    is_navigation = "text/html" in request.headers.get("accept", "")
    if request.scope["path"].endswith(HEALTH_ROUTE) and not is_navigation:
        token = credentials.parse_user_token(request.cookies) or credentials.generate_token()
        response.set_cookie(
            credentials.USER_COOKIE, token, USER_COOKIE_SECONDS,
            secure=request.url.is_secure, httponly=True, samesite="strict",
        )  # fmt: skip
    return response.raw_headers


def _intercept_room_request(active_room: room.Room, request: HTTPConnection) -> ASGIApp | None:
    """Return the response to `request`, or None to pass it to Streamlit.

    The code or the key in a URL is exchanged for a cookie, and removed by a redirect.
    """
    user_id, query_params = active_room.get_user_id(request.cookies), request.query_params
    if request.scope["type"] == "websocket":
        return None if user_id else WebSocketClose(1008)
    has_secret = any(name in query_params for name in SECRET_PARAMS)
    user_id = active_room.authenticate(
        query_params.get("room", ""), query_params.get("key", ""), user_id
    )
    if not user_id:
        other_params = [
            (name, value) for name, value in query_params.multi_items() if name not in SECRET_PARAMS
        ]
        return _build_join_form(other_params, is_retry=has_secret)
    if has_secret:
        response = redirect_without(request, SECRET_PARAMS, "Class")
        _set_room_cookie(active_room, user_id, request, response)
        return response
    if user_id != room.TEACHER_ID and _is_too_large(request):
        return PlainTextResponse("That file is too large for this room.", 413)
    return None


def _set_room_cookie(
    active_room: room.Room, user_id: str, request: HTTPConnection, response: Response
) -> None:
    """Set the room's signed cookie for `user_id` on `response`."""
    response.set_cookie(
        active_room.cookie_name,
        active_room.sign_user_id(user_id),
        ROOM_COOKIE_SECONDS,
        secure=request.url.is_secure,
        httponly=True,
    )


def _is_too_large(request: HTTPConnection) -> bool:
    """Return whether the body exceeds a student's upload limit, or has no declared length."""
    content_length = int(request.headers.get("content-length", 0))
    is_chunked = "transfer-encoding" in request.headers
    return (
        is_chunked
        or content_length > room.build_student_quota().file_bytes + MULTIPART_OVERHEAD_BYTES
    )


def _build_join_form(query_params: list[tuple[str, str]], is_retry: bool) -> Response:
    """Return the form that asks for the code. It resubmits `query_params` with it."""
    message = "Type the room's code, which is on your teacher's screen."
    if is_retry:
        message = f"That is not this room's code: each room has a new one. {message}"
    hidden_inputs = "".join(
        f'<input type="hidden" name="{escape(name)}" value="{escape(value)}">'
        for name, value in query_params
    )
    return HTMLResponse(
        JOIN_FORM_TEMPLATE.format(message=message, hidden_inputs=hidden_inputs),
        403,
        {"Cache-Control": "no-store"},
    )
