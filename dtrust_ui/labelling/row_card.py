"""The displayed row: its cells, the model's prediction and the reason for the query."""

from functools import partial

import streamlit as st

from dtrust_ui.labelling.job_view import JobView, end_check, set_query_mode
from dtrust_ui.shell import session
from dtrust_ui.shell.page_layout import render_button
from dtrust_ui.user_data.table_html import (
    escape_text,
    format_row,
    format_row_image,
    is_image_shaped,
)


def render_image_toggle(view: JobView) -> bool:
    """Render a toggle if the features could be pixels, and return whether it is on."""
    return is_image_shaped(view.table, view.prepared.feature_names) and st.toggle(
        "Show rows as images", bool(view.job.builtin_dataset), f"image-{view.job.id}"
    )


def render_row_card(view: JobView, as_image: bool) -> None:
    """Render the status line and the displayed row, as an image or as a list of cells."""
    table, prepared, (mode, row, _) = view.table, view.prepared, view.displayed
    _render_status(view)
    if row is None:
        hint = "Skipped rows are" if view.state.skipped_count else "You can change any label"
        st.success(f"There is nothing left to label. {hint} under Answers.")
        return
    title = view.format_row_title(row)
    if not view.job.builtin_dataset and table.get_row_number(row) != row + view.first_row_number:
        title += f" of the download, {table.get_row_number(row)} of your file"
    if 0 < len(prepared.row_names[row]) <= 60:
        title += f" · {escape_text(prepared.row_names[row])}"
    body = (
        format_row_image(table, row, prepared.feature_names)
        if as_image
        else format_row(table, row, prepared.settings.label)
    )
    st.html(
        f'<div class="own-row" data-testid="dtrust-row" data-row="{row}" data-way="{mode}" '
        f'data-answers="{len(view.job.answers)}"><b aria-live="polite">{title}</b>{body}'
        f"<p>{_format_caption(view, row)}</p></div>"
    )


def _render_status(view: JobView) -> None:
    state, mode = view.state, view.displayed.mode
    status = f"**{state.labelled_count:,} of {len(view.table):,} rows labelled**"
    with st.container(key="status", horizontal=True, vertical_alignment="center"):
        st.markdown(
            status + (f", {state.skipped_count:,} skipped" if state.skipped_count else ""),
            width="stretch",
        )
        if mode == "opened":
            render_button("Leave this row as it is", partial(session.set_query_param, "row", None))
        elif check_name := view.job.active_check:
            render_button("End the check", partial(end_check, view.job), f"end-{check_name}")
        elif mode == "find":
            render_button("Stop finding", partial(set_query_mode, None))


def _format_caption(view: JobView, row: int) -> str:
    """Return HTML with the row's label or prediction, and the reason that it is displayed."""
    mode, _, reason = view.displayed
    if mode == "check":
        return "<b>Blind check.</b> This row was drawn at random, and the model's guess is hidden."
    if mode == "opened" and (label := view.state.get_label(row)):
        return f"Its label is <b>{escape_text(label, 40)}</b>. Press a class to change it."
    prediction = "The model has no guess until two classes have a label."
    if view.ranked_classes and view.hides_predictions:
        prediction = "The model's guess is hidden until the check ends."
    elif view.ranked_classes:
        prediction = f"The model guesses <b>{escape_text(view.ranked_classes[0], 40)}</b>."
    if mode == "opened":
        return prediction
    if mode == "find":
        reason = f"no unlabelled row scores higher for <b>{escape_text(reason, 40)}</b>"
    return f"{prediction} <small>This row is next because {reason}.</small>"
