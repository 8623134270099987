"""Run an experiment for a page, and display its `Summary`.

A small one runs at once; any other runs in the worker, on request.
"""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import pandas as pd
import streamlit as st

from dtrust_core.experiments import (
    Experiment,
    Results,
    Summary,
    estimate_cost,
    format_selection_bias_note,
    verdict,
)
from dtrust_ui.cleanup import CLEANUP_FUNCTIONS
from dtrust_ui.comparison.report import format_conditions
from dtrust_ui.comparison.worker import QueuedExperiment, run_all_tasks
from dtrust_ui.controls.declarations import ControlValues
from dtrust_ui.demos.common.result_cache import ResultCache
from dtrust_ui.demos.common.runs import build_cache_key
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.shell import internals, session
from dtrust_ui.shell.markdown import escape_markdown
from dtrust_ui.shell.page_layout import build_csv, render_button, render_download_button
from dtrust_ui.workers import run_within_quota

MAX_INLINE_SECONDS = 0.6
MAX_SECONDS = 120
MAX_MEGABYTES = 300
REFRESH_INTERVAL_SECONDS = 1
MAX_SESSION_EXPERIMENTS, MAX_SHARED_EXPERIMENTS = 2, 64

type ResultsRenderer = Callable[[list[Results]], None]
# By the `run` query parameter, so that they survive a reload. Excludes those on user data.
_shared_experiments: dict[str, QueuedExperiment] = {}
_public_outcomes = ResultCache(16 * 2**20)
CLEANUP_FUNCTIONS.append(_public_outcomes.expire)
SIGNIFICANCE_MARKDOWN = {" better": " **▲ better**", " worse": " **▼ worse**"}


@dataclass
class ComparisonState:
    """The experiments that one session has started, by the `run` query parameter."""

    experiments: dict[str, QueuedExperiment] = field(default_factory=dict)


def exceeds_limits(*experiments: Experiment) -> bool:
    """Return whether the estimated cost is over `MAX_SECONDS` or `MAX_MEGABYTES`."""
    costs = list(map(estimate_cost, experiments))
    return sum(cost.seconds for cost in costs) > MAX_SECONDS or any(
        cost.megabytes > MAX_MEGABYTES for cost in costs
    )


def render_experiment(
    kind: str,
    experiments: Sequence[Experiment],
    values: ControlValues,
    user_datasets: Sequence[UserDataset],
    render_results: ResultsRenderer,
) -> None:
    """Render the run controls of `experiments`, and call `render_results` after the first seed.

    `kind` is "comparison" or "sweep". `values` is the cache key: it must hold every control value
    that the experiments depend on. `user_datasets` are those that they use; with any, the results
    are private to the session.
    """
    internals.add_component("theme.js", "theme-watcher", on_theme_change=lambda: None)
    tokens = [dataset.token for dataset in user_datasets]
    key = f"{kind} {build_cache_key(values, next(iter(user_datasets), None))} {tokens}"
    session_experiments = session.get_session().get_state(ComparisonState).experiments
    run_id = session.get_query_param("run")
    queued = session_experiments.get(run_id) or _shared_experiments.get(run_id)
    # A change of settings stops an experiment only in the session that started it.
    if run_id in session_experiments and session_experiments[run_id].key != key:
        session_experiments[run_id].stop()
    if sum(estimate_cost(experiment).seconds for experiment in experiments) <= MAX_INLINE_SECONDS:
        _render_if_available(_get_results(key, experiments, user_datasets), render_results)
        return
    if queued is None or queued.key != key:
        run_id, queued = secrets.token_hex(4), QueuedExperiment(*experiments, key=key)

    def on_start() -> None:
        _store_bounded(session_experiments, MAX_SESSION_EXPERIMENTS, run_id, queued)
        if not user_datasets:
            _store_bounded(_shared_experiments, MAX_SHARED_EXPERIMENTS, run_id, queued)
        session.set_query_param("run", run_id)
        queued.start()

    if queued.is_running:
        _render_progress(queued, render_results)
        return
    if queued.error:
        st.error(escape_markdown(f"The {kind} stopped: {queued.error}."))
    if queued.finished_count < len(queued.tasks):
        with st.container(horizontal=True, vertical_alignment="center"):
            render_button(
                "Continue" if queued.finished_count else f"Run the {kind}", on_start, type="primary"
            )
            st.markdown(
                f"Stopped after {_format_progress(queued)}. What finished is kept."
                if queued.finished_count
                else f"This takes {_count_runs(queued)} runs. "
                "Results are drawn as they finish, and you can stop at any time."
            )
    _render_if_available(queued.get_results(), render_results)


def _store_bounded(
    store: dict[str, QueuedExperiment], max_count: int, run_id: str, queued: QueuedExperiment
) -> None:
    """Add `queued` to `store`, and evict the oldest entries beyond `max_count`."""
    store[run_id] = queued
    for old_id in list(store)[:-max_count]:
        store.pop(old_id, None)


def _get_results(
    key: str, experiments: Sequence[Experiment], user_datasets: Sequence[UserDataset]
) -> list[Results]:
    """Run `experiments` within the current quota, or use the outcomes cached under `key`."""
    run_tasks = partial(run_within_quota, partial(run_all_tasks, experiments))
    if user_datasets:
        outcomes = user_datasets[0].caches.get_or_build("outcomes", key, run_tasks, 4)
    else:
        outcomes = _public_outcomes.get_or_build(key, run_tasks)
    return list(map(Results, experiments, outcomes, strict=True))


@st.fragment(run_every=REFRESH_INTERVAL_SECONDS)
def _render_progress(queued: QueuedExperiment, render_results: ResultsRenderer) -> None:
    if not queued.is_running:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        render_button("Stop", queued.stop, icon=":material/stop:")
        st.progress(
            queued.finished_count / len(queued.tasks), f"Finished {_format_progress(queued)}"
        )
    _render_if_available(queued.get_results(), render_results)


def _format_progress(queued: QueuedExperiment) -> str:
    return f"{_count_runs(queued, queued.finished_count)} of {_count_runs(queued)} runs"


def _count_runs(queued: QueuedExperiment, task_count: int | None = None) -> int:
    return sum(task.variant_name is not None for _, task in queued.tasks[:task_count])


def _render_if_available(results: list[Results], render_results: ResultsRenderer) -> None:
    if results[0].seeds:
        render_results(results)


def render_verdict(summary: Summary) -> None:
    internals.add_style("summary.css")
    st.container(key="verdict").markdown(
        f"**{escape_markdown(verdict(summary))}** {format_selection_bias_note(summary)}"
    )


def render_table(summary: Summary, table: pd.DataFrame) -> None:
    """Render `table`, the result of `format_table`, with the conditions as its caption."""
    st.container(key="summary").table(
        table.replace(SIGNIFICANCE_MARKDOWN, regex=True), border="horizontal", hide_index=True
    )
    st.caption(escape_markdown(format_conditions(summary)))


def render_downloads(summary: Summary, file_prefix: str) -> None:
    """Render buttons for `file_prefix`_table.csv and `file_prefix`_curves.csv."""
    render_download_button(
        "Table (CSV)", lambda: build_csv(summary.table), f"{file_prefix}_table.csv", key="table"
    )
    render_download_button(
        "Curves (CSV)",
        lambda: build_csv(summary.build_curves_table()),
        f"{file_prefix}_curves.csv",
        key="steps",
    )


def is_dark_theme() -> bool:
    return st.context.theme.type == "dark"
