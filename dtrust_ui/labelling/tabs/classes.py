"""The Classes tab: label counts, searching for a class, and renaming, merging or removing one."""

from functools import partial

import numpy as np
import streamlit as st

from dtrust_core.labelling.job import Job
from dtrust_core.tables.literals import normalise_cell
from dtrust_core.validation import InputError, quote_text, sanitise_text
from dtrust_ui.demos.common.caption_text import format_count
from dtrust_ui.labelling.job_access import save_change
from dtrust_ui.labelling.job_view import JobView, set_query_mode
from dtrust_ui.shell import session
from dtrust_ui.shell.markdown import escape_markdown
from dtrust_ui.shell.page_layout import render_button, run_callback
from dtrust_ui.user_data.table_html import format_bar_chart


def render_classes_tab(view: JobView) -> None:
    """Render each class's label count and, outside a blind check, the actions on a class."""
    state, classes = view.state, view.classes
    if not classes:
        st.caption("Your classes will be listed here.")
        return
    by_code = np.bincount(state.label_codes[state.label_codes >= 0], minlength=len(state.classes))
    counts = dict.fromkeys(classes, 0) | dict(zip(state.classes, by_code.tolist(), strict=True))
    max_count = max(counts.values()) or 1
    bars = ((name, counts[name] / max_count, f"{counts[name]:,}") for name in classes)
    st.html(format_bar_chart(bars, "Labels"))
    if view.job.active_check:
        st.caption("End the blind check to find more of a class, or to change one.")
        return
    with st.container(horizontal=True):
        key = f"class-{view.job.id}-{len(view.job.renames)}"
        name = st.selectbox("Class", classes, 0, sanitise_text, key, label_visibility="collapsed")
        render_button(
            "Find more",
            partial(set_query_mode, f"find-{classes.index(name)}"),
            disabled=not (counts[name] and state.model),
            help="Ask the rows that look most like this class, once it and another have a label.",
        )
        with st.popover("Change", key=f"change-{key}"):
            _render_editor(view.job, classes, name, counts[name], f"{key}-{classes.index(name)}")


def _render_editor(job: Job, classes: list[str], name: str, label_count: int, key: str) -> None:
    """Render the controls that rename, merge or remove the class `name`."""

    def on_rename() -> None:
        new_name = normalise_cell(session.get_widget_value(f"name-{key}"))
        if new_name in classes:
            raise InputError(
                f"There is a class {quote_text(new_name)} already. To join them, merge."
            )
        _rename_class(job, name, new_name)

    count_text = format_count(label_count, "label")
    st.markdown(
        f"**{escape_markdown(sanitise_text(name, 40))}** has {count_text}. "
        "Undo cannot reverse these."
    )
    with (
        st.form(f"rename-{key}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("New name", key=f"name-{key}")
        st.form_submit_button("Rename", on_click=run_callback, args=(on_rename,))
    # After a server restart, only the widget key links a click to the revision that the user saw.
    revision_key = f"{key}-{job.revision}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        other_classes = [other for other in classes if other != name]
        target = st.selectbox("Merge it into", other_classes, None, sanitise_text, f"into-{key}")
        render_button(
            "Merge",
            partial(_rename_class, job, name, target),
            f"merge-{revision_key}",
            disabled=target is None,
        )
    render_button(
        f"Remove it and its {count_text}",
        partial(_rename_class, job, name, None),
        f"remove-{revision_key}",
    )


def _rename_class(job: Job, old_name: str, new_name: str | None) -> None:
    save_change(lambda store, user: store.rename_class(user, job, old_name, new_name))
    set_query_mode(None)  # the class index in `find-` may have changed
