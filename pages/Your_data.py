import streamlit as st

from dtrust_ui.demo_page.user_datasets import get_user_datasets
from dtrust_ui.labelling import job_download, job_menu
from dtrust_ui.shell import internals
from dtrust_ui.shell.page_layout import render_page
from dtrust_ui.user_data import board, file_panel, file_plot, page_links, table_html

FILE_SOURCE, DRAWING_SOURCE = file_panel.FILE_SOURCE, "Draw your own"

with render_page(__file__, "**Open** a table or **draw** some points, then run any page on them."):
    internals.add_style("columns.css")
    internals.add_style(table_html.STYLESHEET)
    settings_column, plot_column, results_column = st.columns([3, 4, 4], gap="medium")
    plot_container = plot_column.container(key="picture")
    source = settings_column.segmented_control(
        "Source", [FILE_SOURCE, DRAWING_SOURCE], default=FILE_SOURCE, required=True, key="source",
        persist_state="session", label_visibility="collapsed", width="stretch",
    )  # fmt: skip

    if source == DRAWING_SOURCE:
        with settings_column:
            brush = board.render_drawing_tools()
        with plot_container:
            dataset = board.render_board(brush)
        get_user_datasets().activate(DRAWING_SOURCE, dataset)
        with results_column:
            page_links.render_page_links(
                dataset, "Draw at least three points, of two or more classes."
            )
    else:
        get_user_datasets().activate(FILE_SOURCE, None)  # remains if the file is closed or invalid
        job_download.sync_upload()
        notes_container, kinds_container = results_column.container(), results_column.container()
        with settings_column:
            file = file_panel.render_file_panel(kinds_container)
        if file is None:
            with plot_container:
                file_panel.render_example()
        else:
            with settings_column:
                axes = file_plot.render_axis_controls(file)
            with plot_container:
                dataset = file_plot.render_file_plot(file, axes)
            get_user_datasets().activate(FILE_SOURCE, dataset)
            st.html(table_html.format_first_rows(file.table))
            with notes_container:
                file_panel.render_notes(file)
            with settings_column:
                page_links.render_page_links(
                    dataset, "These pages need labels of two or more classes."
                )
                if None in file.prepared.labels:
                    job_menu.render_labelling_button(file)
