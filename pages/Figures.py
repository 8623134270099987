import streamlit as st

from dtrust_ui.demo_page import demo_view
from dtrust_ui.demos.registry import FIGURES
from dtrust_ui.shell import internals, session
from dtrust_ui.shell.markdown import escape_markdown
from dtrust_ui.shell.page_layout import render_link, render_page
from dtrust_ui.shell.pages import FIGURE_GALLERY

name = session.get_query_param("figure")
figure = FIGURES.get(name)
subtitle = (
    f"**{figure.title}.** {figure.description}" if figure else "The lessons' figures, to explore."
)
with render_page(__file__, subtitle) as toolbar:
    if figure:
        with toolbar:
            render_link(FIGURE_GALLERY, "All figures", {}, icon=":material/apps:")
        demo_view.render_demo(figure, toolbar, can_pin=False)
    else:
        if name:
            st.warning(escape_markdown(f"In this link, 'figure' cannot be {name!r:.60}."))
        internals.add_style("lesson_list.css")
        with st.container(key="lessons-figures", horizontal=True, gap="small"):
            for name, figure in FIGURES.items():
                label = f"**{figure.title}** {figure.description}"
                render_link(FIGURE_GALLERY, label, {"figure": [name]}, width=425)
