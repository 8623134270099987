"""`dtrust publish`, with small parameter grids, on a static file server."""

import gzip
import re
from html import unescape
from itertools import product
from math import exp

import pytest
from playwright.sync_api import expect
from small_site import publish_small_site

from benchmarks.browser import (
    PLAYER_SELECTOR,
    expect_new_run,
    get_slider,
    get_tick_positions,
    wait_for_player,
)
from benchmarks.server import ROOT, serve_directory
from dtrust_core import InputError
from dtrust_ui.controls.declarations import Slider, resolve_values
from dtrust_ui.demos.registry import DEMOS
from dtrust_ui.static_site.animations import sample_values

CUSTOM_LESSON = """title = "Mine <i>&</i> </script>"
[[stop]]
page = "Margins"
question = "Is **this** <img src=x onerror=alert(1)> ![far](http://example.invalid/a.png) text?"
choices = ["Yes", "No"]
answer = "Yes"
explanation = "There are {after.support_vectors}."
try = "Click a point."
"""


@pytest.fixture(scope="module")
def host_url(tmp_path_factory):
    root = tmp_path_factory.mktemp("host")
    (root / "mine #1.toml").write_text(CUSTOM_LESSON)
    publish_small_site(
        root / "a course/site", [*sorted((ROOT / "tests/lessons").glob("*")), root / "mine #1.toml"]
    )
    (root / "frame.html").write_text(
        '<iframe sandbox="allow-scripts allow-same-origin" width=900 height=700 '
        'src="a course/site/D-TRUST.html?step=3"></iframe>'
    )
    with serve_directory(root) as url:
        yield url


@pytest.fixture
def open_site_page(open_page, host_url):
    return lambda path="", **options: open_page(f"a course/site/{path}", host_url, **options)


def get_expected_caption(step, **values):
    demo = DEMOS["D-TRUST"]
    animation = demo.build(resolve_values(demo.form, {"budget": 30, **values})).animation
    return unescape(re.sub("<[^>]*>", "", animation.captions[step].replace("<br>", "")))


@pytest.mark.parametrize("page_name", DEMOS)
def test_default_grids_contain_every_combination_of_their_controls(page_name):
    for grid in DEMOS[page_name].get_site_grids():
        controls, combinations = (
            grid.build_control_specs(DEMOS[page_name].form),
            grid.list_combinations(DEMOS[page_name].form),
        )
        assert all(control["text"] in control["texts"] for control in controls)
        declared = {control.key: control for control in DEMOS[page_name].form(combinations[0])}
        computed = [
            tuple(declared[key].format_url_value(values[key]) for key in grid.values)
            for values in combinations
        ]
        assert computed == list(product(*(control["texts"] for control in controls)))


def test_dragging_a_slider_shows_each_precomputed_run(open_site_page):
    page = open_site_page("D-TRUST.html?step=20&eta=1.2&gamma=junk")
    caption, player = page.locator(".dt-caption"), wait_for_player(page)
    expect(page.get_by_role("alert")).to_contain_text("'gamma' is not a setting here")
    expect(page.locator("article")).to_contain_text("One SVM is trained per class")
    tick_positions, tick_index = get_tick_positions(page, "C")
    assert (len(tick_positions), tick_index) == (3, 1)
    page.mouse.move(*tick_positions[1])
    page.mouse.down()
    for position, C in ((tick_positions[0], 0.5), (tick_positions[2], 100.0)):
        page.mouse.move(*position)
        expect(caption).to_have_text(get_expected_caption(20, C=C, eta=1.2))
    page.mouse.up()
    page.keyboard.press("ArrowRight")
    expect(player).to_have_attribute("data-step", "21")
    page.reload()
    expect(caption).to_have_text(get_expected_caption(21, C=100.0, eta=1.2))
    with expect_new_run(page):
        page.get_by_label("Data set").select_option("Outliers mislead discovery")
    page.get_by_label("Repair discovery").check()
    expect(caption).to_have_text(get_expected_caption(21, data="outliers", repair_discovery=True))
    expect(page.get_by_text("or click any")).to_be_hidden()


def test_first_frame_needs_under_one_megabyte(browser, host_url):
    page, sizes = browser.new_page(), []
    page.on("response", lambda response: sizes.append(len(gzip.compress(response.body()))))
    page.goto(f"{host_url}/a course/site/D-TRUST.html", wait_until="commit")
    wait_for_player(page)
    page.close()
    assert 50_000 < sum(sizes) < 1_000_000


def test_lesson_has_handles_a_clicker_and_a_link_to_its_experiment(open_site_page):
    page = open_site_page()
    page.get_by_role("link", name="Test figures").click()
    screen, value = page.get_by_test_id("dtrust-screen"), page.locator("[data-readout]")
    page.get_by_role("button", name="Next").dblclick()
    expect(screen).to_have_attribute("data-slide", "90-test-figures 1 1")
    page.get_by_test_id("dtrust-handle").drag_to(page.locator(".dt-screen-text"))
    expect(value).to_have_text(f"{exp(-8):.3}")  # at x = -4
    with expect_new_run(page):
        get_slider(page, "length_scale").press("End")
    page.get_by_role("button", name="Go back to them").click()
    expect(value).to_have_text(f"{exp(-0.5):.3}")

    page.get_by_role("button", name="Present").click()
    for _ in range(6):
        page.keyboard.press("PageDown")
    expect(screen).to_have_attribute("data-slide", "91-test-page 1 1")
    expect(page.get_by_role("button", name="Exit")).to_be_visible()
    page.go_back()
    expect(wait_for_player(page)).to_have_attribute("data-step", "0")
    page.reload()
    page.get_by_role("button", name="No", exact=True).click()
    expect(page.locator(".dt-verdict")).to_have_text("In fact: Yes.")
    lesson_run = wait_for_player(page).get_attribute("data-run")
    page.get_by_role("link", name="Full page").click()
    page.wait_for_url(re.compile("Side_by_side"))
    expect(wait_for_player(page)).to_have_attribute("data-run", lesson_run)
    expect(wait_for_player(page)).to_have_attribute("data-step", "5")


def test_custom_lesson_is_escaped_and_omits_its_click_prompt(open_site_page):
    page = open_site_page(viewport={"width": 390, "height": 800}, has_touch=True)
    page.get_by_role("link", name="Mine <i>&</i> </script>").tap()
    text = page.locator(".dt-screen-text")
    expect(text).to_contain_text("Is this <img src=x onerror=alert(1)> far text?")
    page.get_by_role("button", name="Yes").tap()
    expect(text).to_contain_text(re.compile(r"Right: Yes.\s*There are \d+\.\s*$"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize("max_count", [0, 20, 64, 10**6])
def test_sampled_values_fit_their_budget_and_include_the_initial_ones(max_count):
    controls = [Slider("x", "", 0.33, 0.0, 1.0, 0.01), Slider("n", "", 9, 0, 9, 1)]
    values = sample_values(controls, {"x": 0.335, "n": 9}, ["x"], max_count)
    assert 0.335 in values["x"] and 9 in values["n"]
    assert all(each == sorted(set(each)) for each in values.values())
    expected = min(max(max_count, 9), 101 * 10)
    assert 0.8 * expected <= len(values["x"]) * len(values["n"]) <= expected


def test_site_plays_in_a_sandboxed_iframe(open_page, host_url):
    frame = open_page("frame.html", host_url).frame_locator("iframe")
    frame.get_by_role("button", name="Step forward").click()
    expect(frame.locator(PLAYER_SELECTOR)).to_have_attribute("data-step", "4")
    frame.get_by_role("button", name="More").click()
    expect(frame.locator(".dt-chart").first).to_be_visible()


def test_failed_fetch_is_reported_and_retried(open_site_page):
    page = open_site_page("D-TRUST.html")
    wait_for_player(page)
    page.route("**/*.bin", lambda route: route.fulfill(status=503))
    with expect_new_run(page):
        page.locator("[data-key=C] input").press("ArrowRight")
        expect(page.get_by_role("status")).to_contain_text("could not be fetched")
        page.unroute("**/*.bin")
    expect(page.get_by_role("status")).to_be_hidden()


def test_only_an_earlier_site_is_replaced(tmp_path):
    (lesson := tmp_path / "mine.toml").write_text(CUSTOM_LESSON.replace("after.", ""))
    output_directory = tmp_path / "site"
    with pytest.raises(InputError, match=r"stop 1: \{support_vectors\}"):
        publish_small_site(output_directory, [lesson])
    assert not output_directory.exists()
    lesson.write_text(CUSTOM_LESSON.replace('"Margins"', '"Margins"\nbefore = { seed = 5 }'))
    animation_count, _ = publish_small_site(output_directory, [lesson])
    (output_directory / "lesson-notes.html").write_text("mine")
    assert (
        publish_small_site(output_directory, [])[0]
        == len(list(output_directory.glob("*/*.bin")))
        < animation_count
    )
    assert [path.name for path in output_directory.glob("lesson-*")] == ["lesson-notes.html"]
    (output_directory / "index.html").write_text("my home page")
    with pytest.raises(InputError, match=r"index\.html is not from an earlier site"):
        publish_small_site(output_directory, [])
    assert (output_directory / "index.html").read_text() == "my home page"


def test_strategy_map_links_to_a_precomputed_run(open_site_page):
    page = open_site_page("index.html")
    page.get_by_text("every strategy, and where it fails").click()
    page.get_by_text("behind D-TRUST after 10 queries").click()
    expect(page.get_by_test_id("dtrust-player")).to_have_attribute("data-step", "10")
    expect(page.locator(".dt-caption")).to_contain_text("Random")
