"""Slider previews, the probe, the strip plot and substeps, in a real browser."""

import re

from playwright.sync_api import expect
from test_player import expect_step, get_canvas_image, get_caption
from waits import ScriptRunMonitor, wait_until

from benchmarks.browser import (
    expect_new_run,
    get_screen_position,
    get_slider,
    get_tick_positions,
    open_details,
    wait_for_player,
)
from dtrust_ui.animation.model import format_number
from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.demos.common import runs
from dtrust_ui.demos.dtrust.demo import DTRUST
from dtrust_ui.demos.dtrust.settings import DTrustSettings, build_strategy

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


def get_visible_texts(page):
    labels = page.locator(".dt-chart .dt-stage").evaluate_all("all => all.map(e => e.ariaLabel)")
    return [page.locator(".dt-caption, .dt-card").all_inner_texts(), labels]


def expect_preview(page, key, text):
    expect(wait_for_player(page)).to_have_attribute("data-preview", re.compile(f'"{key}":"{text}"'))


def assert_preview_precedes_release(page, device, tick_offset, expected_text):
    """Move the slider of C by `tick_offset` ticks with `device`, to the value `expected_text`."""
    get_slider(page, "C").scroll_into_view_if_needed()
    digest, before, initial_texts = (
        wait_for_player(page).get_attribute("data-run"),
        get_canvas_image(page),
        get_visible_texts(page),
    )
    initial_url, direction = page.url, 1 if tick_offset > 0 else -1
    arrow_key = "ArrowRight" if tick_offset > 0 else "ArrowLeft"
    tick_positions, tick_index = get_tick_positions(page, "C")
    devtools = page.context.new_cdp_session(page)

    def dispatch_touch(kind, *positions):
        points = [{"x": x, "y": y} for x, y in positions]
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    if device == "mouse":
        page.mouse.move(*tick_positions[tick_index])
        page.mouse.down()
        page.mouse.move(*tick_positions[tick_index + tick_offset], steps=6)
    elif device == "touch":
        dispatch_touch("touchStart", tick_positions[tick_index])
        for offset in range(direction, tick_offset + direction, direction):
            dispatch_touch("touchMove", tick_positions[tick_index + offset])
    else:
        get_slider(page, "C").focus()
        for _ in range(abs(tick_offset)):
            page.keyboard.down(arrow_key)
    expect_preview(page, "C", expected_text)
    preview_texts = get_visible_texts(page)
    assert get_canvas_image(page) != before
    assert all(new != old for new, old in zip(preview_texts, initial_texts, strict=True))
    assert wait_for_player(page).get_attribute("data-run") == digest
    assert page.url == initial_url

    with expect_new_run(page):
        {
            "mouse": page.mouse.up,
            "touch": lambda: dispatch_touch("touchEnd"),
            "key": lambda: page.keyboard.up(arrow_key),
        }[device]()
    expect(wait_for_player(page)).to_have_attribute("data-preview", "")
    assert get_visible_texts(page) == preview_texts
    expect(page).to_have_url(re.compile(f"C={expected_text}(&|$)"))
    expect_step(page, 40)


def test_duals_highlight_their_points_and_a_slider_previews_by_mouse_and_key(open_page):
    page = open_page("D-TRUST?step=40")
    open_details(page)
    before, box = get_canvas_image(page), page.locator(".dt-strip canvas").bounding_box()
    page.mouse.move(box["x"] + box["width"] - 10, box["y"] + box["height"] / 2)
    expect(page.locator(".dt-tip")).to_have_text("aₙ = 10")
    assert get_canvas_image(page) != before
    page.mouse.move(0, 400)
    assert get_canvas_image(page) == before

    assert_preview_precedes_release(page, "mouse", -6, "1")
    assert_preview_precedes_release(page, "key", 12, "100")


def test_a_swipe_that_starts_on_a_slider_only_scrolls_and_a_touch_drag_previews(open_page):
    page = open_page("D-TRUST?step=40", **PHONE)
    wait_for_player(page)
    (x, y), devtools = get_tick_positions(page, "eta")[0][35], page.context.new_cdp_session(page)
    monitor = ScriptRunMonitor(page)
    for kind, offset in [("touchStart", 0), *(("touchMove", 25 * n) for n in range(1, 7))]:
        devtools.send(
            "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y - offset}]}
        )
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    wait_until(lambda: get_slider(page, "eta").bounding_box()["y"] < y - 50)
    monitor.wait_until_idle()
    assert get_slider(page, "eta").get_attribute("aria-valuetext") == "1.5"
    assert "eta" not in page.url

    open_details(page)
    assert_preview_precedes_release(page, "touch", -6, "1")


def test_rapid_key_presses_and_reset_are_applied_and_one_click_repairs_the_stalled_run(open_page):
    page = open_page("D-TRUST")
    digest = wait_for_player(page).get_attribute("data-run")
    for key in ("eta", "eta", "gamma", "eta"):
        get_slider(page, key).press("ArrowRight")
    expect(page).to_have_url(re.compile(r"eta=1\.8&gamma=0\.25"))
    expect(wait_for_player(page)).to_have_attribute("data-preview", "")
    page.get_by_role("button", name="Reset all settings").click()
    expect(wait_for_player(page)).to_have_attribute("data-run", digest)
    expect(get_slider(page, "eta")).to_have_attribute("aria-valuetext", "1.5")

    wait_for_player(page).press("End")
    with expect_new_run(page):
        page.get_by_role("button", name="Repair it").click()
    expect(page.locator(".dt-head b")).to_contain_text(["Repaired discovery", "Repaired ranking"])
    expect(page.get_by_label("Repair ranking")).to_be_checked()
    expect(get_caption(page)).not_to_contain_text("Stalled")


def test_page_down_steps_after_a_slider_change_in_presentation_mode(open_page):
    page = open_page("Hinted_SVM")
    wait_for_player(page).press("p")
    page.wait_for_function("document.fullscreenElement")
    get_slider(page, "c_hint").click(trial=True)  # waits until its position is stable
    with expect_new_run(page):
        page.mouse.click(*get_tick_positions(page, "c_hint")[0][3])
    page.keyboard.press("PageDown")
    expect_step(page, 1)
    expect(get_slider(page, "c_hint")).to_have_attribute("aria-valuetext", "0.0002")


def test_tooltip_has_exact_point_values_and_a_click_moves_the_probe(open_page):
    settings = DTrustSettings.from_values(resolve_values(DTRUST.form, {}))
    data = runs.load_plane_dataset(settings)
    run = runs.run_strategy(data, build_strategy(settings), settings)
    point = data.X[run.queries[2]]
    expected = format_number(run.steps[2].criterion.compute_augmented_f_disc(run.view([point]))[0])
    page = open_page("D-TRUST?step=2")
    wait_for_player(page)
    page.mouse.move(*get_screen_position(page, *point))
    expect(page.locator(".dt-tip")).to_contain_text(f"F̂disc = {expected}")
    expect(page.locator(".dt-card")).to_contain_text("Little evidence")
    page.mouse.click(*get_screen_position(page, *data.X[data.initial[0]], panel_index=1))
    expect(page.locator(".dt-card")).to_contain_text("One-sided evidence")
    page.get_by_role("button", name="Next query").click()
    expect(page.locator(".dt-card")).to_contain_text("Why this point")


def test_slow_playback_shows_each_substep(open_page):
    page = open_page("D-TRUST?budget=2&learner=true")
    wait_for_player(page).evaluate(
        """(root) => new MutationObserver(() => (window.seenSubsteps ??= new Set()).add(
            `${root.dataset.step} ${root.querySelector(".dt-caption").innerText.split(/\\W/)[0]}`
        )).observe(root, { attributes: true })"""
    )
    page.get_by_label("Speed").select_option("1")
    page.get_by_role("button", name="Play", exact=True).click()
    expect(get_caption(page)).to_contain_text("budget is spent")
    assert page.evaluate("[...seenSubsteps]") == [
        *("0 Discovery", "0 Answer", "1 Retrain", "1 Discovery", "1 Answer", "2 Retrain", "2 The")
    ]


def test_on_a_phone_a_tap_shows_values_and_one_that_closes_a_menu_adds_no_point(open_page):
    page = open_page("Margins", **PHONE)
    wait_for_player(page)
    page.get_by_role("button", name="Settings", exact=True).tap()
    page.get_by_text("Scene", exact=True).wait_for()
    monitor = ScriptRunMonitor(page)
    page.touchscreen.tap(*get_screen_position(page, -2, -2.7))
    expect(page.get_by_text("Scene", exact=True)).to_be_hidden()
    monitor.wait_until_idle()
    assert "edits" not in page.url
    page.touchscreen.tap(*get_screen_position(page, -2, -2.7))
    expect(get_caption(page)).to_contain_text("of 97 points")
    expect(page.locator(".dt-tip")).to_contain_text("y(x)")


def test_collapsed_settings_follow_the_url(open_page):
    page = open_page("D-TRUST?budget=5&seed=3")
    wait_for_player(page)
    for seed in ("4", "1"):
        page.get_by_role("button", name="Settings", exact=True).click()
        page.get_by_text("Scene", exact=True).click()
        with expect_new_run(page):
            get_slider(page, "seed").press("ArrowRight")
        expect(page).to_have_url(re.compile(f"seed={seed}"))
        page.keyboard.press("Escape")
        with expect_new_run(page):
            page.get_by_role("button", name="Reset all settings").click()


def test_thumbnails_appear_when_queried_and_a_click_seeks_to_their_step(open_page):
    page = open_page("D-TRUST?data=Digits&step=4")
    wait_for_player(page)
    thumbnails = page.locator(".dt-shelves canvas:visible")
    expect(thumbnails).to_have_count(5)
    expect(page.locator(".dt-card canvas[width='8']")).to_have_count(6)
    thumbnails.first.click()
    expect_step(page, 0)
