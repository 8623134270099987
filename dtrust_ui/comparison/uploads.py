"""Files that the Compare page adds to its data sets, each read with the loader's defaults."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from dtrust_core import InputError
from dtrust_core.quota import RoomBusyError
from dtrust_core.simulation import Dataset
from dtrust_core.tables import guess_label, prepare, read_table
from dtrust_core.tables.limits import get_max_bytes
from dtrust_core.validation import quote_text, sanitise_text
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.shell.markdown import escape_markdown, remove_command_flags
from dtrust_ui.shell.session import get_session
from dtrust_ui.workers import run_table_task

MAX_FILES = 10


class UploadedTable(NamedTuple):
    name: str
    label: str  # the guessed label column
    dataset: UserDataset


@dataclass
class UploadState:
    """The parsed files that the uploader currently holds, by Streamlit's file ID."""

    tables: dict[str, UploadedTable] = field(default_factory=dict)


def render_file_uploader() -> list[UploadedTable]:
    """Render the uploader and return its files. Raise an InputError that names an invalid one."""
    with st.sidebar.expander("Add files"):
        files = st.file_uploader(
            "Labelled tables. To choose a file's columns, open it on the Your data page instead.",
            accept_multiple_files=True,
            key="comparison-files",
            max_upload_size=get_max_bytes() // 2**20,
        )
    if len(files) > MAX_FILES or sum(file.size for file in files) > get_max_bytes():
        raise InputError(
            f"the page takes {MAX_FILES} files of {get_max_bytes() // 2**20} MB in total, got "
            f"{len(files)} of {sum(file.size for file in files) / 2**20:.0f} MB: use dtrust compare"
        )
    state = get_session().get_state(UploadState)
    state.tables = {
        file.file_id: state.tables.get(file.file_id) or _read_upload(file) for file in files
    }
    guesses = (
        f"{quote_text(table.label)} in {table.dataset.source}" for table in state.tables.values()
    )
    placeholder = st.empty()  # always present, so that later elements keep their positions
    if files:
        placeholder.caption(escape_markdown(f"Guessed label columns: {'; '.join(guesses)}."))
    return list(state.tables.values())


def _read_upload(file: Any) -> UploadedTable:
    title = sanitise_text(file.name, 60)
    try:
        table = read_table(file.getvalue(), file.name)
        if (label := guess_label(table)) is None:
            raise InputError("no column looks like labels")
        prepared = run_table_task(partial(prepare, table, label))
        indices = np.flatnonzero([value is not None for value in prepared.labels])
        labels = [prepared.labels[index] for index in indices]
        dataset = UserDataset(title, prepared.X[indices], labels, np.empty((0, 2)), "")
        Dataset.from_labels(title, dataset.X, labels)  # validates the classes
    except RoomBusyError:
        raise
    except InputError as error:
        raise InputError(f"in {title}: {remove_command_flags(str(error))}") from error
    return UploadedTable(file.name, label, dataset)
