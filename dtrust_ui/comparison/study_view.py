"""The Compare page's learning curves, its table over several data sets, and its downloads."""

from collections.abc import Mapping

import streamlit as st

from dtrust_core.experiments import Study, Summary
from dtrust_ui.animation import theme
from dtrust_ui.comparison import charts, experiment_view, study_report
from dtrust_ui.comparison.report import format_conditions
from dtrust_ui.comparison.study_figure import encode_study_figure
from dtrust_ui.shell import internals
from dtrust_ui.shell.markdown import escape_markdown
from dtrust_ui.shell.page_layout import build_csv, render_download_button

GRID_COLUMN_COUNT = 2


def render_curves(summary: Summary, key: str) -> None:
    line_styles = theme.assign_line_styles(summary.experiment.variants)
    st.plotly_chart(
        charts.build_learning_curve_chart(
            summary, line_styles, experiment_view.is_dark_theme(), is_clickable=False
        ),
        key=key,
        config=charts.PLOTLY_CONFIG,
        alt="Test accuracy against queries, for each strategy. The table sums it up.",
    )


def render_study(study: Study, dataset_count: int) -> None:
    """Render the table and a grid of curves. `study` may have fewer than `dataset_count` so far."""
    internals.add_style("summary.css")
    table = study_report.format_study_table(study, escape_markdown)
    st.container(key="summary").table(table, border="horizontal", hide_index=True)
    caption = study_report.format_study_caption(study)
    if len(study.summaries) < dataset_count:
        caption += f" Data sets so far: {len(study.summaries)} of {dataset_count}."
    st.caption(escape_markdown(caption))
    for index, (title, summary) in enumerate(study.summaries.items()):
        if index % GRID_COLUMN_COUNT == 0:
            columns = st.columns(GRID_COLUMN_COUNT, gap="medium")
        with columns[index % GRID_COLUMN_COUNT]:
            st.markdown(f"**{escape_markdown(title)}**")
            render_curves(summary, f"curves-{index}")
            st.caption(escape_markdown(format_conditions(summary)))


def render_downloads(study: Study, record: Mapping[str, str], has_several_sources: bool) -> None:
    """Render a button for each output file of `dtrust compare`."""
    if has_several_sources:
        render_download_button(
            "Table (CSV)",
            lambda: study_report.build_study_csv(study, record),
            "comparison_table.csv",
        )
        render_download_button(
            "Curves (CSV)", lambda: build_csv(study.build_curves_table()), "comparison_curves.csv"
        )
    else:
        experiment_view.render_downloads(next(iter(study.summaries.values())), "comparison")
    render_download_button(
        "Table (LaTeX)", lambda: study_report.format_latex_table(study, record), "comparison.tex"
    )
    render_download_button(
        "Figure (PDF)", lambda: encode_study_figure(study, record, "pdf"), "comparison.pdf"
    )
