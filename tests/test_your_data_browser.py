"""The Your data page in a real browser."""

import numpy as np
import pytest
from oracles import to_dataframe
from playwright.sync_api import expect

from benchmarks.browser import expect_new_run, follow_link, get_screen_position, wait_for_player
from dtrust_core.tables import read_table

HTML_HEADING, MARKDOWN_HEADING = "<img src=//a.example/secret>", "**secret** $kind$"
LABELS = ["<b>secret</b>", ":smile: [secret](a.example)"]


def build_markup_csv():
    """Return CSV text with markup and the word "secret" in its headings and labels."""
    values = np.random.default_rng(0).normal(size=(40, 3)).round(2)
    rows = (f"{a + n % 2 * 3:.2f},{b},{c},{LABELS[n % 2]}\n" for n, (a, b, c) in enumerate(values))
    return f"height,{HTML_HEADING},depth,{MARKDOWN_HEADING}\n{''.join(rows)}"


def upload_csv(page, text):
    file = {"name": "secret.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.set_input_files("input[type=file]", file)


def select_option(page, menu_label, option):
    page.get_by_role("combobox", name=menu_label).click()
    page.get_by_role("option", name=option, exact=True).click()


def test_file_is_escaped_private_and_persists_across_pages(open_page):
    page = open_page("Your_data")
    upload_csv(page, build_markup_csv())
    expect(wait_for_player(page)).to_contain_text("3 features projected")
    expect(page.locator(".own-notes")).to_contain_text("Classes: 2")
    expect(page.locator(".own-kinds tbody th")).to_have_text(
        ["height", HTML_HEADING, "depth", MARKDOWN_HEADING]
    )
    expect(page.get_by_label("First rows").locator("th")).to_contain_text(
        [HTML_HEADING, MARKDOWN_HEADING]
    )
    expect(page.locator(".own-labels")).to_contain_text(
        f"is a guess. Its classes: “{LABELS[1]}” (20)"
    )
    expect(page.locator(".dt-legend")).to_contain_text(LABELS[0])
    page.get_by_text("Two columns").click()
    select_option(page, "Across", "depth")
    axes = f"Across: depth (scaled). Up: {HTML_HEADING} (scaled)."
    expect(wait_for_player(page)).to_contain_text(axes)

    page.get_by_role("button", name="Side by side").click()
    expect(page.locator(".dt-caption")).to_contain_text("asks for the marked point")
    expect(page.locator(".dt-caption")).to_contain_text(axes)
    assert "secret" not in page.url
    other_user_page = open_page(page.url.rsplit("/", 1)[1])
    expect(other_user_page.get_by_role("alert")).to_contain_text("Your data is gone")
    assert "secret" not in other_user_page.inner_text("body")

    follow_link(page, "Your data")
    expect(page.locator(".dt-caption")).to_have_text(axes)
    assert "secret" not in page.url


def test_invalid_choice_shows_an_error_and_can_be_corrected(open_page):
    page = open_page("Your_data")
    upload_csv(page, build_markup_csv() + "1,oops,2,NA\n")
    notes = page.locator(".own-notes")
    expect(notes).to_contain_text("read as gaps: “oops”, first in row 41")
    page.get_by_label(f"Kind of {HTML_HEADING}").select_option("ignored")
    expect(notes).to_contain_text("labelled: 40. Classes: 2. Features: 2.")
    page.get_by_text("How to read the labels").click()
    # Animations inside a collapsed expander stay listed after they finish.
    page.wait_for_function("document.getAnimations().every((each) => each.playState == 'finished')")
    select_option(page, "Labels that are classes", "NA")
    expect(notes).to_contain_text("labelled: 41. Classes: 3.")
    page.keyboard.press("Escape")
    select_option(page, "Label column", "height")
    expect(page.get_by_role("alert")).to_contain_text("looks like a measurement")
    page.get_by_label("Kind of height").select_option("label")
    expect(page.locator(".own-labels")).to_contain_text("The label column is “height”. Its")
    follow_link(page, "Label")
    expect(page.get_by_label("Kind of height")).to_have_value("label")
    expect(page.get_by_label(f"Kind of {HTML_HEADING}")).to_have_value("ignored")


def test_drawing_tools_edit_and_export_points(open_page):
    page = open_page("Your_data")
    page.get_by_text("Draw your own").click()
    legend, caption = wait_for_player(page).locator(".dt-legend"), page.locator(".dt-caption")
    with expect_new_run(page):
        page.mouse.move(*get_screen_position(page, -4, 3))
        page.mouse.down()
        page.mouse.move(*get_screen_position(page, 4, 3), steps=4)
        page.mouse.up()
    page.get_by_text("B", exact=True).click()
    page.get_by_text("Click", exact=True).click()
    expect(caption).to_contain_text("one point of class B")
    for x in (-3, 0, 3):
        with expect_new_run(page):
            page.mouse.click(*get_screen_position(page, x, -3))
    page.get_by_text("Erase", exact=True).click()
    expect(caption).to_contain_text("to erase")
    for x in (0, 3):
        with expect_new_run(page):
            page.mouse.click(*get_screen_position(page, x, -3))
    expect(legend).to_contain_text("B: 1")
    page.get_by_role("button", name="Undo").click()
    expect(legend).to_contain_text("B: 2")
    page.keyboard.press("z")
    expect(legend).to_contain_text("B: 3")
    page.keyboard.press("y")
    expect(legend).to_contain_text("B: 2")

    with page.expect_download() as download:
        page.get_by_role("button", name="Drawing (CSV)").click()
    points = to_dataframe(read_table(download.value.path())).set_index("label").astype(float)
    assert points.loc["B"].to_numpy() == pytest.approx(np.array([[-3, -3], [3, -3]]), abs=0.1)
    assert len(points.loc["A"]) > 20
    assert points.loc["A", "y"].mean() == pytest.approx(3, abs=0.3)

    page.get_by_role("button", name="D-TRUST").click()
    expect(page.get_by_role("combobox", name="Data")).to_have_value("Your data")
