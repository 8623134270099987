"""Every page in Chromium, against a plain Streamlit page: `python -m benchmarks.pages`.

With `--drags`, it measures only the plain page and the drags.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from statistics import median

import pandas as pd
from playwright.sync_api import Page
from sklearn.datasets import make_classification

from benchmarks.browser import (
    PLAYER_SELECTOR,
    download_export,
    follow_link,
    get_slider,
    launch_chromium,
    wait_for_player,
)
from benchmarks.dragging import LARGE_SCENE_QUERY, generate_drag_rows
from benchmarks.server import ROOT, STREAMLIT_COMMAND, start_dashboard
from benchmarks.startup import generate_startup_rows
from benchmarks.timing import format_duration, print_table

REPEAT_COUNT = 7
PLAIN_PAGE_COMMAND = (*STREAMLIT_COMMAND, "benchmarks/plain_page.py")
RUN_ID_EXPRESSION = f"document.querySelector('{PLAYER_SELECTOR}')?.dataset.run"
ANSWER_COUNT_EXPRESSION = "document.querySelector('[data-answers]')?.dataset.answers"
BASELINE_TITLE_EXPRESSION = "document.querySelector('.gtitle')?.textContent"
SLIDERS = (
    ("D-TRUST, slider", "D-TRUST?step=40", "lambda"),
    ("Hinted SVM, slider", "Hinted_SVM", "epsilon"),
    ("Margins, slider", "Margins", "length_scale"),
    ("Loss bounds, slider", "Loss_bounds", "length_scale"),
    ("Side by side, slider", "Side_by_side", "length_scale"),
    ("D-TRUST, digits", "D-TRUST?data=digits&step=40", "lambda"),
    ("D-TRUST, 6 classes, 5,000 points", f"D-TRUST?{LARGE_SCENE_QUERY}", "lambda"),
    ("D-TRUST, 30% wrong labels, C = 1,000", "D-TRUST?label_noise=0.3&C=1000", "lambda"),
    (
        "Hinted SVM, 6 classes, 5,000 points",
        f"Hinted_SVM?data=Rings&kernel=RBF&{LARGE_SCENE_QUERY}",
        "epsilon",
    ),
    ("Margins, 6 classes, 600 points", f"Margins?{LARGE_SCENE_QUERY}", "length_scale"),
)
CLICKS = (
    ("Margins, click", "Margins"),
    ("Loss bounds, click", "Loss_bounds"),
    ("Game, click", "Beat_the_sampler"),
)
LESSON_NAMES = ("4-bumps-and-duals", "7-discover-then-rank", "10-failures")
SLIDE_EXPRESSION = "document.querySelector('.dt-screen')?.dataset.slide"

# Timed inside the page, from the input to the frame after `watched` changes.
START_TIMER_SCRIPT = """(watched) => {
  const read = () => eval(watched), before = read();
  window.answered = new Promise((done, fail) => {
    setTimeout(fail, 20000, new Error("no answer"));
    let start;
    for (const type of ["keydown", "pointerup"])
      addEventListener(type, () => (start ??= performance.now()), { once: true, capture: true });
    const stop = () => done(performance.now() - start);
    const poll = () => requestAnimationFrame((read() ?? before) === before ? poll : stop);
    poll();
  });
}"""
FRAME_RATE_SCRIPT = """(root) => new Promise((done) => {
  const start = performance.now(), steps = new Set();
  const poll = () => {
    steps.add(root.dataset.step);
    if (root.dataset.step < 100) requestAnimationFrame(poll);
    else done(1000 * (steps.size - 1) / (performance.now() - start));
  };
  root.querySelector(".dt-play").click();
  poll();
})"""


def measure_latency(
    page: Page, send_input: Callable[[int], object], watched_expression: str = RUN_ID_EXPRESSION
) -> float:
    """Return the median seconds from `send_input` until `watched_expression` changes value."""
    times = []
    for repeat_index in range(REPEAT_COUNT):
        page.wait_for_timeout(400)
        page.evaluate(START_TIMER_SCRIPT, watched_expression)
        send_input(repeat_index)
        times.append(page.evaluate("window.answered") / 1000)
    return median(times)


def increment_slider(page: Page, key: str, _: int) -> None:
    get_slider(page, key).press("ArrowRight")


def click_panel(page: Page, repeat_index: int) -> None:
    box = page.locator(".dt-stage").first.bounding_box()
    assert box
    page.mouse.click(
        box["x"] + box["width"] * (0.42 + repeat_index / 50), box["y"] + box["height"] * 0.58
    )


def measure_time(function: Callable[[], object]) -> float:
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time


def open_url(page: Page, url: str) -> Page:
    page.goto(url)
    wait_for_player(page)
    return page


def generate_latency_rows(
    page: Page, url: str, measure_baseline: Callable[[], float]
) -> Iterator[tuple[str, str, str]]:
    """The baseline is measured next to each input, because the machine's speed drifts."""
    inputs = [
        *((title, path, partial(increment_slider, page, key)) for title, path, key in SLIDERS),
        *((title, path, partial(click_panel, page)) for title, path in CLICKS),
    ]
    for title, path, send_input in inputs:
        seconds = measure_latency(open_url(page, f"{url}/{path}"), send_input)
        yield title, format_duration(seconds), f"{seconds / measure_baseline():.2f}"
    for name in LESSON_NAMES:
        open_url(page, f"{url}/Lessons?lesson={name}")
        seconds = measure_latency(page, lambda _: page.keyboard.press("PageDown"), SLIDE_EXPRESSION)
        title = f"Next, in lesson {name}"
        yield title, format_duration(seconds), f"{seconds / measure_baseline():.2f}"


def generate_playback_rows(
    page: Page, url: str, baseline_seconds: float
) -> Iterator[tuple[str, str, str]]:
    for title, query in (("Default scene", ""), ("6 classes, 5,000 points", LARGE_SCENE_QUERY)):
        open_url(page, f"{url}/D-TRUST?{query}").get_by_label("Speed").select_option("60")
        rate = wait_for_player(page).evaluate(FRAME_RATE_SCRIPT)
        yield title, f"{rate:.0f}", f"{rate * baseline_seconds:.1f}×"


def generate_one_time_rows(page: Page, url: str) -> Iterator[tuple[str, float]]:
    def download_file(button: str) -> None:
        download_export(page, button).path()

    open_url(page, f"{url}/D-TRUST")
    for button in ("Picture (PNG)", "Animation (HTML)", "Steps (CSV)", "Script (Python)"):
        yield f"Export: {button}", measure_time(partial(download_file, button))
    for name in ("Compare", "Parameters"):
        page.wait_for_timeout(500)
        follow_link(page, name)
        yield (
            f"{name}, default request",
            measure_time(page.locator(f"h1:has-text('{name}')").wait_for)
            + measure_time(page.locator(".st-key-summary").wait_for),
        )


def generate_upload_rows(page: Page, url: str) -> Iterator[tuple[str, float]]:
    def upload(path: str, ready_selector: str) -> None:
        page.set_input_files("input[type=file]", path)
        page.wait_for_selector(ready_selector)

    def press_class_key(repeat_index: int) -> None:
        page.keyboard.press(str(1 + repeat_index % 3))

    with tempfile.TemporaryDirectory() as directory:
        for row_count in (5_000, 50_000):
            X, y = make_classification(row_count, n_informative=10, n_classes=5, random_state=0)
            dataframe = pd.DataFrame(X.round(4)).add_prefix("x")
            dataframe["label"] = pd.Series(y[:200]).map("class {}".format)
            dataframe.to_csv(path := f"{directory}/{row_count}.csv", index=False)
            page.context.clear_cookies()
            page.goto(f"{url}/Label?job=new")
            page.wait_for_selector("input[type=file]", state="attached")
            start_button = "button:has-text('Start labelling')"
            yield (
                f"Upload and preview of {row_count:,} × 20",
                measure_time(partial(upload, path, start_button)),
            )
            page.click(start_button)
            yield "… its first question", measure_time(page.locator("[data-answers]").wait_for)
            yield (
                "… an answer, with 200 labels",
                measure_latency(page, press_class_key, ANSWER_COUNT_EXPRESSION),
            )


def measure_plain_step(page: Page, url: str) -> float:
    """Return the median seconds for one step of the plain page, which `url` serves."""
    page.goto(url)
    page.wait_for_selector(".gtitle")
    return measure_latency(page, partial(increment_slider, page, "step"), BASELINE_TITLE_EXPRESSION)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drags", action="store_true", help="measure only the drags")
    is_drags_only = parser.parse_args().drags
    with ExitStack() as stack:
        data_directory = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ.update(DTRUST_DATA_DIR=data_directory, PYTHONPATH=str(ROOT))
        browser = stack.enter_context(launch_chromium())
        new_page = partial(browser.new_page, viewport={"width": 1366, "height": 768})
        if not is_drags_only:
            print_table(("Starting", "Time", "Baseline", "Ratio"), generate_startup_rows(new_page))

        baseline_url = stack.enter_context(start_dashboard(PLAIN_PAGE_COMMAND)).url
        baseline_page, baseline_times = new_page(), []

        def measure_baseline() -> float:
            baseline_times.append(measure_plain_step(baseline_page, baseline_url))
            return baseline_times[-1]

        page, url = new_page(), stack.enter_context(start_dashboard()).url
        if is_drags_only:
            open_url(page, f"{url}/D-TRUST")  # starts the server's warm-up
            for _ in range(3):
                measure_baseline()
        else:
            print_table(
                ("Input to new picture", "Time", "In plain steps"),
                generate_latency_rows(page, url, measure_baseline),
            )
        baseline_seconds = median(baseline_times)
        print(f"\nThe median plain step: {format_duration(baseline_seconds)}")
        print_table(
            ("Dragging", "Pictures a second", "First picture, in plain steps", "Going back"),
            generate_drag_rows(page, url, baseline_seconds),
        )
        if is_drags_only:
            return
        print_table(
            ("Playback", "Frames a second", "Against the plain page"),
            generate_playback_rows(page, url, baseline_seconds),
        )
        one_time_rows = [
            *generate_one_time_rows(new_page(), url),
            *generate_upload_rows(new_page(), url),
        ]
        print_table(
            ("Once", "Time"),
            ((title, format_duration(seconds)) for title, seconds in one_time_rows),
        )


if __name__ == "__main__":
    main()
