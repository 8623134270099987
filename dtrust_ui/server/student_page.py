"""A student's Class page: one small document with the player, in place of Streamlit's frontend.

It is the same for all students, and gets all that it shows from server/tab_route.py.
"""

import gzip
from functools import cache
from pathlib import Path

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from dtrust_ui.classroom import room
from dtrust_ui.classroom.game_entry import NICKNAME_PLACEHOLDER
from dtrust_ui.classroom.leaderboard import MAX_NICKNAME_LENGTH
from dtrust_ui.renderers.canvas.bundle import CSS, bundle_script
from dtrust_ui.server.urls import get_base_path
from dtrust_ui.shell.pages import CLASS, PRODUCT_NAME


class StudentPageMiddleware:
    """Answer a student's request for the Class page. It must follow `AuthMiddleware`."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if scope["type"] == "http" and scope["path"] == f"{get_base_path()}/{CLASS.path}":
            request = HTTPConnection(scope)
            if (
                room.active_room
                and room.active_room.get_user_id(request.cookies) != room.TEACHER_ID
            ):
                app = _build_response("gzip" in request.headers.get("accept-encoding", ""))
        await app(scope, receive, send)


@cache
def _build_response(is_compressed: bool) -> HTMLResponse:
    script_path = Path(__file__).with_suffix(".js")
    document = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{CLASS.name} · {PRODUCT_NAME}</title>
<link rel="icon" href="data:,">
<style>{CSS}{script_path.with_suffix(".css").read_text(encoding="utf-8")}</style>
<nav><span id="following" hidden>Following the class</span>
<button id="return" type="button" hidden></button><a href="./">Explore</a></nav>
<main>
<p id="waiting" hidden>You are in. When your teacher opens a lesson or the game, it opens here.</p>
<div id="game" hidden><form id="join"><input name="nickname" aria-label="Nickname" required
 maxlength="{MAX_NICKNAME_LENGTH}" placeholder="{NICKNAME_PLACEHOLDER}" autocomplete="off">
<button>Join</button></form><p id="standing"></p>
<button id="restart" type="button">Start again</button></div>
<div id="player"></div>
</main>
<script type="module">{bundle_script(script_path)}</script>
</html>
""".encode()
    headers = {"Cache-Control": "no-store"}  # the teacher gets another page at this URL
    if is_compressed:
        return HTMLResponse(gzip.compress(document), headers=headers | {"Content-Encoding": "gzip"})
    return HTMLResponse(document, headers=headers)
