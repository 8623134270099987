"""Students on the D-TRUST page of one `dtrust --room`: `python -m benchmarks.classroom`.

It measures their sliders, the teacher's frame rate while they drag, and the server's memory.
"""

import asyncio
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import count, cycle
from statistics import median
from threading import Barrier, Event

import numpy as np
import psutil

from benchmarks import dragging
from benchmarks.browser import launch_chromium
from benchmarks.client import connect_client, fetch_room_cookie, post_player_request
from benchmarks.server import RoomServer, Server, start_room
from benchmarks.timing import format_duration, print_table
from dtrust_ui.demos.common.shared_controls import C_VALUES

PAUSE_SECONDS, MOVE_COUNT = 10.0, 4
DRAGGER_COUNT, FRAME_SECONDS = 30, 1 / 60
RELEASE_SECONDS = 180  # within which docs/access.md says that a closed tab's data is freed
_seeds = count(1)  # one per student, so that no run is cached


def measure_memory(server: Server) -> float:
    """Return the resident gigabytes of the server and its workers."""
    process, total = psutil.Process(server.process.pid), 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += member.memory_info().rss
    return total / 1e9


async def move_sliders(room: RoomServer, pause_seconds: float) -> list[tuple[float, bool]]:
    """Set λ after each pause. Return each response's latency, and whether it said to wait."""
    seed, responses = next(_seeds), []
    await asyncio.sleep(random.Random(seed).uniform(0, pause_seconds))
    cookie = await asyncio.to_thread(fetch_room_cookie, room.server, f"room={room.code}")
    async with connect_client(room.server, "D-TRUST", "", cookie) as client:
        for move_index in range(MOVE_COUNT):
            await asyncio.sleep(pause_seconds)
            client.query_string = f"seed={seed}&lambda={2 + move_index / 4:g}"
            client.player_options = {}
            responses.append((await client.run_script(), not client.player_options))
    return responses


async def measure_sliders(room: RoomServer, student_count: int) -> list[object]:
    pause_seconds = PAUSE_SECONDS if student_count > 1 else 1.0
    moves = asyncio.gather(*(move_sliders(room, pause_seconds) for _ in range(student_count)))
    gigabytes = []
    while not (await asyncio.wait([moves], timeout=1))[0]:
        gigabytes.append(measure_memory(room.server))
    seconds, refusals = zip(*(each for student in await moves for each in student), strict=True)
    percentiles = ", ".join(map(format_duration, np.percentile(seconds, [50, 95])))
    return [student_count, percentiles, f"{np.mean(refusals):.0%}", f"{max(gigabytes):.2f}"]


async def drag_until_stopped(room: RoomServer, started: Barrier, stop: Event) -> int:
    """Request one uncached preview after another, as a drag does. Return how many were served."""
    cookie, served_count = fetch_room_cookie(room.server, f"room={room.code}"), 0
    async with connect_client(room.server, "D-TRUST", "", cookie) as client:
        post = partial(post_player_request, room.server.url, client.player_options["token"])
        started.wait()
        for value in cycle(C_VALUES):
            if stop.is_set():
                break
            events = [{"values": {"C": f"{value:g}", "lambda": f"{random.uniform(0, 4):.2f}"}}]
            request = {"events": events, "step": 40}
            flags = {"include_point_values": False, "include_details": False}
            status, body = await asyncio.to_thread(post, request | flags, Cookie=cookie)
            assert status in (200, 503), body
            served_count += status == 200
            await asyncio.sleep(FRAME_SECONDS)
    return served_count


def generate_teacher_rows(room: RoomServer) -> Iterator[tuple[str, ...]]:
    point_title, point_path, start, end = dragging.HANDLE_DRAGS[0]
    slider_title, slider_path, slider_key = dragging.SLIDER_DRAGS[2]
    drags = {
        point_title: (point_path, partial(dragging.list_handle_positions, start, end)),
        slider_title: (slider_path, partial(dragging.list_slider_positions, slider_key)),
    }
    with launch_chromium() as browser, ThreadPoolExecutor(DRAGGER_COUNT) as executor:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(f"{room.server.url}/Class?key={room.key}")

        def measure_rates() -> list[float]:
            return [
                median(
                    dragging.measure_drag(page, f"{room.server.url}/{path}", list_positions)[0]
                    for _ in range(dragging.REPEAT_COUNT)
                )
                for path, list_positions in drags.values()
            ]

        lone_rates, started, stop = (
            measure_rates(),
            Barrier(DRAGGER_COUNT + 1, timeout=120),
            Event(),
        )
        students = [
            executor.submit(asyncio.run, drag_until_stopped(room, started, stop))
            for _ in range(DRAGGER_COUNT)
        ]
        try:
            started.wait()
            start_time, rates = time.perf_counter(), measure_rates()
        finally:
            stop.set()
        served_rate = sum(each.result() for each in students) / (time.perf_counter() - start_time)
    for title, lone_rate, rate in zip(drags, lone_rates, rates, strict=True):
        yield title, f"{lone_rate:.0f}", f"{rate:.0f}", f"{rate / lone_rate:.2f}"
    print(f"\nMeanwhile the students got {served_rate:.0f} previews a second between them.")


def main() -> None:
    with start_room() as room:
        header = "Teacher's drag", "Alone", f"While {DRAGGER_COUNT} drag", "Ratio"
        print_table(header, generate_teacher_rows(room))
    with start_room() as room:
        print_table(
            ("Students", "A released slider", "Told to wait", "Peak GB"),
            (asyncio.run(measure_sliders(room, student_count)) for student_count in (1, 30, 100)),
        )
        time.sleep(RELEASE_SECONDS)
        print(f"\n{RELEASE_SECONDS} s after they leave: {measure_memory(room.server):.2f} GB")


if __name__ == "__main__":
    main()
