import streamlit as st

from dtrust_core import STRATEGIES
from dtrust_ui.controls.url import build_query_params
from dtrust_ui.demos.registry import get_demo_page
from dtrust_ui.demos.side_by_side.demo import SIDE_BY_SIDE
from dtrust_ui.lessons.strategy_map import FAMILIES, INTRODUCTION
from dtrust_ui.shell import internals
from dtrust_ui.shell.page_layout import render_link, render_page

with render_page(__file__, INTRODUCTION):
    internals.add_style("lesson_list.css")
    for index, (family, members) in enumerate(FAMILIES.items()):
        with st.container(border=True, gap=None, key=f"lessons-{index}"):
            st.caption(f"Looks at: **{family}**")
            for name, rule, failure in members:
                rule_column, link_column = st.columns([2, 3], gap=None, vertical_alignment="center")
                rule_column.markdown(f"**{STRATEGIES[name].title}** asks for {rule}")
                query_params = build_query_params(failure.build_values(name), SIDE_BY_SIDE.form)
                with link_column:
                    render_link(
                        get_demo_page(SIDE_BY_SIDE),
                        failure.format_sentence(),
                        query_params | {"step": [str(failure.budget)]},
                        icon=":material/play_circle:",
                    )
