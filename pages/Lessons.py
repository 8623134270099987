import streamlit as st

from dtrust_ui.lessons.lesson_list import render_course, render_lesson_errors
from dtrust_ui.lessons.lesson_page import render_lesson
from dtrust_ui.lessons.loader import find_lesson_path
from dtrust_ui.shell import session
from dtrust_ui.shell.markdown import escape_markdown
from dtrust_ui.shell.page_layout import render_page

with render_page(
    __file__, "One idea to a screen. You need only know what a classifier is."
) as toolbar:
    name = session.get_query_param("lesson")
    if path := find_lesson_path(name):
        render_lesson(path, toolbar)
    else:
        if name:
            st.warning(escape_markdown(f"In this link, 'lesson' cannot be {name!r:.60}."))
        render_course()
        render_lesson_errors()
