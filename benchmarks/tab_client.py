"""A client for the protocol of server/tab_route.py, which is far cheaper than a browser."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from itertools import count
from typing import Any

from websockets.asyncio.client import ClientConnection, connect

from benchmarks.server import Server
from dtrust_ui.server.tab_route import ROUTE_PATH

TIMEOUT_SECONDS = 120
_event_ids = count(1)


class TabClient:
    """One tab. `message` is the last `TabMessage` that it has received."""

    def __init__(self, socket: ClientConnection) -> None:
        self.socket = socket
        self.message: dict[str, Any] = {}
        self.error_count = 0

    @property
    def options(self) -> dict[str, Any]:
        return self.message.get("options") or {}

    @property
    def screen(self) -> dict[str, Any]:
        return self.options.get("screen", {"id": "", "html": ""})

    async def wait_until(self, condition: Callable[[], object]) -> None:
        """Receive messages, and the animations before them, until `condition` holds."""
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while not condition():
                if isinstance(data := await self.socket.recv(), str):
                    self.message = json.loads(data)
                    self.error_count += bool(self.message.get("error"))

    async def send_event(self, event: dict[str, Any]) -> float:
        """Send a `PlayerEvent`, and return the seconds until it is acknowledged."""
        event_id, start_time = next(_event_ids), time.perf_counter()
        await self.socket.send(json.dumps({"events": [{"id": event_id, **event}]}))
        await self.wait_until(lambda: self.options.get("last_event_id") == event_id)
        return time.perf_counter() - start_time

    async def send_action(self, action: str) -> float:
        """Press a lesson's button, such as "next" or "choose_0"."""
        return await self.send_event({"message": {"action": action}})


@asynccontextmanager
async def connect_tab(
    server: Server, page: str, query_string: str, cookie: str = ""
) -> AsyncIterator[TabClient]:
    """Open `page`, which is "Lessons" or "Class", and yield its client after the first message."""
    url = f"{server.url.replace('http', 'ws')}/{ROUTE_PATH}?page={page}"
    options: Any = {"max_size": None, "compression": None, "proxy": None}
    async with connect(url, additional_headers={"Cookie": cookie}, **options) as socket:
        await socket.send(json.dumps({"id": 1, "query": query_string, "session_token": ""}))
        client = TabClient(socket)
        await client.wait_until(lambda: client.message)
        yield client
