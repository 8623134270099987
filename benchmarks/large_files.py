"""Time and memory at the limits on files: `python -m benchmarks.large_files`. Linux only."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Browser
from sklearn.svm import SVC

from benchmarks.browser import launch_chromium
from benchmarks.server import start_dashboard
from benchmarks.timing import format_duration, print_table
from dtrust_core import SVM, ActiveLearner
from dtrust_core.array_types import Floats, Indices

FILE_SIZES = (  # rows, classes, labels
    (100_000, 3, 100),
    (1_000_000, 3, 600),
    (1_000_000, 200, 2000),
    (1_000_000, 5, 3000),
    (1_000_000, 2, 20_000),
    (1_000_000, 200, 20_000),
)
# It reports its own peak, because a child process inherits its parent's in `getrusage`.
SUGGEST_SCRIPT = """import atexit, pathlib
from dtrust_ui.cli import main
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text()))
main()"""


def make_clusters(
    row_count: int, class_count: int, feature_count: int = 6
) -> tuple[Floats, Indices]:
    rng = np.random.default_rng(0)
    y = rng.integers(0, class_count, row_count)
    centres = (
        rng.normal(size=(class_count, feature_count)) * class_count ** (1 / feature_count) * 0.8
    )
    return centres[y] + rng.normal(size=(row_count, feature_count)), y


def format_peak_memory(status: str) -> str:
    """Format the peak resident memory in `status`, the text of /proc/PID/status."""
    return f"{int(re.findall(r'VmHWM:[^0-9]*([0-9]+)', status)[0]) / 1e6:.2f} GB"


def measure_suggest(path: Path) -> str:
    start_time, command = (
        time.perf_counter(),
        [sys.executable, "-c", SUGGEST_SCRIPT, "suggest", str(path)],
    )
    stdout = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return f"{format_duration(time.perf_counter() - start_time)}, {format_peak_memory(stdout)}"


def measure_label_page(browser: Browser, path: Path) -> Iterator[str]:
    """Yield the latency of an answer and of an undo, then the server's peak memory.

    The peak also covers eight reloads and a download.
    """
    with start_dashboard() as server, browser.new_page() as page:
        page.set_default_timeout(600_000)
        page.goto(f"{server.url}/Label?job=new")
        page.set_input_files("input[type=file]", path)
        page.get_by_role("button", name="Start labelling").click()
        for answer_count, button in ((1, "classes"), (0, "undo-")):
            page.wait_for_selector(f"[class*='st-key-undo-'][class*='-{1 - answer_count}-']")
            page.wait_for_timeout(500)
            start_time = time.perf_counter()
            page.locator(f"[class*='st-key-{button}'] button").first.click()
            page.wait_for_selector(f"[data-answers='{answer_count}']")
            yield format_duration(time.perf_counter() - start_time)
        for _ in range(8):
            page.reload()
            page.wait_for_selector("[data-answers]")
        with page.expect_download():
            page.get_by_role("button", name="Labels and predictions").click()
        yield format_peak_memory(Path(f"/proc/{server.process.pid}/status").read_text())


def generate_file_rows(directory: Path, browser: Browser) -> Iterator[tuple[str, ...]]:
    for row_count, class_count, label_count in FILE_SIZES:
        X, y = make_clusters(row_count, class_count)
        dataframe = pd.DataFrame(X.round(3)).add_prefix("x")
        dataframe["label"] = pd.Series(y[:label_count]).map("class {}".format)
        dataframe.to_csv(path := directory / "table.csv", index=False)
        yield (
            f"{row_count:,}, {class_count}, {label_count:,}",
            measure_suggest(path),
            *measure_label_page(browser, path),
        )


def generate_label_rows() -> Iterator[tuple[str, ...]]:
    for label_count, class_count, feature_count in (
        (4000, 2, 6),
        (20_000, 2, 6),
        (20_000, 10, 30),
        (20_000, 200, 6),
    ):
        X, y = make_clusters(label_count + 5000, class_count, feature_count)
        start_time, learner = time.perf_counter(), ActiveLearner(X)
        learner.teach(range(label_count), y[:label_count])
        learner.query()
        seconds, accuracy = (
            time.perf_counter() - start_time,
            np.mean((learner.predict() == y)[label_count:]),
        )
        svc = SVC(C=10, gamma=0.5 / SVM().build_kernel(X).length_scale ** 2).fit(
            X[:label_count], y[:label_count]
        )
        accuracies = f"{accuracy:.1%} / {svc.score(X[label_count:], y[label_count:]):.1%}"
        yield (
            f"{label_count:,}, {class_count}, {feature_count}",
            format_duration(seconds),
            accuracies,
        )


def main() -> None:
    header = "Rows, classes, labels", "`suggest`", "Label: answer", "Undo", "Server's peak"
    with tempfile.TemporaryDirectory() as directory, launch_chromium() as browser:
        os.environ["DTRUST_DATA_DIR"] = directory
        print_table(header, generate_file_rows(Path(directory), browser))
    titles = "Labels, classes, features", "Teach all and ask", "Accuracy, ours / `SVC`"
    print_table(titles, generate_label_rows())


if __name__ == "__main__":
    main()
