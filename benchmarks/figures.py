"""Times the default D-TRUST page as each figure and video, and the commands, in processor time.

python -m benchmarks.figures
"""

import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.browser import launch_chromium
from benchmarks.pages import PLAIN_PAGE_COMMAND, measure_plain_step
from benchmarks.server import DTRUST_COMMAND, ROOT, start_dashboard
from benchmarks.timing import format_duration, print_table
from dtrust_ui.cli.links import build_link_content
from dtrust_ui.renderers.matplotlib.content import IMAGE_FORMATS, VIDEO_FORMATS, FigureContent
from dtrust_ui.renderers.matplotlib.encoding import (
    STEPS_PER_SECOND,
    encode_image,
    encode_video,
    get_page_size,
)

STEPS = range(10, 100, 10)
COMMANDS = (
    "--help",
    "figure D-TRUST -o run.pdf",
    "compare figure-1",
    "compare iris wine digits --figure curves.pdf --latex table.tex",
    "grade submissions -o marks.csv",  # one notebook, with no answer
)


def measure_processor_time(function: Callable[[], object]) -> float:
    start_time = time.process_time()
    function()
    return time.process_time() - start_time


def generate_image_rows(content: FigureContent, plain_step: float) -> Iterator[tuple[str, ...]]:
    """Yield the median over different steps, after one call that loads Matplotlib."""
    for file_format in IMAGE_FORMATS:
        size = get_page_size(None, file_format)
        encode_image(content, file_format, size)
        contents = (FigureContent(content.animation, content.source, step) for step in STEPS)
        calls = [partial(encode_image, each, file_format, size) for each in contents]
        seconds = median(map(measure_processor_time, calls))
        yield file_format.upper(), format_duration(seconds), f"{seconds / plain_step:.1f}"


def generate_video_rows(content: FigureContent) -> Iterator[tuple[str, ...]]:
    playing_seconds = content.step_count / STEPS_PER_SECOND
    for file_format in VIDEO_FORMATS:
        items = encode_video(content, file_format, get_page_size(None, file_format))
        seconds = measure_processor_time(partial(list, items))
        yield file_format.upper(), format_duration(seconds), f"{seconds / playing_seconds:.2f}"


def generate_command_rows() -> Iterator[tuple[str, str]]:
    """Yield the processor time of each command, with that of the processes that it waits for."""
    with TemporaryDirectory() as directory:
        shutil.copytree(ROOT / "homework", Path(directory, "submissions"))
        environment = os.environ | {"DTRUST_DATA_DIR": directory, "PYTHONPATH": str(ROOT)}
        for arguments in COMMANDS:
            command, before = [*DTRUST_COMMAND, *arguments.split()], sum(os.times()[2:4])
            subprocess.run(command, cwd=directory, env=environment, capture_output=True, check=True)
            yield f"`dtrust {arguments}`", format_duration(sum(os.times()[2:4]) - before)


def main() -> None:
    with launch_chromium() as browser, start_dashboard(PLAIN_PAGE_COMMAND) as server:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        plain_step = measure_plain_step(page, server.url)
    print(f"The median plain step: {format_duration(plain_step)}")
    _, content = build_link_content("D-TRUST")
    print_table(
        ("Whole figure", "Time", "In plain steps (target: under 3)"),
        generate_image_rows(content, plain_step),
    )
    print_table(
        ("Video of 100 steps", "Time", "In playing times (target: under 2)"),
        generate_video_rows(content),
    )
    print_table(("Command", "Time"), generate_command_rows())


if __name__ == "__main__":
    main()
