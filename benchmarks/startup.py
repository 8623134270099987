"""Time to the first painted frame, with an empty browser cache, for `benchmarks.pages`."""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from playwright.sync_api import Page

from benchmarks.browser import PLAYER_SELECTOR
from benchmarks.server import STREAMLIT_COMMAND, start_dashboard
from benchmarks.timing import format_duration

PICTURE_SELECTOR = f"{PLAYER_SELECTOR}[data-run]"
LAST_LINK_SELECTOR = ".st-key-tour a[href$=Label]"  # of the start page
PAGE_LOADS = (
    ("D-TRUST's pictures", "D-TRUST", PICTURE_SELECTOR),
    # A changed setting under More opens it.
    ("… and its charts", "D-TRUST?length_scale=1.1", f"{PICTURE_SELECTOR}:not(.dt-collapsed)"),
    ("Compare's Plotly chart", "Compare", ".scatterlayer path"),
)
# Playwright's polling interval is too coarse for timing.
TIME_TO_SELECTOR_SCRIPT = """(selector) => new Promise((done) => {
  const stop = () => done(performance.now() / 1000);
  const poll = () => requestAnimationFrame(document.querySelector(selector) ? stop : poll);
  poll();
})"""


def generate_startup_rows(new_page: Callable[[], Page]) -> Iterator[tuple[str, str, str, str]]:
    def measure_page_load(url: str, selector: str) -> float:
        with new_page() as page:
            page.goto(url, wait_until="commit")
            return page.evaluate(TIME_TO_SELECTOR_SCRIPT, selector)

    def measure_server_start() -> list[float]:
        """Return the seconds from the command to the start page's links, and to its example."""
        start_time, times = time.perf_counter(), []
        with start_dashboard() as server, new_page() as page:
            page.goto(server.url, wait_until="commit")
            for selector in (LAST_LINK_SELECTOR, PICTURE_SELECTOR):
                page.evaluate(TIME_TO_SELECTOR_SCRIPT, selector)
                times.append(time.perf_counter() - start_time)
        return times

    with TemporaryDirectory() as directory:
        with patch.dict(os.environ, NUMBA_CACHE_DIR=directory):
            starts = [measure_server_start() for _ in range(4)]
        titles = "The very first start's text and links, against a later one", "… its example"
        for title, first, *later in zip(titles, *starts, strict=True):
            yield format_row(title, first, median(later))

        empty_script = Path(directory, "empty.py")
        empty_script.write_text("import streamlit\nstreamlit.title('Empty')")
        with (
            start_dashboard((*STREAMLIT_COMMAND, str(empty_script))) as empty_server,
            start_dashboard() as server,
        ):
            targets = [(empty_server.url, "h1")]
            targets += [(f"{server.url}/{path}", selector) for _, path, selector in PAGE_LOADS]
            # The first round fills the server's caches.
            _, *rounds = [[measure_page_load(*target) for target in targets] for _ in range(6)]
    baseline, *times = map(median, zip(*rounds, strict=True))
    for (title, *_), seconds in zip(PAGE_LOADS, times, strict=True):
        yield format_row(f"{title}, against an empty Streamlit page", seconds, baseline)


def format_row(title: str, seconds: float, baseline: float) -> tuple[str, str, str, str]:
    return title, format_duration(seconds), format_duration(baseline), f"{seconds / baseline:.1f}×"
