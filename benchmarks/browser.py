"""Playwright helpers that drive the dashboard, for benchmarks and browser tests."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from playwright.sync_api import Browser, Download, Locator, Page, sync_playwright

from dtrust_ui.shell.pages import PAGE_GROUPS

PLAYER_SELECTOR = "[data-testid=dtrust-player]"
CHROMIUM_EXECUTABLES = ("chromium", "chromium-browser", "google-chrome", "chromium-headless-shell")


@contextmanager
def launch_chromium(
    *flags: str, executables: Sequence[str] = CHROMIUM_EXECUTABLES
) -> Iterator[Browser]:
    """Launch the first of `executables` on the path, or else Playwright's own Chromium."""
    paths = filter(None, map(shutil.which, executables))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=next(paths, None), args=flags)


def wait_for_player(page: Page) -> Locator:
    """Wait until the player has painted a run, and return its root element."""
    page.wait_for_selector(f"{PLAYER_SELECTOR}[data-run]")
    return page.locator(PLAYER_SELECTOR)


def click_button(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).click()


def open_details(page: Page) -> None:
    """Click the player's More button, and wait for the first of its charts."""
    wait_for_player(page).get_by_role("button", name="More").click()
    page.locator(".dt-chart").first.wait_for()


@contextmanager
def expect_new_run(page: Page) -> Iterator[None]:
    """On exit, wait until the player has painted a different run than on entry."""
    previous_run_id = wait_for_player(page).get_attribute("data-run")
    yield
    page.wait_for_selector(f"{PLAYER_SELECTOR}[data-run]:not([data-run='{previous_run_id}'])")


def follow_link(page: Page, name: str) -> None:
    """Open the page called `name` through the navigation bar."""
    navigation = page.locator(".st-key-navigation")
    for group, pages in PAGE_GROUPS.items():
        if any(entry.name == name for entry in pages):
            navigation.get_by_role("button", name=group).click()
            return page.get_by_role("dialog").get_by_role("link", name=f"{name}:").click()
    return navigation.get_by_role("link", name=name).click()


def download_export(page: Page, label: str) -> Download:
    """Click the item `label` of the player's Save menu, and return the download."""
    page.locator(".dt-save summary").click()
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return download.value


def get_slider(page: Page, key: str) -> Locator:
    """Return the slider of the control `key`, whether the player or Streamlit renders it."""
    return page.locator(f".dt-control[data-key={key}], .st-key-{key}").get_by_role("slider")


def get_tick_positions(page: Page, key: str) -> tuple[list[tuple[float, float]], int]:
    """Return the viewport (x, y) of each tick of the slider `key`, and its current index."""
    return tuple(
        get_slider(page, key).evaluate(
            """(input) => {
                const { left, top, width, height } = input.getBoundingClientRect(), thumb = 16;
                const x = (notch) => left + thumb / 2 + ((width - thumb) * notch) / input.max;
                const notches = Array.from({ length: Number(input.max) + 1 }, (_, n) => n);
                return [notches.map((notch) => [x(notch), top + height / 2]), input.valueAsNumber];
            }"""
        )
    )


def get_screen_position(
    page: Page, x: float, y: float, panel_index: int = 0
) -> tuple[float, float]:
    """Convert data coordinates in the panel `panel_index` to viewport pixels."""
    return tuple(
        page.locator(".dt-stage")
        .nth(panel_index)
        .evaluate(
            """(stage, [x, y]) => {
                const { left, top } = stage.getBoundingClientRect();
                return [left + stage.transform.toPixelX(x), top + stage.transform.toPixelY(y)];
            }""",
            [x, y],
        )
    )
