"""Polls, the leaderboard, authentication and quotas of a room, without a server."""

import gzip
import sys
lazy import resource

import pytest

from dtrust_core import InputError
from dtrust_core.labelling.store import JobStore
from dtrust_core.quota import Quota, QuotaExceededError, apply_quota
from dtrust_core.scenes import make_scene
from dtrust_core.tables import read_table
from dtrust_ui.classroom.changes import ChangeTimes
from dtrust_ui.classroom.leaderboard import Leaderboard
from dtrust_ui.classroom.polls import Polls, Question
from dtrust_ui.classroom.room import TEACHER_ID, Room, build_student_quota
from dtrust_ui.cli.room import raise_open_file_limit
from dtrust_ui.demos.game.click_map import build_click_map
from dtrust_ui.demos.game.demo import GAME, Board

QUESTION = Question("one", "One", 1, "Up?", ("Yes", "No"), "Yes")


def test_vote_can_change_until_the_answer_is_visible():
    polls = Polls(ChangeTimes())
    polls.record_vote("ann", QUESTION, "Yes")
    polls.record_vote("ann", QUESTION, "No")
    polls.set_hides_answers(False)
    polls.record_vote("bob", QUESTION, "No")
    polls.record_vote("bob", QUESTION, "Yes")
    polls.reveal_answer(QUESTION)
    polls.record_vote("ann", QUESTION, "Yes")
    polls.record_vote("late", QUESTION, "Yes")
    assert polls.count_votes(QUESTION) == {"Yes": 0, "No": 2}


def test_vote_is_final_once_its_answer_was_no_longer_held_back():
    polls = Polls(ChangeTimes())
    polls.record_vote("ann", QUESTION, "No")
    for hides_answers in (False, True):
        polls.set_hides_answers(hides_answers)
        polls.record_vote("ann", QUESTION, "Yes")
        assert polls.get_vote("ann", QUESTION) == "No"
    polls.reset_poll(QUESTION)
    assert polls.can_vote("ann", QUESTION)


def test_first_game_is_the_entry_from_its_first_pick():
    def record_picks(*picks, board=""):
        return leaderboard.record_game(
            "ann", board, picks, lambda: sum(picks) if len(picks) == 2 else None
        )

    leaderboard = Leaderboard(ChangeTimes())
    assert (
        record_picks(1) == record_picks() == record_picks(7) == record_picks(7, 8) == ((1,), None)
    )
    assert record_picks(1, 2) == record_picks(8, 9) == ((1, 2), 3)
    assert record_picks(8, 9, board="seed=1").score == 17
    assert leaderboard.list_scores("") == [("", 3)]
    leaderboard.set_nickname("ann", "  Ann   B ")
    assert leaderboard.list_scores("") == [("Ann B", 3)]
    leaderboard.ban_nickname("Ann B")
    assert leaderboard.list_scores("") == [("", 3)] and "Ann B" not in str(
        leaderboard.build_csv_rows()
    )


@pytest.mark.parametrize(
    "nickname", ["", " ", "x" * 25, "a\u202eb", "ANN", "Ａnn", "rude", "random"]
)
def test_invalid_or_taken_nickname_is_rejected(nickname):
    leaderboard = Leaderboard(ChangeTimes())
    leaderboard.set_nickname("ann", "Ann")
    leaderboard.ban_nickname("Rude")
    with pytest.raises(InputError, match="nickname"):
        leaderboard.set_nickname("bob", nickname, ["Random"])


def test_board_score_matches_the_game_caption():
    board = Board("budget=3&seed=4")
    settings = {**board.values, "picks": "5 200 400", "rival": "margin"}
    caption = GAME.build(settings).animation.captions[0]
    assert (
        Board.from_values(settings) == Board("seed=4&budget=3")
        and board.compute_score((5, 200)) is None
    )
    assert f"is <b>{board.compute_score((5, 200, 400))}%" in caption
    assert f"against <b>{board.compute_strategy_scores()['Margin']}%" in caption


def test_click_map_counts_students():
    data = make_scene()
    rare_indices = [list(data.clusters[data.pool]).index(cluster) for cluster in data.rare_clusters]
    animation = build_click_map(
        data, [rare_indices, [rare_indices[0]], [0, 1, 2, rare_indices[0]]], shows_truth=False
    )
    assert animation.captions == [
        "3 students made 8 picks. 62% were in rare clusters, and 1 of 3 found them all."
    ]
    [picked_layer] = [layer for layer in animation.panels[0].scatters if layer.tooltip == "picked"]
    assert picked_layer.tooltip_values["students"].tolist() == [[3, 1, 1, 1, 1, 1]]


def test_room_accepts_only_its_own_code_key_and_cookies():
    room, other_room = Room(), Room()
    assert (
        room.authenticate("", "", None)
        is room.authenticate(other_room.code, other_room.teacher_key, None)
        is None
    )
    assert room.authenticate(room.code.lower(), "é", None) not in (None, TEACHER_ID)
    assert (
        room.authenticate(room.code, "", "ann") == "ann"
        and room.authenticate("", room.teacher_key, "ann") == TEACHER_ID
    )
    assert room.get_user_id({room.cookie_name: room.sign_user_id("ann")}) == "ann"
    for cookie_value in (
        "",
        TEACHER_ID,
        other_room.sign_user_id(TEACHER_ID),
        room.sign_user_id("ann").replace("ann", TEACHER_ID),
    ):
        assert room.get_user_id({room.cookie_name: cookie_value}) is None


def test_time_quota_applies_only_within_its_context():
    with apply_quota(Quota(seconds=-1)), pytest.raises(QuotaExceededError, match="fewer queries"):
        make_scene().run("margin")
    assert len(make_scene().run("margin").queries) == 100


@pytest.mark.parametrize(
    ("data", "limit"),
    [(b"1,2\n" * 5002, "5,000 rows"), (gzip.compress(b"1,2\n" * 10**6), "2 MB")],
    ids=["rows", "bytes"],
)
def test_student_quota_limits_file_size(data, limit):
    with apply_quota(build_student_quota()), pytest.raises(InputError, match=limit):
        read_table(data)


def test_store_quota_limits_the_database_size(tmp_path):
    store, max_bytes = JobStore(tmp_path), 300_000
    with apply_quota(Quota(store_bytes=max_bytes)):
        job = store.create_job("ann", "first", table_data=bytes(100_000))
        with pytest.raises(InputError, match="space for labelling jobs is full"):
            store.create_job("bob", "second", table_data=bytes(150_000))
        with pytest.raises(InputError, match="space for labelling jobs is full"):
            for row in range(100):
                store.add_answer("ann", job.id, row, "x" * 20_000)
        assert store.path.stat().st_size <= max_bytes
        assert len(store.load_job("ann", job.id).answers) == row > 0
    store.create_job("teacher", "third", table_data=bytes(2 * max_bytes))
    with apply_quota(Quota(store_bytes=max_bytes)):
        store.delete_job("ann", job.id)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on open files")
def test_room_can_open_a_socket_for_each_student():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))  # the default on macOS
    try:
        raise_open_file_limit()
        assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] > 1000
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
