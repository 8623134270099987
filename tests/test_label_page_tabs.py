"""Class changes and blind checks on the Label page, from two browser tabs on one job."""

from playwright.sync_api import expect
from test_label_page import (
    ROW_SELECTOR,
    build_csv,
    click_button,
    download_labels,
    open_job,
    open_tab,
    parse_labels,
    wait_for_row,
)


def duplicate_tab(page, answer_count, query_string=""):
    other_page = page.context.new_page()
    other_page.goto(page.url + query_string)
    wait_for_row(other_page, answer_count)
    return other_page


def answer_row(page, answer_count):
    wait_for_row(page, answer_count)
    page.locator(".st-key-classes button").first.click()
    wait_for_row(page, answer_count + 1)


def test_stale_tab_removes_no_class_and_deletes_no_job(open_page):
    page = open_job(open_page, build_csv("aabbc", "label"))
    other_page = duplicate_tab(page, 0)
    click_button(page, "Change")
    expect(page.get_by_role("button", name="Remove it and its 2 labels")).to_be_visible()
    answer_row(other_page, 0)
    click_button(page, "Remove it and its 2 labels")
    expect(page.get_by_text("Another tab has changed this job")).to_be_visible()
    # Off centre, or the page could discard it as the second click of a double click.
    page.get_by_role("button", name="Remove it and its 3 labels").click(position={"x": 9, "y": 9})
    expect(page.locator(".own-bars th")).to_have_text(["b", "c"])
    click_button(other_page, "Delete this job")
    click_button(other_page, "Delete for good")
    expect(other_page.get_by_text("Another tab has changed this job")).to_be_visible()
    assert parse_labels(download_labels(page)) == {2: "b", 3: "b", 4: "c"}


def test_check_lasts_until_it_is_ended_and_its_score_is_kept(open_page):
    page = open_job(open_page, build_csv("aabb", "label"))
    other_page = duplicate_tab(page, 0, "&ask=check-0123abcd")
    answer_row(other_page, 0)
    other_page.close()
    click_button(page, "Find more")  # stale: drawn before the check started
    expect(page.locator(ROW_SELECTOR)).to_have_attribute("data-way", "check")
    expect(page.get_by_text("End the blind check to find more")).to_be_visible()
    expect(page.get_by_role("combobox", name="Strategy")).to_be_disabled()
    open_tab(page, "Measure")
    click_button(page, "End the check")
    click_button(page, "Continue this check")
    expect(page.locator(ROW_SELECTOR)).to_have_attribute("data-way", "check")
    answer_row(page, 1)
    click_button(page, "End the check")
    click_button(page, "Start a blind check")
    expect(page.locator(ROW_SELECTOR)).to_have_attribute("data-way", "check")
    answer_row(page, 2)
    expect(page.get_by_text("The model was right on")).to_contain_text("of 1 random row:")
    expect(page.get_by_role("listitem").filter(has_text="of 2 random rows")).to_be_visible()
