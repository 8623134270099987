"""Creating, selecting and deleting a job, and the sidebar's controls for the selected one."""

from contextlib import suppress
from functools import partial
from urllib.parse import urlencode

import streamlit as st

from dtrust_core.labelling.digit_curves import clear_curve_cache
from dtrust_core.labelling.job import Job
from dtrust_core.labelling.job_cache import LoadedJob
from dtrust_core.labelling.job_table import serialise_table
from dtrust_core.labelling.store import JobNotFoundError, JobStore
from dtrust_core.labelling.table_learner import resolve_strategy
from dtrust_core.strategies import DEFAULT_STRATEGY, STRATEGIES
from dtrust_core.validation import InputError, quote_text, sanitise_text
from dtrust_ui.classroom import room
from dtrust_ui.classroom.current_user import is_student
from dtrust_ui.labelling.job_access import JOB_CACHE, get_job_store, get_user_token, save_change
from dtrust_ui.labelling.job_download import render_job_download
from dtrust_ui.shell import session
from dtrust_ui.shell.markdown import escape_markdown
from dtrust_ui.shell.page_layout import build_change_callback, navigate_to, render_button
from dtrust_ui.shell.pages import LABEL
from dtrust_ui.user_data import file_panel, table_html
from dtrust_ui.user_data.state import get_user_data_state

NEW_JOB = "new"  # the value of the `job` query parameter for the form that creates a job


def select_job(job_id: str) -> None:
    """Make `job_id`, or NEW_JOB, the URL's only query parameter, unless it is already selected."""
    if session.get_query_param("job") != job_id:
        session.set_query_params({"job": [job_id]})


def render_job_menu() -> Job | None:
    """Render the job selector. Return the URL's job, by default the newest; None for NEW_JOB."""
    store, user = get_job_store(), get_user_token()
    try:
        if secret := session.get_query_param("pass"):
            store.grant_access(user, session.get_query_param("job"), secret)
            session.set_query_param("pass", None)
        names = store.list_job_names(user)
        selected_id = session.get_query_param("job") or next(iter(names), NEW_JOB)
        job = store.load_job(user, selected_id) if selected_id in names else None
    except InputError:
        _render_recovery_downloads(user)
        raise
    if job:
        select_job(job.id)  # so that a newer job from another tab does not replace it
    elif selected_id != NEW_JOB:
        st.sidebar.info("The job in this address was deleted, or needs its private link.")
        selected_id = NEW_JOB

    titles = {
        job_id: f"{len(names) - index}. {sanitise_text(name, 60)}"
        for index, (job_id, name) in enumerate(names.items())
    } | {NEW_JOB: "New job"}
    key = f"job-menu-{selected_id}-{len(names)}"
    st.sidebar.selectbox(
        "Job", list(titles), list(titles).index(selected_id), titles.__getitem__, key,
        on_change=build_change_callback(key, select_job),
    )  # fmt: skip
    st.sidebar.caption("Each answer is saved as you give it, on the computer that runs this.")
    if not is_student() and len(JobStore(has_full_access=True).list_job_names(user)) > len(names):
        st.sidebar.caption(
            "Missing a job? The **owner's link**, printed in the terminal when the dashboard "
            "starts, opens them all."
        )
    return job


def _render_recovery_downloads(user: str) -> None:
    """Offer the downloads of the user's cached jobs, for when the store is unreadable."""
    for job, loaded_job in JOB_CACHE.list_snapshots(user):
        st.warning(
            escape_markdown(f"Download {sanitise_text(job.name, 60)} now: it is only in memory.")
        )
        render_job_download(job, loaded_job.table)


def render_strategy_menu(job: Job) -> None:
    """Render the strategy selector, which is disabled during a blind check."""

    def on_change(strategy: str) -> None:
        save_change(lambda store, user: store.set_strategy(user, job.id, strategy))

    titles = {
        name: strategy.title + (" (default)" if name == DEFAULT_STRATEGY else "")
        for name, strategy in STRATEGIES.items()
    }
    key = f"strategy-{job.id}-{job.strategy}-{job.active_check}"
    st.selectbox(
        "Strategy", list(titles), list(titles).index(job.strategy), titles.__getitem__, key,
        on_change=build_change_callback(key, on_change), disabled=bool(job.active_check),
        help="End the blind check to change it." if job.active_check else None,
    )  # fmt: skip


def render_job_actions(job: Job) -> None:
    """Render the buttons for a new job, the private link of `job`, and its deletion."""
    render_button("New job", partial(select_job, NEW_JOB), width="stretch")
    with st.popover("Private link", width="stretch"):
        st.markdown("Keep it. It opens this job in any browser, for whoever has it.")
        st.code(_format_private_link(job), None, wrap_lines=True)
    with st.popover("Delete this job", width="stretch"):
        st.markdown("This removes the stored file and your answers for good.")
        key = f"delete-{job.id}-{job.revision}"
        render_button("Delete for good", partial(_on_delete, job), key, type="primary")


def _on_delete(job: Job) -> None:
    with suppress(JobNotFoundError):  # the first click of a double click has deleted it
        get_job_store().delete_job(get_user_token(), job.id, snapshot=job)
    JOB_CACHE.evict_job(job.id)
    if job.builtin_dataset:
        clear_curve_cache()
    if (upload := get_user_data_state().upload) and upload.job_id == job.id:
        file_panel.close_upload()
    select_job(NEW_JOB)


def _format_private_link(job: Job) -> str:
    query_params = {"job": job.id, "pass": job.secret}
    if active_room := room.active_room:
        query_string = urlencode(query_params | {"room": active_room.code})
        return f"{active_room.base_urls[0]}/{LABEL.path}?{query_string}"
    return f"{st.context.url}?{urlencode(query_params)}"


def render_new_job() -> None:
    """Render the form for a job on the built-in digits, or on an open file that has no job."""
    form_column, preview_column = st.columns([2, 3], gap="medium")
    notes_container, kinds_container = preview_column.container(), preview_column.container()
    on_start = partial(_on_start, session.get_query_param("job"))
    with form_column:
        st.header("Try it", anchor=False)
        render_button("Label handwritten digits", partial(on_start, None))
        st.header("Or label your own file", anchor=False)
        if (upload := get_user_data_state().upload) and upload.job_id:
            file_panel.render_uploader()
            return
        file = file_panel.render_file_panel(kinds_container)
    if file is None:
        return
    preview_column.html(table_html.format_first_rows(file.table))
    with notes_container:
        file_panel.render_notes(file)
        if None not in file.prepared.labels:
            st.info(
                escape_markdown(
                    f"Every row has a value in {quote_text(file.label_column or '')}. If that is "
                    "not the label, choose another label column, or none. Otherwise start, to "
                    "correct labels or predict a new file."
                )
            )
        render_button("Start labelling", partial(on_start, file), type="primary")


def render_labelling_button(file: file_panel.PreparedUpload) -> None:
    """Render a button to the file's job. A job's settings are fixed, so changes create another."""

    def has_changed_choices() -> bool:
        return file.upload.job_id is not None and file.choices != file.upload.job_choices

    if st.button("Label the blank rows"):
        with session.lock_session():
            if has_changed_choices():
                _create_file_job(file)
        navigate_to(LABEL, {"job": [file.upload.job_id or NEW_JOB]})
    if has_changed_choices():
        st.caption("The settings have changed, so this starts a new job, with the answers so far.")


def _on_start(rendered_job_id: str, file: file_panel.PreparedUpload | None) -> None:
    """Create and select a job on `file`, or on the digits if it is None."""
    if session.get_query_param("job") != rendered_job_id:  # the second click of a double click
        return
    select_job(
        _create_file_job(file)
        if file
        else get_job_store().create_job(get_user_token(), "digits", builtin_dataset="digits").id
    )


def _create_file_job(file: file_panel.PreparedUpload) -> str:
    """Store and cache a job on `file`, link the upload to it, and return its id."""
    upload, prepared = file.upload, file.prepared
    job = get_job_store().create_job(
        get_user_token(),
        upload.name,
        table_data=serialise_table(file.table),
        label_column=file.label_column,
        settings=prepared.settings,
        strategy=resolve_strategy(prepared),
        skipped_rows=prepared.skipped_rows,
    )
    JOB_CACHE.put_job(job.id, LoadedJob(file.table, prepared, JOB_CACHE.run_training))
    upload.job_id, upload.job_choices = job.id, file.choices
    upload.job_version = job.answers, job.renames
    return job.id
