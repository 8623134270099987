"""Open tabs go on working after the server is killed and started again."""

import re

from playwright.sync_api import expect
from test_label_page import (
    NEW_JOB_PATH,
    build_csv,
    download_labels,
    parse_labels,
    start_job,
    wait_for_row,
)
from test_url_state import expect_run, get_run_id, open_linked_page

from benchmarks.browser import download_export, get_slider, wait_for_player
from benchmarks.server import start_dashboard

CONNECTED_SELECTOR = "[data-test-connection-state=CONNECTED]"


def test_a_job_persists_and_each_tabs_first_interaction_is_applied(open_page):
    errors = []

    def open_tab(path):
        tab = label_page.context.new_page()  # it shares the cached scripts and the cookie
        tab.on("pageerror", errors.append)
        tab.goto(f"{first.url}/{path}")
        return tab

    with start_dashboard() as first:
        label_page = open_page(NEW_JOB_PATH, first.url)
        rows = [start_job(label_page, build_csv(["a", "b", "a"]))]
        for key in "12":
            label_page.locator(".st-key-classes button kbd:visible", has_text=key).wait_for()
            label_page.keyboard.press(key)
            rows.append(wait_for_row(label_page, len(rows)))
            if key == "1":
                label_page.reload()
                assert wait_for_row(label_page, 1) == rows[1]
        tabs = [open_tab(path) for path in (*["D-TRUST?budget=5"] * 3, "Margins?data=Moons")]
        pin_tab, slider_tab, export_tab, history_tab = tabs
        run_ids = {tab: get_run_id(tab) for tab in tabs}
        open_linked_page(history_tab, "Loss bounds")
    for tab in (label_page, *tabs):
        tab.wait_for_selector(CONNECTED_SELECTOR, state="detached")
    history_tab.go_back()

    with start_dashboard(port=int(first.url.rsplit(":", 1)[1])):
        for tab in (label_page, *tabs):
            tab.wait_for_selector(CONNECTED_SELECTOR)
        pin_tab.get_by_role("button", name="Pin this run").click()
        get_slider(slider_tab, "C").press("ArrowRight")
        expect(pin_tab.locator(".dt-head b").first).to_contain_text("Pinned")
        expect(wait_for_player(slider_tab)).not_to_have_attribute("data-run", run_ids[slider_tab])
        expect(slider_tab).to_have_url(re.compile("C=15"))
        steps_csv = download_export(export_tab, "Steps (CSV)").path().read_text("utf-8")
        assert len(steps_csv.splitlines()) == 7
        expect_run(history_tab, run_ids[history_tab])

        label_page.locator(".st-key-classes button").first.click()
        rows.append(wait_for_row(label_page, 3))
        for tab in (label_page, *tabs):
            tab.close()
        with open_tab("Label") as reopened_page:
            assert wait_for_row(reopened_page, 3) == rows[3]
            assert parse_labels(download_labels(reopened_page)) == dict(
                zip([0, 1, 2, *rows[:3]], "abaaba", strict=True)
            )
    assert not errors
