"""The view model of the Label page, and the callbacks that change which row it displays."""

import re
from functools import cached_property
from typing import Literal, NamedTuple

import streamlit as st

from dtrust_core.labelling.download import choose_format
from dtrust_core.labelling.job import Job
from dtrust_ui.controls.url import parse_index
from dtrust_ui.labelling.job_access import get_job_store, get_loaded_job, get_user_token
from dtrust_ui.shell import session


class DisplayedRow(NamedTuple):
    """The row that the user is asked to label.

    Attributes:
        mode: Its source: the strategy ("chosen"), a blind check ("check"), a search for more of
            a class ("find"), or the Answers tab ("opened").
        row: The row index, or None if no row is left.
        detail: The strategy's reason, the check's name or the class name, according to `mode`.
    """

    mode: Literal["chosen", "check", "find", "opened"]
    row: int | None
    detail: str = ""


class JobView:
    """A job's data for one script run. A callback must not capture it, as it holds the learner.

    Attributes:
        classes: All class names, in the order of their shortcuts and colours.
        first_row_number: The number of row index 0 in the download, which the page uses too.
        hides_predictions: Whether a blind check is active. It also applies to an opened row,
            which the check may draw later.
    """

    def __init__(self, job: Job) -> None:
        if re.fullmatch("check-[0-9a-f]{8}", session.get_query_param("ask")):
            with session.lock_session():
                start_check(job)
            st.rerun()
        with st.empty(), st.spinner("Learning …"):
            loaded_job = get_loaded_job(get_job_store(), get_user_token(), job)
        self.job, self.table, self.prepared = job, loaded_job.table, loaded_job.prepared
        self.state, self.classes = loaded_job.compute_state(job), loaded_job.list_classes(job)
        self.learner, self.hides_predictions = loaded_job.get_learner(job), bool(job.active_check)
        self.first_row_number = choose_format(self.table).first_row_number
        self.displayed = self._select_row()

    @cached_property
    def ranked_classes(self) -> list[str]:
        """The class names by descending score for the displayed row; [] without a row or model."""
        row = self.displayed.row
        return [] if row is None else self.state.rank_classes(self.prepared.X[[row]])

    def format_row_title(self, row: int) -> str:
        """Return the title of row index `row`, with its number in the download."""
        return f"Row {row + self.first_row_number}"

    def _select_row(self) -> DisplayedRow:
        state = self.state
        if (row := parse_index(session.get_query_param("row"), len(self.table))) is not None:
            return DisplayedRow("opened", row)
        if (check_name := self.job.active_check) and state.model:
            return DisplayedRow("check", self.learner.draw_check_row(self.job.answers), check_name)
        classes_by_mode = {f"find-{index}": name for index, name in enumerate(self.classes)}
        class_name = classes_by_mode.get(session.get_query_param("ask"))
        row = state.find_best_candidate(class_name, self.prepared.X) if class_name else None
        if class_name and row is not None:
            return DisplayedRow("find", row, class_name)
        row = next(iter(state.query_rows.tolist()), None)
        return DisplayedRow("chosen", row, state.query_reason)


def set_query_mode(mode: str | None) -> None:
    """Close an opened row, and query by `mode`: "find-CLASS_INDEX", or None for the strategy."""
    session.set_query_param("row", None)
    session.set_query_param("ask", mode)


def start_check(job: Job) -> None:
    """Start a blind check, and display its first row."""
    get_job_store().start_check(get_user_token(), job.id)
    set_query_mode(None)


def resume_check(job: Job) -> None:
    """Resume `job.resumable_check`, and display its next row."""
    get_job_store().resume_check(get_user_token(), job)
    set_query_mode(None)


def end_check(job: Job) -> None:
    """End `job.active_check`, and return to the strategy's queries."""
    get_job_store().end_check(get_user_token(), job)
    set_query_mode(None)
