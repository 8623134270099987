from dtrust_ui.demo_page import demo_view
from dtrust_ui.demos.dtrust.demo import DTRUST
from dtrust_ui.lessons.explanation import render_explanation
from dtrust_ui.shell.page_layout import render_page

with render_page(
    __file__,
    "First **discover** regions that no label reaches, then **rank** where classes clash.",
) as toolbar:
    demo_view.render_demo(DTRUST, toolbar)

    render_explanation(__file__)
