"""The uploader and the open file's settings, which the Label and Your data pages share."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from dtrust_core.quota import RoomBusyError
from dtrust_core.tables import Prepared, Table, prepare, read_table
from dtrust_core.tables.features.prepared import describe_columns
from dtrust_core.tables.limits import get_max_bytes, get_max_rows
from dtrust_core.tables.reading import list_sheets
from dtrust_core.validation import InputError, sanitise_text
from dtrust_ui.demo_page.user_datasets import get_user_datasets
from dtrust_ui.shell.markdown import escape_markdown, remove_command_flags
from dtrust_ui.shell.page_layout import build_change_callback, render_button
from dtrust_ui.shell.session import get_or_compute, get_session
from dtrust_ui.user_data import table_html
from dtrust_ui.user_data.column_choices import ColumnChoices
from dtrust_ui.user_data.label_report import describe_labels
from dtrust_ui.user_data.state import Upload, get_user_data_state
from dtrust_ui.workers import run_table_task

UPLOAD_SIZE_FACTOR = 1.25  # a download can be larger than its source file
FILE_SOURCE = "Open a file"  # the key of the open file's data set in `get_user_datasets`
EXAMPLE_CSV = b"""id,height,leaf,soil,species
p-01,31.5,4.2,clay,oak
p-02,12.0,,sand,birch
p-03,28.4,3.9,clay,
p-04,14.7,2.1,loam,
"""
SEPARATORS = {"Comma": ",", "Semicolon": ";", "Tab": "\t", "Bar": "|", "Spaces": " "}
DECIMALS = {"Point: 1.5": ".", "Comma: 1,5": ","}


@dataclass(frozen=True, eq=False)
class PreparedUpload:
    """An upload, parsed and prepared with the user's choices.

    Attributes:
        choices: The reading options and the job settings, as a value to compare for equality.
    """

    upload: Upload
    table: Table
    label_column: str | None
    prepared: Prepared
    choices: object


def render_file_panel(kinds_container: Any) -> PreparedUpload | None:
    """Render the open file's settings and return it, or render the uploader and return None.

    The table of column kinds is rendered in `kinds_container`. If the file cannot be prepared with
    the current choices, the error is rendered and the script run stops.

    Raises:
        InputError: If the file cannot be parsed.
    """
    upload = get_user_data_state().upload
    if upload is None:
        render_uploader()
        return None
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(f"**{escape_markdown(sanitise_text(upload.name, 60))}**", width="stretch")
        render_button("Close file", close_upload)
    options = render_reading_options(upload.data, upload.id)

    table = get_or_compute(
        "table",
        (upload, options),
        lambda: read_table(upload.data, upload.name, **options),
        "Reading the file …",
    )
    choices = get_or_compute("choices", table, lambda: ColumnChoices(table), "Reading the file …")
    choices.render_label_selector()
    summary_placeholder = st.empty()
    label_options = choices.render_label_options()
    label_column, kinds = choices.label_column, dict(choices.kinds)

    def prepare_upload() -> PreparedUpload:
        task = partial(prepare, table, label_column, kinds=kinds, **label_options)
        prepared = run_table_task(task)
        return PreparedUpload(upload, table, label_column, prepared, (options, prepared.settings))

    try:
        file = get_or_compute(
            "opened",
            (table, label_column, kinds, label_options),
            prepare_upload,
            "Preparing the features …",
        )
    except RoomBusyError:
        raise
    except InputError as error:
        summary_placeholder.error(escape_markdown(remove_command_flags(str(error))))
        with kinds_container:
            choices.render_kinds_table(
                get_or_compute("columns", (table, kinds), lambda: describe_columns(table, kinds))
            )
        st.stop()
    if upload.job_id and upload.job_choices is None:  # a job's download, before any choice
        upload.job_choices = file.choices
    summary = describe_labels(table, file.prepared, choices.is_guess)
    summary_placeholder.html(f'<p class="own-labels">{table_html.escape_text(summary)}</p>')
    with kinds_container:
        choices.render_kinds_table(file.prepared.columns)
    return file


def close_upload() -> None:
    """Remove the open file from the session, with all that was computed from it."""
    get_user_data_state().upload = None
    get_session().cache.clear()
    get_user_datasets().by_source.pop(FILE_SOURCE, None)


def render_notes(file: PreparedUpload) -> None:
    """Render the loader's notes on how `file` was parsed and prepared."""
    notes = "".join(
        f"<li>{table_html.escape_text(remove_command_flags(note))}</li>"
        for note in file.prepared.notes
    )
    st.html(f'<div class="own-notes"><b>What was done</b><ul>{notes}</ul></div>')


def render_example() -> None:
    """Render a sample table, as the placeholder for an open file."""
    st.html(
        f"<b>A table like this will do</b>{table_html.format_first_rows(read_table(EXAMPLE_CSV))}"
    )
    st.caption(
        "Names and ids are shown but never learned from. Words are encoded, gaps filled and "
        "numbers scaled, and a preview says what was done. A blank label means unlabelled."
    )


def render_uploader() -> None:
    """Render the uploader. A new file replaces the open one."""

    def on_upload(file: Any) -> None:
        if file:
            close_upload()
            get_user_data_state().upload = Upload(file.name, file.getvalue())

    max_megabytes = get_max_bytes() // 2**20
    st.file_uploader(
        "A table with one row per example",
        key="uploader",
        on_change=build_change_callback("uploader", on_upload),
        max_upload_size=int(max_megabytes * UPLOAD_SIZE_FACTOR),
    )
    st.caption(
        "CSV, TSV, Excel, Parquet, ARFF, Orange, space-aligned or LIBSVM text, also gzipped; up to "
        f"{max_megabytes} MB and {get_max_rows():,} rows."
    )


def render_reading_options(data: bytes, file_id: str) -> dict[str, Any]:
    """Draw the widgets for the file `data`, and return the keywords of `read_table`."""

    def build_keywords(name: str) -> dict[str, Any]:
        return {"key": f"{name}-{file_id}", "persist_state": "session", "placeholder": "Automatic"}

    def render_menu(label: str, name: str, values: dict[str, str]) -> str | None:
        return values.get(st.selectbox(label, ["Automatic", *values], **build_keywords(name)))

    def render_line_input(label: str, name: str, minimum: int) -> int | None:
        return st.number_input(label, minimum, 5 * get_max_rows(), None, **build_keywords(name))

    sheet = None
    if len(sheets := get_or_compute("sheets", file_id, lambda: list_sheets(data))) > 1:
        sheet = st.selectbox("Excel sheet", sheets, None, sanitise_text, **build_keywords("sheet"))
    with st.expander("How to read the file"):
        return {
            "sheet": sheet,
            "header_line": render_line_input("Header line (0 for none)", "header", 0),
            "last_line": render_line_input("Last line", "last", 1),
            "separator": render_menu("Separator", "separator", SEPARATORS),
            "decimal": render_menu("Decimal mark", "decimal", DECIMALS),
            "encoding": st.text_input("Encoding, such as cp1250", **build_keywords("encoding"))
            or None,
        }
