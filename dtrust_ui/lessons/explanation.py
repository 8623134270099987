"""Renders the prose below a demo, typeset as a lesson's text is."""

from functools import cache
from pathlib import PurePath

import streamlit as st

from dtrust_ui.demos.explanations import read_explanation
from dtrust_ui.lessons.slide_content import FONT_URL
from dtrust_ui.lessons.typesetting import PLAIN_TYPESETTER

CSS = f"""
@font-face {{ font-family: "D-TRUST Math"; src: url("{FONT_URL}"); }}
.dt-explanation {{ max-width: 62rem; }}
.dt-explanation h2 {{ margin: 0; }}
.dt-explanation h2 + p {{ margin-top: -0.5rem; }}
.dt-explanation math {{ font-family: "D-TRUST Math", math; font-size: 1.1em; }}
.dt-explanation .dt-equation {{
  justify-content: safe center; margin-bottom: 1rem; overflow: auto hidden;
}}
"""
# Its layout and its fonts wait until the player above it has been painted.
REVEAL_SCRIPT = """
export default ({ parentElement }) => {
  const reveal = () => (parentElement.querySelector("article").hidden = false);
  if (document.querySelector(".dt-player[data-run]")) return void reveal();
  addEventListener("dt-paint", () => requestAnimationFrame(() => setTimeout(reveal, 50)), {
    once: true,
  });
};
"""


def render_explanation(script: str) -> None:
    """Render the explanation of the page whose script's `__file__` is `script`.

    With `st.markdown`, the browser would parse it and load KaTeX before it paints the player.
    """
    page_path = PurePath(script).stem
    component = st.components.v2.component(
        f"explanation-{page_path}",
        html=_format_html(page_path),
        css=CSS,
        js=REVEAL_SCRIPT,
        isolate_styles=False,
    )
    component(key="explanation")


@cache
def _format_html(page_path: str) -> str:
    html = PLAIN_TYPESETTER.format_markdown(read_explanation(page_path))
    return f'<article class="dt-explanation" hidden>{html}</article>'
