from dtrust_ui.demo_page import demo_view
from dtrust_ui.demos.loss_bounds.demo import BOUNDS
from dtrust_ui.lessons.explanation import render_explanation
from dtrust_ui.shell.page_layout import render_page

with render_page(
    __file__, "How much can **one more point** change an SVM? Drag it, or click where it should go."
) as toolbar:
    demo_view.render_demo(BOUNDS, toolbar)

    render_explanation(__file__)
