import streamlit as st

from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.demo_page.animation_provider import get_demo_result
from dtrust_ui.demos.side_by_side.demo import EXAMPLE_VALUES, SIDE_BY_SIDE
from dtrust_ui.lessons import lesson_list
from dtrust_ui.shell import player_component
from dtrust_ui.shell.page_layout import render_link, render_page, render_page_links, render_spinner
from dtrust_ui.shell.pages import LESSONS, PAGES

with render_page(__file__, "See, teach and try active learning with support vector machines."):
    st.markdown(
        "Data is cheap, but each label costs an expert's time. An **active learner** trains on the "
        "few labels it has, *queries* the one point whose label should teach it most, and repeats. "
        "Below, the same SVM gets its labels by chance on the left and by choice on the right."
    )
    lesson_list.render_start_link()
    example_column, links_column = st.columns([3, 1])
    with links_column, st.container(key="tour", gap=None):
        st.header("The course", anchor=False)
        lessons = lesson_list.list_lessons(is_optional=False)
        lesson_list.render_lesson_links(lessons, "main", has_summaries=False)
        render_link(LESSONS, "Optional lessons and figures", {}, icon=":material/more_horiz:")
        st.header("Or explore", anchor=False)
        render_page_links(page for page in PAGES if page.description)
    lesson_list.render_lesson_errors()
    # Last, so that the text and the links are usable while the very first start compiles.
    with example_column, st.container(key="example"):
        with render_spinner():
            values = resolve_values(SIDE_BY_SIDE.form, EXAMPLE_VALUES)
            result = get_demo_result(SIDE_BY_SIDE, values)
        player_component.render_player(result.packed, "player:Start", autoplay=True)
