"""Keeps the user's data set on other pages up to date with the job that labels it."""

from dtrust_ui.shell.hooks import Hooks
from dtrust_ui.user_data.state import get_user_data_state
lazy from dtrust_ui.labelling.job_download import sync_user_data


def register_labelling_hooks(hooks: Hooks) -> None:
    """Set the labelling feature's callback on `hooks`."""
    hooks.refresh_user_datasets = _refresh_user_datasets


def _refresh_user_datasets() -> None:
    upload = get_user_data_state().upload
    if upload and upload.job_id:  # the check spares other sessions the import of `job_download`
        sync_user_data()
