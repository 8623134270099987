"""The prose below each demo, for the dashboard and the static site: one Markdown file per page.

Text in double square brackets describes what only the dashboard has, and the site omits it.
"""

import re
from pathlib import Path

DASHBOARD_ONLY = re.compile(r"\[\[(.*?)\]\]", re.S)


def read_explanation(page_path: str, is_static: bool = False) -> str:
    """Return the Markdown for the page with the URL path `page_path`, or "" if it has none."""
    path = Path(__file__).with_name(f"{page_path}.md")
    markdown = path.read_text("utf-8") if path.exists() else ""
    return DASHBOARD_ONLY.sub("" if is_static else r"\1", markdown)
