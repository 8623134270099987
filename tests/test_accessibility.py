"""axe-core on every page in both themes, keyboard access, reduced motion and small screens."""

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from benchmarks.browser import expect_new_run, follow_link, wait_for_player
from dtrust_ui.shell.pages import LESSONS, PAGE_GROUPS

COLOUR_RULES = ["color-contrast", "link-in-text-block"]
PHONE_OPTIONS = {"viewport": {"width": 360, "height": 640}, "has_touch": True}
FOCUSED_LABEL_EXPRESSION = "document.activeElement.ariaLabel ?? document.activeElement.textContent"


def find_serious_violations(page, axe_options):
    page.wait_for_selector("[data-test-script-state=notRunning]")
    page.wait_for_selector("[data-stale=true], [data-testid=stSkeleton]", state="detached")
    violations = page.evaluate(
        "async (options) => (await axe.run(options)).violations",
        {"resultTypes": ["violations"], **axe_options},  # describing each pass is slow
    )
    return [
        (page.url, violation["id"], node["html"])
        for violation in violations
        for node in violation["nodes"]
        if violation["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize(
    ("theme", "axe_options"),
    [("light", {}), ("dark", {"runOnly": COLOUR_RULES})],  # the themes differ only in colours
    ids=["light", "dark"],
)
def test_axe_finds_nothing_serious(open_page, theme, axe_options):
    page = open_page(color_scheme=theme, reduced_motion="reduce")
    wait_for_player(page)
    page.evaluate(AXE_SCRIPT)
    violations = find_serious_violations(page, axe_options)
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()  # no autoplay
    for entry in (LESSONS, *(entry for pages in PAGE_GROUPS.values() for entry in pages)):
        follow_link(page, entry.name)
        page.get_by_role("heading", name=entry.title or entry.name, level=1).wait_for()
        violations += find_serious_violations(page, axe_options)
    page.get_by_role("button", name="Label handwritten digits").click()
    page.wait_for_selector("[data-answers]")
    violations += find_serious_violations(page, axe_options)
    page.get_by_role(
        "button", name="Delete this job"
    ).click()  # a menu is outside the page's styles
    page.get_by_role("button", name="Delete for good").click(trial=True)
    assert violations + find_serious_violations(page, axe_options) == []


def test_player_and_probe_are_keyboard_accessible(open_page):
    page = open_page("D-TRUST")
    wait_for_player(page)
    focused_labels = []
    while "More" not in focused_labels and len(focused_labels) < 50:
        page.keyboard.press("Tab")
        focused_labels.append(page.evaluate(FOCUSED_LABEL_EXPRESSION))
    expected = {"Lessons", "Player", "Play", "Step", "Speed", "Present", "Save", "More"}
    assert expected | {"C · cost of a margin error"} <= set(focused_labels)

    page.locator(".dt-save summary").press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.press("Escape")
    assert page.evaluate(FOCUSED_LABEL_EXPRESSION) == "Save"
    expect(page.get_by_role("button", name="Picture (PNG)")).to_be_hidden()
    with expect_new_run(page):
        wait_for_player(page).press("Shift+ArrowUp")
        page.keyboard.press("Enter")
    expect(page.locator(".dt-card")).to_contain_text("Your point")
    expect(page.locator(".dt-bars i")).to_have_count(3)


def test_phone_keeps_the_panel_in_view(open_page):
    page = open_page("Side_by_side?budget=10", **PHONE_OPTIONS)
    wait_for_player(page)
    page.locator(".dt-caption").evaluate("(words) => words.scrollIntoView({block: 'end'})")
    expect(page.locator(".dt-panels .dt-panel:not(.dt-behind) .dt-stage")).to_be_in_viewport(
        ratio=0.99
    )

    page.set_viewport_size({"width": 844, "height": 390})
    expect(wait_for_player(page)).to_have_attribute("data-layout", "wide")
    assert page.locator(".dt-stage").first.bounding_box()["height"] < 300


def test_touch_drag_pans_a_zoomed_panel(open_page):
    page = open_page("Beat_the_sampler", **PHONE_OPTIONS)
    stage = wait_for_player(page).locator(".dt-stage")
    wait_for_player(page).press("+")
    range_before, box = stage.evaluate("(stage) => stage.range.x"), stage.bounding_box()
    devtools = page.context.new_cdp_session(page)
    for event_type, x in (
        ("touchStart", 200),
        ("touchMove", 170),
        ("touchMove", 140),
        ("touchEnd", 0),
    ):
        points = [{"x": x, "y": box["y"] + box["height"] / 2}] if x else []
        devtools.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": points})
    expected_shift = 60 / box["width"] * (range_before[1] - range_before[0])
    range_after = stage.evaluate("(stage) => stage.range.x")
    assert range_after == pytest.approx([bound + expected_shift for bound in range_before], abs=0.1)
    assert "picks" not in page.url
