"""The lists of lessons, with the errors in the teacher's files."""

from collections.abc import Sequence

import streamlit as st

from dtrust_core import InputError
from dtrust_ui.lessons.loader import (
    BUILTIN_DIRECTORY,
    Lesson,
    find_lesson_errors,
    find_lesson_paths,
    read_valid_lessons,
)
from dtrust_ui.shell import internals
from dtrust_ui.shell.markdown import escape_markdown
from dtrust_ui.shell.page_layout import render_errors, render_link
from dtrust_ui.shell.pages import FIGURE_GALLERY, LESSONS, STRATEGY_MAP


def list_lessons(is_optional: bool) -> list[Lesson]:
    """Return the lessons of the main path, or the optional ones."""
    return [lesson for lesson in read_valid_lessons() if lesson.is_optional == is_optional]


def render_start_link() -> None:
    """Render the link to the first lesson of the main path, as a prominent button."""
    internals.add_style("lesson_list.css")
    for lesson in list_lessons(is_optional=False)[:1]:
        with st.container(key="first-lesson", width="content"):
            query_params = {"lesson": [lesson.name]}
            render_link(LESSONS, "Start the first lesson", query_params, icon=":material/school:")


def render_lesson_links(lessons: Sequence[Lesson], key: str, has_summaries: bool = True) -> None:
    """Render a link to each of `lessons`. Those of the main path are numbered."""
    with st.container(key=f"lessons-{key}", gap="small" if has_summaries else None):
        for number, lesson in enumerate(lessons, 1):
            title = escape_markdown(lesson.title)
            label = title if lesson.is_optional else f"{number} · {title}"
            if has_summaries:
                label = f"**{label}** {escape_markdown(lesson.summary)}"
            render_link(LESSONS, label, {"lesson": [lesson.name]})


def render_course() -> None:
    """Render the main path, then the optional lessons and the figures."""
    render_start_link()
    main_column, optional_column = st.columns(2, gap="large")
    with main_column:
        st.header("The main path", anchor=False)
        render_lesson_links(list_lessons(is_optional=False), "main")
        label = "To end: every strategy, and where it fails"
        render_link(STRATEGY_MAP, label, {}, icon=":material/map:")
    with optional_column:
        if lessons := list_lessons(is_optional=True):
            st.header("Optional, in any order afterwards", anchor=False)
            render_lesson_links(lessons, "optional")
        label = "Every figure of the lessons, with all its controls"
        render_link(FIGURE_GALLERY, label, {}, icon=":material/tune:")


def render_lesson_errors() -> None:
    """Render the errors in the teacher's files, and in any file that cannot be listed.

    Tests validate the screens of the built-in lessons, which takes many runs.
    """
    for path in find_lesson_paths().values():
        try:
            Lesson.read(path)
        except InputError:
            render_errors(find_lesson_errors(path))
        else:
            render_errors(() if path.parent == BUILTIN_DIRECTORY else find_lesson_errors(path))
