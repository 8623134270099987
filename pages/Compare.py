import streamlit as st

from dtrust_ui.comparison import compare_page, presets
from dtrust_ui.demo_page.widgets import render_sidebar
from dtrust_ui.shell.page_layout import render_page, render_strategy_file_errors

with render_page(
    __file__, "Does choosing labels beat **random** sampling? Same starts, several seeds."
):
    render_strategy_file_errors()
    compare_page.render_comparison(*render_sidebar(compare_page.declare_controls))

    presets.render_preset_links()

    st.header("How to read it", anchor=False)
    st.markdown("""
A **seed** sets aside some rows to test on and picks one first label per class. Every strategy
starts from there and queries the remaining rows, the **pool**. A line is the mean accuracy over the
seeds, and its band is the 95% interval of that mean. Click a name above the chart to hide its line.

- **Area** is the area under the learning curve: the accuracy, in percent, averaged over all steps.
- **Against …** is the difference in area from the **baseline**, in percentage points, with its 95%
  interval. It is taken seed by seed, which cancels the luck of the start, so it can be clear where
  bands overlap.
  An interval that includes 0 is **within noise**: more seeds may settle it.
- **Final** is the accuracy after the last query. **Balanced** is then the mean of the classes'
  recalls, and **Rarest class** the recall of the smallest. Where one class is five times another,
  always guessing it would look good, so curves, areas and the verdict use balanced accuracy.
- **Worst rare cluster** is the lowest final accuracy within one of a scene's rare clusters.
- **Labels to …** is how many labels, the first ones included, it took to first reach the target
  accuracy, which by default is the baseline's last. "Over" means that the queries ran out first.
- **All clusters** is how many queries it took to label a point in every cluster of a scene.
- **SV precision** is the share of the labelled rows that are **support vectors** (SV) of an SVM
  trained on the whole pool. **SV recall** is the share of those support vectors that got a label.
- **ms per query** is the processor time to choose, retrain and test, in milliseconds.
- With several data sets, **Win/tie/loss** counts those on which a strategy is above the baseline,
  within noise of it, or below it. Among many tests some succeed by luck, so Holm's correction asks
  more of each. **Mean rank** averages its rank by area, where 1 is best.

Counts and times are medians over the seeds; the rest are means.
""")
    st.header("Where strategies lose", anchor=False)
    st.markdown("""
No strategy wins everywhere, and ▼ marks one that loses to the baseline. Choose **Checkerboard**:
Margin polishes the boundaries that it knows and misses the rest. Choose **Digits**, which like all
real data is learned here in its full dimension: QUIRE loses, and within 300 queries Random
overtakes D-TRUST. Under Scoring, another classifier can learn from the same picks, which shows
whether the labels are good in themselves or only for an SVM.

D-TRUST+ is this project's repair of D-TRUST, and not in the paper. The curves follow the paper's
Figures 3 and 9, the other classifiers its Figure 8, and the last three columns its Tables 5 and 6.
""")
