"""Streamlit's index.html, with additions that shorten the time to a page's first paint."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from streamlit import file_util

from dtrust_ui.shell.internals import read_text

STATIC_DIRECTORY = Path(file_util.get_static_dir())
# Without it, the frontend first takes the page's path for the server's, and retries after a delay.
BASE_URL_SCRIPT = (
    '<script>window.__streamlit = { BACKEND_BASE_URL: new URL(".", location).href }</script>'
)
STATIC_IMPORT_PATTERN = re.compile(r'(?:from|import)"\./([\w.-]+\.js)"')


@cache
def build_index_html(element_names: tuple[str, ...]) -> str:
    """Return index.html, with page.css, and preloading the modules for `element_names`.

    Streamlit otherwise requests such a module, "Button" for example, once the page has sent one.
    """
    html = (STATIC_DIRECTORY / "index.html").read_text("utf-8")
    paths = [
        path for name in element_names for path in STATIC_DIRECTORY.glob(f"static/js/{name}.*.js")
    ]
    links = "".join(
        f'<link rel="modulepreload" crossorigin fetchpriority="low" href="./static/js/{name}">'
        for name in _find_module_names(paths, html)
    )
    style = f"<style>{read_text('page.css')}</style>"  # in the body, to follow Streamlit's own
    return html.replace("</head>", f"{BASE_URL_SCRIPT}{links}</head>").replace(
        "<body>", f"<body>{style}"
    )


def _find_module_names(paths: Iterable[Path], html: str) -> list[str]:
    """Return the file names of `paths` and of all that they import, except those in `html`."""
    names, pending = [], list(paths)
    while pending:
        path = pending.pop(0)
        if path.name not in names and path.name not in html:
            names.append(path.name)
            pending += map(path.with_name, STATIC_IMPORT_PATTERN.findall(path.read_text("utf-8")))
    return names
