"""A room's file: its stored format, its permissions and lock, and when it is written."""

import asyncio
import json
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from test_classroom import QUESTION

from dtrust_core import InputError
from dtrust_ui.classroom import room, room_store
from dtrust_ui.classroom.room import Room
from dtrust_ui.classroom.room_store import RoomStore
from dtrust_ui.server import lifespan

FORMAT_1_SCRIPT = (Path(__file__).parent / "room_format_1/room.sql").read_text("utf-8")
ANN_COOKIE = "ann.0d1f12b8196c52b0db44a5429c83230230c04b5adef6fa56f9cf70c5f0443242"


def write_database(directory, script):
    with closing(sqlite3.connect(directory / "room-1.sqlite")) as db:
        db.executescript(script)
    return directory / "room-1.sqlite"


def load_room(directory):
    with closing(RoomStore(directory)) as store:
        return store.load_room()


def test_format_1_opens_whole_and_is_saved_unchanged(tmp_path):
    write_database(tmp_path, FORMAT_1_SCRIPT)
    stored_room = load_room(tmp_path)
    polls, leaderboard = stored_room.polls, stored_room.leaderboard
    assert stored_room.authenticate("", "test-key", None) == room.TEACHER_ID
    assert stored_room.get_user_id({"dtrust_room_ABCD2345": ANN_COOKIE}) == "ann"
    assert stored_room.activity == ("The game", "Beat_the_sampler?budget=3")
    assert polls.count_votes(QUESTION) == {"Yes": 1, "No": 1} and polls.hides_answers
    assert [polls.can_vote(student_id, QUESTION) for student_id in ("ann", "bob")] == [False, True]
    assert list(map(polls.is_revealed, polls.list_questions())) == [False, True]
    assert leaderboard.list_scores("budget=3") == [("Zoë", 84.1)]
    assert leaderboard.get_entries("budget=3")["bob"] == ((7,), None)
    with pytest.raises(InputError, match="taken"):
        leaderboard.set_nickname("bob", "rude")
    assert json.dumps(stored_room.build_document()) in FORMAT_1_SCRIPT


@pytest.mark.parametrize(
    "script",
    [
        FORMAT_1_SCRIPT.replace("user_version = 1", "user_version = 2"),
        FORMAT_1_SCRIPT.replace('"games"', '"other"'),
        None,
    ],
    ids=["newer", "incomplete", "not a database"],
)
def test_unusable_file_is_named_and_left_unchanged(script, tmp_path):
    path = write_database(tmp_path, script or "")
    path.write_bytes(content := path.read_bytes() or b"text" * 100)
    with pytest.raises(InputError, match=r"room-1\.sqlite"):
        load_room(tmp_path)
    assert path.read_bytes() == content


def test_concurrent_rooms_have_their_own_private_files(tmp_path):
    first_room = Room()
    with closing(RoomStore(tmp_path)) as store:
        store.save_room(first_room)
        assert load_room(tmp_path) is None
        assert os.name == "nt" or not any(
            path.stat().st_mode & 0o077 for path in tmp_path.iterdir()
        )
    assert load_room(tmp_path).code == first_room.code


def test_change_is_stored_before_it_is_sent_and_an_ended_room_is_erased(tmp_path, monkeypatch):
    async def change_room():
        notifications = asyncio.Queue()
        monkeypatch.setattr(
            lifespan, "notify_subscribers", lambda *_: notifications.put_nowait(None)
        )
        task = asyncio.create_task(lifespan._sync_room())
        room.active_room.leaderboard.set_nickname("ann", "Annabel")
        await notifications.get()
        assert store.load_room().leaderboard.get_nicknames() == {"ann": "Annabel"}
        new_room = room.replace_room(room.active_room)
        await notifications.get()
        assert store.load_room().code == new_room.code
        task.cancel()

    with closing(RoomStore(tmp_path)) as store, ThreadPoolExecutor(1) as executor:
        monkeypatch.setattr(room, "active_room", Room())
        monkeypatch.setattr(room_store, "active_store", store)
        monkeypatch.setattr(lifespan, "announce_urls", lambda: None)
        executor.submit(asyncio.run, asyncio.wait_for(change_room(), 60)).result()
        assert not any(b"Annabel" in path.read_bytes() for path in tmp_path.iterdir())
