import streamlit as st

from dtrust_ui.comparison import sweep
from dtrust_ui.demo_page.widgets import render_sidebar
from dtrust_ui.shell.page_layout import render_page

with render_page(
    __file__, "Sweep one parameter or two. **Click** a curve or a cell to watch it run."
):
    sweep.ParameterSweep(*render_sidebar(sweep.declare_controls)).render_results()

    st.header("What each parameter does", anchor=False)
    st.markdown("""
- **η** (eta) is how many times the mean dual, a support vector's weight, must grow before D-TRUST
  stops discovering and starts ranking.
- **λ** (lambda) draws discovery towards the boundary between two classes.
- **γ** (gamma) draws discovery towards points where all classes are in doubt.
- **C** is the cost of a label on the wrong side of the margin, and the largest that a dual can be.
  A small C gives a smooth boundary that tolerates errors.
- **l**, the length scale, is how far one label's influence reaches.
- **Cₕ** is how hard the unlabelled hints pull on Hinted SVM's query boundary. At 0 they do nothing.
- **ε** (epsilon) is the half-width of the tube around that boundary. Hints inside it do not pull.
- The **hint share** is the share of the pool that serves as hints.
- **Tₕ** is the number of queries after which all hints are dropped.
""")
    st.header("How to read it", anchor=False)
    st.markdown("""
Each curve or cell is a run of the D-TRUST or Hinted SVM page, on the same data. One
seed shows exactly what the player will, but cannot tell a better setting from a lucky one. With
more **Seeds**, curves are means with 95% bands, and a click opens the first seed's run. Equal
curves hide each other: click a name above the chart to hide its line.

- **Area**, which also colours the heatmap, is the test accuracy in percent, averaged over all
  steps.
- **Against …** is the difference in area from the **baseline**, the setting nearest the player's
  default, in percentage points. A 95% interval that includes 0 is **within noise**.
- **Final** is the accuracy after the last query.
- **Labels to …** is how many labels it took to first reach the accuracy that the baseline ends
  with. "Over" means that the queries ran out first.
- **All clusters** is how many queries it took to label a point in every cluster of a scene.
- **ms per query** is the processor time to choose, retrain and test, in milliseconds.

The curves follow Figures 4 and 6 of the D-TRUST paper.
""")
