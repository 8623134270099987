"""The pages of a room, as a teacher and students see them, without a server."""

import pytest
from streamlit.testing.v1 import AppTest
from test_classroom import QUESTION

from benchmarks.client import split_payload
from dtrust_ui.classroom import current_user, room, updates
from dtrust_ui.classroom.room import TEACHER_ID, Room
from dtrust_ui.paths import APP_DIRECTORY
from dtrust_ui.server.room_route import build_message
from dtrust_ui.shell.hooks import HOOKS


@pytest.fixture
def active_room(monkeypatch):
    monkeypatch.setattr(room, "active_room", Room())
    monkeypatch.setattr(HOOKS, "render_status", updates.render_room_status)
    room.active_room.base_urls = ["http://localhost"]
    return room.active_room


@pytest.fixture
def run_page(active_room, monkeypatch):
    """Return a function that runs a page in a new session of the user `user_id`."""

    def run_as_user(user_id, page, **query_params):
        monkeypatch.setattr(current_user, "get_user_id", lambda: user_id)
        app = AppTest.from_file(APP_DIRECTORY / "dashboard.py", default_timeout=120)
        app.switch_page(f"pages/{page}.py").query_params.update(query_params)
        assert not app.run().exception
        return app

    return run_as_user


def find_component(app, name):
    protos = (element.proto for element in app.get("bidi_component"))
    return next(proto for proto in protos if proto.component_name == name)


def get_player_options(app):
    return split_payload(find_component(app, "player").bytes)[0]


@pytest.mark.parametrize(
    ("user_id", "picks", "has_sliders"),
    [("ann", "5", False), ("ann", "", True), (TEACHER_ID, "5", True)],
)
def test_student_has_no_board_slider_during_a_game(user_id, picks, has_sliders, run_page):
    controls = get_player_options(run_page(user_id, "Beat_the_sampler", picks=picks))["controls"]
    assert any(control["kind"] == "slider" for control in controls) == has_sliders


def test_finisher_without_a_nickname_is_ranked_and_listed(run_page, active_room):
    active_room.leaderboard.record_game("bob", "budget=3", (1, 2, 3), lambda: 100.0)
    app = run_page("ann", "Beat_the_sampler", budget="3", picks="5 200 400")
    assert any("in place 2 of 2 students" in text.value for text in app.markdown)
    app = run_page(TEACHER_ID, "Class", view="Game")
    assert sum(html.proto.body.count(">no nickname<") for html in app.get("html")) == 2


def test_only_the_teacher_opening_a_board_moves_the_class(run_page, active_room):
    game_tab = run_page(TEACHER_ID, "Beat_the_sampler", budget="4")
    run_page(TEACHER_ID, "Beat_the_sampler", budget="3", picks="5")
    game_tab.run()  # as after a reconnection
    run_page("ann", "Beat_the_sampler", budget="5")
    assert active_room.activity.url == "Beat_the_sampler?budget=3"


def test_vote_or_pick_notifies_only_the_teacher(active_room):
    def find_notified_users(change):
        messages = {user: build_message(active_room, user) for user in (TEACHER_ID, "bob")}
        change()
        return [user for user in messages if build_message(active_room, user) != messages[user]]

    polls, leaderboard = active_room.polls, active_room.leaderboard
    for change in (
        lambda: polls.record_vote("ann", QUESTION, "No"),
        lambda: leaderboard.record_game("ann", "", (1,), lambda: None),
    ):
        assert find_notified_users(change) == [TEACHER_ID]
    for change in (
        lambda: polls.reveal_answer(QUESTION),
        lambda: polls.reset_poll(QUESTION),
        lambda: polls.set_hides_answers(False),
        lambda: leaderboard.record_game("ann", "", (1, 2), lambda: 50.0),
        lambda: leaderboard.set_nickname("ann", "Ann"),
        lambda: leaderboard.ban_nickname("Ann"),
    ):
        assert find_notified_users(change) == [TEACHER_ID, "bob"]
    assert find_notified_users(lambda: polls.open_poll(QUESTION)) == []


def test_ending_the_room_replaces_it_and_rejects_its_users(run_page, active_room, monkeypatch):
    active_room.polls.record_vote("ann", QUESTION, "No")
    cookies = {active_room.cookie_name: active_room.sign_user_id(TEACHER_ID)}
    app = run_page(TEACHER_ID, "Class")
    monkeypatch.setattr(current_user, "get_user_id", lambda: room.active_room.get_user_id(cookies))
    assert not app.button(key="button-Delete and end").click().run().exception
    new_room = room.active_room
    assert new_room.code != active_room.code and new_room.polls.list_questions() == []
    assert f"Class?key={new_room.teacher_key}" in find_component(app, "room").json
    assert build_message(active_room, "ann") == {"redirect": "Class"}
    app = run_page(None, "Beat_the_sampler", picks="5")
    assert "has ended" in app.info[0].value and not app.get("bidi_component")[2:]
