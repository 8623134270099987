import streamlit as st

from dtrust_core.strategies.alhs import MAX_HINTS
from dtrust_ui.comparison import presets
from dtrust_ui.demo_page import demo_view
from dtrust_ui.demos.hinted_svm.demo import HINTED_SVM
from dtrust_ui.lessons.explanation import render_explanation
from dtrust_ui.shell.page_layout import render_page

with render_page(
    __file__,
    "Unlabelled **hints** pull a second boundary, used only for asking, into unexplored data.",
) as toolbar:
    settings, result = demo_view.render_demo(HINTED_SVM, toolbar)

    st.markdown(
        f"At the first step of this run, Cₗ = {result.metrics['C_l'][0]:.4g}, "
        f"Cₕ = {settings.c_hint:g} and ε = {settings.epsilon:g}. "
        f"At most {MAX_HINTS:,} points are hints."
    )
    render_explanation(__file__)
    presets.render_preset_links()
