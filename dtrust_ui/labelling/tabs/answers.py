"""The Answers tab: a searchable, paginated list of rows, any of which can be opened."""

from functools import partial
from math import ceil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import streamlit as st

from dtrust_core.labelling.label_issues import LabelIssue
from dtrust_core.tables import Kind, Table
from dtrust_core.tables.literals import normalise_cell
from dtrust_core.validation import sanitise_text
from dtrust_ui.labelling.job_view import JobView
from dtrust_ui.shell import internals, session
from dtrust_ui.shell.markdown import escape_markdown
from dtrust_ui.shell.page_layout import render_button

LABEL_ISSUES, NEWEST, SKIPPED, ALL_ROWS = FILTERS = "Doubted", "Newest", "Skipped", "All rows"
ROWS_PER_PAGE = 8
MAX_SEARCHED_COLUMNS = 300


def render_answers_tab(view: JobView) -> None:
    """Render the search field, the filter and one page of rows."""
    hint = "Search the cells and labels, or type: row 45"
    search_text = normalise_cell(
        st.text_input("Search", key="search", placeholder=hint, label_visibility="collapsed")
    )
    row_filter = st.segmented_control(
        "Show", FILTERS, default=LABEL_ISSUES, required=True, key="order",
        label_visibility="collapsed", width="stretch",
    )  # fmt: skip
    issues = view.learner.find_label_issues() if row_filter == LABEL_ISSUES else {}
    rows = _list_rows(view, row_filter, issues)
    if search_text:  # matches that pass the filter come first, then all others
        is_match = _search_rows(view, search_text)
        rows = np.concatenate([rows[is_match[rows]], np.setdiff1d(np.flatnonzero(is_match), rows)])
    if not len(rows):
        st.caption("No row matches." if search_text else "There are none yet.")
        return
    row_list, page_count = st.container(key="listed", gap=None), ceil(len(rows) / ROWS_PER_PAGE)
    with st.container(horizontal=True, vertical_alignment="center"):
        page_number = st.number_input(
            "Page", 1, page_count, key=f"page-{row_filter}-{search_text}-{page_count}",
            label_visibility="collapsed", width=130,
        )  # fmt: skip
        st.caption(f"Page {page_number:,} of {page_count:,}. Open a row to change its label.")
    internals.add_script(Path(__file__).with_name("scroll_to_row.js"), "scroll-to-row")
    with row_list:
        for row in rows[ROWS_PER_PAGE * (page_number - 1) : ROWS_PER_PAGE * page_number].tolist():
            render_button(
                _format_row_summary(view, row, issues.get(row)),
                partial(session.set_query_param, "row", str(row)),
                f"open-{row}",
                type="tertiary",
            )


def _list_rows(view: JobView, row_filter: str, issues: dict[int, LabelIssue]) -> np.ndarray:
    """Return the rows of `row_filter`. Labelled rows are ordered by `issues`, then by recency."""
    if row_filter == ALL_ROWS:
        return np.arange(len(view.table))
    if row_filter == SKIPPED:
        return np.array(
            [row for row in view.job.skipped_rows if not view.state.get_label(row)], int
        )
    issue_rows = sorted(issues, key=lambda row: -issues[row].score)
    answered_rows = [answer.row for answer in reversed(view.job.answers) if answer.label]
    ordered_rows = np.array(list(dict.fromkeys([*issue_rows, *answered_rows])), int)
    labelled_rows = np.flatnonzero(view.state.label_codes >= 0)
    return np.concatenate([ordered_rows, np.setdiff1d(labelled_rows, ordered_rows)])


def _search_rows(view: JobView, text: str) -> np.ndarray:
    """Return a mask of the rows whose cells or label contain `text`, or of row N for "row N"."""
    state, row_number = view.state, text.lower().removeprefix("row ")
    if row_number != text.lower() and row_number.isdecimal():
        return np.arange(len(view.table)) + view.first_row_number == int(row_number[:9])
    codes = [code for code, name in enumerate(state.classes) if text.casefold() in name.casefold()]
    return np.isin(state.label_codes, codes) | session.get_or_compute(
        "search", (view.job.id, text), partial(_search_cells, view.table, text)
    )


def _search_cells(table: Table, text: str) -> np.ndarray:
    is_match = np.zeros(len(table), bool)
    for column in table.cells[:MAX_SEARCHED_COLUMNS]:
        if not pa.types.is_nested(column.type):
            cells = table.format_cells(column)
            is_match |= pc.match_substring(cells, text, ignore_case=True).to_numpy()
    return is_match


def _format_row_summary(view: JobView, row: int, issue: LabelIssue | None) -> str:
    """Return Markdown with the row's number, label, suggested correction, name and text."""
    label, name = view.state.get_label(row), view.prepared.row_names[row]
    text_columns = [column.name for column in view.prepared.columns if column.kind == Kind.TEXT]
    texts = [normalise_cell(view.table.get_text(column, row)) for column in text_columns[:1]]
    parts = [
        view.format_row_title(row),
        f"**{escape_markdown(sanitise_text(label, 24))}**" if label else "no label",
    ]
    if issue and issue.score > 0:
        parts.append(
            f":orange[looks like {escape_markdown(sanitise_text(issue.suggested_label, 24))}]"
        )
    cells = dict.fromkeys(sanitise_text(cell[:80], 80) for cell in (name, *texts) if cell)
    return " · ".join([*parts, *map(escape_markdown, cells)])
