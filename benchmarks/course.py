"""The published site, function strategies and notebooks: `python -m benchmarks.course`."""

import gzip
import os
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from playwright.sync_api import Browser
from threadpoolctl import threadpool_limits

from benchmarks.browser import get_slider, launch_chromium, wait_for_player
from benchmarks.pages import RUN_ID_EXPRESSION, START_TIMER_SCRIPT, measure_time
from benchmarks.server import DTRUST_COMMAND, serve_directory
from benchmarks.timing import format_duration, measure_best_time, print_table
from dtrust_core.datasets import load_bundled
from dtrust_core.scenes import make_scene
from dtrust_ui import show


def measure_initial_kilobytes(browser: Browser, url: str) -> float:
    """Return the gzipped size of all responses until the first frame."""
    page, sizes = browser.new_page(), []
    page.on("response", lambda response: sizes.append(len(gzip.compress(response.body()))))
    page.goto(url, wait_until="commit")
    wait_for_player(page)
    page.close()
    return sum(sizes) / 1000


def measure_slider_latency(browser: Browser, url: str) -> float:
    page, times = browser.new_page(viewport={"width": 1366, "height": 768}), []
    page.goto(url)
    for key in ("C", "eta", "lambda", "gamma"):
        page.wait_for_timeout(1000)
        page.evaluate(START_TIMER_SCRIPT, RUN_ID_EXPRESSION)
        get_slider(page, key).press("ArrowRight")
        times.append(page.evaluate("window.answered") / 1000)
    return median(times)


def generate_site_rows(directory: Path) -> Iterator[tuple[str, str]]:
    command = [*DTRUST_COMMAND, "publish", str(directory)]
    yield (
        "Building it",
        format_duration(
            measure_time(partial(subprocess.run, command, capture_output=True, check=True))
        ),
    )
    byte_count = sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())
    yield "Its size", f"{byte_count / 1e6:.0f} MB, {len(list(directory.rglob('*.bin'))):,} runs"
    with serve_directory(directory) as url, launch_chromium() as browser:
        sizes = {
            path.name: measure_initial_kilobytes(browser, f"{url}/{path.name}")
            for path in directory.glob("*.html")
            if 'id="player"' in path.read_text("utf-8")
        }
        for name in ("index.html", "D-TRUST.html"):
            yield f"First picture of {name}", f"{sizes[name]:.0f} kB"
        yield "… the largest of any page", f"{max(sizes.values()):.0f} kB"
        yield (
            "A slider, to a run not yet fetched",
            format_duration(measure_slider_latency(browser, f"{url}/D-TRUST.html")),
        )


def margin(at: Any) -> Any:
    sorted_decisions = np.sort(at.decision, axis=1)
    return sorted_decisions[:, -2] - sorted_decisions[:, -1]


def generate_notebook_rows(directory: Path) -> Iterator[tuple[str, ...]]:
    datasets = {
        "Default scene": make_scene(),
        "6 classes, 5,000 points": make_scene(classes=6, majority=800),
        "Digits": load_bundled("digits"),
    }
    for title, data in datasets.items():
        function_seconds, built_in_seconds = (
            measure_best_time(partial(data.run, strategy), min_total_seconds=1)
            for strategy in (margin, "margin")
        )
        run = data.run(margin)
        show_times = [measure_time(partial(show, run)) for _ in range(4)]
        save_times = [
            measure_best_time(partial(show(run).save, directory / name), min_total_seconds=1)
            for name in ("run.html", "step.pdf")
        ]
        yield (
            title,
            format_duration(function_seconds),
            f"{function_seconds / built_in_seconds:.1f}×",
            *map(format_duration, (show_times[0], min(show_times), *save_times)),
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        print_table(("The default site", "Result"), generate_site_rows(Path(directory)))
    header = "100 queries", "Margin as a function", "Against the built-in", "First `show`"
    with tempfile.TemporaryDirectory() as directory, threadpool_limits(1):
        os.environ["DTRUST_DATA_DIR"] = directory  # which has no stored map
        print_table(
            (*header, "Later", "`save` as HTML", "As PDF"), generate_notebook_rows(Path(directory))
        )


if __name__ == "__main__":
    main()
