"""Start servers on a free local port, for benchmarks and browser tests."""

import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, NamedTuple

ROOT = Path(__file__).parent.parent
STARTUP_TIMEOUT_SECONDS = 120
STREAMLIT_COMMAND = (sys.executable, "-m", "streamlit", "run")
DTRUST_COMMAND = (sys.executable, "-m", "dtrust_ui.cli")


class Server(NamedTuple):
    url: str
    process: subprocess.Popen[bytes]


class RoomServer(NamedTuple):
    server: Server
    code: str  # admits students
    key: str  # authenticates the teacher


@contextmanager
def start_dashboard(
    command: Sequence[str] = (*STREAMLIT_COMMAND, "dashboard.py"),
    directory: Path = ROOT,
    port: int = 0,
    output: Any = subprocess.DEVNULL,
    environment: Mapping[str, str] | None = None,
) -> Iterator[Server]:
    """Run `command` in `directory` until exit. `port` 0 picks a free one; `output` gets stdout."""
    port = port or find_free_port()
    options = [f"--server.port={port}", "--server.headless=true"]
    with subprocess.Popen(
        [*command, *options], cwd=directory, stdout=output, env=environment
    ) as process:
        try:
            wait_for_port(port, process)
            yield Server(f"http://localhost:{port}", process)
        finally:
            process.kill()


@contextmanager
def capture_links(command: Sequence[str], **options: Any) -> Iterator[tuple[Server, list[str]]]:
    """Start `command` with `start_dashboard`'s `options`. Yield the server and printed URLs."""
    with TemporaryDirectory() as directory:
        log_path = Path(directory, "stdout")
        with (
            log_path.open("w") as output,
            start_dashboard(command, output=output, **options) as server,
        ):
            _wait_until(lambda: re.search(r"token=\w+\n", log_path.read_text()), server.process)
            yield server, re.findall(r"https?://\S+", log_path.read_text())


@contextmanager
def start_room(*options: str, dtrust: Sequence[str] = DTRUST_COMMAND) -> Iterator[RoomServer]:
    """Run a new room with `options` on the loopback interface. `dtrust` is the command."""
    command = [*dtrust, "--room", "--server.address=127.0.0.1", *options]
    with (
        TemporaryDirectory() as data_directory,
        capture_links(command, environment=os.environ | {"DTRUST_DATA_DIR": data_directory}) as (
            server,
            links,
        ),
    ):
        secrets = dict(re.findall(r"(room|key)=(\S+)", " ".join(links)))
        yield RoomServer(server, secrets["room"], secrets["key"])


@contextmanager
def serve_directory(directory: Path) -> Iterator[str]:
    """Serve the static files in `directory` over HTTP, and yield the base URL."""

    class SilentHandler(SimpleHTTPRequestHandler):
        def log_message(self, *_: Any) -> None:
            pass

    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SilentHandler, directory=str(directory))
    ) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for_port(port: int, process: subprocess.Popen[bytes]) -> None:
    """Wait until `port` accepts connections. Raise if `process` exits first, or on timeout."""

    def is_listening() -> bool:
        with socket.socket() as connection:
            return connection.connect_ex(("127.0.0.1", port)) == 0

    _wait_until(is_listening, process)


def _wait_until(condition: Callable[[], object], process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if condition():
            return
        time.sleep(0.02)
    raise RuntimeError(f"the server did not start: {process.args!r}")
