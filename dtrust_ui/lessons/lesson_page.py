"""The Lessons page around a slide. The slides themselves arrive without a script run."""

from pathlib import Path

from streamlit.delta_generator import DeltaGenerator

from dtrust_ui.demo_page import demo_view
from dtrust_ui.lessons.slide_content import build_page_state, load_view
from dtrust_ui.shell import internals, player_component
from dtrust_ui.shell.page_layout import render_spinner


def render_lesson(path: Path, toolbar: DeltaGenerator) -> None:
    """Render the player for the lesson at `path`, and the toolbar of a whole-page screen."""
    with toolbar:  # where a spinner does not displace the screen
        with render_spinner():
            view = load_view(path)
        if not (view.screen.is_figure or view.is_closing):
            demo_view.render_toolbar(view.screen.demo, build_page_state(view))
    internals.add_style("lessons.css")
    player_component.render_socket_player()
