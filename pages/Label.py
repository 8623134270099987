import streamlit as st

from dtrust_ui.labelling import answer_controls, job_download, job_menu, row_card, tab_panel
from dtrust_ui.labelling.job_view import JobView
from dtrust_ui.shell import internals
from dtrust_ui.shell.page_layout import render_page
from dtrust_ui.user_data import table_html

with render_page(
    __file__, "The learner picks the rows worth asking about, and **you** give the answers."
):
    internals.add_style("columns.css")
    internals.add_style(table_html.STYLESHEET)
    job = job_menu.render_job_menu()
    if job is None:
        job_menu.render_new_job()
    else:
        settings_container = st.sidebar.container()
        with settings_container:
            job_menu.render_strategy_menu(job)
        # Before the job is loaded, so that a job that fails to load can be deleted.
        with st.sidebar:
            job_menu.render_job_actions(job)
        view = JobView(job)
        with settings_container:
            as_image = row_card.render_image_toggle(view)
            job_download.render_job_download(job, view.table, width="stretch")
        row_column, tabs_column = st.columns([3, 2], gap="medium")
        with row_column:
            row_card.render_row_card(view, as_image)
            answer_controls.render_answer_controls(view)
            for note in view.learner.notes:
                st.caption(note)
        with tabs_column:
            tab_panel.render_tabs(view)
