"""The URL alone determines what a page shows, also after Back, a reload or a server restart."""

import re
import sqlite3
from contextlib import closing, contextmanager

import psutil
import pytest
from playwright.sync_api import expect
from test_player import expect_step, get_canvas_image, get_caption
from test_room import run_concurrently
from test_your_data_browser import build_markup_csv, select_option, upload_csv
from waits import ScriptRunMonitor

from benchmarks.browser import (
    click_button,
    expect_new_run,
    follow_link,
    get_screen_position,
    get_slider,
    wait_for_player,
)
from benchmarks.client import connect_client
from benchmarks.server import Server
from dtrust_core.labelling.store import JobStore


def get_run_id(page):
    return wait_for_player(page).get_attribute("data-run")


def expect_run(page, run_id):
    expect(wait_for_player(page)).to_have_attribute("data-run", run_id)


def open_linked_page(page, name):
    follow_link(page, name)
    expect(page).to_have_title(re.compile(f"^{name} ·"))


def click_point(page, x, y):
    with expect_new_run(page):
        page.mouse.click(*get_screen_position(page, x, y))


def copy_link(page, server):
    click_button(page, "Copy link")
    return page.get_by_role("textbox", name="Link").input_value().removeprefix(f"{server}/")


def test_back_and_forward_restore_a_page_in_one_step(open_page):
    page = open_page("D-TRUST?data=Moons&eta=3")
    for _ in range(2):
        with expect_new_run(page):
            get_slider(page, "C").press("ArrowRight")
    page.get_by_role("slider", name="Step", exact=True).fill("7")
    moons_run_id = get_run_id(page)
    open_linked_page(page, "Margins")
    expect(get_caption(page)).to_contain_text("of 96 points")
    for x in (-2, 2):
        click_point(page, x, 2.4)
    edited_run_id = get_run_id(page)
    for _ in range(2):
        page.go_back()
        expect_run(page, moons_run_id)
        expect_step(page, 7)
        expect(page.get_by_role("combobox", name="Data")).to_have_value("Moons")
        expect(page.locator("[data-key=C] .dt-value")).to_contain_text("20")
        page.go_forward()
        expect_run(page, edited_run_id)


def test_response_that_arrives_after_back_is_ignored(open_page):
    page = open_page("Hinted_SVM?budget=20&step=4")
    url, run_id = page.url, get_run_id(page)
    open_linked_page(page, "D-TRUST")
    for selector, key in [
        ("[data-key=C] input", "ArrowRight"),
        ("[class*=Pin-this-run] button", "Enter"),
    ]:
        expect(wait_for_player(page)).not_to_have_attribute("data-run", run_id)
        monitor = ScriptRunMonitor(page)
        page.locator(selector).first.press(key)
        page.evaluate("history.back()")
        expect(page).to_have_title(re.compile("^Hinted SVM ·"))
        monitor.wait_until_idle()
        expect_run(page, run_id)
        assert page.url == url
        page.go_forward()
        expect(page).to_have_title(re.compile("^D-TRUST ·"))


def test_back_stops_playback_and_restores_the_step(open_page):
    page = open_page("D-TRUST?eta=3&step=20")
    run_id = get_run_id(page)
    open_linked_page(page, "Hinted SVM")
    open_linked_page(page, "D-TRUST")
    expect_run(page, run_id)
    wait_for_player(page).press(" ")
    expect(wait_for_player(page)).not_to_have_attribute("data-step", re.compile("^(0|20)$"))
    monitor = ScriptRunMonitor(page)
    page.evaluate("history.go(-2)")
    monitor.wait_until(lambda: monitor.finished_count)
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    expect_step(page, 20)
    assert page.url.endswith("step=20")


def test_game_picks_survive_reload_back_and_a_change_of_baseline(open_page):
    page = open_page("Beat_the_sampler?budget=3&seed=2")
    wait_for_player(page)
    click_point(page, -1, 0.5)
    monitor = ScriptRunMonitor(page)
    with expect_new_run(page):
        page.mouse.dblclick(*get_screen_position(page, 1, 0.5), delay=60)
    monitor.wait_until_idle()
    page.reload()
    expect(get_caption(page)).to_contain_text("1 label left")
    open_linked_page(page, "Margins")
    page.go_back()
    expect(get_caption(page)).to_contain_text("1 label left")
    click_point(page, 0, -1)
    expect_step(page, 3)
    own_accuracy = re.search(r"your mean test accuracy is [\d.]+%", get_caption(page).inner_text())[
        0
    ]
    page.get_by_label("Play against").select_option("Random")
    expect(get_caption(page)).to_contain_text("Random had")
    expect(get_caption(page)).to_contain_text(own_accuracy)
    get_slider(page, "seed").press("ArrowRight")
    expect(get_caption(page)).to_contain_text("3 labels left")


def test_lesson_opens_and_resets_to_its_screen_settings(open_page):
    page = open_page("Lessons")
    lesson_link = page.get_by_role("link", name="Test page")
    lesson_link.click()
    moons_run_id = get_run_id(page)
    wait_for_player(page).press("ArrowRight")
    with expect_new_run(page):
        get_slider(page, "length_scale").press("ArrowRight")
    expect(page.get_by_role("combobox", name="Data")).to_have_value("Moons")
    click_button(page, "Reset all settings")
    expect_run(page, moons_run_id)
    with expect_new_run(page):
        select_option(page, "Data", "Rings")
    page.get_by_role("link", name="Lessons", exact=True).click()
    lesson_link.click()
    expect_run(page, moons_run_id)
    expect_step(page, 0)


def test_pinned_run_stays_and_is_restored_by_a_copied_link_and_a_reload(open_page, server):
    page = open_page("D-TRUST?eta=2&step=30")
    with expect_new_run(page):
        select_option(page, "Data", "Moons")
    with expect_new_run(page):
        page.get_by_role("button", name="Pin this run").click()
    pinned_image = get_canvas_image(page)
    with expect_new_run(page):
        get_slider(page, "C").press("ArrowRight")
    assert get_canvas_image(page) == pinned_image
    wait_for_player(page).press("ArrowRight")
    run_id, other_page = get_run_id(page), open_page(copy_link(page, server))
    page.reload()
    for tab in (page, other_page):
        expect_run(tab, run_id)
        expect_step(tab, 31)
        expect(tab.locator(".dt-panels .dt-head b")).to_have_text(
            [re.compile("Pinned · C = 10 "), re.compile("Now · C = 15 ")]
        )


def test_link_copied_before_the_run_arrives_has_the_new_settings(open_page):
    page = open_page("Margins?data=Moons")
    link = wait_for_player(page).evaluate(
        """(root) => {
            const menu = root.querySelector("[data-key=kernel] select");
            menu.value = "Linear";
            menu.dispatchEvent(new Event("change"));
            root.querySelector("[aria-label='Copy link']").click();
            return root.querySelector(".dt-link").value;
        }"""
    )
    assert link.endswith("/Margins?data=Moons&kernel=Linear&step=12")


def test_back_returns_from_a_linked_comparison_and_from_a_started_one(open_page):
    page = open_page("Compare?seeds=30&queries=500", loads_plotly=False)
    initial_url = page.url
    click_button(page, "Run the comparison")
    click_button(page, "Stop")
    started_url, links = page.url, page.get_by_role("link", name="Experiment I")
    links.last.click()
    expect(page).to_have_url(re.compile("data=Breast"))
    linked_url = page.url
    links.first.click()
    expect(page).to_have_url(re.compile("kernel=Linear"))
    for expected_url in (linked_url, started_url, initial_url):
        page.go_back()
        expect(page).to_have_url(expected_url)


def test_user_data_is_named_and_its_absence_is_reported(open_page):
    page = open_page("Your_data")
    upload_csv(page, build_markup_csv())
    wait_for_player(page)
    click_button(page, "D-TRUST")
    expect(page.get_by_text(re.compile("Your data is secret.+csv"))).to_be_visible()
    user_run_id = get_run_id(page)
    page.go_back()
    expect(page.locator(".own-kinds")).to_be_visible()
    page.go_forward()
    expect_run(page, user_run_id)

    open_linked_page(page, "Label")
    click_button(page, "Close file")
    upload_csv(page, build_markup_csv().replace("height", "other"))
    expect(page.locator(".own-kinds")).to_contain_text("other")
    page.go_back()
    expect(page.get_by_role("alert")).to_contain_text("Your data is gone")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Your data is gone")
    select_option(page, "Data", "Moons")
    wait_for_player(page)


def test_clicks_and_pin_are_dropped_with_the_user_data(open_page):
    page = open_page("Your_data")
    upload_csv(page, build_markup_csv())
    wait_for_player(page)
    click_button(page, "Margins")
    undo_button = page.get_by_role("button", name="Undo")
    expect(undo_button).to_be_disabled()
    click_point(page, 0, 1)
    open_linked_page(page, "Your data")
    open_linked_page(page, "Margins")
    expect(undo_button).to_be_enabled()
    open_linked_page(page, "Your data")
    click_button(page, "Close file")
    upload_csv(page, build_markup_csv().replace("height", "other"))
    expect(page.locator(".own-kinds")).to_contain_text("other")
    wait_for_player(page)
    open_linked_page(page, "Margins")
    expect(undo_button).to_be_disabled()

    page = open_page("D-TRUST?pin=data%3DYour%2Bdata&data=Moons")
    wait_for_player(page)
    expect(page.get_by_text("The pinned run is not shown, as your data is gone")).to_be_visible()
    page.get_by_role("button", name="Unpin").click()
    expect(page).to_have_url(re.compile(r"\?data=Moons$"))


def test_second_user_leaving_a_comparison_does_not_stop_it(open_page, server):
    owner = open_page("Compare?seeds=30&queries=500", loads_plotly=False)
    click_button(owner, "Run the comparison")
    expect(owner).to_have_url(re.compile("run="))
    other_page = open_page(owner.url.removeprefix(f"{server}/"), loads_plotly=False)
    expect(other_page.get_by_text(re.compile("^Finished"))).to_be_visible()
    get_slider(other_page, "seeds").press("ArrowLeft")
    expect(other_page.get_by_role("button", name="Run the comparison")).to_be_visible()
    monitor = ScriptRunMonitor(owner)
    monitor.wait_until(lambda: monitor.finished_count)  # the next periodic refresh
    expect(owner.get_by_text("Stopped after")).to_have_count(0)
    get_slider(owner, "seeds").press("ArrowLeft")
    expect(owner.get_by_role("button", name="Run the comparison")).to_be_visible()
    other_page.goto(other_page.url.replace("seeds=29", "seeds=30"))
    expect(other_page.get_by_role("button", name=re.compile("Continue|Run the"))).to_be_visible()


def test_second_tab_opens_and_deletes_the_job_without_a_warning(open_page, server):
    first = open_page("Label?job=new")
    click_button(first, "Label handwritten digits")
    first.wait_for_selector("[data-answers]")
    expect(first).to_have_url(re.compile("job="))
    second = first.context.new_page()
    second.goto(f"{server}/Label")
    second.wait_for_selector("[data-answers]")  # until then, the sidebar's buttons may move
    expect(second).to_have_url(first.url)
    second.get_by_role("button", name="Delete this job").click()
    second.get_by_role("button", name="Delete for good").dblclick(delay=30)
    expect(second.get_by_role("button", name="Label handwritten digits")).to_be_visible()
    expect(second).to_have_url(re.compile("job=new"))
    expect(second.get_by_text("not saved")).to_have_count(0)


def test_back_from_a_new_job_opens_the_previous_job_then_the_previous_page(open_page):
    page = open_page("Margins")
    wait_for_player(page)
    [token] = [item["value"] for item in page.context.cookies() if item["name"] == "dtrust_visitor"]
    JobStore().create_job(token, "digits", builtin_dataset="digits")
    open_linked_page(page, "Label")
    expect(page).to_have_url(re.compile("job="))
    job = page.url
    click_button(page, "New job")
    expect(page).to_have_url(re.compile("job=new"))
    page.go_back()
    page.wait_for_selector("[data-answers]")
    expect(page).to_have_url(job)
    page.go_back()
    expect(page).to_have_title(re.compile("^Margins ·"))


@contextmanager
def block_job_creation(page):
    """Start a job while the store is locked. Unlock it once the body has started a script run."""
    page.wait_for_selector("[data-test-script-state=notRunning] input[type=file]", state="attached")
    monitor, path = ScriptRunMonitor(page), JobStore().path.resolve()

    def is_server_blocked():
        children = psutil.Process().children()
        servers = [child for child in children if "dashboard.py" in child.cmdline()]
        return any(file.path == str(path) for item in servers for file in item.open_files())

    with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        click_button(page, "Label handwritten digits")
        monitor.wait_until(lambda: monitor.started_count and is_server_blocked())
        started_count = monitor.started_count
        yield
        monitor.wait_until(lambda: monitor.started_count > started_count)


def list_job_ids():
    return list(JobStore(has_full_access=True).list_job_names("anyone"))


@pytest.mark.parametrize("next_action", ["a second click", "an upload"])
def test_slow_job_creation_creates_and_opens_one_job(open_page, next_action):
    page = open_page("Label?job=new")
    with block_job_creation(page):
        if next_action == "a second click":
            click_button(page, "Label handwritten digits")
        else:
            upload_csv(page, build_markup_csv())
    page.wait_for_selector("[data-answers]")
    (job,) = list_job_ids()
    expect(page).to_have_url(re.compile(f"job={job}$"))


def test_slow_job_creation_does_not_change_the_next_pages_url(open_page):
    page = open_page("Margins?data=Moons")
    moons_run_id = get_run_id(page)
    open_linked_page(page, "Label")
    with block_job_creation(page):
        page.go_back()
    expect_run(page, moons_run_id)
    expect(page).to_have_url(re.compile(r"Margins\?data=Moons$"))
    assert len(list_job_ids()) == 1


@pytest.mark.parametrize(
    ("path", "query_string", "menu_label", "choice"),
    [("Label", "job=new", "Job", "New job"), ("Margins", "data=Moons", "Data", "Moons")],
)
def test_value_of_a_removed_widget_is_ignored(
    open_page, server, path, query_string, menu_label, choice
):
    """The browser keeps sending a widget's value until it learns that the script run has ended."""

    async def send_stale_value():
        async with connect_client(Server(server, None), path, query_string) as client:
            removed_widget = client.widget_ids[menu_label]
            await client.run_script(removed_widget, string_value=choice)
            if path == "Label":
                await client.run_script(
                    client.widget_ids["Label handwritten digits"], trigger_value=True
                )
            else:
                client.page, client.script_hash, client.query_string = "Hinted_SVM", "", "seed=2"
                await client.run_script()
            before = client.query_string
            await client.run_script(removed_widget, string_value=choice)
            assert client.query_string == before != query_string

    run_concurrently(send_stale_value())


def test_an_embedded_page_stays_embedded_when_a_slider_moves(open_page):
    page = open_page("D-TRUST?embed=true&budget=5")
    get_slider(page, "C").press("ArrowRight")
    expect(page).to_have_url(re.compile(r"\?embed=true&.*C="))
