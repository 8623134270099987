"""A job's labelled download: as a button, and as the session's open file."""

from contextlib import suppress
from functools import partial
from pathlib import PurePath
from typing import Any

from dtrust_core.labelling.download import choose_format
from dtrust_core.labelling.job import Job
from dtrust_core.labelling.store import JobNotFoundError
from dtrust_core.quota import RoomBusyError
from dtrust_core.tables import Table, guess_label, prepare, read_table
from dtrust_core.validation import InputError
from dtrust_ui.demo_page.user_datasets import get_user_datasets
from dtrust_ui.labelling.job_access import get_job_store, get_loaded_job, get_user_token
from dtrust_ui.shell.page_layout import render_download_button
from dtrust_ui.user_data.file_panel import FILE_SOURCE, close_upload
from dtrust_ui.user_data.file_plot import project_file
from dtrust_ui.user_data.state import Upload, get_user_data_state
from dtrust_ui.workers import run_table_task


def render_job_download(job: Job, table: Table, **button_options: Any) -> None:
    """Render the download button of `job`. The size of its `table` determines the format."""
    store, user, file_format = get_job_store(), get_user_token(), choose_format(table)

    def export_latest() -> bytes:
        latest = job
        with suppress(InputError):  # if the store is unreadable, export the snapshot
            latest = store.load_job(user, job.id)
        return get_loaded_job(store, user, latest).export_download(latest, file_format)

    render_download_button(
        f"Labels and predictions ({file_format.title})",
        export_latest,
        f"{get_file_stem(job.name)}_labelled.{file_format.extension}",
        mime=file_format.media_type,
        key=f"download-{job.id}",
        **button_options,
    )


def get_file_stem(file_name: str) -> str:
    """Return `file_name` without its extensions or a download's "_labelled" suffix."""
    return PurePath(file_name.removesuffix(".gz")).stem.removesuffix("_labelled")


def open_as_upload(job: Job) -> None:
    """Replace the session's open file with the download of `job`."""
    data = get_loaded_job(get_job_store(), get_user_token(), job).export_download(job)
    get_user_data_state().upload = Upload(
        job.name, data, job_id=job.id, job_version=(job.answers, job.renames)
    )


def sync_upload() -> None:
    """If the open file has a job, update it to that job's download, or close it if deleted."""
    upload = get_user_data_state().upload
    if upload is None or upload.job_id is None:
        return
    try:
        job = get_job_store().load_job(get_user_token(), upload.job_id)
    except JobNotFoundError:
        close_upload()
    else:
        if upload.job_version != (job.answers, job.renames):
            open_as_upload(job)


def sync_user_data() -> None:
    """Call `sync_upload`, and rebuild the data set that other pages use if the file changed."""
    state, datasets = get_user_data_state(), get_user_datasets().by_source
    previous_upload = state.upload
    sync_upload()
    if state.upload and state.upload is not previous_upload:
        datasets[FILE_SOURCE] = None  # remains None if reading the download raises
        table = read_table(state.upload.data)
        try:
            prepared = run_table_task(partial(prepare, table, guess_label(table)))
        except RoomBusyError:
            state.upload = previous_upload  # so that the next script run syncs again
            raise
        _, datasets[FILE_SOURCE] = project_file(state.upload.name, prepared)
