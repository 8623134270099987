"""A class that joins, follows, votes and plays: `python -m benchmarks.lecture`.

Each size gets a new server. The students speak the Class page's protocol over loopback.
"""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AsyncExitStack
from typing import NamedTuple

import numpy as np

from benchmarks.client import connect_client, fetch_path, fetch_room_cookie
from benchmarks.server import RoomServer, start_room
from benchmarks.tab_client import TabClient, connect_tab
from benchmarks.timing import format_duration, print_table
from dtrust_ui.demos.game.demo import Board
from dtrust_ui.lessons.slide_content import FONT_URL
from dtrust_ui.shell.pages import GAME

LESSON_NAME = "7-discover-then-rank"
PICK_COUNT = 10
BOARD = Board(f"seed=11&budget={PICK_COUNT}")
JOIN_SECONDS, SLIDE_SECONDS, VOTE_SECONDS = 20.0, 1.5, 10.0
PICK_INTERVAL_SECONDS = 2.0, 6.0
LONE_TIME_FACTOR = 0.1  # shortens a lone student's pauses before a join, a vote and a pick
LONE_JOIN_COUNT = 20
ACTIONS = ("Join", "Follow", "Vote", "Pick")

type Latencies = dict[str, list[float]]  # in seconds, by action


class Lecture(NamedTuple):
    room: RoomServer
    student_count: int
    latencies: Latencies
    rng: random.Random

    @property
    def teacher_cookie(self) -> str:
        return fetch_room_cookie(self.room.server, f"key={self.room.key}")

    async def pause(self, min_seconds: float, max_seconds: float) -> None:
        factor = LONE_TIME_FACTOR if self.student_count == 1 else 1
        await asyncio.sleep(factor * self.rng.uniform(min_seconds, max_seconds))

    async def join(self, stack: AsyncExitStack) -> TabClient:
        """Download all that a phone does, up to the teacher's slide."""
        server = self.room.server

        def download_page() -> str:
            cookie = fetch_room_cookie(server, f"room={self.room.code}")
            for path in ("Class", FONT_URL):
                fetch_path(server, path, cookie)
            return cookie

        await self.pause(0, JOIN_SECONDS)
        start_time = time.perf_counter()
        cookie = await asyncio.to_thread(download_page)
        student = await stack.enter_async_context(connect_tab(server, "Class", "", cookie))
        assert student.screen["id"], student.message
        self.latencies["Join"].append(time.perf_counter() - start_time)
        return student

    async def follow(self, student: TabClient, start_time: float) -> None:
        """Record the time from `start_time`, the teacher's press, until the next slide arrives."""
        slide_id = student.screen["id"]
        await student.wait_until(lambda: student.screen["id"] != slide_id)
        self.latencies["Follow"].append(time.perf_counter() - start_time)

    async def vote(self, student: TabClient) -> None:
        await self.pause(0, VOTE_SECONDS)
        self.latencies["Vote"].append(await student.send_action(f"choose_{self.rng.randrange(2)}"))
        assert "Your vote is in" in student.screen["html"]

    async def play(self, student: TabClient) -> None:
        data = BOARD.data
        for index in self.rng.sample(list(np.setdiff1d(data.pool, data.initial)), PICK_COUNT):
            await self.pause(*PICK_INTERVAL_SECONDS)
            gesture = {"path": [data.X[index].tolist()], "view_width": 10}
            self.latencies["Pick"].append(await student.send_event({"gesture": gesture}))
        assert "Your entry" in student.message["status"]["standing"]

    async def teach_lesson(self, teacher: TabClient, students: list[TabClient]) -> None:
        while "What to remember" not in teacher.screen["html"]:
            if "Reveal the answer" in teacher.screen["html"]:
                await asyncio.gather(*map(self.vote, students))
            await asyncio.sleep(SLIDE_SECONDS + self.rng.uniform(0, 0.1))
            start_time = time.perf_counter()
            await asyncio.gather(
                teacher.send_action("next"), *(self.follow(each, start_time) for each in students)
            )

    async def run_game(self, students: list[TabClient]) -> None:
        """Open the board, and then project the leaderboard, which reruns once a second."""
        server, start_time = self.room.server, time.perf_counter()
        async with connect_client(server, GAME.path, BOARD.name, self.teacher_cookie):
            await asyncio.gather(*(self.follow(each, start_time) for each in students))
        async with connect_client(server, "Class", "view=Game", self.teacher_cookie) as page:
            games = asyncio.gather(*map(self.play, students))
            while not (await asyncio.wait([games], timeout=1))[0]:
                await page.run_script()
            await games


async def measure_lecture(student_count: int, has_game: bool) -> Latencies:
    with start_room() as room:
        lecture = Lecture(room, student_count, defaultdict(list), random.Random(0))
        async with AsyncExitStack() as stack:
            teacher = await stack.enter_async_context(
                connect_tab(room.server, "Lessons", f"lesson={LESSON_NAME}", lecture.teacher_cookie)
            )
            await asyncio.sleep(5)  # the teacher's welcome
            for _ in range(LONE_JOIN_COUNT if student_count == 1 else 0):
                async with AsyncExitStack() as visit:
                    await lecture.join(visit)
            students = await asyncio.gather(*(lecture.join(stack) for _ in range(student_count)))
            await lecture.teach_lesson(teacher, students)
            if has_game:
                await lecture.run_game(students)
            assert not any(student.error_count for student in students), "a student had to wait"
    return lecture.latencies


def generate_rows() -> Iterator[list[str]]:
    def format_cell(latencies: Latencies, action: str) -> str:
        if not latencies[action]:
            return ""
        seconds, lone_seconds = (np.percentile(each[action], 95) for each in (latencies, lone))
        ratio = "" if latencies is lone else f", {seconds / lone_seconds:.1f}×"
        return format_duration(seconds) + ratio

    lone = asyncio.run(measure_lecture(1, has_game=True))
    yield ["1", *(format_cell(lone, action) for action in ACTIONS)]
    for student_count, has_game in ((100, True), (300, False)):
        latencies = asyncio.run(measure_lecture(student_count, has_game))
        yield [str(student_count), *(format_cell(latencies, action) for action in ACTIONS)]


if __name__ == "__main__":
    print_table(("Students", *ACTIONS), generate_rows())
