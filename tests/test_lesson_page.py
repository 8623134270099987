"""A lesson's screen on the dashboard, for the lessons in tests/lessons."""

import re
from math import exp
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.browser import click_button, expect_new_run, get_slider, wait_for_player
from dtrust_ui.lessons import loader
from dtrust_ui.lessons.loader import Lesson, find_lesson_path
from dtrust_ui.lessons.markup import SlideContext, format_slide
from dtrust_ui.lessons.navigation import LessonView, Position

OVERFLOW_SCRIPT = """() => {
  const text = document.querySelector(".dt-screen-text");
  const right = text.getBoundingClientRect().right + 1;
  const formulas = [...text.querySelectorAll("math")];
  return text.scrollHeight > text.clientHeight + 1 ||
    formulas.some((math) => math.getBoundingClientRect().right > right);
}"""


@pytest.fixture
def load_view(monkeypatch):
    """Return a function that loads a position in a course of the test lessons alone."""
    monkeypatch.setattr(loader, "BUILTIN_DIRECTORY", Path(__file__).parent / "lessons")
    return lambda position: LessonView.from_position(
        Lesson.read(find_lesson_path(position.lesson)), position
    )


def test_next_visits_every_slide_and_back_retraces_it(load_view):
    views = [load_view(Position("test-figures"))]
    while views[-1].targets["next"].lesson:
        views.append(load_view(views[-1].targets["next"]))
    assert [view.id.partition("-test-")[2] for view in views] == [
        *(f"figures {slide}" for slide in ("1 0", "1 1", "2 0", "2 1", "3 0", "4 0")),
        *("page 1 0", "page 1 1"),
    ]
    assert "back" not in views[0].targets
    assert [load_view(view.targets["back"]).id for view in views[1:]] == [
        view.id for view in views[:-1]
    ]


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, "And further away?MoreLessThe same"),
        ({"guess": "7", "build": "x"}, "And further away?MoreLessThe same"),
        ({"guess": "1"}, "And further away?Right: Less.It fell to 0.135."),
        ({"guess": "0"}, "And further away?In fact: Less.It fell to 0.135."),
        ({"build": "1"}, "And further away?Answer: Less.It fell to 0.135."),
    ],
)
def test_question_shows_its_answer_only_when_asked(parameters, expected, load_view):
    html = format_slide(load_view(Position("test-figures", "2", **parameters)), SlideContext())
    assert re.sub("<.*?>|\n", "", re.search("(?s)</header>(.*)<footer>", html)[1]) == expected


def expect_slide(page, slide_id):
    expect(page.get_by_test_id("dtrust-screen")).to_have_attribute("data-slide", slide_id)


def test_values_follow_the_figure_and_a_reset_restores_it(open_page):
    page = open_page("Lessons?lesson=1-test-figures")
    value, warning = page.locator("[data-readout]"), page.get_by_text("about other settings")
    expect(value).to_have_text(f"{exp(-0.5):.3}")
    expect(page.get_by_test_id("dtrust-handle")).to_have_count(0)
    page.get_by_role("button", name="Next").dblclick()
    with expect_new_run(page):
        expect_slide(page, "90-test-figures 1 1")
        page.get_by_test_id("dtrust-handle").press("ArrowRight")
    page.wait_for_url(re.compile("x="))
    expect(value).not_to_have_text(f"{exp(-0.5):.3}")
    expect(warning).to_be_hidden()  # `holds_for` names x
    page.locator("span.dt-term").hover()
    expect(page.locator("math .dt-highlighted")).to_have_attribute("data-key", "bump")

    click_button(page, "Next")
    click_button(page, "More")
    expect(page.locator(".dt-verdict")).to_have_text("In fact: Less.")
    click_button(page, "Next")
    expect_slide(page, "90-test-figures 3 0")
    player = wait_for_player(page)
    initial_run = player.get_attribute("data-run")
    click_button(page, "Step forward")
    expect(warning).to_be_visible()
    with expect_new_run(page):
        get_slider(page, "C").press("Home")
    click_button(page, "Go back to them")
    expect(player).to_have_attribute("data-run", initial_run)
    expect(player).to_have_attribute("data-step", "4")
    expect(warning).to_be_hidden()

    page.go_back()
    expect(page.locator(".dt-verdict")).to_have_text("In fact: Less.")
    page.go_forward()
    expect_slide(page, "90-test-figures 3 0")
    page.get_by_role("link", name="Full page").click()
    expect(page.get_by_role("combobox", name="Data")).to_have_value("Moons")
    expect(player).to_have_attribute("data-run", re.compile(f"^(?!{initial_run})"))
    expect(player).to_have_attribute("data-step", "4")


def test_clicker_presents_builds_questions_and_lessons(open_page):
    page = open_page("Lessons?lesson=90-test-figures")
    expect_slide(page, "90-test-figures 1 0")
    click_button(page, "Present")
    get_slider(page, "length_scale").click()  # the keys must not go to this slider
    figure_boxes = []
    for key, slide_id in (("ArrowRight", "1 1"), (" ", "2 0"), ("PageDown", "2 1")):
        page.keyboard.press(key)
        expect_slide(page, f"90-test-figures {slide_id}")
        assert not page.evaluate(OVERFLOW_SCRIPT)
        figure_boxes.append(page.locator(".dt-stage").bounding_box())
    assert figure_boxes[1] == figure_boxes[2]
    assert min(box["width"] * box["height"] for box in figure_boxes) > 0.4 * 1366 * 768
    for _ in range(4):  # faster than the server answers
        page.keyboard.press("PageDown")
    expect_slide(page, "91-test-page 1 1")
    expect(wait_for_player(page)).to_have_attribute("data-step", "5")
    expect(page.get_by_role("button", name="Exit")).to_be_visible()
    click_button(page, "All lessons")
    page.get_by_role("link", name="Start the first lesson").click()
    expect(page.get_by_role("button", name="Present")).to_be_visible()


def test_phone_shows_the_figure_with_its_question(open_page):
    viewport = {"width": 390, "height": 700}
    page = open_page("Lessons?lesson=90-test-figures&stop=2", viewport=viewport, has_touch=True)
    expect_slide(page, "90-test-figures 2 0")
    for selector in (".dt-stage", ".dt-question", ".dt-choices", "[data-action=next]"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.99)
    for _ in range(4):
        page.keyboard.press("PageDown")
    expect(page.locator(".dt-tabs [aria-pressed=true]")).to_contain_text("(left)")
    page.locator(".dt-caption").evaluate("(caption) => caption.scrollIntoView()")
    click_button(page, "Show the answer")
    expect(page.locator(".st-key-navigation")).to_be_in_viewport()
