"""The player and the demo pages, in a real browser."""

import re
from urllib.parse import quote

import numpy as np
import pytest
from devices import InputDevice
from playwright.sync_api import expect

from benchmarks.browser import (
    download_export,
    expect_new_run,
    follow_link,
    get_screen_position,
    get_slider,
    wait_for_player,
)
from dtrust_ui.animation.model import format_number
from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.demos.common import runs
from dtrust_ui.demos.common.settings import DataSettings
from dtrust_ui.demos.game.demo import GAME
from dtrust_ui.renderers.canvas.bundle import FRONTEND_DIRECTORY

FITS_VIEWPORT_SCRIPT = """(minWidth) => {
  const box = (selector) => document.querySelector(selector).getBoundingClientRect();
  const [stage, controls, player] = [".dt-stage", ".dt-controls", ".dt-player"].map(box);
  const canvas = document.querySelector(".dt-panel:not(.dt-behind) .dt-stage > canvas");
  const plot = canvas.width / devicePixelRatio;
  return plot >= minWidth && Math.abs(plot - stage.width) < 1 && player.right <= innerWidth
    && Math.max(stage.bottom, controls.bottom) <= innerHeight;
}"""


def expect_step(page, step):
    expect(wait_for_player(page)).to_have_attribute("data-step", str(step))


def get_canvas_image(page):
    return page.locator(".dt-stage > canvas:visible").first.evaluate("canvas => canvas.toDataURL()")


def get_caption(page):
    return page.locator(".dt-caption")


def save_export(page, button, directory):
    download = download_export(page, button)
    path = directory / download.suggested_filename
    download.save_as(path)
    return path


def assert_panels_fit_viewports(page):
    """Check a phone, a tablet and a projector. The last is the default viewport."""
    box = wait_for_player(page).bounding_box()
    assert box["y"] + box["height"] <= 768
    assert len(get_canvas_image(page)) > 20_000
    for width, height, min_width in [(390, 844, 340), (768, 1024, 370), (1366, 768, 450)]:
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function(FITS_VIEWPORT_SCRIPT, arg=min_width)
        visible_count = page.locator(".dt-panels .dt-stage:visible").count()
        assert visible_count == (
            1 if width == 390 else page.locator(".dt-panels .dt-stage").count()
        )


def test_side_by_side_fits_the_viewports(open_page):
    assert_panels_fit_viewports(open_page("Side_by_side"))


def test_keys_buttons_the_scrubber_and_a_clicker_move_the_step(open_page):
    page = open_page("D-TRUST")
    assert_panels_fit_viewports(page)
    wait_for_player(page).focus()
    initial_image = get_canvas_image(page)
    for key, step in [("ArrowRight", 1), ("ArrowRight", 2), ("ArrowLeft", 1), ("End", 100)]:
        page.keyboard.press(key)
        expect_step(page, step)
    assert get_canvas_image(page) != initial_image
    page.get_by_role("button", name="Jump to transition").click()
    expect(get_caption(page)).to_contain_text("Ranking seeks")
    expect(page.locator(".dt-active")).to_contain_text("Ranking score")
    page.get_by_role("button", name="Step back").click()
    expect(page.locator(".dt-active")).to_contain_text("Discovery score")
    page.get_by_role("slider", name="Step", exact=True).fill("95")
    page.keyboard.press("Space")
    expect_step(page, 100)

    wait_for_player(page).press("Home")
    wait_for_player(page).press("p")
    assert wait_for_player(page).bounding_box() == {"x": 0, "y": 0, "width": 1366, "height": 768}
    page.keyboard.press("PageDown")
    expect_step(page, 1)
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Present")).to_be_visible()


def test_step_zoom_and_playback_persist_after_a_slider_change(open_page):
    page = open_page("D-TRUST?step=40")
    expect_step(page, 40)
    page.mouse.move(*get_screen_position(page, -3, 3))
    page.mouse.down()
    page.mouse.move(*get_screen_position(page, 3, -3), steps=4)
    page.mouse.up()
    expect(page.get_by_role("button", name="Reset zoom")).to_be_visible()
    zoomed, before = get_screen_position(page, 2, 2, panel_index=1), get_canvas_image(page)
    with expect_new_run(page):
        get_slider(page, "C").press("ArrowRight")
    expect_step(page, 40)
    assert get_canvas_image(page) != before
    assert get_screen_position(page, 2, 2, panel_index=1) == pytest.approx(zoomed, abs=1)
    page.get_by_role("button", name="Play", exact=True).click()
    with expect_new_run(page):
        get_slider(page, "eta").press("ArrowRight")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    assert "C=15" in page.url
    assert "eta=1.6" in page.url


def test_invalid_url_values_fall_back_to_defaults_and_reset_restores_them(open_page):
    page = open_page("D-TRUST?C=100&data=Moons&majority=50")
    with expect_new_run(page):
        page.get_by_role("button", name="Reset all settings").click()
    expect(page).to_have_url(re.compile("/D-TRUST$"))
    default_digest = wait_for_player(page).get_attribute("data-run")
    page = open_page("D-TRUST?C=-1&eta=nan&gamma=inf&data=<b>&budget=1e9&classes=9&step=-4&seed=x")
    expect(wait_for_player(page)).to_have_attribute("data-run", default_digest)


def test_png_csv_and_html_exports(open_page, tmp_path):
    page = open_page("D-TRUST?budget=12")
    wait_for_player(page).press("ArrowRight")
    assert save_export(page, "PNG", tmp_path).read_bytes().startswith(b"\x89PNG")
    assert len(save_export(page, "Steps (CSV)", tmp_path).read_text("utf-8-sig").splitlines()) == 14
    html_path = save_export(page, "Animation (HTML)", tmp_path)
    offline_page = open_page(html_path.name, tmp_path.as_uri(), offline=True)
    expect_step(offline_page, 1)
    wait_for_player(offline_page).press("Space")
    expect_step(offline_page, 12)
    assert len(get_canvas_image(offline_page)) > 20_000


def test_the_start_page_plays(open_page):
    expect(open_page().get_by_role("button", name="Pause")).to_be_visible()


def test_clicks_add_and_remove_points_and_the_class_menu_follows_the_data(open_page):
    page = open_page("Margins")
    assert_panels_fit_viewports(page)
    mouse = InputDevice(page)
    for text in ("of 97 points", "of 96 points"):
        with expect_new_run(page):
            mouse.click(*get_screen_position(page, -2, 2.4))
        expect(get_caption(page)).to_contain_text(text)
    page.get_by_role("button", name="Undo").click()
    expect(get_caption(page)).to_contain_text("of 97 points")
    wait_for_player(page).press("Shift+ArrowUp")
    page.keyboard.press("Enter")
    expect(get_caption(page)).not_to_contain_text("of 97 points")

    with expect_new_run(page):
        page.locator(".st-key-data").get_by_role("combobox").fill("Iris")
        page.get_by_role("option", name="Iris").click()
    expect(page.get_by_role("combobox", name="A click adds")).to_have_value("Class setosa")


def test_a_click_places_the_point_of_theorem_1(open_page):
    page = open_page("Loss_bounds", color_scheme="dark")
    assert_panels_fit_viewports(page)
    expect(get_caption(page)).to_contain_text("raises the dual loss")
    page.mouse.click(*get_screen_position(page, 1.6, 0, panel_index=1))
    expect(get_caption(page)).to_contain_text("nothing changes")


def test_game_ends_with_a_result(open_page):
    data = runs.load_plane_dataset(DataSettings.from_values(resolve_values(GAME.form, {})))
    page = open_page("Beat_the_sampler?budget=3&rival=Random", color_scheme="dark")
    assert_panels_fit_viewports(page)
    for cluster in data.rare_clusters:
        with expect_new_run(page):
            page.mouse.click(
                *get_screen_position(page, *data.X[data.clusters == cluster].mean(axis=0))
            )
    expect(get_caption(page)).to_contain_text("You win")
    expect_step(page, 3)


def test_shortcuts_work_after_a_slider_change_and_each_page_keeps_its_settings_and_step(open_page):
    page = open_page("Hinted_SVM", color_scheme="dark")
    assert_panels_fit_viewports(page)
    default_digest = wait_for_player(page).get_attribute("data-run")
    page = open_page("D-TRUST?C=100&data=Moons&budget=3")
    with expect_new_run(page):
        get_slider(page, "C").press("ArrowLeft")
    expect_step(page, 0)
    page.keyboard.press("Space")
    expect_step(page, 3)
    custom_digest = wait_for_player(page).get_attribute("data-run")
    for name, digest, step in [
        ("Hinted SVM", default_digest, 0),
        ("D-TRUST", custom_digest, 3),
    ] * 2:
        follow_link(page, name)
        expect(page.locator("h1")).to_have_text(name)
        expect(wait_for_player(page)).to_have_attribute("data-run", digest)
        expect_step(page, step)
    expect(page).to_have_url(re.compile("data=Moons"))


def test_the_browser_rounds_as_python_does(browser):
    page = browser.new_page()
    rng = np.random.default_rng(0)
    values = [0.125, 1.125, 12.25, 92.5, 1.005, 1234.5, 99950.0, -2.675, 4e-5, 1e25]
    values += (rng.normal(size=500) * 10.0 ** rng.integers(-5, 6, 500)).round(4).tolist()
    actual = page.evaluate(
        """async ([source, values]) =>
            values.map((await import(`data:text/javascript,${source}`)).formatNumber)""",
        [quote((FRONTEND_DIRECTORY / "dom.js").read_bytes()), values],
    )
    page.close()
    assert actual == list(map(format_number, values))


def test_tooltip_shows_values_and_the_player_script_is_sent_once_per_session(open_page, server):
    page, frames = open_page("_stcore/health"), []
    page.on(
        "websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame))
    )
    page.goto(f"{server}/Margins?edits=0,1,1")
    wait_for_player(page)
    page.mouse.move(*get_screen_position(page, 0, 1))
    for text in ("class B", "aₙ = 1", "slack", "y(x)"):
        expect(page.locator(".dt-tip")).to_contain_text(text)
    for _ in range(4):
        with expect_new_run(page):
            get_slider(page, "length_scale").press("ArrowRight")
    assert sum(b"class Player" in frame for frame in frames) == 1


def test_player_position_is_stable_while_streamlit_scripts_load(open_page):
    page, blocked_requests = open_page("Margins"), []
    box = wait_for_player(page).bounding_box()
    page.route(
        "**/static/js/{Html,Selectbox,Button}.*.js",
        lambda request: blocked_requests.append(request),
    )
    page.reload()
    assert wait_for_player(page).bounding_box()["y"] == box["y"]
    assert blocked_requests
