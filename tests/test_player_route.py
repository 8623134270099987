"""The HTTP route for previews and downloads: its results, its validation and its access rules."""

import json

from playwright.sync_api import expect
from test_room import run_concurrently
from test_your_data_browser import build_markup_csv, upload_csv

from benchmarks.browser import get_slider, wait_for_player
from benchmarks.client import connect_client, post_player_request
from benchmarks.server import Server
from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.demos.common.base import BuildOptions
from dtrust_ui.demos.margins.demo import MARGINS
from dtrust_ui.server.player_route import MAX_REQUEST_BYTES, TOKEN_HEADER

PREVIEW = {"events": [], "step": 3, "include_point_values": False, "include_details": True}
DRAG = {"key": "labelled", "point_index": 4, "xy": [0.5, -1.25]}


def fetch_token(url, page, query_string="", cookie=""):
    """Return the token of a new session, which outlives its connection."""

    async def connect():
        async with connect_client(Server(url, None), page, query_string, cookie) as client:
            return client.player_options["token"]

    return run_concurrently(connect())[0]


def test_preview_and_download_apply_the_events_in_order(server):
    token = fetch_token(server, "Margins", "data=Moons&edits=-2")
    request = {**PREVIEW, "events": [{"drag": DRAG}, {"values": {"length_scale": "0.7"}}]}
    changes = {"data": "moons", "edits": "-2 4:0.50,-1.25", "length_scale": 0.7}
    values = resolve_values(MARGINS.form, changes)
    expected = MARGINS.build(values, BuildOptions(step=3)).packed
    assert post_player_request(server, token, request) == (200, expected)
    expected = MARGINS.build(values).script.encode()
    assert post_player_request(server, token, {**request, "file": "run.py"}) == (200, expected)


def test_invalid_requests_are_rejected_with_their_cause(server):
    token = fetch_token(server, "Margins")
    invalid_events = {
        "'length_scale' cannot be '1e9'": {"values": {"length_scale": "1e9"}},
        "no setting 'budget'": {"values": {"budget": "5"}},
        "your data is gone": {"values": {"data": "Your data"}},
        "values must be of type dict": {"values": []},
        "xy must hold numbers": {"drag": {**DRAG, "xy": [float("nan"), 0]}},
        "point_index must be at least 0": {"drag": {**DRAG, "point_index": -1}},
        "path must be [x, y]": {"gesture": {"path": [], "view_width": 1}},
        "an event must have": 7,
    }
    invalid_requests = {
        "must be JSON": b"{",
        "must be a JSON object": [],
        "step must be from 0": {**PREVIEW, "step": -1},
        "step must be of type int": {**PREVIEW, "step": "3"},
        "events must hold at most": {**PREVIEW, "events": [{"values": {}}] * 500},
        **{message: {**PREVIEW, "events": [event]} for message, event in invalid_events.items()},
    }
    for expected_message, request in invalid_requests.items():
        status, body = post_player_request(server, token, request)
        assert (status, expected_message in body.decode()) == (400, True), body
    assert post_player_request(server, token, b" " * (MAX_REQUEST_BYTES + 1))[0] == 413
    assert post_player_request(server, token, PREVIEW, Origin="http://localhost:1")[0] == 403
    assert post_player_request(server, "", PREVIEW)[0] == 404
    assert post_player_request(server, token, PREVIEW)[0] == 200


def test_another_user_cannot_fetch_a_users_data(open_page, server):
    page = open_page("Your_data")
    upload_csv(page, build_markup_csv())
    wait_for_player(page)
    page.get_by_role("button", name="Margins", exact=True).click()
    with page.expect_response("**/api/player") as response:
        get_slider(page, "length_scale").press("ArrowRight")
    token = response.value.request.header_value(TOKEN_HEADER)
    request = json.loads(response.value.request.post_data)
    cookie = "; ".join(f"{item['name']}={item['value']}" for item in page.context.cookies())
    assert post_player_request(server, token, request, Cookie=cookie)[0] == 200

    other_cookie = f"dtrust_visitor={'a' * 64}"
    assert post_player_request(server, token, request, Cookie=other_cookie)[0] == 404
    assert post_player_request(server, token, request)[0] == 404
    other_token = fetch_token(server, "Margins", cookie=other_cookie)
    request["events"].insert(0, {"values": {"data": "Your data"}})
    status, body = post_player_request(server, other_token, request, Cookie=other_cookie)
    assert (status, b"your data is gone" in body) == (400, True)

    page.get_by_role("link", name="Lessons", exact=True).click()
    expect(page.get_by_role("heading", name="Lessons")).to_be_visible()
    assert post_player_request(server, token, PREVIEW, Cookie=cookie)[0] == 404


def test_each_event_is_applied_once_however_often_it_is_sent(server):
    clicks = [
        {"id": index, "gesture": {"path": [[index, 9]], "view_width": 10}} for index in (1, 2, 3)
    ]

    async def send_clicks():
        async with connect_client(Server(server, None), "Margins", "") as client:
            for count in (1, 3, 2):
                await client.send_events(*clicks[:count])
            return client.query_string, client.player_options["last_event_id"]

    expected_query = "edits=1.00%2C9.00%2C0+2.00%2C9.00%2C0+3.00%2C9.00%2C0"
    assert run_concurrently(send_clicks()) == [(expected_query, 3)]
