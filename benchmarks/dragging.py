"""The rate and latency of previews during a drag, for `benchmarks.pages`."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from statistics import median

import numpy as np
from playwright.sync_api import Page

from benchmarks.browser import (
    expect_new_run,
    get_screen_position,
    get_tick_positions,
    wait_for_player,
)
from benchmarks.timing import format_duration

REPEAT_COUNT = 3
LARGE_SCENE_QUERY, MIN_LENGTH_SCALE_QUERY = "classes=6&majority=800", "length_scale=0.2"
SLIDER_DRAGS = (  # each slider starts at its left end
    ("D-TRUST, C", "D-TRUST?step=40&C=0.01", "C"),
    ("D-TRUST, η", "D-TRUST?step=40&eta=1", "eta"),
    ("D-TRUST, λ", "D-TRUST?step=40&lambda=0", "lambda"),
    ("D-TRUST, γ", "D-TRUST?step=40&gamma=0", "gamma"),
    ("D-TRUST, length scale", f"D-TRUST?step=40&{MIN_LENGTH_SCALE_QUERY}", "length_scale"),
    (
        "… with 6 classes, 5,000 points",
        f"D-TRUST?step=40&{MIN_LENGTH_SCALE_QUERY}&{LARGE_SCENE_QUERY}",
        "length_scale",
    ),
    ("Hinted SVM, Cₕ", "Hinted_SVM?step=5&c_hint=0", "c_hint"),
    ("Margins, length scale", f"Margins?{MIN_LENGTH_SCALE_QUERY}", "length_scale"),
    ("Loss bounds, length scale", f"Loss_bounds?{MIN_LENGTH_SCALE_QUERY}", "length_scale"),
    (
        "Side by side, length scale",
        f"Side_by_side?step=20&{MIN_LENGTH_SCALE_QUERY}",
        "length_scale",
    ),
)
HANDLE_DRAGS = (  # with the path that each follows, in data units
    ("Margins, a point", "Margins", (2.0, 1.0), (-2.0, -1.0)),
    ("Loss bounds, the new point", "Loss_bounds", (-2.5, -2.0), (2.5, 2.0)),
    ("D-TRUST, the probe", "D-TRUST?step=40", (-2.5, -1.5), (2.5, 1.5)),
    ("Hinted SVM, the far cluster", "Hinted_SVM", (-5.0, 3.0), (2.0, 7.0)),
)
HANDLE_POSITION_COUNT = 60
# Records the time of each new preview, measured from the pointer's first move while pressed.
RECORD_PREVIEWS_SCRIPT = """(root) => {
  let [start, shown] = [null, root.dataset.preview];
  const pictures = [];
  addEventListener("pointermove", (event) => event.buttons && (start ??= performance.now()), true);
  const poll = () => {
    if (root.dataset.preview !== shown) pictures.push(performance.now() - start);
    shown = root.dataset.preview;
    requestAnimationFrame(poll);
  };
  poll();
  window.watched = () => [pictures, performance.now() - start];
}"""
_seeds = count(100)

type Positions = list[tuple[float, float]]  # in viewport pixels


def measure_sweep(page: Page, positions: Positions) -> tuple[float, float]:
    """Move to one position per frame. Return previews per second, and seconds until the first."""
    for x, y in positions:
        page.mouse.move(x, y)
    preview_times_ms, elapsed_ms = page.evaluate("watched()")
    return 1000 * len(preview_times_ms) / elapsed_ms, min(
        preview_times_ms, default=elapsed_ms
    ) / 1000


def list_slider_positions(key: str, page: Page) -> Positions:
    return get_tick_positions(page, key)[0]


def list_handle_positions(
    start: tuple[float, float], end: tuple[float, float], page: Page
) -> Positions:
    """Return the position of the first handle, and then evenly spaced ones on a line."""
    box = page.get_by_test_id("dtrust-handle").first.bounding_box()
    assert box
    ends = (get_screen_position(page, *xy) for xy in (start, end))
    line = np.linspace(next(ends), next(ends), HANDLE_POSITION_COUNT).tolist()
    return [(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2), *map(tuple, line)]


def measure_drag(
    page: Page, url: str, list_positions: Callable[[Page], Positions]
) -> tuple[float, float, float]:
    """Drag through the positions and back, on a new seed so that nothing is cached.

    Return the results of `measure_sweep` for the outward pass, and the rate of the return pass.
    """
    page.goto(f"{url}{'&' if '?' in url else '?'}seed={next(_seeds)}")
    wait_for_player(page)
    page.wait_for_timeout(500)
    positions = list_positions(page)
    wait_for_player(page).evaluate(RECORD_PREVIEWS_SCRIPT)
    page.mouse.move(*positions[0])
    page.mouse.down()
    rate, latency = measure_sweep(page, positions[1:])
    wait_for_player(page).evaluate(RECORD_PREVIEWS_SCRIPT)
    return_rate, _ = measure_sweep(page, positions[-2:0:-1])
    with expect_new_run(page):
        page.mouse.move(*positions[-1])
        page.mouse.up()
    return rate, latency, return_rate


def generate_drag_rows(page: Page, url: str, baseline_seconds: float) -> Iterator[tuple[str, ...]]:
    drags = [
        *(
            (title, path, partial(list_handle_positions, start, end))
            for title, path, start, end in HANDLE_DRAGS
        ),
        *((title, path, partial(list_slider_positions, key)) for title, path, key in SLIDER_DRAGS),
    ]
    for title, path, list_positions in drags:
        trials = [measure_drag(page, f"{url}/{path}", list_positions) for _ in range(REPEAT_COUNT)]
        rate, latency, return_rate = map(median, zip(*trials, strict=True))
        latency_text = f"{format_duration(latency)}, {latency / baseline_seconds:.2f}"
        yield (
            title,
            f"{rate:.0f}, {rate * baseline_seconds:.1f}×",
            latency_text,
            f"{return_rate:.0f}",
        )
