"""Records the README's animation from the real dashboard: `python -m benchmarks.animation`."""

import io
from collections.abc import Iterator

from PIL import Image
from playwright.sync_api import Page

from benchmarks.browser import launch_chromium, wait_for_player
from benchmarks.server import ROOT, start_dashboard

VIEWPORT = {"width": 1366, "height": 768}
OUTPUT_WIDTH = 900


def generate_frame_durations(page: Page) -> Iterator[int]:
    """Advance `page` to each frame of the recording, and yield its duration in milliseconds."""
    box = page.get_by_test_id("dtrust-handle").first.bounding_box()
    assert box
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    yield 1500
    page.mouse.move(x, y)
    page.mouse.down()
    for offset in (*range(0, -160, -16), *range(-160, 340, 16), *range(340, -1, -20)):
        page.mouse.move(x + offset, y)
        page.wait_for_timeout(150)
        yield 90


def main() -> None:
    frames, durations = [], []
    with launch_chromium() as browser, start_dashboard() as server:
        page = browser.new_page(viewport=VIEWPORT)  # type: ignore[arg-type]
        page.goto(f"{server.url}/Lessons?lesson=bumps-and-duals&stop=2&build=last")
        wait_for_player(page)
        page.keyboard.press("p")
        page.wait_for_timeout(1000)
        for milliseconds in generate_frame_durations(page):
            frame = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
            frame.thumbnail((OUTPUT_WIDTH, OUTPUT_WIDTH), Image.Resampling.LANCZOS)
            frames.append(frame)
            durations.append(milliseconds)
    first_frame, *other_frames = frames
    path = ROOT / "docs/animation.webp"
    first_frame.save(
        path, save_all=True, append_images=other_frames, duration=durations, quality=86, method=6
    )


if __name__ == "__main__":
    main()
