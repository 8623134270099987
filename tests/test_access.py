"""Access to labelling jobs: cookies, private links, the owner's token and the origin check."""

import asyncio
import os
import re
import stat
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from starlette.datastructures import Headers
from starlette.requests import HTTPConnection as Request
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from benchmarks.server import serve_directory
from dtrust_core.labelling.store import JobStore
from dtrust_ui.server import urls
from dtrust_ui.server.credentials import load_owner_token

MISSING_JOB_HINT = "Missing a job?"
RELEASED_TOKEN = "ab" * 32


def expect_jobs(page, names):
    page.wait_for_selector("[data-test-script-state=notRunning] [role=combobox]")
    page.get_by_role("combobox", name="Job").click()
    expect(page.get_by_role("option")).to_have_text([*names, "New job"])
    page.keyboard.press("Escape")


def send_request(url, method="GET", **headers):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc)
    connection.request(method, f"{parts.path}?{parts.query}", headers=headers)
    with connection.getresponse() as response:
        connection.close()
        return response


def test_a_job_needs_its_cookie_its_private_link_or_the_owner_token(
    open_page, server, printed_links
):
    creator = open_page("Label")
    creator.get_by_role("button", name="Label handwritten digits").click()
    creator.wait_for_selector("[data-answers]")
    creator.reload()
    expect_jobs(creator, ["1. digits"])
    expect(creator.get_by_text(MISSING_JOB_HINT)).to_have_count(0)

    other_user = open_page(creator.url.removeprefix(f"{server}/"))
    expect_jobs(other_user, [])
    expect(other_user.get_by_text(MISSING_JOB_HINT)).to_be_visible()
    creator.get_by_role("button", name="Private link").click()
    other_user.goto(creator.get_by_role("dialog").locator("code").inner_text())
    other_user.wait_for_selector("[data-answers]")
    expect(other_user).to_have_url(creator.url)

    JobStore().create_job("a lost cookie", "older", builtin_dataset="digits")
    owner = open_page(printed_links[-1].removeprefix(f"{server}/"))
    expect_jobs(owner, ["2. older", "1. digits"])
    assert "token" not in owner.url
    assert "dtrust" not in owner.evaluate("document.cookie")
    assert JobStore().path.with_name("owner_token").read_text().strip() in printed_links[-1]


def test_a_released_cookie_opens_its_jobs_and_becomes_http_only(open_page, server):
    JobStore().create_job(RELEASED_TOKEN, "mine", builtin_dataset="digits")
    JobStore().create_job("someone else", "theirs", builtin_dataset="digits")
    cookie = {"name": "dtrust_visitor", "value": RELEASED_TOKEN, "domain": "localhost", "path": "/"}
    cookie |= {"expires": -1, "httpOnly": False, "secure": False, "sameSite": "Strict"}
    page = open_page("_stcore/health")
    page.context.add_cookies([cookie])
    page.goto(f"{server}/Label")
    expect_jobs(page, ["1. mine"])
    [stored] = [item for item in page.context.cookies() if item["name"] == "dtrust_visitor"]
    assert (stored["value"], stored["httpOnly"]) == (RELEASED_TOKEN, True)


@pytest.mark.parametrize("path", ["Label", "_stcore/health"])
def test_a_navigation_never_replaces_the_cookie(server, path):
    response = send_request(f"{server}/{path}", Accept="text/html")
    assert "dtrust_visitor" not in response.getheader("set-cookie", "")


@pytest.mark.parametrize("token", ["", "0" * 64, "%C3%A9"])
def test_a_wrong_token_sets_no_cookie(server, token):
    response = send_request(f"{server}/Label?token={token}")
    assert (response.status, response.getheader("set-cookie")) == (403, None)


def test_a_page_on_another_port_cannot_connect_or_frame(browser, server, tmp_path):
    (tmp_path / "index.html").write_text(f'<iframe src="{server}/Label"></iframe>')
    connect_script = """(url) => new Promise((resolve) => {
        const socket = new WebSocket(url);
        socket.onopen = socket.onerror = (event) => resolve(event.type);
    })"""
    stream_url = f"{server.replace('http', 'ws')}/_stcore/stream"
    with serve_directory(tmp_path) as other_url, browser.new_page() as page:
        page.goto(f"{server}/_stcore/health")
        assert page.evaluate(connect_script, stream_url) == "open"
        with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
            page.goto(other_url.replace("127.0.0.1", "localhost"))
        assert page.evaluate(connect_script, stream_url) == "error"


@pytest.mark.parametrize(
    ("method", "path"), [("GET", ""), ("GET", "media/a.csv"), ("PUT", "_stcore/upload_file/a/b")]
)
@pytest.mark.parametrize("header", [{"Origin": "http://localhost:1"}, {"Host": "rebound.example"}])
def test_every_route_checks_origin_and_host(server, method, path, header):
    connection = HTTPConnection(urlsplit(server).netloc)
    connection.request(method, f"/{path}", headers=header)
    with connection.getresponse() as response:
        assert response.status == 403
        assert re.search(r"Add it to server\.", response.read().decode())
    connection.close()


def test_the_websocket_works_through_a_tunnel_on_another_port(server):
    async def open_stream(origin):
        target = {"host": "127.0.0.1", "port": urlsplit(server).port, "proxy": None}
        async with connect("ws://localhost:9000/_stcore/stream", origin=origin, **target) as stream:
            return stream.response.status_code

    with ThreadPoolExecutor(1) as executor:  # Playwright owns this thread's event loop
        assert executor.submit(asyncio.run, open_stream("http://localhost:9000")).result() == 101
        with pytest.raises(InvalidStatus):
            executor.submit(asyncio.run, open_stream(server)).result()


PUBLIC_ADDRESS_OPTIONS = {"browser.serverAddress": "lab.example"}
ALLOWED_ORIGIN_OPTIONS = {"server.corsAllowedOrigins": ["https://lab.example:8443/"]}


@pytest.mark.parametrize(
    ("url", "origin", "options", "is_accepted"),
    [
        ("ws://localhost:8501", "http://localhost:8501", {}, True),
        ("ws://[::1]:8501", "http://[::1]:8501", {}, True),
        ("ws://192.0.2.7:8501", None, {}, True),
        ("ws://localhost:8501", "http://localhost:8502", {}, False),
        ("ws://localhost:8501", "http://localhost", {}, False),
        ("ws://localhost:8501", "http://127.0.0.1:8501", {}, False),
        ("ws://localhost:8501", "null", {}, False),
        ("ws://localhost:8501", "http://[", {}, False),
        ("wss://localhost", "http://localhost", {}, False),
        ("ws://lab.example", "https://lab.example", {}, False),
        ("ws://lab.example", "https://lab.example", {"server.allowedHosts": ["*.example"]}, True),
        ("ws://lab.example", "https://lab.example", {"server.enableCORS": False}, True),
        ("ws://lab.example", "https://lab.example", PUBLIC_ADDRESS_OPTIONS, True),
        ("ws://localhost:8501", "https://lab.example", PUBLIC_ADDRESS_OPTIONS, True),
        ("ws://localhost:8501", "https://lab.example:8443", PUBLIC_ADDRESS_OPTIONS, False),
        (
            "ws://lab.example",
            "http://lab.example:81",
            PUBLIC_ADDRESS_OPTIONS | {"browser.serverPort": 81},
            True,
        ),
        (
            "ws://localhost:8501",
            "http://lab.example",
            PUBLIC_ADDRESS_OPTIONS | {"browser.serverPort": 81},
            False,
        ),
        ("ws://lab.example", "https://lab.example:8443", ALLOWED_ORIGIN_OPTIONS, True),
        ("ws://localhost:8501", "https://lab.example:8444", ALLOWED_ORIGIN_OPTIONS, False),
    ],
)
def test_origin_rules(url, origin, options, is_accepted, streamlit_options):
    parts = urlsplit(url)
    headers = Headers({"host": parts.netloc} | ({"origin": origin} if origin else {})).raw
    scope = {"type": "websocket", "scheme": parts.scheme, "path": "/", "headers": headers}
    streamlit_options(options)
    assert (urls.find_origin_error(Request(scope)) is None) == is_accepted


def test_the_owner_token_is_private_and_lasts_until_it_is_exposed(tmp_path):
    path = tmp_path / "data/owner_token"
    token = load_owner_token(path)
    assert load_owner_token(path) == token
    assert token.matches_cookie({token.cookie_name: token.cookie_value})
    assert not token.matches_cookie({}) and token.value not in token.cookie_value
    path.write_bytes(b"")
    assert len(load_owner_token(path).value) == 64
    if os.name == "posix":
        exposed = load_owner_token(path)
        path.chmod(0o644)
        assert load_owner_token(path) != exposed
        assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_an_unwritable_data_directory_gives_a_temporary_token(tmp_path, caplog):
    (tmp_path / "file").touch()
    assert len(load_owner_token(tmp_path / "file/owner_token").value) == 64
    assert "until the server stops" in caplog.text
