import streamlit as st

from dtrust_ui.demo_page import demo_view
from dtrust_ui.demos.margins.demo import COSTS, MARGINS
from dtrust_ui.lessons.explanation import render_explanation
from dtrust_ui.shell.page_layout import render_page

TABLE_ROWS = {
    "Training accuracy": ("training_accuracy", "{:.0f}%"),
    "Test accuracy": ("test_accuracy", "{:.0f}%"),
    "Support vectors": ("support_vectors", "{}"),
    "Their mean dual": ("mean_dual", "{:.2f}"),
    "Duals at C": ("at_C", "{}"),
}

with render_page(
    __file__,
    "Play to raise **C**, the cost of a margin error. Drag a point, or click to add or remove one.",
) as toolbar:
    _, result = demo_view.render_demo(MARGINS, toolbar)

    if result.metrics:
        st.header("The paper's Table 1, for the data on screen", anchor=False)
        lines = ["| Figure | C = 1 | C = 10 | C = 100 |", "|---|--:|--:|--:|"]
        for title, (fact, form) in TABLE_ROWS.items():
            cells = (form.format(result.metrics[fact][COSTS.index(C)]) for C in (1, 10, 100))
            lines.append(f"| {title} | {' | '.join(cells)} |")
        st.markdown("\n".join(lines))

    render_explanation(__file__)
