"""Tabs on a lesson and on a student's Class page, without a server or a browser."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from dtrust_core.quota import RoomBusyError
from dtrust_ui.classroom import room
from dtrust_ui.classroom.room import TEACHER_ID, Activity, Room
from dtrust_ui.demos.game.demo import Board
from dtrust_ui.paths import LESSONS_VARIABLE
from dtrust_ui.server import student_tab
from dtrust_ui.server.student_tab import StudentTab
from dtrust_ui.server.tab import Tab

LESSON = "lesson=90-test-figures"
BOARD = Board("budget=3")
event_ids = count(1)


class Browser:
    """Drives a tab, and keeps its last message."""

    def __init__(self, run, user_id, query):
        cookies = {room.active_room.cookie_name: room.active_room.sign_user_id(user_id)}
        self._run, self.tab = run, (Tab if user_id == TEACHER_ID else StudentTab)(cookies)
        self.open(query)

    def send(self, request):
        self._run(self.tab.handle_request(request))
        self.message = self.tab.build_message()
        return self

    def refresh(self):
        self._run(self.tab.refresh())
        self.message = self.tab.build_message()
        return self

    def open(self, query):
        return self.send({"id": 1, "query": query, "session_token": ""})

    def send_events(self, *events):
        return self.send({"events": [{"id": next(event_ids), **event} for event in events]})

    def press(self, *actions):
        return self.send_events(*({"message": {"action": action}} for action in actions))

    def pick(self, pool_index):
        xy = BOARD.data.X[BOARD.data.pool[pool_index]].tolist()
        return self.send_events({"gesture": {"path": [xy], "view_width": 10}})

    @property
    def url(self):
        return self.message["url"]

    @property
    def html(self):
        return self.message["options"]["screen"]["html"]


@pytest.fixture
def open_tab(monkeypatch):
    """Return a function that opens a tab in a new room. Playwright may own this thread's loop."""
    monkeypatch.setenv(LESSONS_VARIABLE, str(Path(__file__).parent / "lessons"))
    monkeypatch.setattr(room, "active_room", Room())
    monkeypatch.setattr(Tab, "_prefetch", lambda tab: None)
    room.active_room.base_urls = ["http://localhost"]
    runner = asyncio.Runner()
    with ThreadPoolExecutor(1) as executor:

        def run(coroutine):
            return executor.submit(runner.run, coroutine).result()

        yield lambda user_id, query="": Browser(run, user_id, query)
        executor.submit(runner.close).result()


def open_board():
    room.active_room.set_activity(Activity("The game", f"Beat_the_sampler?{BOARD.name}"))


def test_student_follows_until_they_leave_and_a_reload_keeps_either(open_tab):
    ann = open_tab("ann")
    assert (ann.url, ann.message["options"]) == ("Class", None)
    teacher = open_tab(TEACHER_ID, LESSON)
    assert ann.refresh().url == f"Class?{LESSON}&stop=1"
    ann.send_events({"values": {"length_scale": "2"}})
    teacher.press("next")
    assert "build=1" in ann.refresh().url and "length_scale=2" in ann.url
    assert ann.message["history"] == "replace"

    following_query = ann.url.partition("?")[2]
    assert ann.press("next").url == f"Class?{LESSON}&stop=2&follow=no"
    assert ann.message["history"] == "push" and not ann.message["status"]["is_following"]
    teacher.open(f"{LESSON}&stop=4")
    assert ann.refresh().url == open_tab("ann", ann.url.partition("?")[2]).url
    assert "stop=2" in ann.url
    assert open_tab("ann", following_query).url == ann.open("").url == f"Class?{LESSON}&stop=4"
    open_board()
    assert ann.refresh().url == f"Class?{BOARD.name}"


def test_only_the_teacher_opening_a_slide_moves_the_class(open_tab):
    teacher = open_tab(TEACHER_ID, f"{LESSON}&stop=2")
    open_tab("ann").press("choose_0", "next")
    assert room.active_room.activity == ("Test figures, question 2", f"Lessons?{LESSON}&stop=2")
    open_board()
    assert "More: <b>1</b>" in teacher.refresh().html
    assert room.active_room.activity.title == "The game"


def test_slide_is_built_once_for_each_distinct_vote(open_tab, monkeypatch):
    def count_build():
        builds.append(None)
        return build_slide_content()

    builds, build_slide_content = [], student_tab.build_slide_content
    monkeypatch.setattr(student_tab, "build_slide_content", count_build)
    teacher = open_tab(TEACHER_ID, f"{LESSON}&stop=2")
    students = [open_tab(f"student{index}") for index in range(12)]
    assert len(builds) == 1
    for index, student in enumerate(students[:10]):
        assert "Your vote is in" in student.press(f"choose_{index % 2}").html
    # A link with another student's guess is no vote.
    assert "Your vote is in" not in students[10].open(f"{LESSON}&stop=2&guess=1").html
    teacher.press("next")
    builds.clear()
    verdicts = ["In fact: Less", "Right: Less"] * 5 + ["Answer: Less"] * 2
    assert all(text in each.refresh().html for text, each in zip(verdicts, students, strict=True))
    assert len(builds) == 4
    assert len({student.message["options"]["token"] for student in students}) == 12


def test_verdict_follows_the_recorded_vote_and_not_the_url(open_tab):
    open_tab(TEACHER_ID, f"{LESSON}&stop=2")
    polls, ann = room.active_room.polls, open_tab("ann").press("choose_1")
    [question] = polls.list_questions()
    assert "You can change it" in ann.html and "It fell" not in ann.html
    polls.set_hides_answers(False)
    assert "Right: Less" in ann.refresh().html
    polls.set_hides_answers(True)
    assert "Your vote is in, and final" in ann.refresh().html
    polls.reset_poll(question)
    assert "Your vote is in" not in ann.refresh().html
    polls.reveal_answer(question)
    assert "Answer: Less" in ann.refresh().html


def test_game_survives_another_activity_and_its_standing_stays_current(open_tab):
    open_board()
    ann, bob = open_tab("ann").pick(5), open_tab("bob")
    open_tab(TEACHER_ID, LESSON)
    assert "lesson=" in ann.refresh().url
    open_board()
    assert bob.refresh().url == "Class?budget=3"
    assert ann.refresh().url == "Class?budget=3&picks=5"
    assert [control["key"] for control in ann.message["options"]["controls"]] == ["rival"]
    assert "place 1 of 1 student" in ann.pick(200).pick(400).message["status"]["standing"]
    room.active_room.leaderboard.record_game("bob", BOARD.name, (1, 2, 3), lambda: 100.0)
    assert "place 2 of 2 students" in ann.refresh().message["status"]["standing"]
    assert "taken" in ann.send({"nickname": "margin"}).message["error"]
    assert ann.send({"nickname": "Ann"}).message["status"]["standing"].startswith("Ann · ")
    assert ann.open("").pick(7).message["status"]["can_restart"]
    assert room.active_room.leaderboard.get_entry("ann", BOARD.name).picks == (5, 200, 400)


def test_pick_in_a_busy_room_is_kept_and_retried(open_tab, monkeypatch):
    def refuse(*arguments, **options):
        raise RoomBusyError("wait")

    open_board()
    ann = open_tab("ann")
    with monkeypatch.context() as patch:
        patch.setattr("dtrust_ui.classroom.game_entry.build_player_content", refuse)
        assert ann.pick(5).message["error"] == "Wait" and ann.tab.must_retry
    assert ann.refresh().message["options"]["cue"] == "after 5"
    assert not ann.message["error"] and not ann.tab.must_retry


def test_repeated_event_is_applied_once(open_tab):
    teacher = open_tab(TEACHER_ID, LESSON)
    request = {"events": [{"id": next(event_ids), "message": {"action": "next"}}]}
    assert teacher.send(request).send(request).url == f"Lessons?{LESSON}&stop=1&build=1"


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({"events": [{"id": 10**15, "values": {"length_scale": "x"}}]}, "cannot be 'x'"),
        ({"events": [3]}, "Id must be of type int"),
        ({"id": 2, "query": f"{LESSON}&colour=red", "session_token": ""}, "'colour' is not a"),
        ({"id": 2, "query": f"{LESSON}&stop=99", "session_token": ""}, "'stop' cannot be '99'"),
        ({"id": 2, "query": "lesson=nothing", "session_token": ""}, "cannot be 'nothing'"),
    ],
)
def test_invalid_request_gets_a_message(request_, expected, open_tab):
    assert expected in open_tab(TEACHER_ID, LESSON).send(request_).message["error"]


def test_ended_room_sends_its_tabs_to_the_join_form(open_tab):
    ann = open_tab("ann")
    room.replace_room(room.active_room)
    assert ann.refresh().message["redirect"] == "Class"
    open_board()
    ann.open("budget=3&picks=5")
    assert room.active_room.leaderboard.list_boards() == []
