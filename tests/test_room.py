"""`dtrust --room`, over loopback: a teacher's browser, students' browsers and thirty clients."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from functools import partial
from http.client import HTTPConnection
from urllib.parse import parse_qsl

import pandas as pd
import pytest
from devices import record_clicks
from launcher import LAUNCHER_COMMAND
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from benchmarks.browser import click_button, expect_new_run, get_screen_position
from benchmarks.client import connect_client, fetch_room_cookie, post_player_request
from benchmarks.server import start_room
from benchmarks.tab_client import connect_tab
from dtrust_core import STRATEGIES, SVM, ActiveLearner
from dtrust_core.scenes import make_scene
from dtrust_ui.server.tab_route import MAX_TABS_PER_STUDENT

NICKNAMES = [
    "<img src=x>",
    "=1+1",
    "**b** :smile:",
    *(f"student {index}" for index in range(3, 30)),
]

WEBSOCKET_HEADERS = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


@pytest.fixture(scope="module")
def room(browser):
    with start_room(dtrust=[*LAUNCHER_COMMAND, "dtrust_ui.cli"]) as room_server:
        yield room_server


@pytest.fixture
def teacher(open_page, room):
    return open_page(f"Class?key={room.key}", room.server.url)


def run_concurrently(*coroutines):
    """Return the results of `coroutines`, run in a thread: Playwright owns this one's loop."""

    async def gather():
        return await asyncio.gather(*coroutines)

    with ThreadPoolExecutor(1) as executor:
        return executor.submit(asyncio.run, gather()).result()


async def fetch_page_text(room, path, query_string, cookie):
    async with connect_client(room.server, path, query_string, cookie) as client:
        return " ".join(client.texts)


def fetch_student_cookie(room):
    return fetch_room_cookie(room.server, f"room={room.code}")


def download_csv(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return pd.read_csv(download.value.path(), keep_default_na=False)


def get_status(room, method, path, **headers):
    connection = HTTPConnection(room.server.url.removeprefix("http://"))
    connection.request(method, path, headers=headers)
    return connection.getresponse().status


def test_requests_without_the_code_are_rejected(room):
    assert fetch_room_cookie(room.server, "room=WRONG&key=wrong") == ""
    for method, path in [("GET", "/"), ("GET", "/Class"), ("PUT", "/_stcore/upload_file/a/b")]:
        assert get_status(room, method, path) == 403
    with pytest.raises(InvalidStatus):
        run_concurrently(fetch_page_text(room, "D-TRUST", f"room={room.code}", ""))
    for path in ("/api/room", "/api/tab"):
        assert get_status(room, "GET", path, **WEBSOCKET_HEADERS) == 403
    large_upload_headers = {"Cookie": fetch_student_cookie(room), "Content-Length": str(3 * 2**20)}
    assert get_status(room, "PUT", "/_stcore/upload_file/a/b", **large_upload_headers) == 413


def test_student_does_not_get_the_teacher_view(room):
    student_text, teacher_text = run_concurrently(
        fetch_page_text(room, "Class", "view=Join", fetch_student_cookie(room)),
        fetch_page_text(room, "Class", "", fetch_room_cookie(room.server, f"key={room.key}")),
    )
    assert "end the room" not in student_text and room.key not in student_text
    assert "end the room" in teacher_text


def test_student_with_too_many_tabs_is_told_to_close_one(room):
    async def open_tabs(cookie):
        async with AsyncExitStack() as stack:
            for _ in range(MAX_TABS_PER_STUDENT + 1):
                await stack.enter_async_context(connect_tab(room.server, "Class", "", cookie))

    with pytest.raises(ConnectionClosed, match="Close one of your other tabs"):
        run_concurrently(open_tabs(fetch_student_cookie(room)))


def test_join_form_keeps_the_url_and_a_copied_link_has_the_code(open_page, room):
    page = open_page("D-TRUST?C=100", room.server.url)
    page.get_by_label("Room code").fill(room.code.lower())
    click_button(page, "Join")
    expect(page.locator("[data-key=C] .dt-value")).to_have_text("100")
    click_button(page, "Copy link")
    assert f"/D-TRUST?room={room.code}&C=100" in page.get_by_label("Link", exact=True).input_value()


def test_link_and_download_over_the_quota_give_an_error(room):
    query_string = (
        "chart=phases&repair_ranking=true&classes=6&majority=1000&budget=300"  # 60 long runs
    )
    texts = run_concurrently(
        *(
            fetch_page_text(room, "D-TRUST", query_string, fetch_student_cookie(room))
            for _ in range(2)
        )
    )
    assert all("seconds of computing" in text for text in texts)

    async def post_as_student_and_without_the_code():
        cookie, values = fetch_student_cookie(room), dict(parse_qsl(query_string))
        request = {"file": "run.csv", "step": 0, "events": [{"values": values}]}
        async with connect_client(room.server, "D-TRUST", "budget=1", cookie) as client:
            post = partial(
                post_player_request, room.server.url, client.player_options["token"], request
            )
            return post(Cookie=cookie), post()

    [((status, body), (status_without_code, _))] = run_concurrently(
        post_as_student_and_without_the_code()
    )
    assert (status, b"seconds of computing" in body, status_without_code) == (400, True, 403)


def test_thirty_students_vote_and_the_teacher_reveals_the_answer(teacher, open_page, room):
    expect(teacher.locator(".class-join")).to_contain_text(room.code)
    expect(teacher.locator(".class-join")).to_contain_text("//127.0.0.1:")  # the bound address
    assert room.key not in teacher.url
    phone = open_page(
        f"Class?room={room.code}", room.server.url, viewport={"width": 390, "height": 800}
    )
    query_string = "lesson=90-test-figures&stop=2"
    teacher.goto(f"{room.server.url}/Lessons?{query_string}")
    click_button(phone, "More")
    expect(phone.get_by_text("Your vote is in")).to_be_visible()
    with phone.expect_navigation():
        click_button(phone, "The same")
    phone.go_back()

    async def submit_vote(choice_index, cookie):
        arguments = room.server, "Class", "", cookie
        async with connect_tab(*arguments) as client, connect_tab(*arguments) as second_tab:
            for index in (2, choice_index):
                await client.send_action(f"choose_{index}")
            await second_tab.wait_until(lambda: second_tab.screen["html"] == client.screen["html"])
            return client.screen["html"]

    texts = run_concurrently(
        *(submit_vote(int(index < 20), fetch_student_cookie(room)) for index in range(30))
    )
    assert not any("It fell" in text for text in texts)
    expect(teacher.locator(".dt-votes")).to_have_text(["More: 10", "Less: 20", "The same: 1"])
    click_button(teacher, "Reveal the answer")
    expect(phone.locator(".dt-verdict")).to_have_text("In fact: Less.")
    # It also reaches a student who has not voted, and whose vote then does not count.
    assert "Answer: Less" in run_concurrently(submit_vote(1, fetch_student_cookie(room)))[0]
    results_page = teacher.context.new_page()
    results_page.goto(f"{room.server.url}/Class?view=Questions")
    assert download_csv(results_page, "Answers (CSV)").votes.tolist() == [10, 20, 1]
    click_button(teacher, "Clear the votes and ask again")
    expect(teacher.get_by_text("Less: 0")).to_be_visible()
    expect(phone.get_by_role("button", name="More")).to_be_visible()
    expect(phone.get_by_text("Your vote is in")).to_have_count(0)
    teacher.go_back()  # to the explanation's URL, which must not reveal the answer
    assert "It fell" not in run_concurrently(submit_vote(1, fetch_student_cookie(room)))[0]
    expect(teacher.get_by_text("Less: 1")).to_be_visible()
    click_button(results_page, "Reveal the answer")
    get_clicks = record_clicks(results_page)
    results_page.get_by_role("button", name="Clear the votes").hover()
    results_page.mouse.down(click_count=2)  # the second half of a double click
    results_page.mouse.up(click_count=2)
    assert get_clicks() == []


def test_student_follows_the_teacher_until_they_leave(open_page, room):
    def expect_slide(slide):
        expect(phone.locator(".dt-screen")).to_have_attribute(
            "data-slide", f"90-test-figures {slide}"
        )

    async def open_as_teacher(query_string):
        async with connect_tab(room.server, "Lessons", query_string, teacher_cookie):
            pass

    teacher_cookie = fetch_room_cookie(room.server, f"key={room.key}")
    run_concurrently(open_as_teacher("lesson=90-test-figures&build=1"))
    phone = open_page(f"Class?room={room.code}", room.server.url, {"width": 390, "height": 800})
    expect_slide("1 1")
    click_button(phone, "Next")
    expect(phone.get_by_text("Back to the class: Test figures, screen 1")).to_be_visible()
    run_concurrently(open_as_teacher("lesson=90-test-figures&stop=4"))
    click_button(phone, "Back to the class: Test figures, screen 4")
    expect_slide("4 0")
    run_concurrently(fetch_page_text(room, "Beat_the_sampler", "budget=3&seed=8", teacher_cookie))
    expect(phone.locator(".dt-caption")).to_contain_text("3 labels left")
    expect(phone.get_by_text("Following the class")).to_be_visible()
    phone.mouse.click(*get_screen_position(phone, 1, 0.5))
    phone.get_by_label("Nickname").fill("<b>Bo")
    click_button(phone, "Join")
    expect(phone.get_by_text("<b>Bo · Your first game")).to_be_visible()
    phone.get_by_role("link", name="Explore").click()
    phone.get_by_role("link", name="Back to the class: The game").click()
    expect(phone.locator(".dt-caption")).to_contain_text("2 labels left")


def test_thirty_students_play_and_the_teacher_sees_the_leaderboard(teacher, room):
    data = make_scene(seed=7)
    games = [(1 + index, 200 + index, 400 + index) for index in range(30)]

    def compute_score(picks):
        learner = ActiveLearner(data.X[data.pool], svm=SVM(length_scale=1.2))
        initial_indices, is_correct = list(data.pool.searchsorted(data.initial)), []
        for indices in (initial_indices, *([pick] for pick in picks)):
            learner.teach(indices, data.y[data.pool][indices])
            is_correct.append(learner.predict(data.X[data.test]) == data.y[data.test])
        return round(100 * sum(is_correct).mean() / 4, 1)

    async def play_game(cookie, nickname, picks):
        async with connect_tab(room.server, "Class", "", cookie) as client:
            await client.socket.send(json.dumps({"nickname": nickname}))
            for pick in picks:
                gesture = {"path": [data.X[data.pool[pick]].tolist()], "view_width": 10}
                await client.send_event({"gesture": gesture})
        async with connect_tab(room.server, "Class", "budget=3&seed=7&picks=550+570+590", cookie):
            pass  # a second game, which must not count

    teacher_cookie = fetch_room_cookie(room.server, f"key={room.key}")
    run_concurrently(fetch_page_text(room, "Beat_the_sampler", "budget=3&seed=7", teacher_cookie))
    run_concurrently(
        *(
            play_game(fetch_student_cookie(room), *game)
            for game in zip(NICKNAMES, games, strict=True)
        )
    )
    click_button(teacher, "Game")
    nickname_cells = teacher.locator(".class-leaderboard [data-kind=''] bdi")
    expect(nickname_cells).to_have_count(30)
    assert sorted(nickname_cells.all_inner_texts()) == sorted(NICKNAMES)
    expect(teacher.locator(".class-leaderboard [data-kind=strategy]")).to_have_count(
        len(STRATEGIES)
    )
    expect(teacher.locator(".dt-caption")).to_contain_text("30 students made 90 picks")
    exported_scores = (
        download_csv(teacher, "Games (CSV)").set_index("nickname")["mean test accuracy"].to_dict()
    )
    escaped_names = [f"'{name}" if name == "=1+1" else name for name in NICKNAMES]
    assert exported_scores == pytest.approx(
        dict(zip(escaped_names, map(compute_score, games), strict=True)), abs=0.11
    )

    click_button(teacher, "Remove a nickname")
    teacher.get_by_role("combobox", name="Nickname").click()
    teacher.get_by_role("option", name="=1+1").click()
    click_button(teacher, "Remove")
    expect(nickname_cells).to_have_count(29)


def test_first_game_cannot_be_restarted(open_page, room):
    page = open_page(f"Beat_the_sampler?room={room.code}&budget=3&seed=9", room.server.url)
    for point in ((-1, 0.5), (1, 0.5)):
        with expect_new_run(page):
            page.mouse.click(*get_screen_position(page, *point))
    page.get_by_role("button", name="Start again").click()
    expect(page.get_by_text("finish this one first")).to_be_visible()
    expect(page.locator(".dt-caption")).to_contain_text("1 label left")
    page.mouse.click(*get_screen_position(page, 0, -1))
    expect(page.get_by_text("Your entry on this board has")).to_be_visible()
    page.get_by_label("Nickname").fill("*Zoë*")
    click_button(page, "Join")
    expect(page.get_by_text("*Zoë* · Your entry")).to_contain_text("place 1 of 1 student")
    query_string = "budget=3&seed=9&picks=5+200+400"
    run_concurrently(
        fetch_page_text(room, "Beat_the_sampler", query_string, fetch_student_cookie(room))
    )
    expect(page.get_by_text("of 2 students")).to_be_visible()
    page.get_by_role("button", name="Start again").click()
    expect(page.locator(".dt-caption")).to_contain_text("3 labels left")
