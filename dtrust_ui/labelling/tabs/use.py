"""The Use tab: predict a new file, or open the job's labels on the Your data page."""

from collections import Counter
from typing import Any

import streamlit as st

from dtrust_core import InputError
from dtrust_core.labelling.prediction import predict_table
from dtrust_core.tables import read_table
from dtrust_core.tables.limits import get_max_bytes
from dtrust_ui.labelling.job_download import get_file_stem, open_as_upload
from dtrust_ui.labelling.job_view import JobView
from dtrust_ui.shell import session
from dtrust_ui.shell.markdown import escape_markdown, remove_command_flags
from dtrust_ui.shell.page_layout import navigate_to, render_download_button
from dtrust_ui.shell.pages import YOUR_DATA
from dtrust_ui.user_data.file_panel import render_reading_options
from dtrust_ui.user_data.table_html import format_bar_chart


def render_use_tab(view: JobView) -> None:
    """Render the uploader, the predictions for its file, and the button to the Your data page."""
    label, has_model = "Predict a new file with the same columns", view.state.model is not None
    max_megabytes, key = get_max_bytes() // 2**20, f"new-file-{view.job.id}"
    file = st.file_uploader(label, key=key, max_upload_size=max_megabytes, disabled=not has_model)
    if file and has_model:
        try:
            _render_predictions(view, file)
        except InputError as error:
            st.error(escape_markdown(remove_command_flags(str(error))))
    st.caption(
        "`dtrust predict NEW --from DOWNLOAD -o OUT` learns afresh from your labelled download, so "
        "close calls may differ. That download also resumes this job, on any computer."
    )
    if st.button("Open these labels on the Your data page"):
        open_as_upload(view.job)
        navigate_to(YOUR_DATA, {})


def _render_predictions(view: JobView, file: Any) -> None:
    data = file.getvalue()
    options = render_reading_options(data, file.file_id)
    predictions = session.get_or_compute(
        "predicted",
        (file.file_id, options, view.state.model, view.state.classes),
        lambda: predict_table(
            read_table(data, file.name, keep_blank_rows=True, **options),
            view.table,
            view.prepared,
            view.state,
        ),
        "Predicting …",
    )
    counts = Counter(predictions.labels).most_common()
    render_download_button(
        "The new file with predictions (CSV)",
        lambda: predictions.csv,
        f"{get_file_stem(file.name)}_predicted.csv",
        type="primary",
    )
    st.html(
        format_bar_chart(
            ((label, count / counts[0][1], f"{count:,}") for label, count in counts),
            "Predicted rows",
        )
    )
    for note in predictions.notes:
        st.caption(escape_markdown(remove_command_flags(note)))
