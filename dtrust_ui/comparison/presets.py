"""Links to the two experiments of the Hinted SVM slides, on bundled data."""

import streamlit as st

from dtrust_ui.comparison import compare_page
from dtrust_ui.controls.url import build_query_params
from dtrust_ui.shell.page_layout import render_link
from dtrust_ui.shell.pages import COMPARE

SHARED_VALUES = {"strategies": ["alhs", "margin", "quire"], "queries": 40, "seeds": 20}
PRESETS: dict[str, dict[str, object]] = {
    "I: where representative sampling wins": {"data": "far-cluster", "kernel": "linear", "C": 5.0},
    "II: where uncertainty sampling wins": {"data": "breast-cancer"},
}


def render_preset_links() -> None:
    st.header("Hinted SVM's two experiments", anchor=False)
    st.markdown(
        "Can ALHS keep up with the better of uncertainty sampling (Margin) and representative "
        "sampling (QUIRE), whichever that is? The slides ask it of two kinds of data."
    )
    for title, values in PRESETS.items():
        query_params = build_query_params(SHARED_VALUES | values, compare_page.declare_controls)
        render_link(COMPARE, f"Experiment {title}", query_params, icon=":material/science:")
