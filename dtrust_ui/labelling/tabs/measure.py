"""The Measure tab: blind checks, and the true learning curve of the built-in digits."""

from functools import partial
from math import ceil, floor

import streamlit as st

from dtrust_core.labelling.blind_check import CheckResult, Proportion, score_checks
from dtrust_core.labelling.digit_curves import compute_digit_curves
from dtrust_ui.comparison import charts, experiment_view
from dtrust_ui.demos.common.caption_text import format_count
from dtrust_ui.labelling.job_view import JobView, resume_check, start_check
from dtrust_ui.shell.markdown import escape_markdown
from dtrust_ui.shell.page_layout import render_button
from dtrust_ui.user_data.table_html import format_bar_chart


def render_measure_tab(view: JobView) -> None:
    """Render the latest check, the buttons that start one, earlier scores and the curve."""
    job, checks = view.job, score_checks(view.job.answers)
    is_active, has_candidates = job.active_check is not None, len(view.state.candidate_rows) > 0
    # A check that has just started has no score yet.
    check = checks.pop() if checks and job.active_check in (None, checks[-1].name) else None
    if check is None:
        st.markdown(
            "The rows that the model asks about are its hardest, so they are no fair test. In a "
            "**blind check** you label random rows, and its hidden guesses are scored."
        )
    else:
        _render_check_result(check, view.classes, is_active, has_candidates)
    if not is_active:
        disabled = view.state.model is None or not has_candidates
        with st.container(horizontal=True):
            if check and check.name == job.resumable_check:
                render_button("Continue this check", partial(resume_check, job), disabled=disabled)
            render_button("Start a blind check", partial(start_check, job), disabled=disabled)
    if checks:
        items = (
            f"{number}. {_format_accuracy(earlier.accuracy)}, "
            f"{format_count(earlier.later_label_count, 'label')} ago"
            for number, earlier in enumerate(checks, 1)
        )
        st.markdown("Earlier checks, each of the model at that time:\n" + "\n".join(items))
    if view.job.builtin_dataset and view.state.model and not is_active:
        label_counts, *curves = compute_digit_curves(view.job)
        curves_by_name = dict(zip(("Your labels", "Random true labels"), curves, strict=True))
        st.markdown(
            "These digits' labels are known. A model learned afresh from yours is right on "
            f"**{curves[0][-1]:.0%}** of the other rows."
        )
        st.plotly_chart(
            charts.build_label_accuracy_chart(
                label_counts, curves_by_name, experiment_view.is_dark_theme()
            ),
            key="true-curve",
            config=charts.PLOTLY_CONFIG,
            alt="True accuracy against the number of labels, for yours and for random ones.",
        )


def _format_accuracy(accuracy: Proportion) -> str:
    """Return Markdown. The interval is rounded outwards, to agree with the advice."""
    low, high = accuracy.interval
    return (
        f"**{accuracy.success_count} of {format_count(accuracy.trial_count, 'random row')}: "
        f"{accuracy.value:.0%}** "
        f"(95% interval {floor(100 * low)}% to {ceil(100 * high)}%)"
    )


def _render_check_result(
    check: CheckResult, classes: list[str], is_active: bool, has_candidates: bool
) -> None:
    later_labels_text = (
        f" It has learned {format_count(check.later_label_count, 'label')} since."
        if not is_active
        else ""
    )
    st.markdown(f"The model was right on {_format_accuracy(check.accuracy)}.{later_labels_text}")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("The accuracy that you need, %", width="content")
        target = st.number_input(
            "The accuracy that you need, %", 1, 99, 90, key="target", persist_state="session",
            label_visibility="collapsed", width=130,
        )  # fmt: skip
    if has_candidates:
        st.info(escape_markdown(check.format_advice(target / 100, classes)))
    bars = (
        (name, recall.value, f"{recall.success_count} of {recall.trial_count}")
        for name, recall in check.recalls.items()
    )
    st.html(format_bar_chart(bars, "Recall: of each class's checked rows, those that it found"))
    if is_active:
        st.caption("The model learns these rows when you end the check.")
