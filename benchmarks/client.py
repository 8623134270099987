"""A client for Streamlit's WebSocket protocol, which is far cheaper than a browser."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from http.client import HTTPConnection
from itertools import count
from typing import Any
from urllib.parse import urlsplit

from streamlit.components.v2.bidi_component.main import _make_trigger_id
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.server import Server
from dtrust_ui.server.player_route import TOKEN_HEADER
from dtrust_ui.shell.endpoints import ROUTE_PATH

_event_ids = count(1)


class StreamlitClient:
    """One session on the page with the path `page`."""

    def __init__(self, socket: ClientConnection, page: str, query_string: str) -> None:
        self.socket, self.page, self.query_string = socket, page, query_string
        self.widget_ids: dict[str, str] = {}  # by label or component name
        self.player_options: dict[str, Any] = {}  # as last received
        self.script_hash = ""  # without it, each rerun is a page change
        self.cached_hashes: set[str] = set()  # messages that the server need not resend
        self.texts: list[str] = []  # the Markdown and alerts of the last script run

    async def run_script(self, widget_id: str = "", **value: Any) -> float:
        """Rerun the page, and return the seconds until it finishes.

        `value` holds the `WidgetState` fields of the widget `widget_id`.
        """
        request = BackMsg()
        state = request.rerun_script
        state.page_name, state.query_string = self.page, self.query_string
        state.page_script_hash = self.script_hash
        state.cached_message_hashes.extend(self.cached_hashes)
        if widget_id:
            state.widget_states.widgets.add(id=widget_id, **value)
        start_time, self.texts = time.perf_counter(), []
        await self.socket.send(request.SerializeToString())
        async with asyncio.timeout(60):
            while not self._handle_message(await self.socket.recv(decode=False)):
                pass
        return time.perf_counter() - start_time

    async def send_events(self, *events: dict[str, Any]) -> float:
        """Send `events` as the player does, and return the latency in seconds."""
        numbered = [{"id": next(_event_ids), **event} for event in events]
        return await self.run_script(
            _make_trigger_id(self.widget_ids["player"], "events"),
            json_trigger_value=json.dumps([{"event": "events", "value": numbered}]),
        )

    def _handle_message(self, data: bytes) -> bool:
        """Process one serialised `ForwardMsg`. Return whether the script run has finished."""
        message = ForwardMsg.FromString(data)
        element = message.delta.new_element
        kind = element.WhichOneof("type")
        if kind in ("button", "text_input", "selectbox"):
            self.widget_ids[getattr(element, kind).label] = getattr(element, kind).id
        if kind in ("markdown", "alert"):
            self.texts.append(getattr(element, kind).body)
        if kind == "bidi_component":
            component = element.bidi_component
            self.widget_ids[component.component_name] = component.id
            if component.component_name == "player":
                self.player_options = split_payload(component.bytes)[0]
            if component.component_name == "frontend":
                self.cached_hashes.add(message.hash)
        self.script_hash = message.navigation.page_script_hash or self.script_hash
        if message.HasField("page_info_changed"):
            self.query_string = message.page_info_changed.query_string
        return message.WhichOneof("type") == "script_finished"


def split_payload(data: bytes) -> tuple[dict[str, Any], bytes]:
    """Split `data` into its length-prefixed JSON header and the bytes that follow."""
    header_end = 4 + int.from_bytes(data[:4], "little")
    return json.loads(data[4:header_end]), data[header_end:]


@asynccontextmanager
async def connect_client(
    server: Server, page: str, query_string: str, cookie: str = ""
) -> AsyncIterator[StreamlitClient]:
    """Open a session on `page`, and yield its client after the first script run."""
    url = server.url.replace("http", "ws") + "/_stcore/stream"
    options: Any = {"max_size": None, "compression": None, "proxy": None}
    async with connect(url, additional_headers={"Cookie": cookie}, **options) as socket:
        client = StreamlitClient(socket, page, query_string)
        await client.run_script()
        yield client


def post_player_request(url: str, token: str, request: Any, **headers: str) -> tuple[int, bytes]:
    """Post `request`, bytes or JSON data, to the player's route. Return the status and the body."""
    base_url = urlsplit(url)
    body = request if isinstance(request, bytes) else json.dumps(request)
    with closing(HTTPConnection(base_url.netloc)) as connection:
        path = f"{base_url.path}/{ROUTE_PATH}"
        connection.request("POST", path, body, {TOKEN_HEADER: token, **headers})
        response = connection.getresponse()
        return response.status, response.read()


def fetch_path(server: Server, path: str, cookie: str) -> bytes:
    """Return the body at `path`, which the server may compress. The status must be 200."""
    with closing(HTTPConnection(server.url.removeprefix("http://"))) as connection:
        connection.request("GET", f"/{path}", None, {"Cookie": cookie, "Accept-Encoding": "gzip"})
        response = connection.getresponse()
        assert response.status == 200, f"/{path} has status {response.status}"
        return response.read()


def fetch_room_cookie(server: Server, query_string: str) -> str:
    """Return the cookie that a room sets for `query_string`, or "" if it sets none."""
    connection = HTTPConnection(server.url.removeprefix("http://"))
    connection.request("GET", f"/?{query_string}")
    with connection.getresponse() as response:
        return response.getheader("set-cookie", "").partition(";")[0]
