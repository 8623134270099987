from dtrust_ui.demo_page import demo_view
from dtrust_ui.demos.side_by_side.demo import SIDE_BY_SIDE
from dtrust_ui.lessons.explanation import render_explanation
from dtrust_ui.shell.page_layout import render_link, render_page, render_strategy_file_errors
from dtrust_ui.shell.pages import COMPARE

with render_page(
    __file__, "Any two strategies, on the same data and from the same first labels."
) as toolbar:
    render_strategy_file_errors()
    demo_view.render_demo(SIDE_BY_SIDE, toolbar)
    render_explanation(__file__)
    render_link(COMPARE, "Compare strategies over many seeds", icon=":material/arrow_forward:")
