"""A lesson's slide for a tab's socket: its position in the URL, its poll and its actions."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from dtrust_core import InputError
from dtrust_ui.classroom import current_user, updates, voting
from dtrust_ui.classroom.polls import Question
from dtrust_ui.controls.declarations import ControlValues
from dtrust_ui.controls.url import QueryParams, build_query_params
from dtrust_ui.demo_page.animation_provider import get_demo_result
from dtrust_ui.demo_page.page_state import PageState
from dtrust_ui.demo_page.player_content import PlayerContent, build_player_content
from dtrust_ui.demos.registry import FIGURES, get_demo_page
from dtrust_ui.lessons import markup
from dtrust_ui.lessons.loader import Lesson, find_lesson_path
from dtrust_ui.lessons.navigation import LessonView, Position
from dtrust_ui.lessons.screens import LessonScreen
from dtrust_ui.lessons.typesetting import remove_terms
from dtrust_ui.shell import session
from dtrust_ui.shell.pages import FIGURE_GALLERY, LESSONS

FONT_URL = f"api/{markup.FONT_FILENAME}"  # relative to the base URL


def build_slide_content() -> PlayerContent:
    """Return the slide that the URL selects. For the teacher, this moves the class to it."""
    name = session.get_query_param("lesson")
    if not (path := find_lesson_path(name)):
        raise InputError(f"in this link, 'lesson' cannot be {name!r:.60}")
    view = load_view(path)
    screen, slide, question = view.screen, view.slide, _build_question(view)
    page_state = build_page_state(view)
    values = page_state.read_values()
    position = Position(view.lesson.name, str(view.screen_number))
    page_url = _build_full_page_url(screen, values, [str(slide.state.step)])
    options = markup.build_player_options(view, _build_context(view, question, page_url))
    options["screen"] |= {
        "font_url": FONT_URL,
        "has_changed_settings": any(
            value != slide.state.settings.get(key) and key not in screen.holds_for
            for key, value in values.items()
        ),
    }
    content = build_player_content(
        screen.demo,
        page_state,
        values,
        slide.state.step,
        f"{position} {slide.is_explained}",
        slide.selection,
        screen.controls if screen.is_figure else None,
        partial(_handle_message, view, question),
        **options,
    )
    title = question.heading if question else f"{view.lesson.title}, screen {view.screen_number}"
    build = "" if question or view.is_closing else str(view.slide_index or "")
    updates.publish_activity(title, LESSONS, position._replace(build=build).query_params)
    if question:
        voting.open_poll(question)
    if (stop := session.get_query_param("stop")) not in ("", position.stop):
        count = view.lesson.screen_count
        warning = f"In this link, 'stop' cannot be {stop!r:.60}. It takes 1 to {count}."
        return replace(content, warning=warning)
    return content


def prefetch_next_slides(query_params: QueryParams) -> None:
    """Fill the caches for the slides after that of `query_params`. It needs no session."""
    if view := _find_view(Position.from_query_params(query_params)):
        for position in dict.fromkeys([view.targets["next"], view.targets["next_screen"]]):
            if next_view := _find_view(position):
                state, selection, _ = next_view.slide
                _ = get_demo_result(state.demo, state.settings).apply_transform(selection).packed


def _find_view(position: Position) -> LessonView | None:
    path = find_lesson_path(position.lesson)
    return LessonView.from_position(Lesson.read(path), position, get_demo_result) if path else None


def load_view(path: Path) -> LessonView:
    """Return the view that the URL selects, as far as a room lets this user see it."""
    position = Position.from_query_params(session.get_query_params())
    view = LessonView.from_position(Lesson.read(path), position, get_demo_result)
    if not (question := _build_question(view)):
        return view
    choice, is_explained = voting.resolve_poll(question, view.choice, view.slide.is_explained)
    return replace(view, choice=choice, slide_index=int(is_explained))


def build_page_state(view: LessonView) -> PageState:
    return PageState(view.screen.demo.form, view.slide.state.settings)


def _build_question(view: LessonView) -> Question | None:
    if not view.has_question:
        return None
    screen, lesson = view.screen, view.lesson
    text = remove_terms(screen.fill_placeholders(screen.question))
    choices = tuple(screen.choices)
    return Question(lesson.name, lesson.title, view.screen_number, text, choices, screen.answer)


def _build_context(view: LessonView, question: Question | None, url: str) -> markup.SlideContext:
    if question and current_user.is_teacher():
        labels = {"ask_again": voting.RESET_POLL_LABEL} if voting.is_revealed(question) else {}
        if view.is_asking:
            labels["next"] = "Explain the answer" if labels else "Reveal the answer"
        return markup.SlideContext(url, vote_counts=voting.count_votes(question), labels=labels)
    if question and view.is_asking and current_user.is_student():
        status = voting.format_vote_status(question)
        return markup.SlideContext(url, labels={"next": "Skip"}, status=status)
    return markup.SlideContext(url)


def _build_full_page_url(screen: LessonScreen, values: ControlValues, step_texts: list[str]) -> str:
    """Return the relative URL of the page that shows the screen's demo at `values`."""
    query_params = build_query_params(values, screen.demo.form) | {"step": step_texts}
    if screen.page_name in FIGURES:
        return FIGURE_GALLERY.build_url({"figure": [screen.page_name], **query_params})
    return get_demo_page(screen.demo).build_url(query_params)


def _handle_message(view: LessonView, question: Question | None, message: Any) -> None:
    """Perform a `ScreenMessage` of screen.js on `view`, which is the tab's latest."""
    if not isinstance(message, dict) or message.get("id", view.id) != view.id:
        return  # such as a click on a slide that has since been replaced
    action, page_state = str(message.get("action")), build_page_state(view)
    if action == "reset":
        page_state.reset_values()
    elif action == "explore":
        step_texts = parse_qs(urlsplit(str(message.get("url"))).query).get("step", [])
        session.redirect(_build_full_page_url(view.screen, page_state.read_values(), step_texts))
    elif target := view.targets.get(_update_poll(view, question, action)):
        query_params = target.query_params
        if view.is_build_action(action):
            query_params |= {
                key: texts
                for key, texts in session.get_query_params().items()
                if key not in Position._fields
            }
        if target.lesson:
            session.set_query_params(query_params)
        else:
            session.redirect(LESSONS.path)


def _update_poll(view: LessonView, question: Question | None, action: str) -> str:
    """Apply `action` to the room's poll, if any. Return the action whose target is to be shown."""
    if not question or action not in view.targets:
        return action
    if guess := view.targets[action].guess:
        voting.record_vote(question, question.choices[int(guess)])
    elif action == "ask_again":
        voting.reset_poll(question)
    elif action == "next" and view.is_asking:
        voting.reveal_answer(question)
        return "next_screen" if current_user.is_student() else action
    elif action == "back" and current_user.is_student() and voting.is_revealed(question):
        return "previous_screen"  # the question itself is no longer shown
    return action
