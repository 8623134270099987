"""Shortcuts never fire while the user types, and a double press activates one control."""

import re

from devices import InputDevice, record_clicks, wait_for_filter
from playwright.sync_api import expect
from test_label_page import (
    build_csv,
    click_button,
    download_labels,
    open_job,
    parse_labels,
    wait_for_row,
)

from benchmarks.browser import wait_for_player

CLASSES = [f"kind {index}" for index in range(100)]


def get_center(locator):
    wait_for_filter(locator.page)
    locator.hover()  # scrolls to it, and waits until its position is stable
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_class_menu_searches_100_classes_and_keeps_the_focus_and_the_typed_text(open_page):
    page = open_job(open_page, build_csv(CLASSES * 2, "label"))
    rows = [wait_for_row(page, 0)]
    expect(page.locator(".st-key-new-class")).to_be_in_viewport(ratio=0.99)
    menu = page.get_by_role("combobox", name="Any class")
    menu.click()
    page.keyboard.type("kind 13\nkind")
    rows.append(wait_for_row(page, 1))
    expect(menu).to_have_value("kind")
    page.keyboard.type(" 12")
    page.get_by_role("option", name="kind 12").click()
    wait_for_row(page, 2)
    expect(menu).to_be_focused()
    page.keyboard.press("Escape")
    expect(menu).not_to_be_focused()
    page.keyboard.press("s")
    wait_for_row(page, 3)
    expect(menu).not_to_be_focused()
    assert list(parse_labels(download_labels(page)).items())[200:] == sorted(
        zip(rows, ["kind 13", "kind 12"], strict=True)
    )


def test_typing_outside_a_field_triggers_no_shortcut(open_page):
    page = open_job(open_page, build_csv("abc" * 2, "label"))
    page.keyboard.press("1")
    wait_for_row(page, 1)
    keyboard, get_clicks = InputDevice(page), record_clicks(page)
    keyboard.type("kind 13 pizza")
    click_button(page, "Change")
    expect(page.get_by_label("New name")).to_be_visible()
    keyboard.type("z1s", interval=5)
    page.keyboard.press("Escape")
    expect(page.get_by_label("New name")).to_be_hidden()
    # One task, so that the rest of each word arrives before its first letter's delay ends.
    page.evaluate(
        """() => ["spruce 1", "zebra 2"].forEach((word) => {
            for (const key of [...word, "Escape"])
                document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
        })"""
    )
    keyboard.type("2", interval=5)
    wait_for_row(page, 2)
    assert get_clicks() == ["Change", "b"]


def test_the_player_ignores_typing_and_counts_quick_presses_on_an_unchanged_button(open_page):
    page = open_page("Hinted_SVM?budget=5")
    wait_for_player(page)
    wait_for_filter(page)
    keyboard = InputDevice(page)
    keyboard.type("a top 0")
    page.locator(".st-key-navigation").get_by_role("button", name="SVMs").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    keyboard.type("p", interval=5)
    expect(page.locator(".dt-play")).to_have_attribute("aria-label", "Play")
    expect(page.locator(".dt-presenting")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()

    mouse, center = InputDevice(page), get_center(page.get_by_role("button", name="Step forward"))
    for click_count in (1, 2, 3):
        mouse.click(*center, 0.1, click_count)
    expect(wait_for_player(page)).to_have_attribute("data-step", "3")


def test_redo_restores_undone_answers_until_another_is_given(open_page):
    page = open_job(open_page, build_csv("abc" * 2, "label"))
    for answer_count, key in enumerate("3s2", 1):
        page.keyboard.press(key)
        wait_for_row(page, answer_count)
    expected, redo_button = (
        parse_labels(download_labels(page)),
        page.get_by_role("button", name="Redo"),
    )
    expect(redo_button).to_have_count(0)
    page.keyboard.type("zzz")
    wait_for_row(page, 0)
    page.keyboard.type("yyy")
    wait_for_row(page, 3)
    assert parse_labels(download_labels(page)) == expected
    expect(page.locator(".st-key-status")).to_contain_text("1 skipped")
    page.keyboard.press("z")
    wait_for_row(page, 2)
    expect(redo_button).to_be_visible()
    page.keyboard.press("1")
    wait_for_row(page, 3)
    expect(redo_button).to_have_count(0)


def test_class_button_accepts_slow_presses_and_ignores_a_double_press(open_page):
    page = open_job(open_page, build_csv("abc" * 2, "label"))
    device, get_clicks = InputDevice(page), record_clicks(page)
    button = page.locator(".st-key-classes button").first
    for interval, click_count, answer_count in [(1, 1, 1), (0.4, 2, 1), (0.1, 3, 1), (0.4, 3, 2)]:
        device.click(*get_center(button), interval, click_count)
        wait_for_row(page, answer_count)
    button.focus()
    for interval, is_held, answer_count in [
        (1, False, 3),
        (0.1, False, 3),
        (1, True, 3),
        (0.4, False, 4),
    ]:
        device.type("\r", interval, is_held)
        wait_for_row(page, answer_count)
        expect(button).to_be_focused()
    assert get_clicks() == ["a"] * 4


def test_a_double_press_does_not_reach_the_replacing_button(open_page):
    page = open_page("Compare?seeds=30&queries=500", has_touch=True, loads_plotly=False)
    start_button = page.get_by_role("button", name=re.compile("Run the comparison|Continue"))
    stop_button = page.get_by_role("button", name="Stop")
    device, get_clicks = InputDevice(page), record_clicks(page)

    def activate(method, button, interval, click_count):
        if method == "key":
            button.focus()
            device.type("\r", interval)
        elif method == "touch":
            device.tap(x, y, interval)
        else:
            device.click(x, y, interval, click_count)

    for index, method in enumerate(["mouse", "touch", "key"]):
        _, y = get_center(start_button)
        x = start_button.bounding_box()["x"] + 30
        activate(method, start_button, 1, 1)
        for click_count in (2, 3):
            get_center(stop_button)
            activate(method, stop_button, 0.25, click_count)
        assert len(get_clicks()) == 2 * index + 1, method
        activate(method, stop_button, 1, 1)
        expect(stop_button).to_have_count(0)
