"""The main path in Firefox and WebKit. Playwright drives only its own builds, so Selenium does."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from conftest import skip_unless_ci
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait
from small_site import publish_small_site

from benchmarks.browser import PLAYER_SELECTOR
from benchmarks.server import serve_directory
from dtrust_core.labelling.store import JobStore
from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.demos.registry import DEMOS
from dtrust_ui.renderers.canvas.export import build_standalone_html

# Selenium's WebKitGTK driver passes that argument itself.
pytestmark = pytest.mark.filterwarnings("ignore:setting remote_server_addr:DeprecationWarning")

WIDTH, HEIGHT = 1366, 860
RECORD_ERRORS_SCRIPT = """window.errors = [];
addEventListener("error", ({ message }) => errors.push(message));
addEventListener("unhandledrejection", ({ reason }) => errors.push(String(reason)));"""
COUNT_COLOURS_SCRIPT = """const canvas = document.querySelector(".dt-stage canvas");
const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
return new Set(new Uint32Array(data.buffer)).size;"""


def find_executable(name):
    return shutil.which(name) or skip_unless_ci(f"{name} is not on the path")


@contextmanager
def launch_firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox") or find_executable("firefox-esr")
    options.arguments.extend(["-headless", f"--width={WIDTH}", f"--height={HEIGHT}"])
    with webdriver.Firefox(
        options, webdriver.FirefoxService(find_executable("geckodriver"))
    ) as driver:
        yield driver


@contextmanager
def launch_webkit():
    """WebKitGTK has no headless mode, so run it on a virtual display."""
    command = [
        find_executable("Xvfb"),
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1400x900x24",
        "-nolisten",
        "tcp",
    ]
    path = find_executable("WebKitWebDriver")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as display_server:
        try:
            env = os.environ | {"DISPLAY": f":{display_server.stdout.readline().strip()}"}
            env["WEBKIT_DISABLE_COMPOSITING_MODE"] = "1"  # without a GPU it is slow
            with webdriver.WebKitGTK(service=webdriver.WebKitGTKService(path, env=env)) as driver:
                driver.set_window_size(WIDTH, HEIGHT)
                yield driver
        finally:
            display_server.terminate()


class SeleniumPage:
    def __init__(self, driver):
        self.driver, self.execute_script = driver, driver.execute_script

    def open(self, url):
        self.driver.get(url)
        self.execute_script(RECORD_ERRORS_SCRIPT)

    def wait_until(self, condition):
        wait = WebDriverWait(self.driver, 40, 0.05, [StaleElementReferenceException])
        return wait.until(lambda _: condition())

    def find(self, selector, text=""):
        script = "return [...document.querySelectorAll(arguments[0])]"
        script += ".find((each) => each.textContent.includes(arguments[1]))"
        return self.wait_until(lambda: self.execute_script(script, selector, text))

    def click(self, selector, text=""):
        self.wait_until(lambda: self.find(selector, text).click() or True)

    def get_player_data(self, name="run"):
        return self.find(f"{PLAYER_SELECTOR}[data-run]").get_dom_attribute(f"data-{name}")

    @property
    def actions(self):
        return ActionChains(self.driver, duration=30)

    def assert_playback_works(self):
        self.click(".dt-play")
        start = int(self.get_player_data("step"))
        self.wait_until(lambda: int(self.get_player_data("step")) > start + 1)
        self.actions.send_keys(Keys.SPACE).perform()
        self.find("[aria-label=Play]")
        self.execute_script("document.querySelector('.dt-collapsed .dt-details button')?.click()")
        self.find(".dt-chart [aria-label*='%']")
        assert self.execute_script(COUNT_COLOURS_SCRIPT) > 100


@pytest.fixture(scope="module", params=[launch_firefox, launch_webkit], ids=["firefox", "webkit"])
def driver(request):
    with request.param() as instance:
        instance.command_executor.client_config.timeout = 60  # the default is no timeout
        yield instance


@pytest.fixture
def page(driver):
    yield SeleniumPage(driver)
    errors = driver.execute_script("return errors")
    assert [error for error in errors if "ResizeObserver loop" not in error] == []  # harmless


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    directory, demo = tmp_path_factory.mktemp("files"), DEMOS["D-TRUST"]
    publish_small_site(directory, [])
    html = build_standalone_html(
        demo.build(resolve_values(demo.form, {"budget": 30})).packed, "Saved"
    )
    (directory / "saved.html").write_text(html, "utf-8")
    return directory


def test_play_drag_probe_and_present(page, server):
    page.open(f"{server}/D-TRUST")
    first_run_id = page.get_player_data()
    page.assert_playback_works()

    slider = page.find(".dt-control[data-key=C] input")
    page.actions.click_and_hold(slider).move_by_offset(-40, 0).move_by_offset(-40, 0).perform()
    page.wait_until(lambda: page.get_player_data("preview"))
    page.actions.release().perform()
    page.wait_until(
        lambda: page.get_player_data() != first_run_id and "C=" in page.driver.current_url
    )

    dragged_run_id = page.get_player_data()
    page.actions.click(page.find(".dt-stage")).perform()
    page.wait_until(lambda: "probe=" in page.driver.current_url)
    page.wait_until(lambda: page.get_player_data() != dragged_run_id)  # the probe moves the tools
    page.find("[data-test-script-state=notRunning]")

    step, panel_size = int(page.get_player_data("step")), page.find(".dt-stage").size
    assert panel_size["width"] > 300
    assert panel_size["height"] == pytest.approx(panel_size["width"], abs=1)
    page.click(".dt-tools button", "Present")
    page.find(".dt-presenting")
    page.actions.send_keys(Keys.PAGE_DOWN).perform()
    page.wait_until(lambda: int(page.get_player_data("step")) == step + 1)
    page.click(".dt-tools button", "Exit")
    page.find(f"{PLAYER_SELECTOR}:not(.dt-presenting)")


def test_a_lesson_and_back(page, server):
    page.open(f"{server}/Lessons?lesson=90-test-figures&stop=2")
    first_run_id = page.get_player_data()
    page.click(".dt-choices button")
    page.wait_until(lambda: page.get_player_data() != first_run_id)
    page.driver.back()
    page.wait_until(lambda: page.get_player_data() == first_run_id)


def test_labelling_a_row(page, server):
    page.open(f"{server}/Label?job=new")
    page.click("button", "Label handwritten digits")
    page.find('[data-answers="0"]')
    page.find("[data-test-script-state=notRunning] [class*=st-key-undo-] button")
    page.actions.send_keys("3").perform()
    page.find('[data-answers="1"]')
    page.open(f"{server}/Label")  # a new session, which has only the cookie
    page.find('[data-answers="1"]')
    JobStore().path.unlink()


def test_a_saved_animation(page, site_directory):
    page.open((site_directory / "saved.html").as_uri())
    page.assert_playback_works()


def test_a_published_site(page, site_directory):
    with serve_directory(site_directory) as url:
        page.open(f"{url}/D-TRUST.html")
        first_run_id = page.get_player_data()
        page.assert_playback_works()
        page.find(".dt-control[data-key=C] input").send_keys(Keys.ARROW_RIGHT)
        page.wait_until(lambda: page.get_player_data() != first_run_id)
