"""The Label page's tab bar, and the contents of the open tab."""

import streamlit as st

from dtrust_ui.labelling.job_view import JobView
from dtrust_ui.labelling.tabs import answers, classes, measure, model, use

TAB_RENDERERS = {
    "Classes": classes.render_classes_tab,
    "Answers": answers.render_answers_tab,
    "Measure": measure.render_measure_tab,
    "Use": use.render_use_tab,
    "Model": model.render_model_tab,
}


def render_tabs(view: JobView) -> None:
    """Render the tab bar. Only the open tab is computed."""
    tabs = st.tabs(list(TAB_RENDERERS), key="tab", on_change="rerun")
    for tab, render_tab in zip(tabs, TAB_RENDERERS.values(), strict=True):
        if tab.open:
            with tab:
                render_tab(view)
